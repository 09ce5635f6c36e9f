package push

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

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
	covered := make([]Prepared, len(clusters))
	// The first refusal stops the rest.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(table.LoadsAtOnce)
	for i, cluster := range clusters {
		group.Go(func() error {
			state, err := p.Store.LoadWith(ctx, cluster, baseline.State.Stack)
			if err != nil {
				return err
			}
			// Another push may have changed the baseline since it was read, and what that added must not look dropped by this one.
			change, err := state.Stored.WithBaselines(earlier...).WithBaselines(baseline.State.Stored).Rebase(baseline.Next)
			if err == nil {
				err = check(change, baseline.Request.Force)
			}
			if err != nil {
				return fmt.Errorf("on %s: %w", cluster, err)
			}
			covered[i] = p.prepared(change, Request{Cluster: cluster, Author: baseline.Request.Author}, state)
			return nil
		})
	}
	err = group.Wait()
	return access.Filter(covered, func(c Prepared) bool { return c.Next.TakesBaselines() }), err
}
