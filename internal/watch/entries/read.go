package entries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// giveUpAfter is how many entries may fail to be read before the rest are not tried.
const giveUpAfter = 10

// PartialError says that some entries could not be read. The read holds the others, so that
// one unreadable entry holds up no other's repair.
type PartialError struct {
	Unread int
	First  error
}

func (e *PartialError) Error() string {
	if e.Unread == 1 {
		return e.First.Error()
	}
	return fmt.Sprintf("%d entries were not read; the first: %v", e.Unread, e.First)
}

func (e *PartialError) Unwrap() error { return e.First }

// read reads principals concurrently into live.Records.
func (r Reader) read(ctx context.Context, live drift.Live, principals []access.Principal) error {
	var (
		mu     sync.Mutex
		failed []error
		done   int
		absent bool
	)
	for _, p := range principals {
		delete(live.Records, p)
	}
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(r.Concurrency, DefaultConcurrency))
	for _, p := range principals {
		group.Go(func() error {
			if err := reading.Err(); err != nil {
				return err
			}
			record, err := r.Cluster.Read(reading, p)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failed = append(failed, err)
				if len(failed) >= giveUpAfter {
					return err
				}
				return nil
			}
			live.Records[p], absent, done = record, absent || record.Entry == nil, done+1
			if r.Progress != nil {
				r.Progress(done, len(principals))
			}
			return nil
		})
	}
	failure := group.Wait()
	if absent {
		if err := r.confirmCluster(ctx, live.Cluster); err != nil {
			return err
		}
	}
	if done < len(principals) {
		return &PartialError{Unread: len(principals) - done, First: append(failed, failure)[0]}
	}
	return nil
}

// confirmCluster makes sure that "not found" was said of an entry, and not of its cluster.
func (r Reader) confirmCluster(ctx context.Context, was drift.Cluster) error {
	now, err := r.Cluster.Describe(ctx)
	if err == nil && (!now.HasEntries() || !now.Created.Equal(was.Created)) {
		return errors.New("the cluster began to be deleted while it was read")
	}
	return err
}
