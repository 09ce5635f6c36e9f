package pagerduty

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"eksdrift/internal/format/message"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// The limits are in bytes, which are never fewer than the characters that the API counts.
const (
	keyLimit   = 255
	fieldLimit = 1024
	// These three keep an event under the API's 512 KB, even if JSON spells every byte with six.
	textLimit    = 32 << 10
	commandLimit = 4 << 10
	maxCommands  = 10
)

// Action is what an event does to the incident with its key.
type Action string

// The actions. PagerDuty adds a trigger to the open incident that has its key, and drops a resolve for which there is
// none, so an event may be sent twice.
const (
	Trigger Action = "trigger"
	Resolve Action = "resolve"
)

// Event is a request to the API, without the routing key.
type Event struct {
	Action  Action  `json:"event_action"`
	Key     string  `json:"dedup_key"`
	Payload Payload `json:"payload,omitzero"`
}

// Payload is what a trigger shows.
type Payload struct {
	Summary   string         `json:"summary"`
	Severity  drift.Severity `json:"severity"`
	Source    string         `json:"source"`
	Timestamp time.Time      `json:"timestamp,omitzero"`
	Component string         `json:"component,omitempty"`
	Group     string         `json:"group,omitempty"`
	Class     string         `json:"class,omitempty"`
	Details   Details        `json:"custom_details"`
}

// Details is what on-call reads after opening the incident.
type Details struct {
	// Text is the alert as an email has it. Whoever sets it has passed each of its lines through plain.Text.
	Text string            `json:"alert"`
	Next []message.Command `json:"next,omitempty"`
}

// Body encodes the event as the body of a request.
func (e Event) Body(routingKey string) ([]byte, error) {
	return json.Marshal(struct {
		RoutingKey string `json:"routing_key"`
		Event
	}{routingKey, e})
}

func resolve(key string) Event { return Event{Action: Resolve, Key: line(key, keyLimit)} }

// trigger returns a page that is within the API's limits.
func trigger(key string, p Payload) Event {
	for _, field := range []*string{&p.Summary, &p.Source, &p.Component, &p.Group, &p.Class} {
		*field = line(*field, fieldLimit)
	}
	p.Severity, p.Details = drift.Critical, Details{Text: wholeLines(p.Details.Text), Next: wholeCommands(p.Details.Next)}
	return Event{Action: Trigger, Key: line(key, keyLimit), Payload: p}
}

// line returns a text as one harmless line of at most so many bytes.
func line(text string, limit int) string {
	const more = "..."
	text = plain.Text(text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(more)], "") + more
}

// wholeLines returns the lines of a text that fit. It cuts none, since a part of a command may do something else.
func wholeLines(text string) string {
	var kept strings.Builder
	left := 0
	for next := range strings.Lines(text) {
		if kept.Len()+len(next) > textLimit {
			left++
			continue
		}
		kept.WriteString(next)
	}
	if left > 0 {
		fmt.Fprintf(&kept, "%s did not fit; see the alert topic's message.\n", plain.Count(left, "line", "lines"))
	}
	return kept.String()
}

// wholeCommands returns the commands that fit.
func wholeCommands(commands []message.Command) (kept []message.Command) {
	for _, c := range commands {
		c.Purpose, c.Command = plain.Text(c.Purpose), plain.Text(c.Command)
		if len(kept) < maxCommands && len(c.Purpose)+len(c.Command) <= commandLimit {
			kept = append(kept, c)
		}
	}
	return kept
}
