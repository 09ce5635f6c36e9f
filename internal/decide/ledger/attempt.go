package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Attempt is a repair that has been begun, and whose end on-call has yet to be told.
type Attempt struct {
	Run journal.RunID `json:"run"`
	// Person is who ran `reconcile`. The stack's attempts leave it out.
	Person string        `json:"by,omitempty"`
	Found  drift.Finding `json:"found"`
	Steps  []drift.Step  `json:"steps"`
	Reason string        `json:"reason"`
	// Done holds the steps that EKS confirmed. Unconfirmed is set while another step may have happened.
	Done        []drift.Step `json:"done,omitempty"`
	Unconfirmed bool         `json:"doubtful,omitempty"`
	// AfterAnother is set when an attempt before this one may have written too.
	AfterAnother bool `json:"earlier,omitempty"`
	// Told is set once on-call knows that the attempt was begun.
	Told bool `json:"told,omitempty"`
	// Visible is when reads should show the writes.
	Visible time.Time `json:"visible,omitzero"`
}

// mayHaveWritten reports whether there is an attempt, and it may be why the cluster changed.
func (a *Attempt) mayHaveWritten() bool {
	return a != nil && (a.Unconfirmed || a.AfterAnother || len(a.Done) > 0)
}

// BeginRepairs notes the repairs that a run is about to make. The ledger is then stored before the
// first write, so that a later run can tell on-call of a repair whose own run died.
func (l *Ledger) BeginRepairs(run control.Run, verdicts []guard.Verdict) {
	for _, v := range verdicts {
		attempt := &Attempt{Run: run.ID, Found: v.Finding, Steps: v.Steps, Reason: v.Reason, Unconfirmed: true}
		if run.Actor.IsPerson() {
			attempt.Person = run.Actor.Name
		}
		f := l.Of(v.Principal).Finding(v.Key)
		if f.Attempt != nil {
			attempt.Found, attempt.AfterAnother = f.Attempt.Found, f.Attempt.mayHaveWritten()
		}
		f.Attempt = attempt
		l.Recheck(v.Principal, run.Now)
	}
}

// RecordWrite notes the outcome of a write, whether of a repair or of a person's order.
func (l *Ledger) RecordWrite(cluster access.ClusterARN, run control.Run, step drift.Step, outcome journal.Outcome) {
	m, now := l.edit(step.Principal), run.Now
	m.Recheck, m.Recent.Touched = now.Add(timing.Lag), now
	for _, id := range outcome.Requests {
		m.Recent.Requests = keepLast(m.Recent.Requests, id, keptIDs)
	}
	if outcome.Effect == journal.Applied || outcome.Effect == journal.Unconfirmed {
		m.Recent.Written = now
		if step.Call == access.DeleteEntry || step.Call == access.DisassociatePolicy || (step.Policy != "" && step.Removes) {
			m.Recent.Takings = keepLast(m.Recent.Takings, Taking{Policy: step.Policy, At: now}, keptChanges)
		}
	}
	if outcome.Effect == journal.Applied {
		// The entry was there for the write, so an earlier deletion explains no later absence.
		m.Recent.Changes = access.Filter(m.Recent.Changes, func(c access.Change) bool { return c.Call != access.DeleteEntry })
	}
	for _, f := range m.Findings {
		attempt := f.Attempt
		if attempt == nil || attempt.Run != run.ID || !slices.ContainsFunc(attempt.Steps, step.Equal) {
			continue
		}
		attempt.Unconfirmed = outcome.Effect == journal.Unconfirmed
		if outcome.Effect != journal.Applied {
			f.fail(run, outcome)
			continue
		}
		attempt.Done, attempt.Visible, f.Failure = append(attempt.Done, step), now.Add(timing.Lag), nil
		if run.Actor.IsStack() && !f.Remainder && f.Cause.Kind != drift.PushCause {
			l.countRepair(cluster, run, f)
		}
	}
}

func (f *OpenFinding) fail(run control.Run, outcome journal.Outcome) {
	since := run.Now
	if f.Failure != nil {
		since = f.Failure.Since
	}
	f.Failure = &timing.Failure{
		Run: run.ID, Since: since, Retry: timing.BackOff(since, run.Now), Reason: outcome.Error, Denied: outcome.Effect == journal.Denied,
	}
}

// SkipWrite notes that a run did not make a write of a repair that it had begun.
func (l *Ledger) SkipWrite(run journal.RunID, step drift.Step) {
	for _, f := range l.Of(step.Principal).Findings {
		if a := f.Attempt; a != nil && a.Run == run && a.Steps[0].Equal(step) {
			a.Unconfirmed = false
		}
	}
}

// unseenWrites returns the confirmed writes that a repair of the finding would repeat.
func (f *OpenFinding) unseenWrites() []timing.Write {
	var writes []timing.Write
	for _, attempt := range []*Attempt{f.Attempt, f.Interrupted} {
		done := func(step drift.Step) bool { return slices.ContainsFunc(attempt.Done, step.Equal) }
		if attempt != nil && slices.ContainsFunc(slices.Concat(f.Fix(), f.Restore()), done) {
			writes = append(writes, timing.Write{Run: attempt.Run, Visible: attempt.Visible})
		}
	}
	return writes
}

// causedAnew notes that a stranger has made the edit again, so the finding is no lagging read of an earlier repair.
func (f *OpenFinding) causedAnew() {
	f.Remainder, f.Interrupted = false, nil
	if f.Attempt != nil {
		f.Attempt.Visible = time.Time{}
	}
}

// BeginReplace notes a person's order to make a principal's entry anew, for the incarnation that IAM
// showed. If the person's run dies after the delete, the next run creates the entry.
func (l *Ledger) BeginReplace(p access.Principal, id access.UniqueID, by string) {
	m := l.edit(p)
	m.Replacing, m.Hold, m.Binding = &drift.Cause{Kind: drift.OrderCause, By: by}, nil, drift.Binding{ID: id}
}

// EndOrder notes that an order about a principal was carried out whole, and the entry that was read
// back. A later change is then not taken for the rest of the order.
func (l *Ledger) EndOrder(p access.Principal, entry *access.Entry, now time.Time) {
	m := l.edit(p)
	m.Replacing = nil
	m.see(entry, now)
}
