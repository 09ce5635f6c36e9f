// Package ledger keeps a finding's life: how it came about, whether it is held, when it may
// be repaired, what on-call has been told, and how it ended. It does no I/O.
//
// All that is remembered of a cluster is one Ledger. A run loads it, tells it what was heard,
// read and written, and stores it together with the Updates that it owes on-call. A crash
// thus loses either both a change of mind and its alert, or neither.
package ledger

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

const (
	// Lag is how long EKS's reads may trail its writes. Every event and write is followed by
	// one more read after it.
	Lag = 30 * time.Second
	// Patience is how long a failing read or write is retried before on-call hears of it.
	Patience = 5 * time.Minute
	// retention is how long events and calls are remembered: EventBridge retries for a day.
	retention = 24 * time.Hour
)

// theCluster is the key under which findings that concern no principal are kept.
const theCluster access.Principal = ""

// Ledger is what is remembered of one cluster. The zero Ledger remembers nothing.
type Ledger struct {
	Cluster    ClusterMemory                `json:"cluster,omitzero"`
	Principals map[access.Principal]*Memory `json:"principals,omitempty"`
	Learnt     desired.Learnt               `json:"learnt,omitzero"`
	Outage     *Outage                      `json:"outage,omitempty"`
	// Owed holds what on-call has yet to be told.
	Owed []Update `json:"owed,omitempty"`
}

// Memory is what is remembered of one principal.
type Memory struct {
	// Declared is a digest of the declaration last seen, by which a push is noticed.
	Declared string        `json:"declared,omitempty"`
	Binding  drift.Binding `json:"binding,omitzero"`
	Findings []*Record     `json:"findings,omitempty"`
	Hold     *Hold         `json:"hold,omitempty"`
	Fight    *Fight        `json:"fight,omitempty"`
	// Asked is set while a person's order may have been cut short, and is to be finished.
	Asked   *Cause    `json:"asked,omitempty"`
	Recheck time.Time `json:"recheck,omitzero"`
	Recent  Recent    `json:"recent,omitzero"`
}

// Recent is the part of a Memory that is dropped after a quiet day.
type Recent struct {
	// Changes are the untrusted calls that may yet explain a finding, oldest first.
	Changes []access.Change `json:"changes,omitempty"`
	// Newest is the time of the newest event heard, and Trusted of the newest trusted one.
	Newest  time.Time        `json:"newest,omitzero"`
	Trusted time.Time        `json:"trusted,omitzero"`
	Events  []access.EventID `json:"events,omitempty"`
	// Requests are eksdrift's own calls, by which their events are known.
	Requests []access.RequestID `json:"requests,omitempty"`
	Written  time.Time          `json:"written,omitzero"`
	Repairs  []time.Time        `json:"repairs,omitempty"`
	LastRun  journal.RunID      `json:"lastRun,omitempty"`
	// Seen is the last read of this principal alone, which may be newer than the last audit.
	Seen    *Sighting `json:"seen,omitempty"`
	Touched time.Time `json:"touched,omitzero"`
}

// Sighting is an entry, or its absence, as it was read.
type Sighting struct {
	Entry *access.Entry `json:"entry"`
	At    time.Time     `json:"at"`
}

func (l *Ledger) memory(p access.Principal) *Memory {
	if l.Principals == nil {
		l.Principals = map[access.Principal]*Memory{}
	}
	if l.Principals[p] == nil {
		l.Principals[p] = &Memory{}
	}
	return l.Principals[p]
}

func (m *Memory) record(key drift.Key) *Record {
	if at := slices.IndexFunc(m.Findings, func(r *Record) bool { return r.Key == key }); at >= 0 {
		return m.Findings[at]
	}
	return nil
}

// Known lists the principals of which anything is remembered.
func (l *Ledger) Known() []access.Principal {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.Principals)), func(p access.Principal) bool { return p == theCluster })
}

// Records lists the findings that have not ended, sorted.
func (l *Ledger) Records() []*Record {
	var records []*Record
	for _, m := range l.Principals {
		records = append(records, m.Findings...)
	}
	slices.SortFunc(records, func(a, b *Record) int { return a.Compare(b.Key) })
	return records
}

// Quiet reports whether on-call neither is owed anything nor awaits the end of anything.
func (l *Ledger) Quiet() bool {
	for _, m := range l.Principals {
		if len(m.Findings) > 0 || m.Fight != nil {
			return false
		}
	}
	return len(l.Owed) == 0 && l.Outage == nil
}

// Bindings returns which incarnation of each principal was given access.
func (l *Ledger) Bindings() map[access.Principal]drift.Binding {
	bindings := make(map[access.Principal]drift.Binding, len(l.Principals))
	for p, m := range l.Principals {
		bindings[p] = m.Binding
	}
	return bindings
}

// Stopped counts the removals that the limits stop, among principals that were not read.
func (l *Ledger) Stopped(live drift.Live) int {
	return len(slices.DeleteFunc(l.Records(), func(r *Record) bool {
		return r.Guard != guard.RemovalLimit || live.Read(r.Principal)
	}))
}

// TakeOwed returns what on-call has yet to be told, and forgets it.
func (l *Ledger) TakeOwed() []Update {
	owed := l.Owed
	l.Owed = nil
	slices.SortStableFunc(owed, func(a, b Update) int { return b.Severity.Compare(a.Severity) })
	return owed
}

// Prune forgets what no longer matters.
func (l *Ledger) Prune(now time.Time) {
	maps.DeleteFunc(l.Principals, func(_ access.Principal, m *Memory) bool {
		if now.Sub(m.Recent.Touched) > retention {
			m.Recent = Recent{}
		}
		return m.Declared == "" && m.Binding.ID == "" && len(m.Findings) == 0 && m.Hold == nil && m.Fight == nil &&
			m.Asked == nil && m.Recheck.IsZero() && m.Recent.Touched.IsZero()
	})
}

// keepLast appends a value, and drops the oldest beyond n.
func keepLast[T any](values []T, value T, n int) []T {
	values = append(values, value)
	return values[max(0, len(values)-n):]
}
