package cli

import (
	"context"
	"slices"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// recorded is what the table says of one cluster's access at a moment.
type recorded struct {
	effective.Snapshot
	// unfollowed is as past.Record.Unfollowed returns it, and empty for the present.
	unfollowed []access.Change
}

// eachRecorded passes the stored access of the connection's clusters to use, and returns the results. A zero time stands
// for now. With all, the past includes the clusters that have been deleted since. A cluster that was not there is left out,
// and a moment of which nothing is known is refused.
func eachRecorded[T any](ctx context.Context, c connection, all bool, at time.Time, use func(recorded) T) ([]T, error) {
	clusters := c.clusters
	if all && !at.IsZero() {
		former, err := c.table.FormerClusters(ctx)
		if err != nil {
			return nil, err
		}
		clusters = access.Set(slices.Concat(clusters, former))
	}
	type result struct {
		cover past.Cover
		value T
	}
	results, err := table.Each(clusters, table.LoadsAtOnce, func(cluster access.ClusterARN) (result, error) {
		cover, found, err := c.recorded(ctx, cluster, at)
		if err != nil {
			found.Snapshot = effective.Unreadable(cluster, err)
		}
		return result{cover, use(found)}, err
	})
	var (
		covers []past.Cover
		values []T
	)
	for _, r := range results {
		covers = append(covers, r.cover)
		if !r.cover.Absent {
			values = append(values, r.value)
		}
	}
	// A cluster that could not be loaded says so in its own result.
	if refusal := past.Refusal(covers, at); refusal != nil && err == nil && (!at.IsZero() || len(values) == 0) {
		return nil, refusal
	}
	return values, ctx.Err()
}

func (c connection) recorded(ctx context.Context, cluster access.ClusterARN, at time.Time) (past.Cover, recorded, error) {
	record, err := c.table.Record(ctx, cluster, at)
	if err != nil {
		return past.Cover{}, recorded{}, err
	}
	cover, found := record.Cover(), recorded{Snapshot: record.Snapshot()}
	if cover.Recorded && !at.IsZero() {
		history, err := c.table.HistoryBetween(ctx, cluster, record.UnreadSince(), at)
		found.unfollowed = record.Unfollowed(history)
		return cover, found, err
	}
	return cover, found, nil
}

// unlisted returns the accounts whose clusters the table may lack, and warns if the stack has stopped.
func (in *invocation) unlisted(ctx context.Context, c connection) ([]health.Gap, error) {
	stack, err := c.table.LoadStack(ctx)
	if err != nil {
		return nil, err
	}
	in.warnIfStopped(stack.Settings)
	listings, err := c.table.Listings(ctx)
	return health.Gaps(stack.Settings.Layout, listings), err
}
