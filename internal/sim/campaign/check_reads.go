package campaign

import (
	"slices"

	"eksdrift/internal/model/access"
)

// checkClean checks that a session which calls the cluster clean has read it whole.
func (c *cluster) checkClean(v *visit) {
	c.require(CleanMeansRead, v.listed, "%s #%d says clean, and has not listed the entries", v.name, v.number)
	c.checkPlaneClean(v)
	for _, p := range everyone() {
		if !c.compares(p) || len(c.unseen(p, v.started)) > 0 || c.past.unlogged[p].After(v.started) {
			continue
		}
		live := c.live(p)
		read := v.read[readOf{"DescribeAccessEntry", p}] && (p == nodes || v.read[readOf{"ListAssociatedAccessPolicies", p}])
		c.require(CleanMeansRead, live == nil || read, "%s #%d says clean, and has not read %s", v.name, v.number, p.Name())
		asWanted := slices.Equal(live, c.wanted(p, v.started)) || slices.Equal(live, c.wanted(p, v.lastRead))
		c.require(CleanMeansRead, asWanted || c.orders.changed.After(v.started), "%s #%d says clean, but %s has %v",
			v.name, v.number, p.Name(), live)
	}
}

// checkRead checks that a write rests on a read made under the same lease.
func (c *cluster) checkRead(a attempt) {
	c.require(EventsOnlyPoint, a.by.listed || a.by.read[readOf{"DescribeAccessEntry", a.principal}], "%s without reading it", a)
	overtaken := c.past.lastWriter != nil && c.past.lastWriter.started.After(a.by.started)
	c.require(EventsOnlyPoint, !overtaken, "%s after a later run had written", a)
	c.past.lastWriter = a.by
}

// checkAttribution checks that whoever an alert names did make that call, on that principal.
func (w *world) checkAttribution() {
	for _, sent := range w.log.sends {
		for _, item := range sent.blamed {
			for _, change := range item.changes() {
				if change.Call.OnCluster() || change.Actor.Principal == access.Principal(w.Operator.ARN) || change.Actor.Principal.IsServiceLinked() {
					continue
				}
				made := w.log.callers[change.Request] == callOn{caller: change.Actor.ARN, cluster: sent.Cluster, principal: item.Principal}
				w.require(EventsOnlyPoint, made || sent.Cluster == "", "the alert on %s blames %+v", item.Principal.Name(), change)
			}
		}
	}
}
