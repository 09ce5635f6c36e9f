package pagerduty

import (
	"cmp"
	"fmt"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// pagedAlone is how many findings of one message get incidents of their own.
const pagedAlone = 5

// ofAlert returns an alert's triggers and then its resolves, so that no page waits for the API's rate limit behind ends.
func ofAlert(m message.Message) (events []Event) {
	if m.Type == alert.Test || m.Type == alert.Digest {
		return nil
	}
	if len(m.Findings) == 0 && m.Severity == drift.Critical {
		return []Event{trigger(string(m.ID), payload(m))}
	}
	if len(m.Findings) == 0 {
		return nil
	}
	pages := access.Filter(m.Outcomes(), func(one message.Message) bool { return one.Severity == drift.Critical })
	alone := min(len(pages), pagedAlone)
	for _, one := range pages[:alone] {
		events = append(events, ofFinding(one))
	}
	// The most severe findings come first, so omitted ones can be critical only if all that were kept are.
	mayHidePages := m.Omitted > 0 && len(pages) == len(m.Findings)
	if len(pages) > alone || mayHidePages {
		events = append(events, ofRest(m, pages[alone:], mayHidePages))
	}
	for _, item := range access.Filter(m.Findings, endsAPage) {
		events = append(events, resolve(string(item.ID)))
	}
	return events
}

// endsAPage reports whether an item ends a finding that has an incident.
func endsAPage(item message.Item) bool { return item.Closes == drift.Critical }

// ofFinding returns the page for a message with one finding.
func ofFinding(one message.Message) Event {
	item := one.Findings[0]
	one.Omitted = 0
	if one.IsSummary() {
		one.Title = "several clusters: " + one.Title
	}
	p := payload(one)
	p.Component, p.Class, p.Details.Next = cmp.Or(string(item.Principal), item.Name), string(item.Kind), item.Next
	if endsAPage(item) {
		// The repair also took away powerful access that no page has told of. Under the finding's id, the resolve would hide that.
		return trigger(fmt.Sprintf("%s-%s", item.ID, item.Status), p)
	}
	return trigger(string(item.ID), p)
}

// ofRest returns the one page for the critical findings that get none of their own. Nothing resolves it.
func ofRest(m message.Message, rest []message.Message, mayHidePages bool) Event {
	m.Findings, m.Details = nil, nil
	for _, one := range rest {
		m.Details = append(m.Details, fmt.Sprintf("%s %s", one.Findings[0].ID, one.Title))
	}
	switch count := plain.Count(len(rest), "more critical finding", "more critical findings"); {
	case !mayHidePages:
		m.Title = count
	case len(rest) == 0:
		m.Title = "more findings, which may be critical, did not fit in the alert"
	default:
		m.Title = "at least " + count
	}
	return trigger(string(m.ID), payload(m))
}

// payload shows a whole message.
func payload(m message.Message) Payload {
	summary := m.Title
	if m.Cluster != "" {
		summary = m.Cluster.Name() + ": " + summary
	}
	return Payload{
		Summary: "[eksdrift] " + summary, Source: cmp.Or(string(m.Cluster), string(m.Account), "eksdrift"), Timestamp: m.Time,
		Group: string(m.Account), Class: string(m.Type),
		Details: Details{Text: m.Text(), Next: []message.Command{{Purpose: "See everything", Command: m.ShowAllCommand()}}},
	}
}
