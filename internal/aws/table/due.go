package table

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/queue"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
)

// Task is a kind of work that waits for its time.
type Task string

// The tasks. A cluster has at most one of each, but for retries, alerts and discards.
const (
	TaskAudit Task = "audit"
	TaskSweep Task = "sweep"
	// TaskRecheck is when the ledger next wants a run. Only the lease's holder sets it.
	TaskRecheck Task = "recheck"
	// TaskOrders asks for a run because of a push or another order. A baseline's asks for a run
	// and an audit on every cluster that it covers.
	TaskOrders Task = "orders"
	// TaskRetry is a request whose run could not be made.
	TaskRetry Task = "retry"
	TaskAlert Task = "alert"
	// TaskDiscard deletes what was written ahead of a transaction that never committed.
	TaskDiscard Task = "discard"
	// TaskDiscover is the stack's recurring round of its accounts, and TaskList one account's part in it.
	TaskDiscover Task = "discover"
	TaskList     Task = "list"
	// TaskHealth is the stack's recurring look at all that the table knows.
	TaskHealth Task = "health"
)

// Due is work that schedule starts when its time has come.
type Due struct {
	Task     Task              `json:"task"`
	Cluster  access.ClusterARN `json:"cluster,omitempty"`
	Account  access.Account    `json:"account,omitempty"`
	Request  *queue.Request    `json:"request,omitempty"`
	Delivery *notify.Delivery  `json:"delivery,omitempty"`
	// Staged holds the sort keys that a discard deletes.
	Staged []string `json:"staged,omitempty"`

	item item
}

// DeduplicationID names this due item at this time, and no other.
func (d *Due) DeduplicationID() string { return d.item.Token + d.item.GSK }

// HasCome reports whether the work's time has come.
func (d *Due) HasCome(now time.Time) bool { return d.item.GSK <= dueKey(now) }

// belongsIn reports whether the work is whole, and about a partition's own cluster. A role that
// may write one account's partitions must not be able to speak for another's clusters.
func (d *Due) belongsIn(partition string) bool {
	switch d.Task {
	case TaskRetry:
		if d.Request == nil || d.Request.Cluster != d.Cluster {
			return false
		}
		if partition == inboxPartition {
			return true
		}
	case TaskAlert:
		if d.Delivery == nil || d.Delivery.Message.Cluster != d.Cluster {
			return false
		}
	case TaskDiscover, TaskList, TaskHealth:
		return d.Cluster == "" && partition == stackPartition
	case TaskAudit, TaskSweep, TaskRecheck, TaskOrders, TaskDiscard:
	}
	return keyOf(d.Cluster, "").PK == partition
}

// dueKey sorts by time as text.
func dueKey(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000000000Z") }

func dueItem(cluster access.ClusterARN, name string, at time.Time) item {
	it := newItem(keyOf(cluster, skDue+name))
	it.GPK, it.GSK = indexDue, dueKey(at)
	return it
}

// Schedule sets the time of one of the cluster's tasks, or cancels it if at is zero.
func (t *Tx) Schedule(task Task, at time.Time) {
	if at.IsZero() {
		t.delete(t.key(skDue + string(task)))
		return
	}
	putValue(t, dueItem(t.state.Cluster, string(task), at), Due{Task: task, Cluster: t.state.Cluster})
}

// Alert stores a message as unsent. From the message's time on, schedule sends it.
func (t *Tx) Alert(m message.Message) { t.deliver(&notify.Delivery{Message: m}) }

func (t *Tx) deliver(d *notify.Delivery) {
	it := dueItem(t.state.Cluster, string(TaskAlert)+"#"+string(d.Message.ID), d.Message.Time)
	putValue(t, it, Due{Task: TaskAlert, Cluster: t.state.Cluster, Delivery: d})
}

// Alerts returns a cluster's unsent alerts. With an error it still returns all that it could read.
func (s *Store) Alerts(ctx context.Context, cluster access.ClusterARN) ([]*Due, error) {
	return s.dues(ctx, beginningWith(keyOf(cluster, skDue+string(TaskAlert)+"#")))
}

// scheduleIf stores a task that needs no parts, if a condition holds.
func (s *Store) scheduleIf(ctx context.Context, it item, due Due, condition expression.ConditionBuilder) error {
	it, _, err := pack(it, due)
	if err == nil {
		_, err = s.putIf(ctx, it, condition)
	}
	return err
}

// Retry stores a request to be queued again.
func (s *Store) Retry(ctx context.Context, request queue.Request, at time.Time) error {
	it := dueItem(request.Cluster, string(TaskRetry), at)
	it.SK += "#" + it.Token
	return save(ctx, s, it, Due{Task: TaskRetry, Cluster: request.Cluster, Request: &request})
}

// Due returns the work whose time has come, oldest first, and reads nothing else. With an
// error it still returns all that it could read.
func (s *Store) Due(ctx context.Context, now time.Time) ([]*Due, error) {
	hasCome := expression.Key("gsk").LessThanEqual(expression.Value(dueKey(now)))
	return s.dues(ctx, query{index: true, condition: expression.Key("gpk").Equal(expression.Value(indexDue)).And(hasCome)})
}

func (s *Store) dues(ctx context.Context, q query) ([]*Due, error) {
	var (
		dues   []*Due
		failed []error
	)
	for it, err := range s.items(ctx, q) {
		due := &Due{}
		if err == nil {
			*due, err = unpack[Due](ctx, s, it)
		}
		if err == nil && (!due.belongsIn(it.PK) || !strings.HasPrefix(it.SK, skDue+string(due.Task))) {
			err = fmt.Errorf("item %s %s is not work of the cluster whose partition it is in; delete it, and find out who wrote it", it.PK, it.SK)
		}
		if err != nil {
			failed = append(failed, err)
			continue
		}
		due.item = it
		dues = append(dues, due)
	}
	return dues, errors.Join(failed...)
}

// Postpone moves work to a later time, and reports whether it was still as it had been read.
// The index lags, so this is also how work is claimed.
func (s *Store) Postpone(ctx context.Context, due *Due, until time.Time) (bool, error) {
	next := dueKey(until)
	asRead := unchanged(due.item.Token).And(expression.Name("gsk").In(expression.Value(due.item.GSK), expression.Value(next)))
	moved, err := s.updateIf(ctx, due.item.key, expression.Set(expression.Name("gsk"), expression.Value(next)), asRead)
	if moved {
		due.item.GSK = next
	}
	return moved, err
}

// Rewrite stores work as it now is, due at once, and reports whether the work was still as it had been read.
func (s *Store) Rewrite(ctx context.Context, due *Due) (stored bool, err error) {
	it := newItem(due.item.key)
	it.GPK, it.GSK = indexDue, dueKey(s.clock.Now())
	it, parts, err := pack(it, due)
	if err == nil {
		err = s.put(ctx, parts...)
	}
	if err == nil {
		stored, err = s.putIf(ctx, it, unchanged(due.item.Token).Or(unchanged(it.Token)))
	}
	if stored {
		due.item, it = it, due.item
	}
	if err == nil {
		s.discardParts(ctx, it)
	}
	return stored, err
}

// Finish deletes work that is done, unless it has been asked for anew since.
func (s *Store) Finish(ctx context.Context, due *Due) error {
	if err := s.deleteIf(ctx, due.item.key, unchanged(due.item.Token)); err != nil {
		return err
	}
	s.discardParts(ctx, due.item)
	return nil
}
