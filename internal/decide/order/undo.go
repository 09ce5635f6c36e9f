package order

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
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
		return fmt.Errorf("IAM could not confirm that %s is the principal that had the entry (%s); try again, or use `eksdrift grant`",
			p, identity.Detail)
	}
	return nil
}

// Undo returns the order that reverses a run, given its journal, and holds its principals so
// that the next run does not repeat the repair.
func (a Author) Undo(run journal.RunID, records []journal.Record) Order {
	byPrincipal := trails(records)
	principals := slices.Sorted(maps.Keys(byPrincipal))
	return a.Order(func(f Facts) (Decision, error) {
		d := Decision{Holds: principals, Type: alert.Undo, Severity: drift.Warning, Summary: fmt.Sprintf("undid run %s", run)}
		if len(principals) > 0 && f.Live.Cluster.Created.After(records[0].Time) {
			return d, fmt.Errorf("run %s was on an earlier cluster of this name, so nothing was undone", run)
		}
		for _, p := range principals {
			t, live := byPrincipal[p], f.Live.Entry(p)
			if !slices.ContainsFunc(t.left, live.Equal) && !live.Equal(t.before) {
				return d, fmt.Errorf("%s has changed since run %s, so nothing was undone: the run left %q, and it is now %q",
					p, run, t.left[len(t.left)-1], live)
			}
			if err := notRevoked(f, p); err != nil && t.before != nil {
				return d, err
			}
			if slices.ContainsFunc(drift.Steps(live, t.before), func(s drift.Step) bool { return s.Policy.Powerful(s.Scope) }) {
				d.Severity = drift.Critical
			}
			d.warnIf(t.before == nil && live.IsNode(), fmt.Sprintf("%s is a node role: its machines lose the cluster", p))
			if err := t.samePrincipal(f.Live, p); err != nil && !live.Covers(t.before) {
				return d, fmt.Errorf("run %s was not undone: %w", run, err)
			}
			d.Steps = append(d.Steps, drift.Steps(live, t.before)...)
			if f.Controls.EndGrantsBeyond(p, t.before, f.Now) {
				d.Controls = &f.Controls
				d.Warnings = append(d.Warnings, fmt.Sprintf("this ends the grant to %s", p))
			}
		}
		if len(d.Steps) == 0 {
			return d, fmt.Errorf("run %s left nothing to undo", run)
		}
		// A change of type must keep its delete before its create.
		if !slices.ContainsFunc(principals, func(p access.Principal) bool { return retyped(f.Live.Entry(p), byPrincipal[p].before) }) {
			d.Steps = drift.AdditionsFirst(d.Steps)
		}
		return d, nil
	}, principals...)
}

func retyped(a, b *access.Entry) bool { return a != nil && b != nil && a.Type != b.Type }
