package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

// robbed returns a world in which a stranger has just taken the declared view policy away.
func robbed() *world {
	w := newWorld(entry(view))
	w.change(stranger, access.DisassociatePolicy, view, entry())
	return w
}

func TestRecordWrite(t *testing.T) {
	lag := noon.Add(30 * time.Second)
	failure := func(denied bool) *timing.Failure {
		return &timing.Failure{Run: "12:00:00", Since: noon, Retry: lag, Reason: "EKS said no", Denied: denied}
	}
	for name, c := range map[string]struct {
		effect      journal.Effect
		done        int
		unconfirmed bool
		written     time.Time
		failure     *timing.Failure
	}{
		"an applied write is done":                         {journal.Applied, 1, false, noon, nil},
		"an unconfirmed write may be done, and is retried": {journal.Unconfirmed, 0, true, noon, failure(false)},
		"a refused write is retried":                       {journal.Refused, 0, false, never, failure(false)},
		"a denied write is marked as such":                 {journal.Denied, 0, false, never, failure(true)},
	} {
		t.Run(name, func(t *testing.T) {
			w := robbed()
			w.repair(c.effect)
			unit.Equal(t, "steps done", len(w.finding().Attempt.Done), c.done)
			unit.Equal(t, "unconfirmed", w.finding().Attempt.Unconfirmed, c.unconfirmed)
			unit.Equal(t, "failure", w.finding().Failure, c.failure)
			unit.Equal(t, "written", w.Of(webDev).Recent.Written, c.written)
			unit.Equal(t, "recheck", w.Of(webDev).Recheck, lag)
		})
	}
}

func TestAFailureKeepsItsStartAndEndsWithASuccess(t *testing.T) {
	w := robbed()
	w.repair(journal.Refused)
	w.wait(10 * time.Minute)
	w.repair(journal.Refused)
	unit.Equal(t, "failure", w.finding().Failure, &timing.Failure{Run: "12:10:00", Since: noon, Retry: minute(20), Reason: "EKS said no"})
	w.wait(10 * time.Minute)
	w.repair(journal.Applied)
	unit.Equal(t, "failure after a success", w.finding().Failure, nil)
}

func TestAnOrdersWriteIsRememberedAndIsNoRepair(t *testing.T) {
	w := robbed()
	w.change(stranger, access.DeleteEntry, "", entry())
	w.read()
	own := event(oncall, access.AssociatePolicy, edit, noon)
	outcome := journal.Outcome{Effect: journal.Applied, Requests: []access.RequestID{"first try", own.Request}}
	w.RecordWrite(prod, w.Run, drift.Steps(entry(), entry(edit))[0], outcome)
	unit.Equal(t, "its event among others' events", w.OthersEvents([]access.Change{own}), nil)
	unit.Equal(t, "the deletion that came before", w.Of(webDev).Recent.Changes, nil)
	unit.Equal(t, "the finding's attempt", w.finding().Attempt, nil)
}

func TestAfterARepairTheSameFinding(t *testing.T) {
	const again = "missing-association repair: associate AmazonEKSViewPolicy (cluster)"
	for name, c := range map[string]struct {
		then func(*world)
		want string
	}{
		"is a lagging read for 30 seconds": {func(w *world) { w.wait(29 * time.Second) }, "missing-association wait (settle)"},
		"is repaired again after that":     {func(w *world) { w.wait(30 * time.Second) }, again},
		"is repaired at once if the stranger has made it again": {
			func(w *world) { w.wait(5 * time.Second); w.change(stranger, access.DisassociatePolicy, view, entry()) }, again,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := robbed()
			w.repair(journal.Applied)
			w.live = entry()
			c.then(w)
			verdicts(t, w.read(), c.want)
		})
	}
}

func TestAReplacementThatWasCutShortIsFinishedForTheNewIncarnation(t *testing.T) {
	w := held(entry(), call{access.AssociatePolicy, view, entry(view)})
	w.BeginReplace(webDev, "second", "oncall")
	w.live, w.identity.ID = nil, "second"
	verdicts(t, w.read(), "missing-entry repair: create the entry")
	unit.Equal(t, "cause", w.finding().Cause, drift.Cause{Kind: drift.OrderCause, By: "oncall"})
}

func TestALaterChangeIsNotTheRestOfAFinishedOrder(t *testing.T) {
	w := newWorld(entry())
	w.BeginReplace(webDev, "first", "oncall")
	w.EndOrder(webDev, entry(), noon)
	unit.Equal(t, "last read", w.Of(webDev).Recent.Seen, &ledger.Sighting{Entry: entry(), At: noon})
	w.live = nil
	verdicts(t, w.read(), "missing-entry wait (settle)")
}

func TestAWriteThatWasNotMadeYetDoesNotWaitForAnotherToShow(t *testing.T) {
	w := newWorld(editor("web"))
	w.Settings.Mode = desired.Repair
	w.change(stranger, access.AssociatePolicy, edit, editor("api"))
	w.repair(journal.Applied)
	w.Settings.Mode = desired.Enforce
	verdicts(t, w.read(), "scope-changed repair: associate AmazonEKSEditPolicy (namespaces web)")
}

// In each case the first write of a repair was not confirmed.
func TestAnAttemptStaysInDoubt(t *testing.T) {
	steps := drift.Steps(nil, entry(view))
	for name, then := range map[string]func(*world){
		"when its second write is skipped":      func(w *world) { w.SkipWrite(w.ID, steps[1]) },
		"when another run skips the same write": func(w *world) { w.SkipWrite("another run", steps[0]) },
		"when another run's order makes the same write": func(w *world) {
			w.wait(time.Minute)
			w.RecordWrite(prod, w.Run, steps[0], journal.Outcome{Effect: journal.Applied})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry(view))
			w.change(stranger, access.DeleteEntry, "", nil)
			w.repair(journal.Unconfirmed)
			then(w)
			unit.Equal(t, "unconfirmed", w.finding().Attempt.Unconfirmed, true)
		})
	}
}
