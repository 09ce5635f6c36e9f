package table_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
)

func (f *fixture) acquire(cluster access.ClusterARN) *table.Lease {
	f.t.Helper()
	lease, err := f.Acquire(f.t.Context(), cluster)
	check(f.t, err)
	return lease
}

func (f *fixture) wantLeased(want bool) {
	f.t.Helper()
	leased, err := f.Leased(f.t.Context(), prod)
	check(f.t, err)
	equal(f.t, "leased", leased, want)
}

// remember stores a ledger that holds some text.
func (f *fixture) remember(state *table.State, lease *table.Lease, text string) error {
	state.Ledger.Principals = map[access.Principal]*ledger.Memory{principal("web-dev"): {Declaration: ledger.Declaration{Declared: text}}}
	return f.try(state, func(tx *table.Tx) { tx.Under(lease).SaveLedger(state.Ledger) })
}

func (f *fixture) remembered() string {
	f.t.Helper()
	return f.load(prod).Ledger.Principals[principal("web-dev")].Declared
}

func TestLease(t *testing.T) {
	t.Run("one of many takes it", func(t *testing.T) {
		f := newFixture(t)
		winners := race(t, 8, table.ErrBusy, func(int) error {
			_, err := f.Acquire(t.Context(), prod)
			return err
		})
		equal(t, "winners", winners, 1)
		f.wantLeased(true)
		f.acquire(staging)
	})

	t.Run("a released one is free at once", func(t *testing.T) {
		f := newFixture(t)
		check(t, f.Release(t.Context(), f.acquire(prod)))
		f.wantLeased(false)
		f.acquire(prod)
	})

	t.Run("it is free when its term ends, and no sooner", func(t *testing.T) {
		f := newFixture(t)
		f.acquire(prod)
		f.clock.Add(table.LeaseTerm - time.Second)
		_, err := f.Acquire(t.Context(), prod)
		wantError(t, err, table.ErrBusy)
		f.clock.Add(time.Second)
		f.wantLeased(false)
		f.acquire(prod)
	})

	t.Run("a write renews it, even after its term", func(t *testing.T) {
		f := newFixture(t)
		lease := f.acquire(prod)
		f.clock.Add(2 * table.LeaseTerm)
		check(t, f.remember(f.load(prod), lease, "late"))
		equal(t, "term", lease.Until().Sub(f.clock.Now()).Round(time.Second), table.LeaseTerm)
		_, err := f.Acquire(t.Context(), prod)
		wantError(t, err, table.ErrBusy)
	})

	t.Run("a run that was taken over can neither write nor release", func(t *testing.T) {
		f := newFixture(t)
		slow, state := f.acquire(prod), f.load(prod)
		f.clock.Add(table.LeaseTerm)
		check(t, f.remember(f.load(prod), f.acquire(prod), "successor"))
		wantError(t, f.remember(state, slow, "slow"), table.ErrLeaseLost)
		check(t, f.Release(t.Context(), slow))
		f.wantLeased(true)
		equal(t, "ledger", f.remembered(), "successor")
	})

	t.Run("a lost answer does not lock its own taker out", func(t *testing.T) {
		f := newFixture(t)
		f.wire.hook = loseFirstAnswer()
		f.acquire(prod)
	})
}

func TestLedger(t *testing.T) {
	t.Run("one larger than an item is read back", func(t *testing.T) {
		f := newFixture(t)
		equal(t, "has a ledger", f.load(prod).HasLedger(), false)
		check(t, f.remember(f.load(prod), f.acquire(prod), noise(overAnItem)))
		equal(t, "has a ledger", f.load(prod).HasLedger(), true)
		equal(t, "ledger is intact", f.remembered() == noise(overAnItem), true)
		f.wantParts()
	})

	t.Run("only a replaced one's parts expire", func(t *testing.T) {
		f := newFixture(t)
		state, lease := f.load(prod), f.acquire(prod)
		check(t, f.remember(state, lease, "old"+noise(overAnItem)))
		check(t, f.remember(state, lease, "new"+noise(overAnItem)))
		expiring := map[bool]int{}
		items, _ := f.items()
		for _, item := range items {
			if strings.HasPrefix(text(item, "sk"), "PART#") {
				expiring[item["expires"] != nil]++
			}
		}
		equal(t, "parts, by whether they expire", expiring, map[bool]int{true: 2, false: 2})
		f.clock.Add(24 * time.Hour)
		equal(t, "ledger", f.remembered()[:3], "new")
	})

	t.Run("an unchanged one is not written again", func(t *testing.T) {
		f := newFixture(t)
		lease := f.acquire(prod)
		check(t, f.remember(f.load(prod), lease, noise(overAnItem)))
		before, _ := f.items()
		check(t, f.remember(f.load(prod), lease, noise(overAnItem)))
		after, _ := f.items()
		equal(t, "items", len(after), len(before))
	})
}
