// Package notify delivers alerts through SNS and EventBridge.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// bodyLimit leaves room under SNS's 256 KiB for the subject and attributes.
const bodyLimit = 250 << 10

// filteredClusters is how many of a summary's clusters fit in that room.
const filteredClusters = 25

// Channel is one of the stack's topics.
type Channel string

// The channels.
const (
	// Alerts gives email and SMS text, and other subscribers JSON.
	Alerts Channel = "alerts"
	// Pager gives every subscriber JSON. It exists because SNS sends a message's attributes only
	// if it has one body for all protocols, and a pager filters on them.
	Pager Channel = "pager"
	Chat  Channel = "chat"
)

// Channels lists the channels.
func Channels() []Channel { return []Channel{Alerts, Pager, Chat} }

// Topics holds each channel's ARN. A channel without one is not used.
type Topics map[Channel]string

// Delivery is a message, and how far it has got. What was confirmed is never sent again.
type Delivery struct {
	Message message.Message `json:"message"`
	// First holds the open findings that no earlier message has reported.
	First []alert.ID `json:"first,omitempty"`
	// Routed is set once Folded is decided. That holds the positions of the findings for which the topics get a summary instead.
	Routed    bool  `json:"routed,omitempty"`
	Folded    []int `json:"folded,omitempty"`
	Published bool  `json:"published,omitempty"`
	Paged     bool  `json:"paged,omitempty"`
	Chatted   bool  `json:"chatted,omitempty"`
	// Put holds the positions of the outcome events that EventBridge has taken.
	Put []int `json:"put,omitempty"`
	// Behind holds the channels that have yet to get an older message. Refused holds the channels that have just
	// rejected this message as invalid.
	Behind  []Channel `json:"-"`
	Refused []Channel `json:"-"`
}

func (d *Delivery) confirmed(c Channel) *bool {
	return map[Channel]*bool{Alerts: &d.Published, Pager: &d.Paged, Chat: &d.Chatted}[c]
}

// Waits reports whether a channel has yet to get the message because it must get an older one
// first. That is no failure, but the delivery is not done.
func (d *Delivery) Waits() bool {
	return slices.ContainsFunc(d.Awaited(), func(c Channel) bool { return slices.Contains(d.Behind, c) })
}

// Awaited returns the channels on which later messages must wait for this one. A channel that rejected the message is
// left out, or one invalid message would block every later alert.
func (d *Delivery) Awaited() []Channel {
	return access.Filter(Channels(), func(c Channel) bool { return !*d.confirmed(c) && !slices.Contains(d.Refused, c) })
}

// Sender delivers messages.
type Sender struct {
	sns    *sns.Client
	events *eventbridge.Client
	topics Topics
	bus    string
}

// NewSender returns a sender to some topics and an event bus.
func NewSender(cfg aws.Config, topics Topics, bus string) *Sender {
	return &Sender{sns: sns.NewFromConfig(cfg), events: eventbridge.NewFromConfig(cfg), topics: topics, bus: bus}
}

// Send delivers what is left of a delivery, and notes its progress there. One channel's failure
// holds up no other.
func (s *Sender) Send(ctx context.Context, d *Delivery) error {
	return errors.Join(s.Publish(ctx, d), s.putOutcomes(ctx, d))
}

// Publish is Send without the event bus.
func (s *Sender) Publish(ctx context.Context, d *Delivery) error {
	var failed []error
	m, left := d.Message.Without(d.Folded)
	for _, c := range Channels() {
		var err error
		switch {
		case *d.confirmed(c), s.topics[c] == "", !left:
		case slices.Contains(d.Behind, c):
			continue
		default:
			err = s.publish(ctx, c, m)
		}
		if awserr.Is(err, "InvalidParameter", "InvalidParameterValue", "ParameterValueInvalid") {
			d.Refused = append(d.Refused, c)
		}
		*d.confirmed(c), failed = err == nil, append(failed, err)
	}
	return errors.Join(failed...)
}

func (s *Sender) publish(ctx context.Context, c Channel, m message.Message) error {
	input := &sns.PublishInput{TopicArn: aws.String(s.topics[c]), Subject: aws.String(m.Subject()), MessageAttributes: attributes(m)}
	encode := message.Message.JSONBody
	switch c {
	case Alerts:
		input.MessageStructure, encode = aws.String("json"), message.Message.SNSBody
	case Chat:
		encode = message.Message.ChatBody
	case Pager:
	}
	body, err := m.Fit(bodyLimit, encode)
	if err != nil {
		return err
	}
	input.Message = aws.String(string(body))
	_, err = s.sns.Publish(ctx, input)
	return awserr.Wrap(err, fmt.Sprintf("publish alert %s to the %s topic", m.ID, c))
}

// attributes are what a subscription can filter on.
func attributes(m message.Message) map[string]snstypes.MessageAttributeValue {
	attributes := map[string]snstypes.MessageAttributeValue{}
	set := func(name, dataType, value string) {
		if value != "" {
			attributes[name] = snstypes.MessageAttributeValue{DataType: &dataType, StringValue: &value}
		}
	}
	setAll := func(name string, values []string) {
		list, _ := json.Marshal(access.Set(values)) // Strings can always be encoded.
		set(name, "String.Array", string(list))
	}
	kinds, closes := []string{string(m.Type)}, drift.Severity("")
	if len(m.Findings) > 0 {
		kinds = nil
	}
	for _, item := range m.Findings {
		kinds = append(kinds, string(item.Kind))
		closes = slices.MaxFunc([]drift.Severity{closes, item.Closes}, drift.Severity.Compare)
	}
	set("severity", "String", string(m.Severity))
	set("closes", "String", string(closes))
	set("type", "String", string(m.Type))
	set("account", "String", string(m.Account))
	set("cluster", "String", string(m.Cluster))
	setAll("kind", kinds)
	if m.IsSummary() {
		clusters, accounts := m.Details[:min(len(m.Details), filteredClusters)], []string{}
		for _, cluster := range clusters {
			accounts = append(accounts, string(access.ClusterARN(cluster).Account()))
		}
		setAll("account", accounts)
		setAll("cluster", clusters)
	}
	return attributes
}
