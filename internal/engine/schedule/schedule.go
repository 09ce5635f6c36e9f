// Package schedule is eksdrift's only timer. Nothing else sleeps or queues itself again: it
// stores when it is next due, and every minute this starts what is.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/outbox"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
)

const (
	concurrency = 10
	// recheckAgain is when a recheck is queued once more, if no run has replaced it by then.
	recheckAgain = 5 * time.Minute
)

// DiscoveryInterval is how often accounts and their clusters are listed.
const DiscoveryInterval = time.Hour

// HealthInterval is how often the fleet's health is checked. The alarm on stopped audits has it as its period.
const HealthInterval = 15 * time.Minute

// Queue is the repair queue or the audit queue.
type Queue interface {
	Send(ctx context.Context, request queue.Request, deduplicationID string) error
}

// Scheduler starts what is due.
type Scheduler struct {
	Store       *table.Store
	Repairs     Queue
	Audits      Queue
	DeadLetters DeadLetters
	Outbox      *outbox.Outbox
	Clock       clock.Clock
	Log         *slog.Logger
	Settings    plan.Settings
}

// Tick starts all that is due. Work that fails stays due, and holds up no other cluster's.
func (s *Scheduler) Tick(ctx context.Context) error {
	now := s.Clock.Now()
	seedErr := errors.Join(s.Store.SeedDiscovery(ctx, s.Settings.Layout, now), s.Store.SeedHealth(ctx, now))
	dues, dueErr := s.Store.Due(ctx, now)
	if dueErr == nil || len(dues) > 0 {
		// The table works, so runs can.
		dueErr = errors.Join(dueErr, s.recoverEvents(ctx, dues, now))
	}
	sweeps, sweepErr := s.Store.Sweeps(ctx, now)
	dues, dueErr = append(dues, sweeps...), errors.Join(dueErr, sweepErr)
	byCluster := map[access.ClusterARN][]*table.Due{}
	for _, due := range dues {
		// All of a cluster's alerts are sent with its first.
		isAlert := func(d *table.Due) bool { return d.Task == table.TaskAlert }
		if !isAlert(due) || !slices.ContainsFunc(byCluster[due.Cluster], isAlert) {
			byCluster[due.Cluster] = append(byCluster[due.Cluster], due)
		}
	}
	var (
		mu     sync.Mutex
		failed []error
		group  errgroup.Group
	)
	group.SetLimit(concurrency)
	for _, dues := range byCluster {
		group.Go(func() error {
			for _, due := range dues {
				if err := s.start(ctx, due, now); err != nil {
					s.Log.ErrorContext(ctx, "due work could not be started", "cluster", due.Cluster, "task", due.Task, "error", err)
					mu.Lock()
					failed = append(failed, err)
					mu.Unlock()
				}
			}
			return nil
		})
	}
	_ = group.Wait() // No goroutine returns an error.
	if len(failed) > 0 {
		dueErr = errors.Join(dueErr, fmt.Errorf("%d of %d due items could not be started; the first: %w", len(failed), len(dues), failed[0]))
	}
	settings := s.Settings
	settings.Heartbeat = now
	return errors.Join(seedErr, dueErr, s.Store.SaveSettings(ctx, settings))
}

// start queues before it marks anything done, so a crash repeats work and never loses it.
func (s *Scheduler) start(ctx context.Context, due *table.Due, now time.Time) error {
	request, to := queue.Request{Cluster: due.Cluster}, s.Repairs
	switch due.Task {
	case table.TaskAlert:
		return s.Outbox.Flush(ctx, due.Cluster)
	case table.TaskDiscard:
		return s.Store.Discard(ctx, due)
	case table.TaskAudit:
		return s.repeat(ctx, s.Audits, request, due, NextSlot(due.Cluster, s.Settings.AuditInterval, now))
	case table.TaskSweep:
		request.Sweep = true
		return s.Audits.Send(ctx, request, due.DeduplicationID())
	case table.TaskRecheck:
		return s.repeat(ctx, s.Repairs, request, due, now.Add(recheckAgain))
	case table.TaskDiscover:
		request.Discover = &queue.Discovery{}
		return s.repeat(ctx, s.Audits, request, due, now.Add(DiscoveryInterval))
	case table.TaskHealth:
		request.Health = true
		return s.repeat(ctx, s.Audits, request, due, now.Truncate(HealthInterval).Add(HealthInterval))
	case table.TaskList:
		request.Discover, to = &queue.Discovery{Account: due.Account}, s.Audits
	case table.TaskRetry:
		request = *due.Request
	case table.TaskOrders:
		if due.Cluster.IsPattern() {
			return s.spread(ctx, due)
		}
	default:
		return fmt.Errorf("the task %q is unknown to this release; upgrade the stack", due.Task)
	}
	if err := to.Send(ctx, request, due.DeduplicationID()); err != nil {
		return err
	}
	return s.Store.Finish(ctx, due)
}

func (s *Scheduler) repeat(ctx context.Context, q Queue, request queue.Request, due *table.Due, next time.Time) error {
	if err := q.Send(ctx, request, due.DeduplicationID()); err != nil {
		return err
	}
	_, err := s.Store.Postpone(ctx, due, next)
	return err
}

// spread has every cluster that a pushed baseline covers reconciled and audited.
func (s *Scheduler) spread(ctx context.Context, due *table.Due) error {
	clusters, err := s.Store.Clusters(ctx)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, cluster := range clusters {
		if request := (queue.Request{Cluster: cluster}); due.Cluster.Covers(cluster) {
			group.Go(func() error {
				return errors.Join(s.Repairs.Send(ctx, request, due.DeduplicationID()), s.Audits.Send(ctx, request, due.DeduplicationID()))
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.Store.Finish(ctx, due)
}

// NextSlot returns a cluster's first turn after now. Each cluster has its own fixed place in
// the interval, so a fleet that was pushed at once is not read at once.
func NextSlot(cluster access.ClusterARN, interval time.Duration, now time.Time) time.Time {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(cluster)) // A hash takes all that it is given.
	offset := time.Duration(hash.Sum32()) * time.Second % interval
	return now.Add(-offset).Truncate(interval).Add(offset + interval)
}
