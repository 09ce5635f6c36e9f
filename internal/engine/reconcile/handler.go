package reconcile

import (
	"context"
	"errors"
	"sync"

	"github.com/aws/aws-lambda-go/events"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
)

// giveUpAfter is how long a request is put off again and again, before it is left to the queue.
const giveUpAfter = 2 * timing.Patience

// batch is the messages about one cluster, as one request.
type batch struct {
	request  queue.Request
	messages []string
}

// Handle serves a batch from the repair queue: one run for each cluster, side by side, so that
// one cluster's trouble neither fails nor delays another's.
//
// Only messages that could be neither served nor stored are reported as failed. Later messages
// of their FIFO group are served all the same, since requests may be served in any order.
func (r *Reconciler) Handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	var (
		response events.SQSEventResponse
		mu       sync.Mutex
		runs     sync.WaitGroup
	)
	fail := func(messages ...string) {
		mu.Lock()
		defer mu.Unlock()
		for _, id := range messages {
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: id})
		}
	}
	batches := map[access.ClusterARN]batch{}
	for _, message := range event.Records {
		request, err := queue.Parse(message.Body)
		if err != nil {
			r.Log.ErrorContext(ctx, "a message cannot be read, and is left for the dead-letter queue", "message", message.MessageId, "error", err)
			fail(message.MessageId)
			continue
		}
		earlier := batches[request.Cluster]
		earlier.request.Cluster = request.Cluster
		batches[request.Cluster] = batch{request: earlier.request.Merge(request), messages: append(earlier.messages, message.MessageId)}
	}
	for _, b := range batches {
		runs.Go(func() {
			if err := r.serveOrStore(ctx, b.request); err != nil {
				r.Log.ErrorContext(ctx, "a request could be neither served nor stored",
					"cluster", b.request.Cluster, "eventIds", b.request.EventIDs(), "error", err)
				fail(b.messages...)
			}
		})
	}
	runs.Wait()
	return response, nil
}

// serveOrStore keeps a request that cannot be served for schedule, so that it does not block
// its cluster's group in the queue.
func (r *Reconciler) serveOrStore(ctx context.Context, request queue.Request) error {
	err := r.Serve(ctx, request)
	if err == nil {
		return nil
	}
	if now := r.Clock.Now(); !errors.Is(err, table.ErrBusy) {
		request.Failing = clock.Earliest(request.Failing, now)
		if errors.Is(err, table.ErrNewerFormat) || now.Sub(request.Failing) > giveUpAfter {
			// Without the table nobody can be told, and only the dead-letter queue is watched.
			return err
		}
	}
	r.Log.WarnContext(ctx, "the request is put off", "cluster", request.Cluster, "eventIds", request.EventIDs(), "error", err)
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	return r.Store.Retry(ctx, request, r.Clock.Now())
}
