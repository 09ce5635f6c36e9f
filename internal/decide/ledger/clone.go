package ledger

import (
	"maps"
	"slices"
)

// Clone returns a ledger that can be changed without changing this one. Both share the values that
// are replaced and never changed in place, such as entries and events. A slice is only ever appended
// to or replaced, so it is enough to clip its capacity.
func (l *Ledger) Clone() Ledger {
	c := *l
	c.PendingAlerts = slices.Clip(l.PendingAlerts)
	c.Cluster.Following, c.Cluster.EventPath.Missed = slices.Clip(l.Cluster.Following), slices.Clip(l.Cluster.EventPath.Missed)
	c.Outage = copyOf(l.Outage, func(o *Outage) { o.Overdue = slices.Clip(o.Overdue) })
	c.Principals, c.Watches = maps.Clone(l.Principals), maps.Clone(l.Watches)
	for p, m := range l.Principals {
		c.Principals[p] = copyOf(m, detachMemory)
	}
	return c
}

func detachMemory(m *Memory) {
	r := &m.Recent
	r.Changes, r.Events, r.Requests, r.Repairs = slices.Clip(r.Changes), slices.Clip(r.Events), slices.Clip(r.Requests), slices.Clip(r.Repairs)
	r.TrustedCalls, r.Takings, m.Exposures = slices.Clip(r.TrustedCalls), slices.Clip(r.Takings), slices.Clone(m.Exposures)
	m.Hold = copyOf(m.Hold, func(h *Hold) { h.Overwritten.Policies = slices.Clip(h.Overwritten.Policies) })
	m.Fight = copyOf(m.Fight, func(f *Fight) { f.Over = slices.Clip(f.Over) })
	m.Findings = slices.Clone(m.Findings)
	for i, f := range m.Findings {
		m.Findings[i] = copyOf(f, func(f *OpenFinding) {
			f.Attempt = copyOf(f.Attempt, func(a *Attempt) { a.Done = slices.Clip(a.Done) })
		})
	}
}

// copyOf returns a copy of a value, or nil for nil. detach frees the copy of what it shares with the value.
func copyOf[T any](value *T, detach func(*T)) *T {
	if value == nil {
		return nil
	}
	c := *value
	detach(&c)
	return &c
}
