package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch/entries"
)

// wrapUp is the time that a run keeps back, however it ends, to store what it has done.
const wrapUp = 20 * time.Second

// run is one pass over one cluster, under its lease.
type run struct {
	*Reconciler
	caller   plan.Caller
	lease    *table.Lease
	state    *table.State
	basis    plan.Basis
	surveyor entries.Surveyor
	writer   Writer
	log      *slog.Logger
	// started is before the run's first read, and so the time at which all its reads are judged.
	started time.Time
	live    drift.Live
	// entries follows the run's own writes, which reads may not show yet.
	entries map[access.Principal]*access.Entry
	writes  []journal.Written
	// alerted is set once the run has stored an alert.
	alerted bool
}

// withRun runs work under a cluster's lease. Whatever becomes of it, the lease is given back,
// and then the alerts that it stored are sent.
func (r *Reconciler) withRun(ctx context.Context, cluster access.ClusterARN, caller plan.Caller, work func(context.Context, *run) error) error {
	lease, err := r.acquire(ctx, cluster, caller)
	if err != nil {
		return err
	}
	started := r.Clock.Now()
	caller.Run = journal.RunID(journal.NewID(started))
	run := &run{
		Reconciler: r, caller: caller, lease: lease, started: started, entries: map[access.Principal]*access.Entry{},
		surveyor: r.Clusters.Surveyor(cluster), writer: r.Clusters.Writer(cluster),
		log: r.Log.With("cluster", cluster, "run", caller.Run),
	}
	defer run.end(ctx)
	if run.state, run.basis, err = r.load(ctx, cluster); err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-2*wrapUp))
		defer cancel()
	}
	return work(ctx, run)
}

// acquire takes the lease. The stack comes back later for a busy one; a person waits.
func (r *Reconciler) acquire(ctx context.Context, cluster access.ClusterARN, caller plan.Caller) (*table.Lease, error) {
	giveUp := r.Clock.Now().Add(table.LeaseTerm + time.Minute)
	for {
		lease, err := r.Store.Acquire(ctx, cluster)
		if !errors.Is(err, table.ErrBusy) || caller.Person == "" || r.Clock.Now().After(giveUp) {
			return lease, err
		}
		if err := r.Clock.Sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

func (r *Reconciler) load(ctx context.Context, cluster access.ClusterARN) (*table.State, plan.Basis, error) {
	state, err := r.Store.Load(ctx, cluster)
	if err != nil {
		return nil, plan.Basis{}, err
	}
	if r.Settings != nil {
		state.Under(*r.Settings)
	}
	basis, err := state.Basis()
	return state, basis, err
}

// lastly returns a context for what must be stored even when the run's own has ended.
func lastly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), wrapUp)
}

func (r *run) end(ctx context.Context) {
	ctx, cancel := lastly(ctx)
	defer cancel()
	if err := r.Store.Release(ctx, r.lease); err != nil {
		r.log.WarnContext(ctx, "the lease was not given back, and will expire", "error", err)
	}
	if !r.alerted || r.Sender == nil {
		return
	}
	if err := r.Store.Flush(ctx, r.state.Cluster, r.Sender); err != nil {
		r.log.WarnContext(ctx, "an alert was not sent, and is kept for schedule", "error", err)
	}
}

func (r *run) begin() *table.Tx { return r.Store.Begin(r.state).Under(r.lease) }

// reading returns the run as the ledger sees it at this moment.
func (r *run) reading() ledger.Reading { return r.basis.Reading(r.live, r.caller, r.Clock.Now()) }

// checkpoint stores the ledger with the run that follows from it, should this one die.
func (r *run) checkpoint(ctx context.Context, tx *table.Tx) error {
	tx.SaveLedger()
	tx.Schedule(table.TaskRecheck, r.basis.Wake(r.Clock.Now()))
	return tx.Commit(ctx)
}

// finish stores the ledger together with the one message for all that on-call is owed.
func (r *run) finish(ctx context.Context, tx *table.Tx) error {
	ctx, cancel := lastly(ctx)
	defer cancel()
	now := r.Clock.Now()
	r.state.Ledger.Prune(now)
	owed := r.state.Ledger.TakeOwed()
	if len(owed) > 0 {
		alert := message.OfUpdates(drift.Cluster{ARN: r.state.Cluster, AuthMode: r.live.Cluster.AuthMode}, owed, now)
		tx.Log(message.Record(r.state.Cluster, alert.Title, owed, now))
		tx.Alert(alert, now)
		r.alerted = true
	}
	if err := r.checkpoint(ctx, tx); err != nil {
		return err
	}
	r.measure(ctx, owed, now)
	return nil
}
