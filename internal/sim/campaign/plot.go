package campaign

import (
	"slices"

	"eksdrift/internal/model/access"
)

// actsPerHistory is how many things people do in one history, not counting those that interrupt a run.
const actsPerHistory = 10

// plot says what a history has in it. Each has only some of the features, so that it stays short.
type plot struct {
	// home is the cluster on which most moves are made. focus, if set, is whom most are about, in quick succession.
	home  access.ClusterARN
	focus access.Principal
	// trusted says whether settings name the pipeline as a trusted writer, and ignore whether they may ignore someone.
	trusted, ignore bool
	baseline        bool
	// player, rebuild, falseNotFound and outage each happen once, among the moves. fleet happens at the end.
	player, rebuild, falseNotFound, fleet bool
	outage                                Fault
	// plane is set if people edit control planes, and is the kind of setting that most of their edits are about.
	plane planeKind
}

func (w *world) randomPlot() plot {
	p := plot{
		home: pick(w, prod, prod, stage), focus: pick(w, "", "", dev, dev, admin),
		trusted: !w.oneIn(4), ignore: w.oneIn(5), baseline: w.oneIn(2),
		player: w.oneIn(2), rebuild: w.oneIn(5), falseNotFound: w.oneIn(8),
		// These two go by the seed, so that any 24 histories in a row have them all.
		fleet: w.seed%24 == 1,
	}
	if outages := []Fault{EKSDenied, SQSDown, DynamoDBDown, SNSDown}; w.seed%5 == 0 {
		p.outage = outages[w.seed/5%uint64(len(outages))]
	}
	if w.seed%3 == 0 {
		p.plane = pick(w, endpointKind, endpointKind, loggingKind, loggingKind, protectionKind, providerKind)
	}
	if p.baseline && w.oneIn(3) {
		p.home = edge
	}
	w.say("%+v", p)
	return p
}

// randomActs returns what happens in a history, in order. A scene of several steps takes the place of several moves.
func (w *world) randomActs() []func() {
	var scenes []func()
	moves := actsPerHistory
	add := func(wanted bool, weight int, scene func()) {
		if wanted {
			scenes, moves = append(scenes, scene), moves-weight
		}
	}
	add(w.plot.player, 4, w.playForPower)
	add(w.plot.rebuild, 2, func() { w.cluster(stage).rebuild() })
	add(w.plot.falseNotFound, 1, func() { w.randomCluster().denyExistence() })
	add(w.plot.outage != "", 2, w.beginOutage)
	for range planeMoves {
		add(w.plot.plane != "", 1, func() { w.randomCluster().moveOnPlane() })
	}
	add(w.plot.fleet, 5, func() {})
	acts := slices.Concat(scenes, slices.Repeat([]func(){func() { w.randomCluster().move() }}, max(moves, 0)))
	w.random.Shuffle(len(acts), func(i, j int) { acts[i], acts[j] = acts[j], acts[i] })
	return acts
}
