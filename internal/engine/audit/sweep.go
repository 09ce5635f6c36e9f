package audit

import (
	"context"
	"time"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
)

// Sweep lists a cluster's entries, and those that hold the cluster admin policy. Two calls thus
// find a stranger, a deleted entry or a new admin whose event was lost, long before the next
// audit would. It stores nothing about the cluster: suspects get a run of their own.
func (a *Auditor) Sweep(ctx context.Context, arn access.ClusterARN) error {
	started := a.Clock.Now()
	state, in, err := a.load(ctx, arn)
	if err != nil {
		return err
	}
	seen, err := a.Store.Seen(ctx, arn)
	if err != nil || !seen.Live.Whole {
		return err
	}
	eks := a.Clusters.Background(arn).Cluster
	reading, done := readingTime(ctx)
	defer done()
	listed, err := eks.List(reading, "")
	var admins []access.Principal
	if err == nil {
		admins, err = eks.List(reading, access.ClusterAdminPolicy.In(arn.Partition()))
	}
	if err != nil {
		a.Log.WarnContext(ctx, "the sweep failed", "cluster", arn, "error", err)
		if awserr.Transient(err) {
			return nil
		}
		// An audit finds out what is wrong, and stops the sweeps until it is put right.
		tx := a.Store.Begin(state)
		tx.Schedule(table.TaskAudit, started)
		return tx.Commit(ctx)
	}
	suspects := in.Sweep(in.LastRead(seen.Live, seen.At), listed, admins)
	if len(suspects) == 0 {
		return nil
	}
	a.Log.InfoContext(ctx, "the sweep found changes", "cluster", arn, "suspects", len(suspects))
	request := queue.Request{Cluster: arn, Suspects: suspects[:min(len(suspects), maxSuspects)]}
	return a.Repairs.Send(ctx, request, "sweep "+started.Format(time.RFC3339Nano))
}
