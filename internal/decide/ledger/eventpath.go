package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/drift"
)

const (
	// keptMisses is more than it takes to call the event path broken.
	keptMisses = 8
	// justMade is how young an undeclared entry must be to count as a change. Sweeps find a new entry
	// sooner than that, so an older entry was merely not looked for before.
	justMade = 30 * time.Minute
)

// EventPath is the evidence of whether a cluster's events arrive.
type EventPath struct {
	LastEvent time.Time `json:"heard,omitzero"`
	// Missed holds when, since the last event, runs found changes that no event had announced.
	Missed []time.Time `json:"missed,omitempty"`
}

// RecordMissedEvents remembers a run whose new findings show a change without an event. What a push or
// a first read brings to light is no change, and changes in IAM send eksdrift no event.
func (l *Ledger) RecordMissedEvents(r Reading, verdicts []guard.Verdict) {
	missed := func(v guard.Verdict) bool {
		if f := l.Of(v.Principal).Finding(v.Key); !f.Since.Equal(r.Now) || f.Cause.Kind != drift.UnknownCause || v.Trigger != guard.Drift {
			return false
		}
		if created := r.Live.Records[v.Principal].Created; v.Kind == drift.UndeclaredEntry {
			return created.After(r.Pushed) && r.Now.Sub(created) < justMade
		}
		return v.Principal != theCluster && !v.Kind.FromIAM()
	}
	if path := &l.Cluster.EventPath; slices.ContainsFunc(verdicts, missed) && !slices.ContainsFunc(path.Missed, r.Now.Equal) {
		path.Missed = keepLast(path.Missed, r.Now, keptMisses)
	}
}
