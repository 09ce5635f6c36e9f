package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// addDelays tells the guards what a finding's history has against acting on it now.
func (l *Ledger) addDelays(r Reading, c *guard.Case, record *Record) {
	if c.Early == nil && c.Mandate == "" && r.Person == "" {
		c.Early = l.tooEarly(r, record)
	}
	c.Late, c.Occurrence = record.retryDelay(r), guard.Occurrence(record.ID)
	if fight := l.memory(c.Principal).Fight; c.Late == nil && c.Mandate == "" && r.Person == "" && !record.Sequel {
		c.Late = fight.delay(c.Key, r.Now)
	}
}

func wait(name guard.Name, until time.Time, reason string) *guard.Delay {
	return &guard.Delay{Action: guard.Wait, Guard: name, Until: until, Reason: reason}
}

func (l *Ledger) tooEarly(r Reading, record *Record) *guard.Delay {
	gone := r.Live.Identities[record.Principal].Presence == drift.Gone
	switch grace := l.Cluster.graceEnd(r.Pushed); {
	case r.Now.Before(grace) && record.Kind != drift.AuthenticationMode:
		return wait(guard.NewCluster, grace, "the cluster is new, and gets no automatic write until its first push or an hour after it became active")
	case r.Now.Before(record.Ready):
		return wait(guard.Settling, record.Ready, "it has not yet lasted `settle`, and a trusted writer's event may be on its way")
	case gone && record.Cause.Kind == Push && r.Now.Sub(record.Since) < Patience:
		return wait(guard.Settling, r.Now.Add(Lag), "the principal was just declared, and IAM may not show it yet")
	}
	return nil
}

// retryDelay keeps a write from being repeated while it may yet show, or just after it failed.
// A person waits only for their own run's writes.
func (r *Record) retryDelay(reading Reading) *guard.Delay {
	applies := func(run journal.RunID, until time.Time) bool {
		if reading.Person != "" {
			return run == reading.Run
		}
		return reading.Now.Before(until)
	}
	if f := r.Failure; f != nil && applies(f.Run, f.Retry) {
		delay := wait(guard.WriteFailed, f.Retry, f.Reason)
		if f.Denied || reading.Person != "" || reading.Now.Sub(f.Since) >= Patience {
			delay.Action = guard.Alert
		}
		return delay
	}
	for _, attempt := range []*Attempt{r.Attempt, r.Origin} {
		written := func(step drift.Step) bool { return slices.ContainsFunc(attempt.Done, step.Equal) }
		if attempt != nil && applies(attempt.Run, attempt.Visible) && slices.ContainsFunc(slices.Concat(r.Fix(), r.Restore()), written) {
			return wait(guard.Settling, attempt.Visible, "it was repaired, but EKS does not show that yet")
		}
	}
	return nil
}
