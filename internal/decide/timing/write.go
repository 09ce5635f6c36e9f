package timing

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Wait is what a repair waits for.
type Wait int

// The waits, in the order in which WhenToWrite tries them.
const (
	NoWait Wait = iota
	ForPush
	ForNewCluster
	ForSettle
	ForIAM
	ForRetry
	ForReadBack
	ForFight
)

// Timing says when a finding may be repaired.
type Timing struct {
	Wait Wait
	// Until is when the wait ends. It is zero if only a push or an event can end the wait.
	Until time.Time
	// Ready is when the finding has settled. The ledger keeps that time for the next run.
	Ready time.Time
}

// WhenToWrite says what a repair has to wait for. The first row that applies wins.
func WhenToWrite(c Case) Timing {
	now, ready := c.Run.Now, c.settles()
	// A person does not wait, and neither does a revocation or the expiry of a grant.
	automatic := c.Run.Actor.IsStack() && c.Trigger == guard.Drift
	lagging := slices.IndexFunc(c.Written, func(w Write) bool { return c.stillWaits(w.Run, w.Visible) })

	switch {
	case c.Author == TrustedWriter:
		return Timing{ForPush, time.Time{}, ready}
	case automatic && now.Before(c.GraceEnds):
		return Timing{ForNewCluster, c.GraceEnds, ready}
	case automatic && now.Before(ready):
		return Timing{ForSettle, ready, ready}
	case automatic && c.GoneFromIAM && c.Cause.Kind == drift.PushCause && now.Sub(c.Since) < Patience:
		return Timing{ForIAM, now.Add(Lag), ready}
	case c.Failure != nil && c.stillWaits(c.Failure.Run, c.Failure.Retry):
		return Timing{ForRetry, c.Failure.Retry, ready}
	case lagging >= 0:
		return Timing{ForReadBack, c.Written[lagging].Visible, ready}
	case automatic && now.Before(c.FightEnds):
		return Timing{ForFight, c.FightEnds, ready}
	}
	return Timing{NoWait, time.Time{}, ready}
}

// settles returns when a trusted writer's event can no longer be expected to explain the finding.
func (c Case) settles() time.Time {
	now, settle := c.Run.Now, c.Settings.SettleOrDefault()
	hasPipeline := len(c.Settings.TrustedWriters) > 0
	// A pipeline may be about to create a missing entry, or may have just created an undeclared one.
	racesPipeline := hasPipeline && (c.Kind == drift.MissingEntry || (c.Kind == drift.UndeclaredEntry && now.Sub(c.EntryCreated) < settle))

	switch {
	case c.Author == Stranger:
		return now
	case c.Author == TrustedWriter, c.Author == Operator && racesPipeline:
		return now.Add(settle)
	case c.Author == Nobody && c.StrangerEdited && !hasPipeline && !c.Kind.FromIAM():
		// The stranger's other events may be late, and there is no pipeline to wait for.
		return now
	}
	ready := c.Ready
	switch {
	case c.Author == Operator:
		ready = now
	case ready.IsZero(), c.EditedAgain && (!c.Settling || now.Sub(c.Since) < QuietHold):
		// Another edit may be a pipeline's. Edits that keep coming put the repair off only for so long, and never that of powerful access.
		ready = clock.Earliest(now.Add(settle), c.PageBy)
	}
	if heard := c.Deaf.Add(settle); hasPipeline && c.Settling && ready.Before(heard) {
		// The pipeline's event may be among those that were held up.
		return heard
	}
	return ready
}

// stillWaits reports whether the outcome of an earlier write holds up the next one. A person who
// runs the command again means to try again, so a person waits only for their own run's writes.
func (c Case) stillWaits(run journal.RunID, until time.Time) bool {
	if c.Run.Actor.IsPerson() {
		return run == c.Run.ID
	}
	return c.Run.Now.Before(until)
}
