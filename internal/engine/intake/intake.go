// Package intake turns CloudTrail records into requests for the reconciler.
package intake

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drill"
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

// Traces takes what intake has to say of a drill's events.
type Traces interface {
	SaveTrace(ctx context.Context, trace drill.Trace) error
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
	// DrillRole is the name of the stack's role for drills. An event that mentions it anywhere leaves a trace.
	DrillRole members.RoleName
	Traces    Traces
	Log       *slog.Logger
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
	result := in.take(ctx, payload)
	if in.DrillRole == "" || !bytes.Contains(payload, []byte(in.DrillRole)) {
		return cmp.Or(result.unreadable, result.lost)
	}
	trace := drill.Trace{From: drill.Intake, Cluster: result.cluster, Change: result.change, Event: payload}.
		Failing(drill.Queue, result.unqueued).Failing(drill.Record, cmp.Or(result.unreadable, result.dropped))
	if err := in.Traces.SaveTrace(ctx, trace); err != nil {
		in.Log.WarnContext(ctx, "the trace of a drill's event was not stored", "eventId", result.change.ID, "error", err)
		return cmp.Or(result.unreadable, result.lost)
	}
	if result.unreadable != nil {
		// A dead letter would page on-call, so the drill reports this record. Anyone can mention the role, so the log keeps it too.
		in.Log.ErrorContext(ctx, "an event that mentions the drill's role cannot be read", "error", result.unreadable, "event", string(payload))
	}
	return result.lost
}

// outcome is what was read from an event, and what became of the event.
type outcome struct {
	cluster access.ClusterARN
	change  access.Change
	// At most one of these says why the event is not in the queue.
	unreadable, dropped, unqueued error
	// lost is set if the inbox did not take the event either.
	lost error
}

func (in *Intake) take(ctx context.Context, payload json.RawMessage) outcome {
	record, err := parse(payload)
	if err != nil {
		return outcome{unreadable: fmt.Errorf("the event is not a CloudTrail record from EKS: %w", err)}
	}
	cluster, err := record.Cluster()
	result := outcome{cluster: cluster, change: record.Change(), dropped: in.reasonToDrop(record)}
	log := in.Log.With("eventId", record.EventID, "call", record.EventName, "cluster", cluster)
	switch {
	case result.dropped != nil:
		log.InfoContext(ctx, "dropped: "+result.dropped.Error())
	case err != nil:
		result.unreadable = fmt.Errorf("event %s cannot be acted on: %w", record.EventID, err)
	default:
		log.InfoContext(ctx, "queueing", "principal", result.change.Principal)
		result.unqueued, result.lost = in.pass(ctx, queue.Request{Cluster: cluster, Changes: []access.Change{result.change}}, record.EventID)
	}
	return result
}

// reasonToDrop says why a record needs no run, if it needs none.
func (in *Intake) reasonToDrop(record Record) error {
	switch actor := record.actor(); {
	case !record.Watched():
		return errors.New("the call does not change access")
	case record.Refused():
		return fmt.Errorf("the call was refused with %s", record.ErrorCode)
	case actor.Principal.SameName(in.OwnRole), in.Layout.IsStackWrite(actor, record.RecipientAccountID):
		return errors.New("eksdrift made the call")
	}
	return nil
}

// pass queues a request, or else keeps it. Lambda retries for three minutes only, and without its event a pipeline's change is drift.
func (in *Intake) pass(ctx context.Context, request queue.Request, id access.EventID) (unqueued, lost error) {
	sending, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	unqueued = in.Repairs.Send(sending, request, string(id))
	if unqueued == nil {
		return nil, nil
	}
	if err := in.Inbox.Keep(ctx, request); err != nil {
		return unqueued, errors.Join(unqueued, err)
	}
	in.Log.WarnContext(ctx, "the event could not be queued, and is kept in the table", "eventId", id, "error", unqueued)
	return unqueued, nil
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
