package incident

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// trail is the states that a run may have taken one principal through.
type trail struct {
	before *access.Entry
	// created is when that entry was made.
	created time.Time
	// left holds what the run may have left: one state, unless a write was not confirmed.
	left []*access.Entry
}

func trails(records []journal.Record) map[access.Principal]trail {
	found := map[access.Principal]trail{}
	for _, record := range records {
		write := record.Write
		if !write.MayHaveHappened() {
			continue
		}
		t, begun := found[write.Step.Principal]
		if !begun {
			t = trail{before: write.Before, created: write.Created, left: []*access.Entry{write.Before}}
		}
		var after []*access.Entry
		for _, state := range t.left {
			after = append(after, write.Step.Apply(state))
		}
		if write.Outcome != nil && write.Outcome.Effect == journal.Applied {
			t.left = nil
		}
		t.left = append(t.left, after...)
		found[write.Step.Principal] = t
	}
	return found
}

// samePrincipal fails unless access would go back to whoever had it. Of another account's
// principal that can never be known, and the person's word counts.
func (t trail) samePrincipal(live drift.Live, p access.Principal) error {
	identity, sameEntry := live.Identities[p], live.Entry(p) != nil && live.Records[p].Created.Equal(t.created)
	switch {
	case identity.YoungerThan(t.created):
		return fmt.Errorf("%s was recreated in IAM since its entry was made, so the access would go to another principal", p)
	case identity.Presence == drift.Unverified && !sameEntry && p.Account() == live.Cluster.ARN.Account():
		return fmt.Errorf("IAM could not confirm that %s is the principal that had the entry (%s); try again, or use `eksdrift grant`", p, identity.Detail)
	}
	return nil
}

// Undo returns the order that reverses a run, given its journal, and holds its principals so
// that the next run does not repeat it.
func (w Who) Undo(run journal.RunID, records []journal.Record) reconcile.Order {
	byPrincipal := trails(records)
	principals := slices.Sorted(maps.Keys(byPrincipal))
	return w.order(func(f reconcile.Facts) (reconcile.Decision, error) {
		decision := reconcile.Decision{Type: message.Undo, Severity: drift.Warning, Summary: fmt.Sprintf("undid run %s", run)}
		if len(principals) > 0 && f.Live.Cluster.Created.After(records[0].Time) {
			return decision, fmt.Errorf("run %s was on an earlier cluster of this name, so nothing was undone", run)
		}
		for _, p := range principals {
			t, live := byPrincipal[p], f.Live.Entry(p)
			if !slices.ContainsFunc(t.left, live.Equal) && !live.Equal(t.before) {
				return decision, fmt.Errorf("%s has changed since run %s, so nothing was undone: the run left %q, and it is now %q", p, run, t.left[len(t.left)-1], live)
			}
			if err := notRevoked(f, p); err != nil && t.before != nil {
				return decision, err
			}
			if t.before.IsClusterAdmin() && !live.IsClusterAdmin() {
				decision.Severity = drift.Critical
			}
			if t.before == nil && live.IsNode() {
				decision.Warnings = append(decision.Warnings, fmt.Sprintf("%s is a node role: its machines lose the cluster", p))
			}
			if err := t.samePrincipal(f.Live, p); err != nil && !live.Covers(t.before) {
				return decision, fmt.Errorf("run %s was not undone: %w", run, err)
			}
			decision.Steps = append(decision.Steps, drift.Steps(live, t.before)...)
			if f.Controls.EndGrantsBeyond(p, t.before, f.Now) {
				decision.Controls = &f.Controls
				decision.Warnings = append(decision.Warnings, fmt.Sprintf("this ends the grant to %s", p))
			}
			f.Ledger.Hold(p, w.By, f.Now)
		}
		if len(decision.Steps) == 0 {
			return decision, fmt.Errorf("run %s left nothing to undo", run)
		}
		// A change of type must keep its delete before its create.
		if !slices.ContainsFunc(principals, func(p access.Principal) bool { return retyped(f.Live.Entry(p), byPrincipal[p].before) }) {
			decision.Steps = drift.GrantsFirst(decision.Steps)
		}
		return decision, nil
	}, principals...)
}

func retyped(a, b *access.Entry) bool { return a != nil && b != nil && a.Type != b.Type }
