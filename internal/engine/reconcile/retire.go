package reconcile

import (
	"context"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/journal"
)

// replaced reports whether the cluster that was read is a successor of the one that the ledger remembers.
func (r *run) replaced() bool {
	return r.live.Described() && r.in.Ledger.Cluster.Replaced(r.live.Cluster)
}

// retire ends the sources, grants and findings of a cluster that was deleted. Revocations hold for a successor too.
func (r *run) retire(ctx context.Context) error {
	now, tx := r.Clock.Now(), r.begin()
	change, err := r.in.Stored.Retire(r.in.Ledger.Cluster.LastAlive(r.loaded.Audit.Succeeded), journal.Stack, now)
	if err != nil {
		return err
	}
	controls := control.Controls{Pauses: r.in.Controls.Pauses, Revocations: r.in.Controls.Revocations}
	r.in.Ledger.Retire(r.loaded.Cluster, change.Next.Pointer.Revisions(), now)
	r.in, err = plan.NewInput(change.Next, controls, r.in.Stack, r.in.Ledger)
	if err != nil {
		return err
	}
	tx.Push(change)
	tx.SetControls(controls)
	if r.live.Described() || change.Next.HasOwnSource() {
		tx.Schedule(table.TaskAudit, now)
		tx.Schedule(table.TaskOrders, now)
	} else {
		r.stopWatching(tx)
	}
	return r.finish(ctx, tx)
}

// forget lets go of a cluster that is not there. Nobody has declared the cluster by name, so nobody is waiting for it.
func (r *run) forget(ctx context.Context) error {
	r.in.Ledger.Forget("the cluster does not exist, or is no longer watched")
	tx := r.begin()
	tx.IfInputUnchanged()
	r.stopWatching(tx)
	return r.finish(ctx, tx)
}

// stopWatching takes a cluster off the table's list. A cluster with a revocation stays listed, since
// the revocation would apply to a successor, and so has to be seen and lifted like any other.
func (r *run) stopWatching(tx *table.Tx) {
	if len(r.in.Controls.Revocations) == 0 {
		tx.Unregister()
	} else {
		tx.ForgetSeen()
	}
}
