// Package metric writes CloudWatch metrics as log lines in the embedded metric format, which
// takes neither a call nor a permission. Each metric is billed by the month for every value of
// its dimensions, so the stack's name is the only one.
package metric

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"
)

// Where the metrics appear in CloudWatch.
const (
	Namespace = "eksdrift"
	Dimension = "Stack"
)

// maxValues is how many values of one metric a line may hold.
const maxValues = 100

// Name names a metric.
type Name string

// The metrics.
const (
	OpenFindings    Name = "OpenFindings"
	UnknownClusters Name = "UnknownClusters"
	OldestAuditAge  Name = "OldestAuditAge"
	Repairs         Name = "Repairs"
	EventToRepair   Name = "EventToRepair"
)

func (n Name) unit() string {
	if n == OldestAuditAge || n == EventToRepair {
		return "Seconds"
	}
	return "Count"
}

// Values are the samples of some metrics.
type Values map[Name][]float64

// Stack is the name of the stack that metrics are about. The CLI has none, and emits nothing.
type Stack string

type metadata struct {
	Timestamp         int64
	CloudWatchMetrics []directive
}

type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []definition
}

type definition struct {
	Name Name
	Unit string
}

// Emit writes one line to a log of JSON lines. The log's own attributes stay searchable there,
// and are not dimensions.
func (s Stack) Emit(ctx context.Context, log *slog.Logger, now time.Time, values Values) {
	d := directive{Namespace: Namespace, Dimensions: [][]string{{Dimension}}}
	attrs := []slog.Attr{slog.String(Dimension, string(s))}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if samples := values[name]; len(samples) > 0 {
			d.Metrics = append(d.Metrics, definition{Name: name, Unit: name.unit()})
			attrs = append(attrs, slog.Any(string(name), samples[:min(len(samples), maxValues)]))
		}
	}
	if s != "" && len(d.Metrics) > 0 {
		log.LogAttrs(ctx, slog.LevelInfo, "metrics", append(attrs, slog.Any("_aws", metadata{now.UnixMilli(), []directive{d}}))...)
	}
}
