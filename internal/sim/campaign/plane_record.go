package campaign

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
)

// planeRecord is what the checks remember of a cluster's control plane. Every list has its oldest item first.
type planeRecord struct {
	edits []edit
	// idle holds the updates that changed no opening, as by writing the same blocks in another way.
	idle  []edit
	terms []terms
	// reads holds the runs that read the control plane of the managed cluster without a fault.
	reads    []planeRead
	accepted []planeAcceptance
	// since is when a cluster of this name was last deleted or retired.
	since time.Time
}

// edit is an update of one setting, from the simulator's log.
type edit struct {
	ekssim.PlaneUpdate
	setting setting
	at      time.Time
	caller  gateway.Caller
	request access.RequestID
}

func (e edit) String() string {
	return fmt.Sprintf("%s took %s from %v to %v at %s",
		e.caller.Name(), e.setting, e.setting.in(e.Before), e.setting.in(e.After), e.at.Format(time.TimeOnly))
}

// terms is what held for a control plane from a push or an order on.
type terms struct {
	declaration
	from, logsPushed time.Time
	trustsPipeline   bool
}

type planeRead struct {
	from, until time.Time
	providers   bool
}

// planeAcceptance is an `accept --control-plane` that the table has taken.
type planeAcceptance struct {
	kind planeKind
	// states holds all that the command may have read.
	states []ekssim.Plane
	// until is zero if no time was set, and the acceptance was not ended.
	began, at, until time.Time
}

// before returns the last edit of the same setting before one.
func (r *planeRecord) before(e edit) (edit, bool) {
	for _, earlier := range slices.Backward(r.editsOf(e.setting)) {
		if earlier.at.Before(e.at) {
			return earlier, true
		}
	}
	return edit{}, false
}

func (r *planeRecord) forgetCluster(now time.Time) { r.since, r.reads = now, nil }

// noteEdit follows a call on the cluster itself by anyone but eksdrift.
func (c *cluster) noteEdit(call *gateway.Call) {
	log := c.EKS.Writes()
	if len(log) == 0 || log[len(log)-1].RequestID != call.RequestID || log[len(log)-1].Plane == nil {
		return
	}
	write := log[len(log)-1]
	e := edit{PlaneUpdate: *write.Plane, at: write.Time, caller: write.Caller, request: access.RequestID(write.RequestID)}
	changed := access.Filter(settings(), func(s setting) bool { return !slices.Equal(s.in(e.Before), s.in(e.After)) })
	if len(changed) == 0 {
		c.plane.idle = append(c.plane.idle, e)
	}
	for _, e.setting = range changed {
		c.plane.edits = append(c.plane.edits, e)
		c.say("on %s, %s (fails %t)", c, e, e.Fails)
	}
	if c.quirks.BusyRefusesEntryCalls && !c.quirks.ActiveWhileUpdating {
		c.hindrances = append(c.hindrances, hindrance{from: e.at, until: e.Ends.Add(recovery), readsOnly: true, cluster: c})
	}
}

func (c *cluster) noteTerms() {
	c.plane.terms = append(c.plane.terms, terms{
		declaration: c.declaredPlane(), from: c.clock.Now(), logsPushed: c.logsPushed(), trustsPipeline: c.trustsPipeline(),
	})
	if c.plot.plane != "" {
		c.say("  wanted on %s: %s", c, c.declaredPlane())
	}
}

// notePlaneRead follows an invocation that met no fault. An audit only asks for a run, so its own read does not count.
func (c *cluster) notePlaneRead(v *visit) {
	if v.name == "reconcile" && v.read[readOf{"DescribeCluster", ""}] && c.managed() && c.status() != gone && c.status() != ekssim.Creating {
		read := planeRead{from: v.started, until: v.lastRead, providers: v.read[readOf{"ListIdentityProviderConfigs", ""}]}
		c.plane.reads = append(c.plane.reads, read)
	}
}

// termsBetween returns the terms that held at any time between two.
func (r *planeRecord) termsBetween(from, until time.Time) (held []terms) {
	for i, t := range r.terms {
		if !t.from.After(until) && (i == len(r.terms)-1 || r.terms[i+1].from.After(from)) {
			held = append(held, t)
		}
	}
	return held
}

// editsOf returns the edits of a setting, with those that failed.
func (r *planeRecord) editsOf(s setting) []edit {
	return access.Filter(r.edits, func(e edit) bool { return e.setting == s })
}

// settled returns when every read shows how an edit has ended.
func (c *cluster) settled(e edit) time.Time { return e.Ends.Add(c.quirks.StaleReads) }

// readablePlanes returns every state of the control plane that a read since a time may have shown.
func (c *cluster) readablePlanes(since time.Time) (states []ekssim.Plane) {
	if c.status() != gone {
		states = append(states, c.simulated().Plane())
	}
	for _, e := range c.plane.edits {
		if !c.settled(e).Before(since) {
			states = append(states, e.Before, e.After)
		}
	}
	return states
}

// readBetween reports whether a run read a setting wholly between two times.
func (r *planeRecord) readBetween(s setting, from, until time.Time) bool {
	return slices.ContainsFunc(r.reads, func(read planeRead) bool {
		return read.from.After(from) && read.until.Before(until) && (read.providers || s.Kind != providerKind)
	})
}

// mayAccept reports whether an acceptance may have tolerated a state of a setting at any time between two.
func (r *planeRecord) mayAccept(s setting, plane ekssim.Plane, from, until time.Time) bool {
	return slices.ContainsFunc(r.accepted, func(a planeAcceptance) bool {
		alike := func(read ekssim.Plane) bool {
			return slices.ContainsFunc(r.termsBetween(from, until), func(t terms) bool { return t.alike(s, read, plane) })
		}
		return a.kind == s.Kind && !a.at.After(until) && (a.until.IsZero() || a.until.After(from)) && slices.ContainsFunc(a.states, alike)
	})
}

// acceptedSince reports whether a person may have seen and accepted just what an edit left.
func (r *planeRecord) acceptedSince(e edit) bool {
	left := func(read ekssim.Plane) bool { return slices.Equal(e.setting.in(read), e.setting.in(e.After)) }
	return slices.ContainsFunc(r.accepted, func(a planeAcceptance) bool {
		return a.kind == e.setting.Kind && !a.at.Before(e.at.Truncate(time.Second)) && slices.ContainsFunc(a.states, left)
	})
}
