package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

// round has a stranger delete the entry after some time, repairs that, and returns the alerts.
func (w *world) round(after time.Duration) []alert.Update {
	w.wait(after)
	w.change(stranger, access.DeleteEntry, "", nil)
	w.repair(journal.Applied, journal.Applied)
	return w.tell()
}

// fighting returns a world in which a fight over the entry began at 12:02.
func fighting(declared *access.Entry) *world {
	w := newWorld(declared)
	w.round(0)
	w.round(time.Minute)
	w.round(time.Minute)
	return w
}

func TestWhatMakesAFight(t *testing.T) {
	for name, c := range map[string]struct {
		actor control.Actor
		apart time.Duration
		want  []string
	}{
		"three repairs within an hour do": {
			control.Stack(), 29 * time.Minute, []string{"fight open critical", "missing-entry repaired warning"},
		},
		"three repairs over an hour do not": {control.Stack(), 30 * time.Minute, []string{"missing-entry repaired warning"}},
		"a person's repairs do not":         {control.Person("oncall"), time.Minute, []string{"missing-entry repaired info"}},
	} {
		t.Run(name, func(t *testing.T) {
			// Each repair takes two writes, and counts once.
			w := newWorld(entry(view))
			w.Actor = c.actor
			w.round(0)
			unit.Equal(t, "alerts of the second round", len(w.round(c.apart)), 1)
			alerts(t, w.round(c.apart), c.want...)
		})
	}
	t.Run("three pushes do not", func(t *testing.T) {
		w := newWorld(entry())
		for _, namespace := range []string{"web", "api", "jobs"} {
			w.wait(time.Minute)
			w.declared = editor(namespace)
			w.repair(journal.Applied)
			w.read()
		}
		unit.Equal(t, "fight", w.Of(webDev).Fight, nil)
	})
}

func TestAFightNamesTheOtherWriter(t *testing.T) {
	w := newWorld(entry())
	w.round(0)
	w.round(time.Minute)
	unit.Equal(t, "detail", w.round(time.Minute)[0].Detail, "repaired 3 times in an hour, against "+string(stranger))
}

func TestTheBackOffDoublesUpToAnHour(t *testing.T) {
	w := fighting(entry())
	for _, minutes := range []time.Duration{10, 20, 40, 60, 60} {
		unit.Equal(t, "the wait for the next repair", w.Of(webDev).Fight.Next.Sub(w.Now), minutes*time.Minute)
		w.round(minutes * time.Minute)
	}
}

func TestDuringAFight(t *testing.T) {
	t.Run("what the fight is over waits quietly", func(t *testing.T) {
		w := fighting(entry())
		alerts(t, w.round(time.Minute))
		verdicts(t, w.read(), "missing-entry wait (fight)")
		unit.Equal(t, "until", w.finding().Until, minute(12))
	})
	t.Run("another finding waits, and is told", func(t *testing.T) {
		w := fighting(entry())
		w.wait(time.Minute)
		w.change(stranger, access.AssociatePolicy, edit, entry(edit))
		verdicts(t, w.read(), "extra-association alert (fight)")
	})
	t.Run("a critical repair does not page again", func(t *testing.T) {
		alerts(t, newWorld(entry(admin)).round(0), "missing-entry repaired critical")
		alerts(t, fighting(entry(admin)).round(10*time.Minute), "missing-entry repaired warning")
	})
}

func TestAFightEndsAfterAnHourInWhichARepairWasAllowed(t *testing.T) {
	w := fighting(entry())
	w.wait(69 * time.Minute)
	alerts(t, w.tell())
	unit.Equal(t, "next run", w.NextRun(), minute(72))
	w.wait(time.Minute)
	alerts(t, w.tell(), "fight resolved info, closes critical")
	unit.Equal(t, "quiet", w.Quiet(), true)
}

func TestAFightDoesNotEndWhileARepairWaitsForIt(t *testing.T) {
	w := fighting(entry())
	w.round(time.Minute)
	w.wait(2 * time.Hour)
	alerts(t, w.tell())
}

func TestAFightOverARevokedPrincipalSaysThatRepairsDoNotWait(t *testing.T) {
	w := newWorld(nil)
	for range 3 {
		w.wait(time.Minute)
		w.change(stranger, access.CreateEntry, "", entry())
		w.read()
		w.verdicts[0].Trigger = guard.Revocation
		w.KeepVerdicts(w.verdicts)
		w.BeginRepairs(w.Run, w.verdicts)
		w.RecordWrite(prod, w.Run, w.verdicts[0].Steps[0], journal.Outcome{Effect: journal.Applied})
	}
	updates := w.TakeAlerts()
	alerts(t, updates, "fight open critical")
	unit.Contains(t, updates[0].Reason, "repairs go on without delay")
}
