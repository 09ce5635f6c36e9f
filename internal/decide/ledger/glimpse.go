package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Glimpse is unexplained powerful access that an audit has read. An audit keeps no ledger, so it hands
// the glimpse to a run, and on-call is paged even if the access has gone by the time of that run.
type Glimpse struct {
	Principal access.Principal `json:"principal"`
	Policy    access.Policy    `json:"policy"`
	Scope     access.Scope     `json:"scope"`
	At        time.Time        `json:"at"`
}

// Glimpses returns the unexplained powerful access that a dry run at a time has added to the ledger.
func (l *Ledger) Glimpses(at time.Time) []Glimpse {
	var glimpses []Glimpse
	for _, p := range l.Known() {
		for _, e := range l.Of(p).Exposures {
			if e.Since.Equal(at) && !e.Paged && !e.Unsure && e.author() != timing.Operator {
				glimpses = append(glimpses, Glimpse{Principal: p, Policy: e.Policy, Scope: e.Scope, At: at})
			}
		}
	}
	return glimpses
}

// RecordGlimpse begins an exposure for a glimpse that neither the run's own read nor an event accounts for. Nothing
// begins if the audit's read may have trailed a removal. live is the run's read.
func (l *Ledger) RecordGlimpse(g Glimpse, a Allowance, live drift.Live, settle time.Duration, now time.Time) {
	e := Exposure{
		Policy: g.Policy, Scope: g.Scope, Cause: drift.CausedBy(nil), Since: g.At, Due: timing.WhenToPage(timing.Nobody, g.At, g.At, settle),
	}
	if live.Read(g.Principal) {
		e.Ended = now
	}
	m, lagged := l.Of(g.Principal), g.At.Add(-timing.Lag)
	known := func(other Exposure) bool {
		return other.Policy == e.Policy && other.Scope.Covers(e.Scope) && (other.Ended.IsZero() || other.Ended.After(lagged))
	}
	trailed := m.tookBetween(e.Policy, lagged, g.At) || len(m.callsOn(e.Policy, lagged, g.At)) > 0
	if e.exceeds(e.Scope, a) && !trailed && !slices.ContainsFunc(m.Exposures, known) {
		edited := l.edit(g.Principal)
		edited.Exposures = append(edited.Exposures, e)
	}
}
