// Package relay passes the pager topic's messages on to PagerDuty.
package relay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"eksdrift/internal/format/pagerduty"
	"eksdrift/internal/model/clock"
)

// keyLength is the length of every routing key.
const keyLength = 32

// Relay is the pagerduty function.
type Relay struct {
	// URL is where the Events API takes events.
	URL string
	// Secret reads the routing key as it is stored now.
	Secret func(context.Context) (string, error)
	Clock  clock.Clock
	Log    *slog.Logger
}

// Handle serves a batch from the queue. A message is done only once PagerDuty has taken all of its events. Any other
// is left to the queue, which brings it again and at last moves it to the dead-letter queue.
func (r *Relay) Handle(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	var response events.SQSEventResponse
	for _, message := range batch.Records {
		if err := r.pass(ctx, message.Body); err != nil {
			r.Log.ErrorContext(ctx, "a message has not reached PagerDuty, and is left in the queue", "message", message.MessageId, "error", err)
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: message.MessageId})
		}
	}
	return response, nil
}

// pass sends one message's events. An event that PagerDuty refuses holds up no other.
func (r *Relay) pass(ctx context.Context, body string) error {
	unsent, err := pagerduty.Events([]byte(body), r.Clock.Now())
	if err != nil {
		return fmt.Errorf("read the message: %w", err)
	}
	if len(unsent) == 0 {
		return nil
	}
	key, err := r.routingKey(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, event := range unsent {
		err := r.send(ctx, key, event)
		if err == nil {
			r.Log.InfoContext(ctx, "PagerDuty has taken an event", "action", event.Action, "dedupKey", event.Key)
			continue
		}
		failures = append(failures, fmt.Errorf("%s %s: %w", event.Action, event.Key, err))
		if !errors.Is(err, errRefused) {
			break
		}
	}
	return errors.Join(failures...)
}

func (r *Relay) routingKey(ctx context.Context) (string, error) {
	stored, err := r.Secret(ctx)
	if err != nil {
		return "", fmt.Errorf("%w; check that the secret exists, and that the function's role may use it and its KMS key", err)
	}
	key := strings.TrimSpace(stored)
	if len(key) != keyLength {
		return "", fmt.Errorf("the secret is not a routing key; store only the %d characters of an Events API v2 integration key", keyLength)
	}
	return key, nil
}
