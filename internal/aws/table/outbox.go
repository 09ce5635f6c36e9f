package table

import (
	"context"
	"errors"
	"slices"
	"time"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/model/access"
)

// sendAgain is when a claimed alert is sent once more, if its sender dies before it can say.
const sendAgain = 2 * time.Minute

// Sender is what delivers alerts.
type Sender interface {
	Send(ctx context.Context, delivery *notify.Delivery) error
}

// Flush sends a cluster's stored alerts, oldest first. No topic gets one before an older one, or
// on-call would hear of a problem's end and then be left with its start.
func (s *Store) Flush(ctx context.Context, cluster access.ClusterARN, sender Sender) error {
	dues, err := s.dues(ctx, beginningWith(keyOf(cluster, skDue+string(TaskAlert)+"#")))
	slices.SortStableFunc(dues, func(a, b *Due) int { return a.Delivery.Message.Time.Compare(b.Delivery.Message.Time) })
	var behind []notify.Channel
	for _, due := range dues {
		var (
			claimed bool
			failure error
		)
		due.Delivery.Behind = behind
		if now := s.clock.Now(); due.item.GSK <= dueKey(now) {
			claimed, failure = s.Postpone(ctx, due, now.Add(sendAgain))
		}
		if claimed {
			failure = s.Deliver(ctx, due, sender)
		}
		err, behind = errors.Join(err, failure), access.Set(slices.Concat(behind, due.Delivery.Awaited()))
		if slices.Contains(behind, notify.Alerts) && slices.Contains(behind, notify.Pager) {
			break
		}
	}
	return err
}

// Deliver sends a stored alert. It is deleted once all of it is confirmed; until then it stays,
// with its progress, for schedule to try again.
func (s *Store) Deliver(ctx context.Context, due *Due, sender Sender) error {
	sendErr := sender.Send(ctx, due.Delivery)
	if sendErr == nil && !due.Delivery.Waits() {
		return s.Finish(ctx, due)
	}
	it := newItem(due.item.key)
	it.GPK, it.GSK = indexDue, dueKey(s.clock.Now())
	it, err := pack(ctx, s, it, due)
	if err == nil {
		_, err = s.putIf(ctx, it, unchanged(due.item.Token))
	}
	if err == nil {
		s.discardParts(ctx, due.item)
	}
	return errors.Join(sendErr, err)
}
