package doctor

import (
	"context"
	"slices"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
)

func readTable(ctx context.Context, store *table.Store) (Fact[plan.Settings], Fact[[]Cluster]) {
	stack, err := store.LoadStack(ctx)
	settings := factOf(stack.Settings, err)
	if err != nil {
		return settings, Fact[[]Cluster]{}
	}
	arns, err := store.Clusters(ctx)
	// A cluster that cannot be loaded gets a check of its own, which carries the error.
	clusters, _ := table.LoadEach(ctx, store, stack, arns, clusterOf, func(arn access.ClusterARN, err error) Cluster {
		return Cluster{ARN: arn, State: factOf(ClusterState{}, err)}
	})
	return settings, factOf(slices.DeleteFunc(clusters, func(c Cluster) bool { return c.State.Absent }), err)
}

// clusterOf gives an unmanaged cluster an absent state.
func clusterOf(stored *table.State) (Cluster, error) {
	if !stored.Stored.Managed() {
		return Cluster{State: Fact[ClusterState]{Absent: true}}, nil
	}
	input, err := stored.Input()
	state := ClusterState{Mode: input.Desired.Settings.ModeOrDefault(), Audit: stored.Audit}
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
	return Cluster{ARN: stored.Cluster, State: Fact[ClusterState]{Value: state}}, err
}
