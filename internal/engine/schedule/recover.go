package schedule

import (
	"context"
	"slices"
	"time"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
)

// recoveryRounds bounds how many batches of dead letters one tick takes back.
const recoveryRounds = 20

// DeadLetters is the repair queue's dead-letter queue.
type DeadLetters interface {
	Letters(ctx context.Context) ([]queue.Letter, error)
	Delete(ctx context.Context, letter queue.Letter) error
}

// recoverEvents deals with the events that an outage has held up: in intake's inbox while SQS was down, and in the dead-letter
// queue while the table was down. It first stores that there are such events, so that runs wait for them before they undo a change.
func (s *Scheduler) recoverEvents(ctx context.Context, dues []*table.Due, now time.Time) error {
	if slices.ContainsFunc(dues, (*table.Due).HeldUp) {
		if err := s.Store.SaveDeaf(ctx, now); err != nil {
			return err
		}
	}
	for range recoveryRounds {
		letters, err := s.DeadLetters.Letters(ctx)
		if err != nil || len(letters) == 0 {
			return err
		}
		for _, letter := range letters {
			if err := s.takeBack(ctx, letter, now); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeBack queues a dead letter again. One that cannot be read, or that has failed a second time, is left for a person.
func (s *Scheduler) takeBack(ctx context.Context, letter queue.Letter, now time.Time) error {
	request, unreadable := queue.Parse(letter.Body)
	if unreadable != nil || request.Recovered {
		return nil //nolint:nilerr // The alarm on the dead-letter queue reports it.
	}
	if len(request.Changes) > 0 {
		if err := s.Store.SaveDeaf(ctx, now); err != nil {
			return err
		}
	}
	request.Recovered, request.Failing = true, time.Time{}
	if err := s.Repairs.Send(ctx, request, "recovered "+letter.ID); err != nil {
		return err
	}
	s.Log.InfoContext(ctx, "a dead letter was queued again", "cluster", request.Cluster, "eventIds", request.EventIDs())
	return s.DeadLetters.Delete(ctx, letter)
}
