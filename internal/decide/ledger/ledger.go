// Package ledger is what eksdrift remembers of a cluster between runs: recent events, open findings,
// powerful access, holds, fights, and what on-call has been told. The rules of timing and the guards are elsewhere;
// this package supplies their facts and keeps their answers.
//
// A trusted writer's event begins a Hold, which ends when the entry agrees with desired state or a source that names the
// principal is pushed. Undeclared powerful access begins an Exposure, which pages by its time whether or not the cluster
// can be read. A finding is reported again only if it ends, its severity rises, the access widens, or its repair is made in
// part or newly refused.
//
// A run stores the ledger in one transaction with the alerts that follow from it. A crash thus loses
// both a change and its alert, or neither. Every JSON name here is part of the table's format.
package ledger

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// retention is how long events and calls are remembered: EventBridge retries for a day.
const retention = 24 * time.Hour

// theCluster is the key under which findings that concern no principal are kept.
const theCluster access.Principal = ""

// Ledger is what is remembered of one cluster. The zero Ledger remembers nothing.
type Ledger struct {
	Cluster    ClusterMemory                `json:"cluster,omitzero"`
	Principals map[access.Principal]*Memory `json:"principals,omitempty"`
	Learnt     desired.Learnt               `json:"learnt,omitzero"`
	Outage     *Outage                      `json:"outage,omitempty"`
	// PendingAlerts holds what on-call has yet to be told, apart from news of the open findings.
	PendingAlerts []alert.Update `json:"owed,omitempty"`
	// Watches are stored in items of their own, as Split says. A Watch is replaced, and never changed in place.
	Watches map[drift.Watched]Watch `json:"-"`
}

// Memory is what is remembered of one principal.
type Memory struct {
	Declaration
	Binding  drift.Binding  `json:"binding,omitzero"`
	Findings []*OpenFinding `json:"findings,omitempty"`
	// Exposures are unknown to the released format. If a released binary drops them, the next read finds them again.
	Exposures []Exposure `json:"exposures,omitempty"`
	Hold      *Hold      `json:"hold,omitempty"`
	Fight     *Fight     `json:"fight,omitempty"`
	// Replacing is a person's order to replace the entry. The next run finishes an order that was cut short.
	Replacing *drift.Cause `json:"asked,omitempty"`
	// Recheck is when the principal is to be read again.
	Recheck time.Time `json:"recheck,omitzero"`
	Recent  Recent    `json:"recent,omitzero"`
}

// Recent is the part of a Memory that is dropped after a quiet day.
type Recent struct {
	// Changes are the untrusted calls that may yet explain a finding, oldest first.
	Changes []access.Change `json:"changes,omitempty"`
	// TrustedCalls are the last few calls of trusted writers, oldest first.
	TrustedCalls []access.Change `json:"trustedCalls,omitempty"`
	// Newest is the time of the newest event, and Trusted the time of the newest trusted event.
	Newest  time.Time        `json:"newest,omitzero"`
	Trusted time.Time        `json:"trusted,omitzero"`
	Events  []access.EventID `json:"events,omitempty"`
	// Requests are eksdrift's own calls, by which their events are recognised.
	Requests []access.RequestID `json:"requests,omitempty"`
	// Written is when eksdrift last wrote to the entry.
	Written time.Time `json:"written,omitzero"`
	// Takings are eksdrift's last few writes that took a policy or the entry away.
	Takings []Taking `json:"takings,omitempty"`
	// Repairs holds the times of the last few repairs, and LastRun is the run that made the latest.
	Repairs []time.Time   `json:"repairs,omitempty"`
	LastRun journal.RunID `json:"lastRun,omitempty"`
	// Seen is the last read of this principal alone, which may be newer than the last audit.
	Seen    *Sighting `json:"seen,omitempty"`
	Touched time.Time `json:"touched,omitzero"`
}

// Taking is a write that took a policy away or, if it names none, the whole entry.
type Taking struct {
	Policy access.Policy `json:"policy,omitempty"`
	At     time.Time     `json:"at"`
}

func (t Taking) takes(policy access.Policy) bool { return t.Policy == "" || t.Policy == policy }

// Sighting is an entry, or its absence, as it was read.
type Sighting struct {
	Entry *access.Entry `json:"entry"`
	At    time.Time     `json:"at"`
}

// Of returns what is remembered of a principal, for reading. Of most principals that is nothing.
func (l *Ledger) Of(p access.Principal) Memory {
	if m := l.Principals[p]; m != nil {
		return *m
	}
	return Memory{}
}

// edit returns what is remembered of a principal, for changing.
func (l *Ledger) edit(p access.Principal) *Memory {
	if l.Principals == nil {
		l.Principals = map[access.Principal]*Memory{}
	}
	if l.Principals[p] == nil {
		l.Principals[p] = &Memory{}
	}
	return l.Principals[p]
}

// Known lists the principals of which anything is remembered, sorted.
func (l *Ledger) Known() []access.Principal {
	return access.Filter(slices.Sorted(maps.Keys(l.Principals)), func(p access.Principal) bool { return p != theCluster })
}

// Findings lists the open findings, sorted.
func (l *Ledger) Findings() []*OpenFinding {
	var findings []*OpenFinding
	for _, m := range l.Principals {
		findings = append(findings, m.Findings...)
	}
	slices.SortFunc(findings, func(a, b *OpenFinding) int { return a.Compare(b.Key) })
	return findings
}

// Quiet reports whether no problem is open and no alert is pending.
func (l *Ledger) Quiet() bool {
	for _, m := range l.Principals {
		if len(m.Findings) > 0 || m.Fight != nil {
			return false
		}
	}
	for _, w := range l.Watches {
		if w.Gap != nil && w.Gap.Told {
			return false
		}
	}
	return len(l.PendingAlerts) == 0 && l.Outage == nil
}

// Bindings returns which incarnation of each principal was given access.
func (l *Ledger) Bindings() map[access.Principal]drift.Binding {
	bindings := make(map[access.Principal]drift.Binding, len(l.Principals))
	for p, m := range l.Principals {
		bindings[p] = m.Binding
	}
	return bindings
}

// Prune forgets what no longer matters.
func (l *Ledger) Prune(now time.Time) {
	for p, m := range l.Principals {
		if now.Sub(m.Recent.Touched) > retention {
			m.Recent = Recent{}
		}
		m.Exposures = access.Filter(m.Exposures, func(e Exposure) bool { return e.matters(now) })
		if m.Declared == "" && m.Binding.ID == "" && len(m.Findings)+len(m.Exposures) == 0 && m.Hold == nil && m.Fight == nil &&
			m.Replacing == nil && m.Recheck.IsZero() && m.Recent.Touched.IsZero() {
			delete(l.Principals, p)
		}
	}
}

// keepLast appends a value, and drops the oldest values beyond n.
func keepLast[T any](values []T, value T, n int) []T {
	values = append(values, value)
	return values[max(0, len(values)-n):]
}
