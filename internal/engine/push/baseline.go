package push

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// loadsAtOnce is how many clusters' states are loaded at a time.
const loadsAtOnce = 16

// covered works out what a baseline's push means for each known cluster that fits it. It is
// refused where the same change in the cluster's own source would be.
func (p *Pusher) covered(ctx context.Context, baseline Prepared, earlier []desired.Stored) ([]Prepared, error) {
	clusters, err := p.Store.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	clusters = slices.DeleteFunc(clusters, func(c access.ClusterARN) bool { return !baseline.Request.Cluster.Covers(c) })
	covered := make([]Prepared, len(clusters))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(loadsAtOnce)
	for i, cluster := range clusters {
		group.Go(func() error {
			state, err := p.Store.LoadWith(ctx, cluster, baseline.State.Stack)
			if err != nil {
				return err
			}
			change, err := state.Stored.Over(earlier...).Rebase(baseline.Next)
			if err == nil {
				err = p.check(ctx, change, baseline.Request.Force)
			}
			if err != nil {
				return fmt.Errorf("on %s: %w", cluster, err)
			}
			covered[i] = Prepared{Change: change, State: state, Request: Request{Cluster: cluster, Author: baseline.Request.Author}}
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(covered, func(c Prepared) bool { return !c.Next.TakesBaselines() }), err
}
