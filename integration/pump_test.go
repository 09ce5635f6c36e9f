//go:build integration

package integration

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"eksdrift/internal/aws/stack"
	"eksdrift/internal/sim/eventsim"
	"eksdrift/internal/sim/gateway"
)

// tick is the schedule's minute, and all that follows from it.
func (d *deployment) tick(t *testing.T) {
	t.Helper()
	d.schedule.invoke(t, []byte("{}"))
	d.pump(t)
}

// pump does the part of CloudTrail and Lambda until nothing waits. It makes one call at a time,
// which is all that an emulator can take.
func (d *deployment) pump(t *testing.T) {
	t.Helper()
	for busy := true; busy; {
		d.putOnBus(t)
		matched := d.matched(t)
		for _, body := range matched {
			// moto leaves the account out of the envelope.
			event := decode[eventsim.Event](t, body)
			event.Account = account
			d.ruleTarget.invoke(t, encode(t, event))
		}
		busy = len(matched) > 0
		for _, trigger := range d.triggers {
			busy = d.poll(t, trigger) || busy
		}
	}
}

// matched takes the events that have passed the template's rule. moto goes on matching for a rule that is disabled.
func (d *deployment) matched(t *testing.T) []string {
	t.Helper()
	bodies := d.drain(t, d.ruleQueue)
	rule, err := stack.ReadRule(t.Context(), d.moto.config, d.outputs["RuleName"])
	check(t, err)
	if !rule.Enabled {
		return nil
	}
	return bodies
}

func (d *deployment) putOnBus(t *testing.T) {
	t.Helper()
	for _, e := range d.eks.Bus.Events("aws.eks")[d.forwarded:] {
		if d.reshape != nil {
			e.Detail = json.RawMessage(d.reshape.Replace(string(e.Detail)))
		}
		d.put(t, e)
		d.forwarded++
	}
}

func (d *deployment) put(t *testing.T, e eventsim.Event) {
	t.Helper()
	_, err := d.events.PutEvents(t.Context(), &eventbridge.PutEventsInput{Entries: []eventtypes.PutEventsRequestEntry{
		{Source: &e.Source, DetailType: &e.DetailType, Detail: new(string(e.Detail))},
	}})
	check(t, err)
}

// poll hands one batch to a trigger's function, and reports whether there was one.
func (d *deployment) poll(t *testing.T, trigger trigger) bool {
	t.Helper()
	var event events.SQSEvent
	for _, m := range d.take(t, queueName(gateway.ARNField(trigger.EventSourceArn, 5)), trigger.BatchSize) {
		event.Records = append(event.Records, events.SQSMessage{
			MessageId: *m.MessageId, Body: *m.Body, Attributes: m.Attributes, EventSource: "aws:sqs", EventSourceARN: trigger.EventSourceArn,
		})
	}
	if len(event.Records) == 0 {
		return false
	}
	f := d.functions[trigger.FunctionArn]
	if answer := f.invoke(t, encode(t, event)); len(decode[events.SQSEventResponse](t, answer).BatchItemFailures) > 0 {
		t.Fatalf("%s: %s", f.FunctionName, answer)
	}
	return true
}

// take receives and deletes messages.
func (d *deployment) take(t *testing.T, queue queueName, limit int32) []sqstypes.Message {
	t.Helper()
	url := new(d.moto.endpoint + "/" + account + "/" + string(queue))
	received, err := d.sqs.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: url, MaxNumberOfMessages: limit,
		MessageSystemAttributeNames: []sqstypes.MessageSystemAttributeName{sqstypes.MessageSystemAttributeNameAll},
	})
	check(t, err)
	for _, m := range received.Messages {
		_, err := d.sqs.DeleteMessage(t.Context(), &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: m.ReceiptHandle})
		check(t, err)
	}
	return received.Messages
}

// drain empties a queue, and returns the bodies.
func (d *deployment) drain(t *testing.T, queue queueName) []string {
	t.Helper()
	var bodies []string
	for {
		batch := d.take(t, queue, 10)
		if len(batch) == 0 {
			return bodies
		}
		for _, m := range batch {
			bodies = append(bodies, *m.Body)
		}
	}
}

// invoke fails the test unless the function succeeds.
func (f function) invoke(t *testing.T, payload []byte) string {
	t.Helper()
	response, err := http.Post("http://"+f.address+"/2015-03-31/functions/function/invocations", "application/json", bytes.NewReader(payload))
	check(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(t, err)
	// The emulator answers 200 to an error and to a timeout, the latter in plain text.
	if response.StatusCode != http.StatusOK || !json.Valid(answer) || strings.Contains(string(answer), `"errorMessage"`) {
		t.Fatalf("%s: %s: %s", f.FunctionName, response.Status, answer)
	}
	return string(answer)
}

func encode[T any](t *testing.T, value T) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	check(t, err)
	return encoded
}
