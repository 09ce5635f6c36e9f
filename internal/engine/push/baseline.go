package push

import (
	"context"
	"fmt"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// covered works out what a baseline's push means for each known cluster that fits it. It is
// refused where the same change in the cluster's own source would be.
func (p *Pusher) covered(ctx context.Context, baseline Prepared, earlier []desired.Stored) ([]Prepared, error) {
	clusters, err := p.Store.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	clusters = access.Filter(clusters, baseline.Request.Cluster.Covers)
	covered, err := table.Each(clusters, table.LoadsAtOnce, func(cluster access.ClusterARN) (Prepared, error) {
		state, err := p.Store.LoadWith(ctx, cluster, baseline.State.Stack)
		if err != nil {
			return Prepared{}, err
		}
		change, err := state.Stored.WithBaselines(earlier...).Rebase(baseline.Next)
		if err == nil {
			err = p.check(ctx, change, baseline.Request.Force)
		}
		if err != nil {
			return Prepared{}, fmt.Errorf("on %s: %w", cluster, err)
		}
		return p.prepared(change, Request{Cluster: cluster, Author: baseline.Request.Author}, state), nil
	})
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return nil, joined.Unwrap()[0] // Most clusters would give the same reason.
	}
	return access.Filter(covered, func(c Prepared) bool { return c.Next.TakesBaselines() }), nil
}
