package table

import (
	"context"
	"time"

	"eksdrift/internal/aws/queue"
)

// inboxPartition holds nothing but retries. intake may write them, since they say no more than a queued message could.
const inboxPartition = "inbox"

// Keep stores a request that intake could not queue, for schedule to queue later.
func (s *Store) Keep(ctx context.Context, request queue.Request) error {
	it := dueItem(request.Cluster, string(TaskRetry), s.clock.Now())
	it.key = key{PK: inboxPartition, SK: it.SK + "#" + it.Token}
	return save(ctx, s, it, Due{Task: TaskRetry, Cluster: request.Cluster, Request: &request})
}

// HeldUp reports whether the work is an event that intake could not queue.
func (d *Due) HeldUp() bool { return d.item.PK == inboxPartition }

// SaveDeaf stores a time at which events were held up on their way to a run.
func (s *Store) SaveDeaf(ctx context.Context, at time.Time) error {
	return save(ctx, s, newItem(keyOf("", skDeaf)), at)
}
