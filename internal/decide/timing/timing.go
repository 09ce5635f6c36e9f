// Package timing answers three questions about one finding, each in a file of its own:
//
//	attribute.go  Who caused the finding?
//	write.go      When may the repair be written?
//	tell.go       When must on-call be told, of powerful access and of a repair that waits?
//
// A finding has settled when a trusted writer's event can no longer be expected to explain it. Waits follow from a
// finding's own history. Pauses and the removal limits are not waits, but guards.
//
// A new wait needs a Wait, its row in WhenToWrite, its wording in Delay, and a row in WhenToTell unless it is quiet. Each
// function has a table test beside it.
package timing

import (
	"fmt"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

const (
	// Lag is how long EKS's reads may trail its writes. Every event and every write is followed by
	// one more read after that time.
	Lag = 30 * time.Second
	// Patience is how long a failing read or write is retried before on-call is told.
	Patience = 5 * time.Minute
	// QuietHold is how long a hold may last before on-call is told that desired state is behind.
	QuietHold = 30 * time.Minute
	// NewClusterGrace is how long a new cluster is left to whoever is setting it up.
	NewClusterGrace = time.Hour
	// EventPrecision is how much later than its stated time an event may have happened.
	EventPrecision = time.Second
)

// Case is one finding, with all that its timing depends on.
type Case struct {
	drift.Finding
	Attribution
	Trigger  guard.Trigger
	Run      control.Run
	Settings desired.Settings
	// Since is when the finding was first read.
	Since time.Time
	// Ready is the Timing.Ready of the last run. It is zero for a new finding.
	Ready time.Time
	// Settling is set until a run has found the finding settled, and EditedAgain when its live side has changed since the last run.
	Settling, EditedAgain bool
	// PageBy is the earliest WhenToPage of the powerful access that the finding is about. It is zero if there is none.
	PageBy time.Time
	// Deaf is the last time at which events were held up on their way.
	Deaf time.Time
	// EntryCreated is when the principal's live entry was made.
	EntryCreated time.Time
	// GoneFromIAM is set when IAM says that the principal does not exist.
	GoneFromIAM bool
	// StrangerEdited is set when someone untrusted has just changed any part of the principal's entry.
	StrangerEdited bool
	// HeldSince is when the finding was first held, if its author is a TrustedWriter.
	HeldSince time.Time
	// GraceEnds is when a new cluster may be written to.
	GraceEnds time.Time
	// Failure is set while the repair keeps failing.
	Failure *Failure
	// Written holds the earlier writes that would have ended the finding, had the read shown them.
	Written []Write
	// FightEnds is when the back-off of a fight over the principal allows the next repair.
	FightEnds time.Time
	// FoughtOver is set when this very finding has come back during that fight.
	FoughtOver bool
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

// Write is a write that EKS has confirmed.
type Write struct {
	Run journal.RunID
	// Visible is when reads should show the write.
	Visible time.Time
}

// BackOff returns when to retry something that has failed since a time: soon at first, and then
// less and less often, down to once an hour.
func BackOff(since, now time.Time) time.Time {
	if failing := now.Sub(since); failing >= Patience {
		return now.Add(min(failing, time.Hour))
	}
	return now.Add(Lag)
}

// Delay puts a finding's timing into the form that the guards take. It is nil if the repair need not wait.
func Delay(c Case, t Timing) *guard.Delay {
	delay := &guard.Delay{Action: guard.Wait, Until: t.Until}
	tell := WhenToTell(c, t.Wait)
	if !tell.IsZero() && !c.Run.Now.Before(tell) {
		delay.Action = guard.Alert
	}
	switch t.Wait {
	case NoWait:
		return nil
	case ForPush:
		delay.BeforeGuards, delay.Guard = true, guard.Behind
		delay.Reason = fmt.Sprintf("desired state is behind: %s made this change, and no push has followed in 30 minutes", c.Cause.Author())
		if behind := c.HeldSince.Add(QuietHold); c.Run.Now.Before(behind) {
			delay.Guard, delay.Until = guard.Held, behind
			delay.Reason = c.Cause.Author() + " made this change, so it is held until desired state is pushed"
		}
		if delay.Action == guard.Wait {
			delay.Action = guard.Hold
		}
	case ForNewCluster:
		delay.BeforeGuards, delay.Guard = true, guard.NewCluster
		delay.Reason = "the cluster is new, and gets no automatic write until its first push or an hour after it became active"
	case ForSettle:
		delay.BeforeGuards, delay.Guard = true, guard.Settling
		delay.Reason = "it has not yet lasted `settle`, and a trusted writer's event may be on its way"
	case ForIAM:
		delay.BeforeGuards, delay.Guard = true, guard.Settling
		delay.Reason = "the principal was just declared, and IAM may not show it yet"
	case ForRetry:
		delay.Guard, delay.Reason = guard.WriteFailed, c.Failure.Reason
	case ForReadBack:
		delay.Guard, delay.Reason = guard.Settling, "it was repaired, but EKS does not show that yet"
	case ForFight:
		delay.Guard = guard.Fight
		delay.Reason = "another writer keeps changing this principal, so the next repair waits until " + t.Until.UTC().Format(time.RFC3339)
	}
	return delay
}
