package campaign

import (
	"slices"

	"eksdrift/internal/model/access"
)

// checkClean checks that a session which calls the cluster clean has read it whole.
func (w *world) checkClean(s *session) {
	w.require(CleanMeansRead, s.listed, "%s #%d says clean, and has not listed the entries", s.name, s.number)
	for _, p := range everyone() {
		if len(w.unseen(p, s.started)) > 0 || w.past.unlogged[p].After(s.started) {
			continue
		}
		live := w.live(p)
		read := s.read[readOf{"DescribeAccessEntry", p}] && (p == nodes || s.read[readOf{"ListAssociatedAccessPolicies", p}])
		w.require(CleanMeansRead, live == nil || read, "%s #%d says clean, and has not read %s", s.name, s.number, p.Name())
		asWanted := slices.Equal(live, w.wanted(p, s.started)) || slices.Equal(live, w.wanted(p, s.lastRead))
		w.require(CleanMeansRead, asWanted || w.orders.changed.After(s.started), "%s #%d says clean, but %s has %v",
			s.name, s.number, p.Name(), live)
	}
}

// checkRead checks that a write rests on a read made under the same lease.
func (w *world) checkRead(a attempt) {
	w.require(EventsOnlyPoint, a.by.listed || a.by.read[readOf{"DescribeAccessEntry", a.principal}], "%s without reading it", a)
	overtaken := w.past.lastWriter != nil && w.past.lastWriter.started.After(a.by.started)
	w.require(EventsOnlyPoint, !overtaken, "%s after a later run had written", a)
	w.past.lastWriter = a.by
}

// checkAttribution checks that whoever an alert names did make that call, on that principal.
func (w *world) checkAttribution() {
	for _, sent := range w.past.sends {
		for _, item := range sent.Findings {
			change := item.Cause.Change
			if change == nil || change.Call.OnCluster() || change.Actor.Principal == access.Principal(w.Operator.ARN) {
				continue
			}
			made := w.past.callers[change.Request] == callOn{caller: change.Actor.ARN, principal: item.Principal}
			w.require(EventsOnlyPoint, made, "the alert on %s blames %+v", item.Principal.Name(), change)
		}
	}
}
