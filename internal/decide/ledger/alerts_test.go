package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

func TestAProblemIsToldOnceAndEndsUnderTheSameID(t *testing.T) {
	w := robbed()
	w.Settings.Mode = desired.Alert
	opened := w.tell()
	alerts(t, opened, "missing-association open warning")
	unit.Equal(t, "guard", opened[0].Guard, guard.Mode)
	unit.Equal(t, "who is named", opened[0].Cause.Author(), string(stranger))
	w.wait(time.Hour)
	alerts(t, w.tell())
	w.live = entry(view)
	ended := w.tell()
	alerts(t, ended, "missing-association resolved info, closes warning")
	unit.Equal(t, "id", ended[0].ID, opened[0].ID)
	unit.Equal(t, "after", ended[0].After, entry(view))
}

func TestAFindingThatPassesWhileItSettlesIsNeverTold(t *testing.T) {
	w := newWorld(entry(view))
	w.live = entry()
	alerts(t, w.tell())
	w.live = entry(view)
	alerts(t, w.tell())
}

// In each case on-call knows, as a warning, that mode alert leaves web-dev with the edit policy in api and web.
func TestWhatIsNews(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*guard.Verdict)
		want   []string
	}{
		"wider access is news":                   {func(v *guard.Verdict) { v.Live = entry(edit) }, []string{"extra-association open warning"}},
		"narrower access is no news":             {func(v *guard.Verdict) { v.Live = editor("web") }, nil},
		"more access in another part is no news": {func(v *guard.Verdict) { v.Live = v.Live.WithScope(view, access.ClusterScope()) }, nil},
		"a higher severity is news": {
			func(v *guard.Verdict) { v.Severity = drift.Critical }, []string{"extra-association open critical"},
		},
		"a lower severity is no news": {func(v *guard.Verdict) { v.Severity = drift.Info }, nil},
		"a pause is no news":          {func(v *guard.Verdict) { v.Guard = guard.Paused }, nil},
		"the last admin is news":      {func(v *guard.Verdict) { v.Guard = guard.LastAdmin }, []string{"extra-association open warning"}},
		"the removal limit is news": {
			func(v *guard.Verdict) { v.Guard = guard.RemovalLimit }, []string{"extra-association open warning"},
		},
		"a failing write is news": {func(v *guard.Verdict) { v.Guard = guard.WriteFailed }, []string{"extra-association open warning"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry())
			w.Settings.Mode = desired.Alert
			w.change(stranger, access.AssociatePolicy, edit, editor("api", "web"))
			alerts(t, w.tell(), "extra-association open warning")
			v := w.verdicts[0]
			c.change(&v)
			w.KeepVerdicts([]guard.Verdict{v})
			alerts(t, w.TakeAlerts(), c.want...)
			alerts(t, w.TakeAlerts())
		})
	}
}

func TestAFindingThatAPushAskedForHasOneSeverity(t *testing.T) {
	w := newWorld(entry())
	w.Settings.Mode, w.declared = desired.Alert, entry(admin)
	alerts(t, w.tell(), "missing-association open warning")
	unit.Equal(t, "severity in status", w.finding().Severity, drift.Warning)
}

// In each case web-dev is declared with the view policy, and the story ends with a read that finds no difference.
func TestTheEndOfARepair(t *testing.T) {
	rob := func(w *world) { w.change(stranger, access.DisassociatePolicy, view, entry()) }
	for name, c := range map[string]struct {
		story        func(*world)
		want, reason string
	}{
		"drift that is repaired at once makes one message": {
			func(w *world) { rob(w); w.repair(journal.Applied) }, "missing-association repaired warning", "mode enforce gives declared access back",
		},
		"a repair that a push asked for is info": {
			func(w *world) { w.declared = entry(view, admin); w.repair(journal.Applied) }, "missing-association repaired info", "",
		},
		"a person's repair is info, and names the person": {
			func(w *world) { rob(w); w.Actor = control.Person("oncall"); w.repair(journal.Applied) },
			"missing-association repaired info", "oncall ran reconcile",
		},
		"the repair of what was told as open closes it": {
			func(w *world) {
				rob(w)
				w.repair(journal.Denied)
				w.tell()
				w.wait(time.Minute)
				w.repair(journal.Applied)
			},
			"missing-association repaired info, closes warning", "",
		},
		"a repair whose run died is still told": {
			func(w *world) { rob(w); w.read(); w.BeginRepairs(w.Run, w.verdicts); w.live = entry(view) },
			"missing-association repaired warning", "eksdrift's write was not confirmed",
		},
		"an unconfirmed write is not forgotten when its retry is refused": {
			func(w *world) {
				rob(w)
				w.repair(journal.Unconfirmed)
				w.wait(time.Minute)
				w.repair(journal.Overtaken)
				w.live = entry(view)
			},
			"missing-association repaired warning", "eksdrift's write was not confirmed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry(view))
			c.story(w)
			updates := w.tell()
			alerts(t, updates, c.want)
			unit.Contains(t, updates[0].Reason, c.reason)
			unit.Equal(t, "run", updates[0].Run, w.ID)
		})
	}
}

func TestARepairOfAPartIsToldWithWhatWasDone(t *testing.T) {
	w := newWorld(editor("web"))
	w.Settings.Mode = desired.Alert
	w.change(stranger, access.AssociatePolicy, edit, editor("api"))
	alerts(t, w.tell(), "scope-changed open warning")
	w.Settings.Mode = desired.Repair
	w.repair(journal.Applied)
	updates := w.tell()
	alerts(t, updates, "scope-changed open warning")
	unit.Equal(t, "before", updates[0].Live, editor("api"))
	unit.Equal(t, "after", updates[0].After, editor("api", "web"))
	unit.Equal(t, "done", updates[0].Done, drift.Steps(editor("api"), editor("api", "web")))
	alerts(t, w.tell())
}

func TestAnUnconfirmedWriteThatWillNotBeRetriedIsToldOnce(t *testing.T) {
	w := robbed()
	w.Settings.Mode = desired.Alert
	alerts(t, w.tell(), "missing-association open warning")
	w.Settings.Mode = desired.Enforce
	w.repair(journal.Unconfirmed)
	w.Settings.Mode = desired.Alert
	updates := w.tell()
	alerts(t, updates, "missing-association open warning")
	unit.Contains(t, updates[0].Reason, "an earlier repair was begun, and may have taken effect for a while")
	alerts(t, w.tell())
}

func TestAFindingThatComesBackWithinOneRunHasANewID(t *testing.T) {
	w := robbed()
	w.repair(journal.Applied)
	first := w.finding().ID
	w.read()
	w.live = entry()
	w.read()
	unit.Equal(t, "the id is the same", w.finding().ID == first, false)
}

func TestTheMostSevereAlertComesFirst(t *testing.T) {
	update := func(id alert.ID, severity drift.Severity) alert.Update {
		return alert.Update{ID: id, Finding: drift.Finding{Severity: severity}}
	}
	info, critical := update("a", drift.Info), update("d", drift.Critical)
	first, second := update("c", drift.Warning), update("b", drift.Warning)
	l := ledger.Ledger{PendingAlerts: []alert.Update{info, first, second, critical}}
	unit.Equal(t, "alerts", l.TakeAlerts(), []alert.Update{critical, first, second, info})
}
