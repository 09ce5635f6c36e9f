// Package intake turns CloudTrail records into requests for the reconciler.
package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
)

// Queue is the repair queue.
type Queue interface {
	Send(ctx context.Context, request queue.Request, deduplicationID string) error
}

// Inbox keeps requests while the queue takes none.
type Inbox interface {
	Keep(ctx context.Context, request queue.Request) error
}

// queueTimeout leaves time for the inbox when SQS does not answer.
const queueTimeout = 15 * time.Second

// Intake handles the events of the stack's rule.
type Intake struct {
	Repairs Queue
	Inbox   Inbox
	// OwnRole is the reconcile function's role. The CLI's calls are recognised later, from the ledger.
	OwnRole access.Principal
	// Layout names the role in which the reconcile function writes to member accounts.
	Layout members.Layout
	Log    *slog.Logger
}

// envelope is an EventBridge event.
type envelope struct {
	ID         access.EventID `json:"id"`
	Source     string         `json:"source"`
	DetailType string         `json:"detail-type"`
	Account    access.Account `json:"account"`
	Region     access.Region  `json:"region"`
	Time       time.Time      `json:"time"`
	Detail     *Record        `json:"detail"`
}

// Handle queues a request for an event that may have changed access. An event that cannot be
// read is an error, so that it ends in the dead-letter queue and is not lost.
func (in *Intake) Handle(ctx context.Context, payload json.RawMessage) error {
	record, err := parse(payload)
	if err != nil {
		return fmt.Errorf("the event is not a CloudTrail record from EKS: %w", err)
	}
	change := record.Change()
	log := in.Log.With("eventId", change.ID, "call", change.Call)
	cluster, err := record.Cluster()
	if err == nil {
		log = log.With("cluster", cluster)
	}
	switch {
	case !record.Watched():
		log.InfoContext(ctx, "dropped: the call does not change access")
		return nil
	case record.Refused():
		log.InfoContext(ctx, "dropped: the call was refused", "errorCode", record.ErrorCode)
		return nil
	case change.Actor.Principal.SameName(in.OwnRole), in.Layout.IsStackWrite(change.Actor, record.RecipientAccountID):
		log.InfoContext(ctx, "dropped: eksdrift made the call")
		return nil
	}
	if err != nil {
		return fmt.Errorf("event %s cannot be acted on: %w", change.ID, err)
	}
	log.InfoContext(ctx, "queueing", "principal", change.Principal)
	return in.pass(ctx, queue.Request{Cluster: cluster, Changes: []access.Change{change}}, change.ID)
}

// pass queues a request, or else keeps it. Lambda retries for three minutes only, and without its event a pipeline's change is drift.
func (in *Intake) pass(ctx context.Context, request queue.Request, id access.EventID) error {
	sending, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	sendErr := in.Repairs.Send(sending, request, string(id))
	if sendErr == nil {
		return nil
	}
	if err := in.Inbox.Keep(ctx, request); err != nil {
		return errors.Join(sendErr, err)
	}
	in.Log.WarnContext(ctx, "the event could not be queued, and is kept in the table", "eventId", id, "error", sendErr)
	return nil
}

// parse returns the record in an event, completed from its envelope.
func parse(payload json.RawMessage) (Record, error) {
	var event envelope
	if err := json.Unmarshal(payload, &event); err != nil {
		return Record{}, err
	}
	if event.Source != "aws.eks" || event.DetailType != "AWS API Call via CloudTrail" {
		return Record{}, fmt.Errorf("its source is %q and its detail-type %q", event.Source, event.DetailType)
	}
	if event.Detail == nil || event.Detail.EventName == "" {
		return Record{}, errors.New("it has no detail.eventName")
	}
	record := *event.Detail
	// EventBridge sets the envelope's account, while a sender can write any account in the detail.
	record.RecipientAccountID = cmp.Or(event.Account, record.RecipientAccountID)
	record.Region, record.EventID = cmp.Or(record.Region, event.Region), cmp.Or(record.EventID, event.ID)
	if record.EventTime.IsZero() {
		record.EventTime = event.Time
	}
	if record.EventID == "" || record.EventTime.IsZero() {
		return Record{}, errors.New("it has no id or no time")
	}
	return record, nil
}
