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
	// justMade is how young an undeclared entry must be to count as a change. Sweeps find a new
	// one sooner; an older one was merely not looked for before.
	justMade = 30 * time.Minute
)

// Hearing is the evidence of whether a cluster's events arrive.
type Hearing struct {
	// Heard is when the last one did.
	Heard time.Time `json:"heard,omitzero"`
	// Missed holds when, since then, runs found changes that no event had announced.
	Missed []time.Time `json:"missed,omitempty"`
}

// NoteUnheard remembers a run whose new findings show a change without an event. What a push or
// a first look brings to light is no change, and IAM's changes send no event here.
func (l *Ledger) NoteUnheard(r Reading, verdicts []guard.Verdict) {
	unheard := func(v guard.Verdict) bool {
		record := l.memory(v.Principal).record(v.Key)
		if record == nil || !record.Since.Equal(r.Now) || record.Cause.Kind != Unknown || v.Mandate != "" {
			return false
		}
		if created := r.Live.Records[v.Principal].Created; v.Kind == drift.UndeclaredEntry {
			return created.After(r.Pushed) && r.Now.Sub(created) < justMade
		}
		return v.Principal != theCluster && !v.Kind.FromIAM()
	}
	if h := &l.Cluster.Hearing; slices.ContainsFunc(verdicts, unheard) && !slices.ContainsFunc(h.Missed, r.Now.Equal) {
		h.Missed = keepLast(h.Missed, r.Now, keptMisses)
	}
}
