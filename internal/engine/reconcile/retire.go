package reconcile

import (
	"context"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
)

// retire ends the sources, grants and findings of a cluster that is gone. Sources pushed since
// a time are meant for its successor, and revocations hold for that too.
func (r *run) retire(ctx context.Context, since time.Time) error {
	now, tx := r.Clock.Now(), r.begin()
	push := desired.Push{Author: journal.Stack, Time: now}
	for _, revision := range r.state.Stored.Pointer.Revisions() {
		if revision.Pushed.Before(since) {
			push.Forget = append(push.Forget, revision.Source)
		}
	}
	change, err := r.state.Stored.Apply(push)
	if err != nil {
		return err
	}
	tx.Push(change)
	r.basis.Controls = control.Controls{Pauses: r.state.Controls.Pauses, Revocations: r.state.Controls.Revocations}
	tx.SetControls(r.basis.Controls)
	if r.live.Cluster.ARN == "" && !change.Next.Owned() {
		r.letGo(tx)
	} else {
		tx.Schedule(table.TaskAudit, now)
		tx.Schedule(table.TaskOrders, now)
	}
	r.state.Ledger.Retire(r.state.Cluster, now)
	return r.finish(ctx, tx)
}

// letGo stops looking at a cluster that is not there. One with a revocation stays listed, since
// that would meet its successor, and so has to be seen and lifted like any other.
func (r *run) letGo(tx *table.Tx) {
	if len(r.basis.Controls.Revocations) == 0 {
		tx.Unregister()
		return
	}
	tx.ForgetSeen()
}
