package message

import (
	"encoding/json"
	"fmt"
	"slices"

	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// maxFindings is more findings than any message has room for. Without this first cut, encoding thousands of findings
// would take much of a function's memory.
const maxFindings = 750

// JSONBody encodes the message for a program.
func (m Message) JSONBody() ([]byte, error) { return json.Marshal(m) }

// SNSBody encodes the message with a form for each of SNS's protocols.
func (m Message) SNSBody() ([]byte, error) {
	encoded, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]string{"default": string(encoded), "email": m.Text(), "sms": m.Subject()})
}

// Fit encodes as much of a message as a limit allows. The least urgent findings are the ones left out.
func (m Message) Fit(limit int, encode func(Message) ([]byte, error)) ([]byte, error) {
	total := len(m.Findings) + len(m.Details)
	cut := func(findings, details int) {
		m.Findings, m.Details = slices.SortedStableFunc(slices.Values(m.Findings), pagerFirst)[:findings], m.Details[:details]
		m.Omitted, m.More = total-findings-details, m.ShowAllCommand()
	}
	if len(m.Findings) > maxFindings {
		cut(maxFindings, len(m.Details))
	}
	for {
		body, err := encode(m)
		if err != nil {
			return nil, fmt.Errorf("encode alert %s: %w", m.ID, err)
		}
		if len(body) <= limit {
			return body, nil
		}
		if m.Omitted == total {
			if m.Reason == "" {
				return nil, fmt.Errorf("alert %s does not fit in %d bytes", m.ID, limit)
			}
			m.Reason = ""
		}
		keep := func(n int) int { return max(0, min(n-1, n*limit/len(body))) }
		cut(keep(len(m.Findings)), keep(len(m.Details)))
	}
}

// pagerFirst puts pages first, and then the ends of pages, without which an incident would stay open.
func pagerFirst(a, b Item) int {
	rank := func(item Item) int {
		if item.Severity == drift.Critical {
			return 0
		}
		if item.Closes == drift.Critical {
			return 1
		}
		return 2
	}
	return rank(a) - rank(b)
}

// ShowAllCommand returns the command that shows what a message leaves out.
func (m Message) ShowAllCommand() string {
	if m.Cluster == "" {
		return "eksdrift status"
	}
	return plain.Command("eksdrift", "history", "--cluster", string(m.Cluster))
}

// Outcomes splits a message into events: one for each finding, so that a rule can match on it.
func (m Message) Outcomes() []Message {
	if len(m.Findings) == 0 {
		return []Message{m}
	}
	events := make([]Message, len(m.Findings))
	for i, item := range m.Findings {
		events[i] = m
		events[i].Findings = m.Findings[i : i+1]
		events[i].Severity, events[i].Title = item.Severity, title(events[i].Findings)
	}
	return events
}
