package migrate

import (
	"context"
	"fmt"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Scribe makes a migration's writes to entries, and records each step before it is taken.
type Scribe interface {
	// WriteEntries takes the steps of the rows, and stops at the first that fails.
	WriteEntries(ctx context.Context, rows []Row) error
	// Hold keeps a stack from changing entries that exist, until they are declared.
	Hold(ctx context.Context, principals []access.Principal) error
	// NoteMode records that the authentication mode is about to change.
	NoteMode(ctx context.Context, from, to access.AuthMode) error
}

// Journal is the Scribe that records in the table, so that writes can be undone.
type Journal struct {
	Reconciler *reconcile.Reconciler
	Cluster    access.ClusterARN
	By         string
	Person     Person
}

const reason = "migration from aws-auth"

// WriteEntries implements Scribe. It holds the principals, so that enforce leaves their entries
// until they are declared.
func (j Journal) WriteEntries(ctx context.Context, rows []Row) error {
	order := reconcile.Order{Cluster: j.Cluster, By: j.By, Reason: reason}
	for _, row := range rows {
		order.Principals = append(order.Principals, row.Principal)
	}
	order.Decide = func(f reconcile.Facts) (reconcile.Decision, error) { return j.decide(f, rows) }
	done, err := j.carry(ctx, order)
	j.Person.ShowWrites(done.Writes)
	if done.Run != "" {
		j.Person.Tell("Recorded as run %s, which `eksdrift undo` reverses.", done.Run)
		j.Person.Tell("Declare the entries and push. On a managed cluster they are held until then, and reported after %.0f minutes.", ledger.BehindAfter.Minutes())
	}
	return err
}

func (j Journal) decide(f reconcile.Facts, rows []Row) (reconcile.Decision, error) {
	decision := reconcile.Decision{Type: message.Migrate, Severity: drift.Warning, Summary: "migrated aws-auth mappings to access entries"}
	for _, row := range rows {
		p := row.Principal
		if _, revoked := f.Controls.Revocation(p); revoked || !f.Live.Entry(p).Equal(row.Live) {
			return decision, fmt.Errorf("%s has changed since it was shown, so nothing was written", p)
		}
		decision.Steps = append(decision.Steps, row.Steps()...)
		if f.Judges(p) {
			f.Ledger.Hold(p, j.By, f.Now)
		}
	}
	return decision, nil
}

// holdAfter parts a hold from the call in which EKS made the entry. Events are timed to the
// second, and one of the hold's own second counts as a later edit, which is not sheltered.
const holdAfter = 2 * time.Second

// Hold implements Scribe. It records nothing if each entry is as declared, or is held already.
func (j Journal) Hold(ctx context.Context, principals []access.Principal) error {
	if len(principals) == 0 {
		return nil
	}
	preview, err := j.Reconciler.Preview(ctx, reconcile.Order{
		Cluster: j.Cluster, By: j.By, Reason: reason, Principals: principals,
		Decide: func(f reconcile.Facts) (reconcile.Decision, error) { return j.hold(f, principals), nil },
	})
	if err != nil || len(preview.Decision.Warnings) == 0 {
		return err
	}
	if err := j.Reconciler.Clock.Sleep(ctx, holdAfter); err != nil {
		return err
	}
	if _, err = j.Reconciler.Carry(ctx, preview); err == nil {
		for _, warning := range preview.Decision.Warnings {
			j.Person.Tell("%s.", warning)
		}
	}
	return err
}

func (j Journal) hold(f reconcile.Facts, principals []access.Principal) reconcile.Decision {
	decision := reconcile.Decision{Type: message.Migrate, Severity: drift.Warning, Summary: "held the entries that a migration from aws-auth adopts"}
	for _, p := range principals {
		memory := f.Ledger.Principals[p]
		if f.Judges(p) && (memory == nil || memory.Hold == nil) && len(drift.Compare(drift.Want{Entry: f.Desired.Entries[p]}, f.Live, p)) > 0 {
			f.Ledger.Hold(p, j.By, f.Now)
			decision.Warnings = append(decision.Warnings, fmt.Sprintf("The entry of %s is not as declared, and is held until you declare it and push", p))
		}
	}
	return decision
}

// NoteMode implements Scribe. It refuses during a pause, as a write to an entry would.
func (j Journal) NoteMode(ctx context.Context, from, to access.AuthMode) error {
	_, err := j.carry(ctx, reconcile.Order{
		Cluster: j.Cluster, By: j.By, Reason: reason,
		Decide: func(f reconcile.Facts) (reconcile.Decision, error) {
			if pauses := f.Pauses(f.Now); len(pauses) > 0 {
				return reconcile.Decision{}, &guard.RefusedError{Guard: guard.Paused, Reason: pauses[0].By + " paused writes"}
			}
			summary := fmt.Sprintf("asked for the authentication mode to go from %s to %s", from, to)
			return reconcile.Decision{Type: message.Migrate, Severity: drift.Warning, Summary: summary}, nil
		},
	})
	return err
}

func (j Journal) carry(ctx context.Context, order reconcile.Order) (reconcile.Done, error) {
	preview, err := j.Reconciler.Preview(ctx, order)
	if err != nil {
		return reconcile.Done{}, err
	}
	return j.Reconciler.Carry(ctx, preview)
}

// Entries is the part of EKS that a Transcript reads.
type Entries interface {
	Read(ctx context.Context, p access.Principal) (drift.Record, error)
}

// Transcript is the Scribe for when there is no table: the record is what it tells the person.
type Transcript struct {
	Cluster Entries
	Writer  reconcile.Writer
	Person  Person
}

// WriteEntries implements Scribe.
func (t Transcript) WriteEntries(ctx context.Context, rows []Row) error {
	for _, row := range rows {
		// An update sends every group, so one made from an old read could take some away.
		record, err := t.Cluster.Read(ctx, row.Principal)
		if err != nil {
			return err
		}
		if !record.Entry.Equal(row.Live) {
			return fmt.Errorf("%s has changed since it was shown", row.Principal)
		}
		t.Person.Tell("  %s was: %s", row.Principal, row.Live)
		for _, step := range row.Steps() {
			outcome := t.Writer.Write(ctx, step)
			t.Person.Tell("    %s: %s", step, outcome.Effect)
			if outcome.Effect != journal.Applied {
				return fmt.Errorf("stopped at %s: %s", row.Principal, outcome.Error)
			}
		}
	}
	return nil
}

// Hold implements Scribe. Without a table there is nowhere to keep a hold.
func (Transcript) Hold(context.Context, []access.Principal) error { return nil }

// NoteMode implements Scribe.
func (t Transcript) NoteMode(_ context.Context, from, _ access.AuthMode) error {
	t.Person.Tell("  the authentication mode was: %s", from)
	return nil
}
