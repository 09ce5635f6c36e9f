package table

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"eksdrift/internal/model/access"
)

// LoadsAtOnce is how many clusters are read from the table at a time.
const LoadsAtOnce = 16

// Each works on several clusters at a time, and returns the results in the clusters' order. One
// cluster's failure stops no other.
func Each[T any](clusters []access.ClusterARN, atOnce int, work func(access.ClusterARN) (T, error)) ([]T, error) {
	results, errs := make([]T, len(clusters)), make([]error, len(clusters))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, cluster := range clusters {
		group.Go(func() error {
			results[i], errs[i] = work(cluster)
			return nil
		})
	}
	return results, errors.Join(append(errs, group.Wait())...)
}

// LoadEach loads each cluster's state and passes it to use. If either fails, the cluster's result
// comes from failed, and the returned error names the cluster.
func LoadEach[T any](
	ctx context.Context, s *Store, stack Stack, clusters []access.ClusterARN,
	use func(*State) (T, error), failed func(access.ClusterARN, error) T,
) ([]T, error) {
	return Each(clusters, LoadsAtOnce, func(cluster access.ClusterARN) (result T, err error) {
		state, err := s.LoadWith(ctx, cluster, stack)
		if err == nil {
			result, err = use(state)
		}
		if err != nil {
			return failed(cluster, err), fmt.Errorf("%s could not be loaded: %w", cluster, err)
		}
		return result, nil
	})
}
