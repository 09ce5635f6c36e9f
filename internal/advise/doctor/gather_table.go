package doctor

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/plan"
)

const loadsAtOnce = 16

func readTable(ctx context.Context, store *table.Store) (Fact[table.Settings], Fact[[]Cluster]) {
	stack, err := store.LoadStack(ctx)
	settings := factOf(stack.Settings, err)
	if err != nil {
		return settings, Fact[[]Cluster]{}
	}
	arns, err := store.Clusters(ctx)
	clusters := make([]Cluster, len(arns))
	var group errgroup.Group
	group.SetLimit(loadsAtOnce)
	for i, arn := range arns {
		group.Go(func() error {
			clusters[i] = Cluster{ARN: arn, State: stateOf(store.LoadWith(ctx, arn, stack))}
			return nil
		})
	}
	_ = group.Wait() // No goroutine returns an error.
	return settings, factOf(slices.DeleteFunc(clusters, func(c Cluster) bool { return c.State.Absent }), err)
}

// stateOf is absent for an unmanaged cluster.
func stateOf(stored *table.State, err error) Fact[ClusterState] {
	if err != nil {
		return factOf(ClusterState{}, err)
	}
	if !stored.Stored.Managed() {
		return Fact[ClusterState]{Absent: true}
	}
	basis, err := stored.Basis()
	state := ClusterState{Mode: basis.Desired.Settings.ModeOrDefault(), Audit: stored.Audit}
	for _, revision := range stored.Stored.Pointer.Revisions() {
		if state.Pushed.IsZero() || revision.Created.Before(state.Pushed) {
			state.Pushed = revision.Created
		}
	}
	if stored.Audit.State == plan.Unknown {
		state.Unreadable = stored.Audit.Reason
	} else if outage := stored.Ledger.Outage; outage != nil {
		state.Unreadable = outage.Reason
	}
	return factOf(state, err)
}
