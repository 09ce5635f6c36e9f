package reconcile

import (
	"context"
	"time"

	"eksdrift/internal/aws/metric"
	"eksdrift/internal/decide/alert"
)

// measure logs what a run has stored for on-call, and emits the metrics of its repairs.
func (r *run) measure(ctx context.Context, updates []alert.Update, now time.Time) {
	var (
		repairs float64
		delays  []float64
	)
	for _, u := range updates {
		log, change := r.log, u.Cause.Change
		if change != nil {
			log = log.With("eventId", change.ID)
		}
		log.InfoContext(ctx, "finding", "finding", u.ID, "status", u.Status, "kind", u.Kind, "principal", u.Principal, "guard", u.Guard)
		if u.Status != alert.Repaired {
			continue
		}
		repairs++
		if change != nil {
			delays = append(delays, max(0, now.Sub(change.Time).Seconds()))
		}
	}
	if repairs > 0 {
		r.Metrics.Emit(ctx, r.log, now, metric.Values{metric.Repairs: {repairs}, metric.EventToRepair: delays})
	}
}
