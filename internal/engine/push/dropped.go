package push

import (
	"context"
	"maps"
	"slices"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// checkDropped holds what some pushes drop, over all the clusters that they reach, against the guard.
// EKS is asked which of those entries are live only if the answer can matter.
func (p *Pusher) checkDropped(ctx context.Context, all []Prepared) error {
	var changes []desired.Change
	for _, prepared := range access.Filter(all, func(p Prepared) bool { return !p.Request.Force }) {
		for _, effect := range prepared.effects() {
			changes = append(changes, effect.Change)
		}
	}
	dropped := guard.DroppedBy(changes)
	if dropped.Check() == nil {
		return nil
	}
	clusters := slices.Sorted(maps.Keys(dropped))
	live, _ := table.Each(clusters, table.LoadsAtOnce, func(cluster access.ClusterARN) ([]access.Principal, error) {
		return p.stillLive(ctx, cluster, dropped[cluster]), nil
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, cluster := range clusters {
		dropped[cluster] = live[i]
	}
	return dropped.Check()
}

// stillLive returns those of some principals that may still have an entry. If EKS cannot be asked, all may.
func (p *Pusher) stillLive(ctx context.Context, cluster access.ClusterARN, principals []access.Principal) []access.Principal {
	eks := p.Clusters.Reader(cluster).Cluster
	// Describing makes sure that the listing is not of a namesake in another account.
	if _, err := eks.Describe(ctx); err != nil {
		return principals
	}
	listed, err := eks.List(ctx, "")
	return access.Filter(principals, func(principal access.Principal) bool {
		_, found := slices.BinarySearch(listed, principal)
		return found || err != nil
	})
}
