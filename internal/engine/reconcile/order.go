package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch/entries"
)

// Preview is an order that the guards allow, ready to be shown and executed.
type Preview struct {
	Order    order.Order
	Decision order.Decision
	Live     drift.Live
}

// Preview works out what an order would do. It writes nothing.
func (r *Reconciler) Preview(ctx context.Context, o order.Order) (Preview, error) {
	state, in, err := r.load(ctx, o.Cluster)
	if err != nil {
		return Preview{}, err
	}
	facts, err := r.gather(ctx, o, in, state.Audit)
	if err != nil {
		return Preview{}, err
	}
	decision, err := o.Decide(facts)
	return Preview{Order: o, Decision: decision, Live: facts.Live}, err
}

// gather reads what an order is decided on.
func (r *Reconciler) gather(ctx context.Context, o order.Order, in plan.Input, audit plan.Audit) (order.Facts, error) {
	now, reader := r.Clock.Now(), r.Clusters.Reader(o.Cluster)
	// An order must not wait for IAM. An admin whose role stays unknown just does not count.
	in, _ = reader.Resolve(ctx, in)
	target := entries.Target{Principals: o.Principals, AnySpelling: o.AnySpelling, Everything: true}
	live, err := reader.Part(ctx, in, target, plan.KindReads{All: o.AllKinds})
	switch found := live.Cluster; {
	case o.AnySpelling && errors.Is(err, eks.ErrNotFound) && len(in.Controls.Revocations) > 0:
		// The cluster is deleted, and its revocations are waiting for a successor.
		live, err = drift.Live{Cluster: drift.Cluster{ARN: o.Cluster}}, nil
	case err != nil:
		err = fmt.Errorf("read %s: %w", o.Cluster, err)
	case !found.Running() || (len(o.Principals) > 0 && !o.AnySpelling && !found.HasEntries()):
		err = fmt.Errorf("%s has no access entries to act on: its status is %s and its authentication mode %s",
			o.Cluster, found.Status, found.AuthMode)
	}
	return order.Facts{Input: in, Live: live, Audit: audit, Now: now}, err
}

// Done is what executing an order wrote.
type Done struct {
	Cluster access.ClusterARN `json:"cluster"`
	Run     journal.RunID     `json:"run,omitempty"`
	Writes  []journal.Written `json:"writes"`
}

// Execute executes an order as it was shown, and succeeds only once a read shows the order's writes.
func (r *Reconciler) Execute(ctx context.Context, shown Preview) (Done, error) {
	done := Done{Cluster: shown.Order.Cluster, Writes: []journal.Written{}}
	err := r.withRun(ctx, done.Cluster, control.Person(shown.Order.By), func(ctx context.Context, run *run) error {
		err := run.execute(ctx, shown.Order, shown.Decision)
		if len(run.writes) > 0 {
			done.Run, done.Writes = run.ID, run.writes
		}
		return err
	})
	return done, err
}

// execute is an order's run on a loaded cluster: read, decide, announce, write, record.
func (r *run) execute(ctx context.Context, o order.Order, shown order.Decision) error {
	facts, err := r.gather(ctx, o, r.in, r.loaded.Audit)
	if err != nil {
		return err
	}
	r.in, r.live = facts.Input, facts.Live
	r.sight(r.Now)
	if cluster := r.live.Cluster; cluster.Running() {
		// A predecessor is retired first. If a later run did that, the order would go too, and a grant would never expire.
		if r.replaced() {
			if err := r.retire(ctx); err != nil {
				return err
			}
		}
		r.in.Ledger.Cluster.Created = cluster.Created
		facts.Input = r.in
	}
	decision, err := o.Decide(facts)
	if err := cmp.Or(err, decision.Matches(shown)); err != nil {
		return err
	}
	r.in.Ledger = o.LedgerAfter(facts, decision)
	if err := r.announce(ctx, o, decision); err != nil {
		return err
	}

	err = r.writeOrder(ctx, decision)
	now, tx := r.Clock.Now(), r.begin()
	if err != nil {
		record := o.Record(journal.NewID(now), "did not complete: "+decision.Summary, now)
		record.Details, record.Principals = []string{err.Error()}, o.Principals
		tx.Announce(decision.Type, drift.Warning, record)
		if decision.Tentative && !slices.ContainsFunc(r.writes, journal.Written.MayHaveHappened) {
			r.in = r.in.WithControls(facts.Controls)
			tx.SetControls(facts.Controls)
			tx.Schedule(table.TaskOrders, now)
		}
	}
	return errors.Join(err, r.finish(ctx, tx))
}

// announce stores an order's controls, its record and its alert, all before the order's first write.
func (r *run) announce(ctx context.Context, o order.Order, d order.Decision) error {
	now, tx := r.Clock.Now(), r.begin()
	record := o.Record(journal.ID(r.ID), d.Summary, now)
	record.Principals = o.Principals
	for _, step := range d.Steps {
		record.Details = append(record.Details, fmt.Sprintf("%s: %s", step.Principal, step))
		record.Principals = access.Set(append(slices.Clone(record.Principals), step.Principal))
	}
	record.Details = append(record.Details, d.Warnings...)
	for _, p := range record.Principals {
		r.in.Ledger.Recheck(p, now)
		r.expected[p] = r.live.Entry(p)
	}
	if d.Controls != nil {
		r.in = r.in.WithControls(*d.Controls)
		tx.SetControls(*d.Controls)
		tx.Register()
		// The stack does not look at once, since its first read should show the order's writes.
		tx.Schedule(table.TaskOrders, now.Add(timing.Lag))
		if !r.in.Stored.HasOwnSource() || r.loaded.Audit.Started.IsZero() {
			// Discovery plans no audit of a cluster that is listed already.
			tx.Schedule(table.TaskAudit, now.Add(timing.Lag))
		}
	}
	if d.Doors != nil {
		tx.SetDoors(*d.Doors)
		tx.Schedule(table.TaskOrders, now)
	}
	tx.Announce(d.Type, d.Severity, record)
	return r.checkpoint(tx).Commit(ctx)
}

// writeOrder takes an order's steps, and stops at the first step that EKS does not take.
func (r *run) writeOrder(ctx context.Context, d order.Decision) error {
	situation := r.in.Situation(r.live, r.Run)
	var written []access.Principal
	for _, step := range d.Steps {
		outcome, err := r.write(ctx, intent{step: step, reason: d.Summary, needsAdmin: situation.NeedsOtherAdmin(d.Writes, step)})
		if err == nil && outcome.Effect != journal.Applied {
			err = errors.New(outcome.Error)
		}
		if err != nil {
			return fmt.Errorf("the order stopped at %s; run it again: %w", step.Principal, err)
		}
		written = append(written, step.Principal)
	}
	written = access.Set(written)
	if len(written) == 0 {
		return nil
	}
	if err := r.readBack(ctx, written); err != nil {
		return fmt.Errorf("EKS took the writes, but they could not be read back: %w", err)
	}
	if at := slices.IndexFunc(written, r.lagging); at >= 0 {
		return fmt.Errorf("EKS took the writes, but %s still reads as: %s", written[at], r.live.Entry(written[at]))
	}
	for _, p := range written {
		r.in.Ledger.EndOrder(p, r.live.Entry(p), r.Clock.Now())
	}
	return nil
}
