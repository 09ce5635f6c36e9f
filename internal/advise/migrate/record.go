package migrate

import (
	"context"
	"fmt"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Recorder makes a migration's writes to entries, and records each step before it is taken.
type Recorder interface {
	// WriteEntries takes the steps of the rows, and stops at the first that fails.
	WriteEntries(ctx context.Context, rows []Row) error
	// Hold keeps a stack from changing entries that exist, until they are declared.
	Hold(ctx context.Context, principals []access.Principal) error
	// RecordMode records that the authentication mode is about to change.
	RecordMode(ctx context.Context, from, to access.AuthMode) error
}

// TableRecorder is the Recorder that records in the table, so that writes can be undone.
type TableRecorder struct {
	Reconciler *reconcile.Reconciler
	Cluster    access.ClusterARN
	By         string
	Operator   Operator
}

func (r TableRecorder) order(rule order.Rule, principals ...access.Principal) order.Order {
	return order.Author{Cluster: r.Cluster, By: r.By, Reason: "migration from aws-auth"}.Order(rule, principals...)
}

// WriteEntries implements Recorder. It holds the principals, so that enforce leaves their entries
// until they are declared.
func (r TableRecorder) WriteEntries(ctx context.Context, rows []Row) error {
	var principals []access.Principal
	for _, row := range rows {
		principals = append(principals, row.Principal)
	}
	done, err := r.execute(ctx, r.order(func(f order.Facts) (order.Decision, error) { return writeRows(f, rows) }, principals...))
	r.Operator.ShowWrites(done.Writes)
	if done.Run != "" {
		r.Operator.Tell("Recorded as run %s, which `eksdrift undo` reverses.", done.Run)
		r.Operator.Tell("Declare the entries and push. On a managed cluster they are held until then, and reported after %.0f minutes.",
			timing.QuietHold.Minutes())
	}
	return err
}

func writeRows(f order.Facts, rows []Row) (order.Decision, error) {
	decision := order.Decision{
		Adopts: true, Type: alert.Migrate, Severity: drift.Warning, Summary: "migrated aws-auth mappings to access entries",
	}
	for _, row := range rows {
		p := row.Principal
		if _, revoked := f.Controls.Revocation(p); revoked || !f.Live.Entry(p).Equal(row.Live) {
			return decision, fmt.Errorf("%s has changed since it was shown, so nothing was written", p)
		}
		decision.Steps = append(decision.Steps, row.Steps()...)
		if f.Compares(p) {
			decision.Holds = append(decision.Holds, p)
		}
	}
	return decision, nil
}

// holdAfter is the wait between EKS making an entry and the hold on it. Events are timed to the second, so without the
// wait EKS's own call could count as an edit after the hold, which the hold does not protect.
const holdAfter = 2 * time.Second

// Hold implements Recorder. It records nothing if each entry is as declared, or is held already.
func (r TableRecorder) Hold(ctx context.Context, principals []access.Principal) error {
	if len(principals) == 0 {
		return nil
	}
	hold := func(f order.Facts) (order.Decision, error) { return holdUndeclared(f, principals), nil }
	preview, err := r.Reconciler.Preview(ctx, r.order(hold, principals...))
	if err != nil || len(preview.Decision.Warnings) == 0 {
		return err
	}
	if err := r.Reconciler.Clock.Sleep(ctx, holdAfter); err != nil {
		return err
	}
	_, err = r.Reconciler.Execute(ctx, preview)
	if err == nil {
		for _, warning := range preview.Decision.Warnings {
			r.Operator.Tell("%s.", warning)
		}
	}
	return err
}

func holdUndeclared(f order.Facts, principals []access.Principal) order.Decision {
	decision := order.Decision{
		Adopts: true, Type: alert.Migrate, Severity: drift.Warning, Summary: "held the entries that a migration from aws-auth adopts",
	}
	for _, p := range principals {
		if f.Compares(p) && f.Ledger.Of(p).Hold == nil && len(drift.Compare(drift.Want{Entry: f.Desired.Entries[p]}, f.Live, p)) > 0 {
			decision.Holds = append(decision.Holds, p)
			decision.Warnings = append(decision.Warnings,
				fmt.Sprintf("The entry of %s is not as declared, and is held until you declare it and push", p))
		}
	}
	return decision
}

// RecordMode implements Recorder. It refuses during a pause, as a write to an entry would.
func (r TableRecorder) RecordMode(ctx context.Context, from, to access.AuthMode) error {
	_, err := r.execute(ctx, r.order(func(f order.Facts) (order.Decision, error) {
		if pauses := f.Pauses(f.Now); len(pauses) > 0 {
			return order.Decision{}, &guard.RefusedError{Guard: guard.Paused, Reason: pauses[0].By + " paused writes"}
		}
		summary := fmt.Sprintf("asked for the authentication mode to go from %s to %s", from, to)
		return order.Decision{Type: alert.Migrate, Severity: drift.Warning, Summary: summary}, nil
	}))
	return err
}

func (r TableRecorder) execute(ctx context.Context, o order.Order) (reconcile.Done, error) {
	preview, err := r.Reconciler.Preview(ctx, o)
	if err != nil {
		return reconcile.Done{}, err
	}
	return r.Reconciler.Execute(ctx, preview)
}

// Entries is the part of EKS that an OutputRecorder reads.
type Entries interface {
	Read(ctx context.Context, p access.Principal) (drift.Record, error)
}

// OutputRecorder is the Recorder for when there is no table. The only record is the command's output.
type OutputRecorder struct {
	Cluster  Entries
	Writer   reconcile.Writer
	Operator Operator
}

// WriteEntries implements Recorder.
func (r OutputRecorder) WriteEntries(ctx context.Context, rows []Row) error {
	for _, row := range rows {
		// An update sends every group, so one made from an old read could take some away.
		record, err := r.Cluster.Read(ctx, row.Principal)
		if err != nil {
			return err
		}
		if !record.Entry.Equal(row.Live) {
			return fmt.Errorf("%s has changed since it was shown", row.Principal)
		}
		r.Operator.Tell("  %s was: %s", row.Principal, row.Live)
		for _, step := range row.Steps() {
			outcome := r.Writer.Write(ctx, step)
			r.Operator.Tell("    %s: %s", step, outcome.Effect)
			if outcome.Effect != journal.Applied {
				return fmt.Errorf("stopped at %s: %s", row.Principal, outcome.Error)
			}
		}
	}
	return nil
}

// Hold implements Recorder. Without a table there is nowhere to keep a hold.
func (OutputRecorder) Hold(context.Context, []access.Principal) error { return nil }

// RecordMode implements Recorder.
func (r OutputRecorder) RecordMode(_ context.Context, from, _ access.AuthMode) error {
	r.Operator.Tell("  the authentication mode was: %s", from)
	return nil
}
