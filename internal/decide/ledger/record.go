package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// ID names one occurrence of a problem, from the message that opens it to the one that ends it.
type ID string

func newID(cluster access.ClusterARN, key drift.Key, since time.Time) ID {
	return ID(access.Fingerprint(string(cluster), string(key.Kind), string(key.Principal), string(key.Policy), since.UTC().Format(time.RFC3339Nano)))
}

// unusedID names a finding that has just been found. All of a run's reads are judged at one
// time, so the time does not tell it from one that the same run has closed.
func (l *Ledger) unusedID(r Reading, key drift.Key) ID {
	id := newID(r.Live.Cluster.ARN, key, r.Now)
	for slices.ContainsFunc(l.Owed, func(u Update) bool { return u.ID == id }) {
		id = ID(access.Fingerprint(string(id)))
	}
	return id
}

// CauseKind says how a finding came about.
type CauseKind string

// The causes.
const (
	// Unknown is the cause of what a read found without an event to explain it.
	Unknown CauseKind = "unknown"
	Event   CauseKind = "event"
	Push    CauseKind = "push"
	// Order is a person's command.
	Order CauseKind = "order"
)

// Cause is how a finding came about.
type Cause struct {
	Kind   CauseKind      `json:"kind"`
	Change *access.Change `json:"change,omitempty"`
	// By is who pushed or ordered.
	By string `json:"by,omitempty"`
}

// Record is a finding that has not ended, with its last verdict.
type Record struct {
	guard.Verdict
	ID    ID        `json:"id"`
	Since time.Time `json:"since"`
	// Ready is when the finding may first be acted on.
	Ready time.Time `json:"ready"`
	Cause Cause     `json:"cause"`
	// Sequel is set on what is left of a repair that was cut short, which is not a new round
	// of a fight.
	Sequel bool `json:"sequel,omitempty"`
	// Origin is the repair that a sequel is left of, whose writes reads may not all show yet.
	Origin  *Attempt `json:"origin,omitempty"`
	Attempt *Attempt `json:"attempt,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	Told    *Told    `json:"told,omitempty"`
}

// Attempt is a repair that has been begun, and that on-call has yet to hear of.
type Attempt struct {
	Run journal.RunID `json:"run"`
	// By is the person who ran it, or empty for the stack.
	By     string        `json:"by,omitempty"`
	Found  drift.Finding `json:"found"`
	Steps  []drift.Step  `json:"steps"`
	Reason string        `json:"reason"`
	// Done holds the steps that EKS confirmed. Doubtful is set while another may have happened.
	Done     []drift.Step `json:"done,omitempty"`
	Doubtful bool         `json:"doubtful,omitempty"`
	// Earlier is set when an attempt before this one may have written too.
	Earlier bool `json:"earlier,omitempty"`
	// Told is set once on-call has heard of the attempt, though not of its end.
	Told bool `json:"told,omitempty"`
	// Visible is when reads should show the writes.
	Visible time.Time `json:"visible,omitzero"`
}

// Failure is a write that keeps failing.
type Failure struct {
	Run    journal.RunID `json:"run"`
	Since  time.Time     `json:"since"`
	Retry  time.Time     `json:"retry"`
	Reason string        `json:"reason"`
	// Denied is set when waiting will not help.
	Denied bool `json:"denied,omitempty"`
}

// Told is what on-call has heard of a finding.
type Told struct {
	Severity drift.Severity `json:"severity"`
	Guards   []guard.Name   `json:"guards,omitempty"`
	Live     *access.Entry  `json:"live,omitempty"`
}

// backOff returns when to try again something that has failed since a time: soon at first,
// then less and less often, but never not at all.
func backOff(since, now time.Time) time.Time {
	if failing := now.Sub(since); failing >= Patience {
		return now.Add(min(failing, time.Hour))
	}
	return now.Add(Lag)
}
