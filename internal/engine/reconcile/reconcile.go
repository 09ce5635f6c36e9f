// Package reconcile makes the runs that write to EKS, for the Lambda function and the CLI alike. A run takes the
// cluster's lease, loads, reads, decides, journals each write before making it, and records the result.
// serve.go has the stack's run, person.go the run of `eksdrift reconcile`, and order.go the run of an order.
package reconcile

import (
	"context"
	"log/slog"

	"eksdrift/internal/aws/metric"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/outbox"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch"
)

// Writer is the part of EKS that only a run uses.
type Writer interface {
	Write(ctx context.Context, step drift.Step) journal.Outcome
	UpdateStatus(ctx context.Context, id access.UpdateID) (access.UpdateStatus, error)
}

// Clusters reaches clusters, whatever their account and region.
type Clusters interface {
	Reader(cluster access.ClusterARN) watch.Reader
	Writer(cluster access.ClusterARN) Writer
}

// Reconciler makes runs.
type Reconciler struct {
	Store    *table.Store
	Clusters Clusters
	Clock    clock.Clock
	Log      *slog.Logger
	Metrics  metric.Stack
	// Outbox is nil in the CLI, which leaves its alerts for schedule to send.
	Outbox *outbox.Outbox
	// Topics is nil in the CLI, which serves no events.
	Topics Topics
	// Settings are the stack's own. They are nil in the CLI, which takes them from the table.
	Settings *plan.Settings
}
