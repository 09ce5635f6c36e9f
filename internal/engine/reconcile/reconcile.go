// Package reconcile is the only code that writes to EKS. A run takes the cluster's lease, reads,
// plans, journals each write before making it, reads back, and records what on-call is owed.
// The Lambda function and the CLI both make their runs here.
package reconcile

import (
	"context"
	"log/slog"

	"eksdrift/internal/aws/metric"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch/entries"
)

// Writer is the part of EKS that only a run uses.
type Writer interface {
	Write(ctx context.Context, step drift.Step) journal.Outcome
	UpdateEnded(ctx context.Context, id access.UpdateID) (bool, error)
}

// Clusters reaches clusters, whatever their account and region.
type Clusters interface {
	Surveyor(cluster access.ClusterARN) entries.Surveyor
	Writer(cluster access.ClusterARN) Writer
}

// Reconciler makes runs.
type Reconciler struct {
	Store    *table.Store
	Clusters Clusters
	Clock    clock.Clock
	Log      *slog.Logger
	Metrics  metric.Stack
	// Sender is nil in the CLI, which leaves its alerts for schedule to send.
	Sender table.Sender
	// Settings are the stack's own. They are nil in the CLI, which takes them from the table.
	Settings *table.Settings
}
