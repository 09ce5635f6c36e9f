package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/drift"
)

// OpenFinding is a finding that has not ended, with its last verdict.
type OpenFinding struct {
	guard.Verdict
	ID    alert.ID  `json:"id"`
	Since time.Time `json:"since"`
	// Ready is when the finding has settled, as timing.WhenToWrite last said.
	Ready time.Time   `json:"ready"`
	Cause drift.Cause `json:"cause"`
	// Shares says who gave each part of an undeclared entry, as far as events have told.
	Shares []drift.Share `json:"shares,omitempty"`
	// HeldSince is when the finding was first held. A trusted writer's later calls do not move that time.
	HeldSince time.Time `json:"heldSince,omitzero"`
	// Remainder is set on what is left of a repair that was cut short. Finishing a repair is no new round of a fight.
	Remainder bool `json:"sequel,omitempty"`
	// Interrupted is that repair, whose writes reads may not all show yet.
	Interrupted *Attempt        `json:"origin,omitempty"`
	Attempt     *Attempt        `json:"attempt,omitempty"`
	Failure     *timing.Failure `json:"failure,omitempty"`
	Told        *Told           `json:"told,omitempty"`
	// ToldBefore is the highest severity that on-call was told before Told was last cleared.
	ToldBefore drift.Severity `json:"toldBefore,omitempty"`
}

// State is where an open finding is in its life.
//
// A finding begins as Waiting, Held or Due. From Due it goes to Written, or to Blocked or Failing and back. In any state it
// ends when a read no longer shows it. On-call is then told "repaired" if eksdrift wrote, "resolved" if the finding had
// been reported, and otherwise nothing.
type State int

// The states.
const (
	// Waiting findings are left alone until a time: for `settle`, a new cluster, or a fight's back-off.
	Waiting State = iota
	// Held findings are a trusted writer's change, and wait for a push.
	Held
	// Blocked findings need a person, because a guard forbids their repair.
	Blocked
	// Due findings may be repaired now.
	Due
	// Written findings have been repaired, or may have been, and wait for a read that shows the repair.
	Written
	// Failing findings have a repair that EKS refuses, and wait for the next try.
	Failing
)

// State returns the finding's state. The state is derived and not stored, so that it stays true when
// an older release rewrites the ledger.
func (f *OpenFinding) State() State {
	switch {
	case f.Guard == guard.Held, f.Guard == guard.Behind:
		return Held
	case f.Guard == guard.WriteFailed:
		return Failing
	case f.Action == guard.Repair:
		return Due
	case f.Action == guard.Alert:
		return Blocked
	case f.Attempt.mayHaveWritten():
		return Written
	}
	return Waiting
}

// Finding returns the principal's open finding with a key, or nil.
func (m Memory) Finding(key drift.Key) *OpenFinding {
	if at := slices.IndexFunc(m.Findings, func(f *OpenFinding) bool { return f.Key == key }); at >= 0 {
		return m.Findings[at]
	}
	return nil
}

// KeepVerdicts stores the guards' verdicts with their findings.
func (l *Ledger) KeepVerdicts(verdicts []guard.Verdict) {
	for _, v := range verdicts {
		f := l.Of(v.Principal).Finding(v.Key)
		f.Verdict = v
		if !f.Attempt.mayHaveWritten() {
			f.Attempt = nil
		}
	}
}
