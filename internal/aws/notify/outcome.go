package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
)

// EventSource is the source of the outcomes on the bus.
const EventSource = "eksdrift"

// detailTypes names the outcomes on the bus. A type of message that it lacks is a person's order.
var detailTypes = map[alert.Type]string{alert.Findings: "eksdrift Finding", alert.Digest: "eksdrift Digest"}

// PutEvents takes ten entries, and 1 MB in all.
const (
	eventsPerCall = 10
	detailLimit   = 90 << 10
)

func (s *Sender) putOutcomes(ctx context.Context, d *Delivery) error {
	if d.Message.IsSummary() {
		return nil // The bus gets each of the findings that a summary stands for.
	}
	events := d.Message.Outcomes()
	var unput []int
	for i := range events {
		if !slices.Contains(d.Put, i) {
			unput = append(unput, i)
		}
	}
	var refused error
	for batch := range slices.Chunk(unput, eventsPerCall) {
		input := &eventbridge.PutEventsInput{}
		for _, i := range batch {
			entry, err := s.entry(events[i])
			if err != nil {
				return err
			}
			input.Entries = append(input.Entries, entry)
		}
		out, err := s.events.PutEvents(ctx, input)
		if err != nil {
			return errors.Join(refused, awserr.Wrap(err, fmt.Sprintf("put the outcomes of alert %s", d.Message.ID)))
		}
		for at, result := range out.Entries {
			if result.ErrorCode == nil {
				d.Put = append(d.Put, batch[at])
			} else {
				refused = fmt.Errorf("put an outcome of alert %s: %s: %s", d.Message.ID, *result.ErrorCode, aws.ToString(result.ErrorMessage))
			}
		}
	}
	return refused
}

func (s *Sender) entry(event message.Message) (types.PutEventsRequestEntry, error) {
	detail, err := event.Fit(detailLimit, message.Message.JSONBody)
	entry := types.PutEventsRequestEntry{
		EventBusName: &s.bus, Source: aws.String(EventSource), DetailType: aws.String(cmp.Or(detailTypes[event.Type], "eksdrift Order")),
		Detail: aws.String(string(detail)), Time: &event.Time,
	}
	if event.Cluster != "" {
		entry.Resources = []string{string(event.Cluster)}
	}
	return entry, err
}
