package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

// In each case the declared view policy goes missing.
func TestState(t *testing.T) {
	takenBy := func(w *world, by access.Principal) { w.change(by, access.DisassociatePolicy, view, entry()) }
	for name, c := range map[string]struct {
		story func(*world)
		want  ledger.State
	}{
		"a change of unknown cause is waiting":          {func(w *world) { w.live = entry() }, ledger.Waiting},
		"a trusted writer's change is held":             {func(w *world) { takenBy(w, pipeline) }, ledger.Held},
		"it is still held when desired state is behind": {func(w *world) { takenBy(w, pipeline); w.wait(time.Hour) }, ledger.Held},
		"a repair that a guard forbids is blocked": {
			func(w *world) { takenBy(w, stranger); w.Settings.Mode = desired.Alert }, ledger.Blocked,
		},
		"a stranger's change is due": {func(w *world) { takenBy(w, stranger) }, ledger.Due},
		"a repair that reads do not show yet is written": {
			func(w *world) { takenBy(w, stranger); w.repair(journal.Applied); w.live = entry() }, ledger.Written,
		},
		"a repair that EKS refuses is failing": {func(w *world) { takenBy(w, stranger); w.repair(journal.Refused) }, ledger.Failing},
		"it is still failing when it alerts":   {func(w *world) { takenBy(w, stranger); w.repair(journal.Denied) }, ledger.Failing},
		"it is due again at its retry": {
			func(w *world) { takenBy(w, stranger); w.repair(journal.Refused); w.wait(30 * time.Second) }, ledger.Due,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry(view))
			c.story(w)
			w.read()
			unit.Equal(t, "state", w.finding().State(), c.want)
		})
	}
}

func TestAVerdictKeepsOnlyAnAttemptThatMayHaveWritten(t *testing.T) {
	for name, c := range map[string]struct {
		effects []journal.Effect
		kept    bool
	}{
		"an unconfirmed write is kept": {[]journal.Effect{journal.Unconfirmed}, true},
		"a refused write is dropped":   {[]journal.Effect{journal.Refused}, false},
		"a skipped write is dropped":   {nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry(view))
			w.change(stranger, access.DisassociatePolicy, view, entry())
			w.repair(c.effects...)
			w.read()
			unit.Equal(t, "kept", w.finding().Attempt != nil, c.kept)
		})
	}
}
