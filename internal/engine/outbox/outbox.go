// Package outbox sends the alerts that runs have stored. An alert stays in the table until every
// topic has confirmed it, so a crash repeats an alert and never loses one.
//
// Only the functions reconcile and schedule send, so the CLI needs no right to the topics or to the items about storms.
package outbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
)

// sendAgain is when a claimed alert is sent once more, if its sender dies before noting the result.
const sendAgain = 2 * time.Minute

// Sender delivers an alert, and notes in the delivery which topics have confirmed.
type Sender interface {
	Send(ctx context.Context, delivery *notify.Delivery) error
}

// Outbox sends stored alerts.
type Outbox struct {
	Store  *table.Store
	Sender Sender
	Clock  clock.Clock
}

// Flush sends a cluster's stored alerts, oldest first. No topic gets an alert before an older one, or
// on-call would be told of a problem's end and then be left with its start. If cluster is empty it sends the
// stack's own alerts, which include the summaries of storms.
func (o *Outbox) Flush(ctx context.Context, cluster access.ClusterARN) error {
	if cluster == "" {
		return errors.Join(o.review(ctx), o.send(ctx, cluster))
	}
	return o.send(ctx, cluster)
}

func (o *Outbox) send(ctx context.Context, cluster access.ClusterARN) error {
	alerts, err := o.Store.Alerts(ctx, cluster)
	slices.SortStableFunc(alerts, func(a, b *table.Due) int { return a.Delivery.Message.Time.Compare(b.Delivery.Message.Time) })
	var behind []notify.Channel
	for _, due := range alerts {
		due.Delivery.Behind = behind
		if now := o.Clock.Now(); due.HasCome(now) {
			claimed, failure := o.Store.Postpone(ctx, due, now.Add(sendAgain))
			if claimed {
				failure = o.Deliver(ctx, due)
			}
			err = errors.Join(err, failure)
		}
		behind = access.Set(slices.Concat(behind, due.Delivery.Awaited()))
		if slices.Contains(behind, notify.Alerts) && slices.Contains(behind, notify.Pager) {
			break
		}
	}
	return err
}

// Deliver sends one stored alert, and then any summary that the alert has called for.
func (o *Outbox) Deliver(ctx context.Context, due *table.Due) error {
	summarized, err := o.route(ctx, due)
	switch {
	case errors.Is(err, table.ErrClaimLost):
		return nil
	case err != nil:
		// The claim is given back, so that the next sender need not wait for it to run out.
		_, kept := o.Store.Postpone(ctx, due, o.Clock.Now())
		return errors.Join(err, kept)
	case summarized:
		return errors.Join(o.deliverRouted(ctx, due), o.send(ctx, ""))
	}
	return o.deliverRouted(ctx, due)
}

// deliverRouted leaves an alert that is not confirmed everywhere due, with its progress.
func (o *Outbox) deliverRouted(ctx context.Context, due *table.Due) error {
	sendErr := o.Sender.Send(ctx, due.Delivery)
	if sendErr == nil && !due.Delivery.Waits() {
		return o.Store.Finish(ctx, due)
	}
	_, err := o.Store.Rewrite(ctx, due)
	return errors.Join(sendErr, err)
}
