package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Begin notes the repairs that are about to be made. The ledger is then stored before the
// first write, so that a later run can tell on-call of a repair whose own run died.
func (l *Ledger) Begin(r Reading, verdicts []guard.Verdict) {
	for _, v := range verdicts {
		if len(v.Steps) == 0 {
			continue
		}
		m := l.memory(v.Principal)
		record := m.record(v.Key)
		attempt := &Attempt{Run: r.Run, By: r.Person, Found: v.Finding, Steps: v.Steps, Reason: v.Reason, Doubtful: true}
		if earlier := record.Attempt; earlier != nil {
			attempt.Found, attempt.Earlier = earlier.Found, earlier.Earlier || earlier.Doubtful || len(earlier.Done) > 0
		}
		record.Verdict, record.Attempt, m.Recheck = v, attempt, r.Now.Add(Lag)
	}
}

// Wrote notes the outcome of a write, whether a repair or a person's order.
func (l *Ledger) Wrote(r Reading, step drift.Step, outcome journal.Outcome) {
	m := l.memory(step.Principal)
	m.Recheck, m.Recent.Touched = r.Now.Add(Lag), r.Now
	for _, id := range outcome.Requests {
		m.Recent.Requests = keepLast(m.Recent.Requests, id, keptIDs)
	}
	if outcome.Effect == journal.Applied || outcome.Effect == journal.Unconfirmed {
		m.Recent.Written = r.Now
	}
	if outcome.Effect == journal.Applied {
		// The entry was there for the write, so a deletion heard of earlier explains no later absence.
		m.Recent.Changes = slices.DeleteFunc(m.Recent.Changes, func(c access.Change) bool { return c.Call == access.DeleteEntry })
	}
	for _, record := range m.Findings {
		attempt := record.Attempt
		if attempt == nil || attempt.Run != r.Run || !slices.ContainsFunc(attempt.Steps, step.Equal) {
			continue
		}
		attempt.Doubtful = outcome.Effect == journal.Unconfirmed
		if outcome.Effect != journal.Applied {
			record.fail(r, outcome)
			continue
		}
		attempt.Done, attempt.Visible, record.Failure = append(attempt.Done, step), r.Now.Add(Lag), nil
		if r.Person == "" && !record.Sequel && record.Cause.Kind != Push {
			l.countRepair(r, record)
		}
	}
}

func (r *Record) fail(reading Reading, outcome journal.Outcome) {
	since := reading.Now
	if r.Failure != nil {
		since = r.Failure.Since
	}
	r.Failure = &Failure{Run: reading.Run, Since: since, Retry: backOff(since, reading.Now), Reason: outcome.Error, Denied: outcome.Effect == journal.Denied}
}

// Skipped notes that a run did not make a write that it had begun.
func (l *Ledger) Skipped(run journal.RunID, step drift.Step) {
	for _, record := range l.memory(step.Principal).Findings {
		if a := record.Attempt; a != nil && a.Run == run && a.Steps[0].Equal(step) {
			a.Doubtful = false
		}
	}
}

// mayHaveWritten reports whether the attempt may be why the cluster changed.
func (a *Attempt) mayHaveWritten() bool {
	return a != nil && (a.Doubtful || a.Earlier || len(a.Done) > 0)
}

// Ask notes that a person has ordered a principal's entry to be made anew, for the
// incarnation of it that IAM showed. If their run dies after the delete, the next one finishes it.
func (l *Ledger) Ask(p access.Principal, id access.UniqueID, by string, now time.Time) {
	m := l.memory(p)
	m.Asked, m.Hold, m.Recheck = &Cause{Kind: Order, By: by}, nil, now.Add(Lag)
	m.Binding = drift.Binding{ID: id}
}

// Answered notes that an order about a principal was carried out whole, and the entry that was
// read back. What changes from now on is not taken for the rest of it.
func (l *Ledger) Answered(p access.Principal, entry *access.Entry, now time.Time) {
	m := l.memory(p)
	m.Asked = nil
	m.see(entry, now)
}

// Expect makes a principal due for a read once the writes about to be made can be seen.
func (l *Ledger) Expect(p access.Principal, now time.Time) { l.memory(p).Recheck = now.Add(Lag) }
