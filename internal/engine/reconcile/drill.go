package reconcile

import (
	"context"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drill"
)

// Topics publishes a message at once, and stores nothing.
type Topics interface {
	Publish(ctx context.Context, delivery *notify.Delivery) error
}

// traceDrill tells a drill which of its events the run has served, and answers the last of those with a test message.
// The message bypasses the outbox, so that a failure is reported to the drill and holds back no alert.
func (r *run) traceDrill(ctx context.Context, changes []access.Change) {
	d := r.loaded.Drill
	for _, change := range access.Filter(changes, func(c access.Change) bool { return d.Involves(c.Principal) }) {
		trace := drill.Trace{From: drill.Reconcile, Cluster: r.loaded.Cluster, Change: change}.Failing(drill.Reconcile, r.readErr)
		if change.Call == access.DeleteEntry {
			err := r.Topics.Publish(ctx, &notify.Delivery{Message: message.OfDrill(r.loaded.Cluster, *d, r.Clock.Now())})
			if err == nil {
				trace.Message = d.ID
			}
			trace = trace.Failing(drill.Topic, err)
		}
		if err := r.Store.SaveTrace(ctx, trace); err != nil {
			r.log.WarnContext(ctx, "the trace of a drill's event was not stored", "eventId", change.ID, "error", err)
		}
	}
}
