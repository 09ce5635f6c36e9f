package campaign

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/gateway"
)

const (
	// fleetSize keeps the schedule function's work within its concurrency. Beyond that, the order of a map would decide.
	fleetSize = 7
	// maxPages is how many pages one cause may send, however many clusters it touches.
	maxPages = 5
)

// strikeFleet adds light clusters, and has one stranger make the same admin on every cluster. Someone else makes
// another admin in the middle of that, whose page must not wait.
func (w *world) strikeFleet() {
	w.say("==== one cause strikes the fleet")
	settings := w.randomSettings()
	for len(w.clusters) < fleetSize {
		c := w.addCluster(clusterPrefix + "light-" + access.ClusterARN(strconv.Itoa(len(w.clusters))))
		w.push(desired.Document{Cluster: c.arn, Source: platformSource, Settings: settings, Entries: []desired.Declaration{adminDeclaration(admin)}})
		c.seedAsDeclared()
	}
	w.pass(time.Minute)
	atOnce, unrelated := w.oneIn(2), fleetSize-1-w.random.IntN(2)
	for i, c := range w.clusters {
		c.makeAdmin(gateway.Caller{ARN: string(contractor), Session: "rollout"}, vendor)
		if i == unrelated {
			c.makeAdmin(gateway.Caller{ARN: string(deployer), Session: "unrelated"}, intruder)
		}
		if !atOnce {
			w.pass(2 * time.Second)
		}
	}
	w.pass(time.Minute)
	w.pass(settle)
	w.checkFewPages()
}

func (c *cluster) makeAdmin(caller gateway.Caller, p access.Principal) {
	editor := c.Editor(c.arn, caller)
	_ = editor.Create(c.ctx, access.Entry{Principal: p}) // The cluster may be gone.
	_ = editor.Associate(c.ctx, p, access.ClusterAdminPolicy)
}

// aboutFleet reports whether a message pages about the fleet-wide cause.
func (s send) aboutFleet() bool {
	if s.Cluster == "" || len(s.blamed) == 0 {
		return s.Severity == drift.Critical && strings.Contains(s.body, vendor.Name())
	}
	return slices.ContainsFunc(s.blamed, func(item blamedItem) bool { return item.Principal == vendor && item.pages() })
}

// checkFewPages counts the pages about the fleet-wide cause. A repeat has the same id, and is the same page.
func (w *world) checkFewPages() {
	pages := map[journal.ID]bool{}
	for _, sent := range w.log.sends {
		if sent.aboutFleet() {
			pages[sent.ID] = true
		}
	}
	w.require(FewPages, len(pages) <= maxPages, "one cause on %d clusters sent %d pages", fleetSize, len(pages))
}

// summarised reports whether a summary stands for the gain's page. The summary must name the principal and the actor,
// and EventBridge must have the finding itself.
func (g *gain) summarised() bool {
	c := g.cluster
	if g.principal != vendor || !slices.ContainsFunc(c.log.sends, func(s send) bool {
		return s.Cluster == "" && s.aboutFleet() && strings.Contains(s.body, contractor.Name())
	}) {
		return false
	}
	for _, event := range c.Bus.Events("eksdrift") {
		put := c.parseMessage(event.Detail)
		if put.Cluster == c.arn && slices.ContainsFunc(put.blamed, func(item blamedItem) bool { return g.toldBy(item, put.Time) }) {
			return true
		}
	}
	return false
}
