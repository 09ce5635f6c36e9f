package audit

import (
	"context"
	"errors"
	"sync"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch/entries"
)

// How long before an invocation's deadline an audit begins no more reads, and gives up on those
// in flight. The rest is kept back to look into the account and store the result.
const (
	wrapUp = 150 * time.Second
	giveUp = time.Minute
)

var errOutOfTime = errors.New("the invocation's time is up")

// readingTime returns a context that ends while there is still time to store what was read.
func readingTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	left := time.Until(deadline)
	return context.WithTimeoutCause(ctx, max(left-giveUp, left*3/4), errOutOfTime)
}

// resumable is a cluster whose entries, once read, are not read again by the same audit. It
// stops reading in time for the invocation to store them, so that the next can go on.
type resumable struct {
	entries.Cluster
	clock clock.Clock
	// stop is zero where there is no deadline.
	stop time.Time

	mu       sync.Mutex
	progress table.Progress
	advanced bool
	cut      bool
}

func resume(ctx context.Context, cluster entries.Cluster, progress table.Progress, clock clock.Clock) *resumable {
	r := &resumable{Cluster: cluster, clock: clock, progress: progress}
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		r.stop = clock.Now().Add(max(left-wrapUp, left/2))
	}
	if r.progress.Records == nil {
		r.progress.Records = map[access.Principal]drift.Record{}
	}
	return r
}

func (r *resumable) Read(ctx context.Context, p access.Principal) (drift.Record, error) {
	r.mu.Lock()
	record, known := r.progress.Records[p]
	r.cut = r.cut || (!known && !r.stop.IsZero() && r.clock.Now().After(r.stop))
	cut := r.cut
	r.mu.Unlock()
	switch {
	case known:
		return record, nil
	case cut:
		return drift.Record{}, errOutOfTime
	}
	record, err := r.Cluster.Read(ctx, p)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.progress.Records[p], r.advanced = record, true
	} else if errors.Is(context.Cause(ctx), errOutOfTime) {
		r.cut = true
	}
	return record, err
}

// unfinished reports whether time ran out on an audit that is getting somewhere.
func (r *resumable) unfinished() bool { return r.cut && r.advanced }
