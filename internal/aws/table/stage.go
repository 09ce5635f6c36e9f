package table

import (
	"context"
	"time"
)

const (
	// discardAfter is longer than any transaction takes from its first staged item to its commit.
	discardAfter = time.Hour
	// discardTimeout bounds the discard that follows a failure at once, which goes ahead even after a timeout or Ctrl-C.
	discardTimeout = 5 * time.Second
)

// stage writes the documents and parts that a transaction refers to, and that are too large to be in it.
// A discard task is stored first, and the transaction cancels that task. So whether the transaction fails
// or its process dies, no staged item stays for good. stage returns the task, or nil if all items expire anyway.
func (t *Tx) stage(ctx context.Context) (*Due, error) {
	discard := &Due{Task: TaskDiscard, Cluster: t.state.Cluster}
	for _, it := range t.staged {
		if it.Expires == 0 {
			discard.Staged = append(discard.Staged, it.SK)
		}
	}
	if len(discard.Staged) == 0 {
		return nil, t.store.put(ctx, t.staged...)
	}
	now := t.store.clock.Now()
	it := dueItem(discard.Cluster, string(TaskDiscard), now.Add(discardAfter))
	it.SK += "#" + it.Token
	discard.item = it
	cancelled := newItem(it.key).expiring(now.Add(discardAfter))
	t.put(cancelled, unchanged(it.Token).Or(unchanged(cancelled.Token)), ErrStale)
	// The condition keeps a delayed repeat of this call from bringing back a task that the transaction has cancelled.
	if err := t.store.scheduleIf(ctx, it, *discard, unchanged("")); err != nil {
		return nil, err
	}
	return discard, t.store.put(ctx, t.staged...)
}

// Discard deletes the items of a transaction that has not committed. Rewriting the task first makes
// sure of that, and keeps the transaction from committing later.
func (s *Store) Discard(ctx context.Context, due *Due) error {
	if claimed, err := s.Rewrite(ctx, due); !claimed {
		return err
	}
	for _, sk := range due.Staged {
		if err := s.deleteIf(ctx, keyOf(due.Cluster, sk), exists); err != nil {
			return err
		}
	}
	return s.Finish(ctx, due)
}
