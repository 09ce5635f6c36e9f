package table_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/journal"
)

func (f *fixture) paused() control.Controls {
	return control.Controls{Pauses: control.Pauses{{Signature: control.Signature{By: "oncall"}, Until: f.clock.Now().Add(time.Hour)}}}
}

func (f *fixture) pause(tx *table.Tx) { tx.SetControls(f.paused()) }

func TestJournalIsWrittenOnlyIfItsInputIsUnchanged(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(*fixture)
		want      error
	}{
		"nothing happens":           {meanwhile: func(*fixture) {}},
		"another cluster is paused": {meanwhile: func(f *fixture) { f.commit(staging, f.pause) }},
		"the heartbeat is stored": {meanwhile: func(f *fixture) {
			check(f.t, f.SaveSettings(f.t.Context(), plan.Settings{Heartbeat: f.clock.Now()}))
		}},
		"a source is pushed": {want: table.ErrStale, meanwhile: func(f *fixture) {
			check(f.t, f.push(f.load(prod), document("platform", 2, 0)))
		}},
		"the cluster is paused": {want: table.ErrStale, meanwhile: func(f *fixture) { f.commit(prod, f.pause) }},
		"the stack is paused": {want: table.ErrStale, meanwhile: func(f *fixture) {
			tx := f.BeginStack(f.load(prod).Stack)
			f.pause(tx)
			check(f.t, tx.Commit(f.t.Context()))
		}},
		"the lease is taken over": {want: table.ErrLeaseLost, meanwhile: func(f *fixture) {
			f.clock.Add(table.LeaseTerm)
			f.acquire(prod)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			check(t, f.push(f.load(prod), document("platform", 1, 0)))
			lease, state, record := f.acquire(prod), f.load(prod), f.record(prod, "write")
			tc.meanwhile(f)
			wantError(t, f.try(state, func(tx *table.Tx) {
				tx.Under(lease).Journal(record)
				tx.Count(guard.Removal{Cluster: prod, At: record.Time})
			}), tc.want)

			var want []journal.Record
			if tc.want == nil {
				want = append(want, record)
			}
			equal(t, "history", f.history(prod, record.Time), want)
			equal(t, "removals", len(f.load(prod).Stack.Removals), len(want))
		})
	}
}

func TestControls(t *testing.T) {
	t.Run("an order does not overwrite one that it has not seen", func(t *testing.T) {
		f := newFixture(t)
		late, controls := f.load(prod), f.paused()
		f.commit(prod, func(tx *table.Tx) { tx.SetControls(controls) })
		wantError(t, f.try(late, func(tx *table.Tx) { tx.SetControls(control.Controls{}) }), table.ErrStale)
		equal(t, "controls", f.load(prod).Controls, controls)
	})

	t.Run("a state keeps up with its own transactions", func(t *testing.T) {
		f := newFixture(t)
		state := f.load(prod)
		before := state.InputVersion()
		check(t, f.try(state, f.pause))
		check(t, f.try(state, f.pause))
		equal(t, "orders", state.InputVersion(), f.load(prod).InputVersion())
		equal(t, "orders changed", state.InputVersion() != before, true)
	})
}

func TestRemovals(t *testing.T) {
	spend := func(f *fixture, state *table.State) error {
		removal := guard.Removal{Cluster: state.Cluster, At: f.clock.Now()}
		return f.try(state, func(tx *table.Tx) { tx.Count(removal) })
	}

	t.Run("two clusters cannot spend from the same count", func(t *testing.T) {
		f := newFixture(t)
		late := f.load(staging)
		check(t, spend(f, f.load(prod)))
		wantError(t, spend(f, late), table.ErrTallyChanged)
		check(t, f.ReloadTally(t.Context(), late, guard.Removal{}))
		check(t, spend(f, late))
		equal(t, "removals", len(f.load(prod).Stack.Removals), 2)
	})

	t.Run("reversals are counted apart, and neither kind holds up the other", func(t *testing.T) {
		f := newFixture(t)
		late, reversal := f.load(staging), guard.Removal{Cluster: staging, At: f.clock.Now(), Reversal: true}
		check(t, spend(f, f.load(prod)))
		check(t, f.try(late, func(tx *table.Tx) { tx.Count(reversal) }))
		check(t, spend(f, f.load(prod)))
		removals := f.load(prod).Stack.Removals
		equal(t, "reversals", removals.Allowance(true), guard.Removals{reversal})
		equal(t, "other removals", len(removals.Allowance(false)), 2)
	})

	t.Run("the tally forgets after an hour", func(t *testing.T) {
		f := newFixture(t)
		check(t, spend(f, f.load(prod)))
		f.clock.Add(time.Hour)
		check(t, spend(f, f.load(staging)))
		removals := f.load(prod).Stack.Removals
		if len(removals) != 1 || removals[0].Cluster != staging {
			t.Errorf("got %v, want only staging's", removals)
		}
	})
}

func TestCommit(t *testing.T) {
	t.Run("a lost answer is not taken for someone else's change", func(t *testing.T) {
		f := newFixture(t)
		state := f.load(prod)
		f.wire.hook = loseFirstAnswer()
		check(t, f.try(state, f.pause))
		equal(t, "pauses", len(f.load(prod).Controls.Pauses), 1)
	})

	t.Run("a transient conflict is retried", func(t *testing.T) {
		f := newFixture(t)
		f.wire.hook = conflicts(3)
		f.commit(prod, f.pause)
		equal(t, "pauses", len(f.load(prod).Controls.Pauses), 1)
	})

	t.Run("a lasting conflict is reported", func(t *testing.T) {
		f := newFixture(t)
		state := f.load(prod)
		f.wire.hook = conflicts(100)
		if err := f.try(state, f.pause); err == nil || !strings.Contains(err.Error(), "TransactionConflict") {
			t.Errorf("got error %v, want the conflict", err)
		}
		equal(t, "pauses", len(f.load(prod).Controls.Pauses), 0)
	})
}
