package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/past"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch"
)

// cleanupTime is the time that a run keeps back, however it ends, to store what it has done.
const cleanupTime = 20 * time.Second

// run is one pass over one cluster, under the cluster's lease.
type run struct {
	*Reconciler
	// Run.Now is before the run's first read, and is the time at which all the run's reads are decided on.
	control.Run
	lease  *table.Lease
	reader watch.Reader
	writer Writer
	log    *slog.Logger
	// loaded is what transactions depend on. in is the same state, as the run has changed it since.
	loaded *table.State
	in     plan.Input
	live   drift.Live
	// readErr says why the read for a request failed, if it did.
	readErr error
	// expected follows the run's own writes, which reads may not show yet.
	expected map[access.Principal]*access.Entry
	writes   []journal.Written
	// sightings are yet to be stored, and sighted holds each entry as the run last read it.
	sightings []past.Sighting
	sighted   map[access.Principal]*access.Entry
	// alerted is set once the run has stored an alert.
	alerted bool
}

type work func(context.Context, *run) error

// withRun loads a cluster's state under its lease, and does some work. Whatever becomes of the work,
// the lease is given back, and then the alerts that the work stored are sent.
func (r *Reconciler) withRun(ctx context.Context, cluster access.ClusterARN, actor control.Actor, do work) error {
	lease, err := r.acquire(ctx, cluster, actor)
	if err != nil {
		return err
	}
	now := r.Clock.Now()
	id := journal.RunID(journal.NewID(now))
	run := &run{
		Reconciler: r, Run: control.Run{ID: id, Actor: actor, Now: now}, lease: lease,
		expected: map[access.Principal]*access.Entry{}, sighted: map[access.Principal]*access.Entry{},
		reader: r.Clusters.Reader(cluster), writer: r.Clusters.Writer(cluster), log: r.Log.With("cluster", cluster, "run", id),
	}
	defer run.end(ctx)
	run.loaded, run.in, err = r.load(ctx, cluster)
	if err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-2*cleanupTime))
		defer cancel()
	}
	return do(ctx, run)
}

// acquire takes the lease. If another run has the lease, the stack comes back later and a person waits.
func (r *Reconciler) acquire(ctx context.Context, cluster access.ClusterARN, actor control.Actor) (*table.Lease, error) {
	giveUp := r.Clock.Now().Add(table.LeaseTerm + time.Minute)
	for {
		lease, err := r.Store.Acquire(ctx, cluster)
		if !errors.Is(err, table.ErrBusy) || actor.IsStack() || r.Clock.Now().After(giveUp) {
			return lease, err
		}
		if err := r.Clock.Sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

func (r *Reconciler) load(ctx context.Context, cluster access.ClusterARN) (*table.State, plan.Input, error) {
	state, err := r.Store.Load(ctx, cluster)
	if err != nil {
		return nil, plan.Input{}, err
	}
	if r.Settings != nil {
		state.UseSettings(*r.Settings)
	}
	in, err := state.Input()
	return state, in, err
}

// cleanupContext returns a context for what must be stored even when the run's own context has ended.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}

func (r *run) end(ctx context.Context) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err := r.Store.Release(ctx, r.lease); err != nil {
		r.log.WarnContext(ctx, "the lease was not given back, and will expire", "error", err)
	}
	if !r.alerted || r.Outbox == nil {
		return
	}
	if err := r.Outbox.Flush(ctx, r.loaded.Cluster); err != nil {
		r.log.WarnContext(ctx, "an alert was not sent, and is kept for schedule", "error", err)
	}
}

func (r *run) begin() *table.Tx { return r.Store.Begin(r.loaded).Under(r.lease) }

// decide decides on what the run has read so far, and makes the next ledger the run's own.
func (r *run) decide(events *plan.Events) plan.Decision {
	decision := plan.Decide(r.in, events, r.live, r.Run)
	r.in.Ledger = decision.Ledger
	return decision
}

// setControls stores other controls, and goes on under them.
func (r *run) setControls(ctx context.Context, controls control.Controls) error {
	tx := r.begin()
	tx.SetControls(controls)
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	r.in = r.in.WithControls(controls)
	return nil
}

// checkpoint adds the ledger to a transaction, with the time of the next run in case this run dies.
func (r *run) checkpoint(tx *table.Tx) *table.Tx {
	tx.SaveLedger(r.in.Ledger)
	tx.Schedule(table.TaskRecheck, r.in.NextRun(r.Clock.Now()))
	return tx
}

// finish stores the ledger together with one message for all that on-call has to be told.
func (r *run) finish(ctx context.Context, tx *table.Tx) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	now := r.Clock.Now()
	r.in.Ledger.Prune(now)
	updates := r.in.Ledger.TakeAlerts()
	if len(updates) > 0 {
		tx.Report(message.OfUpdates(drift.Cluster{ARN: r.loaded.Cluster, AuthMode: r.live.Cluster.AuthMode}, updates, now), updates...)
		r.alerted = true
	}
	tx.AddSightings(r.sightings)
	if err := r.checkpoint(tx).Commit(ctx); err != nil {
		return err
	}
	r.sightings = nil
	r.measure(ctx, updates, now)
	return nil
}
