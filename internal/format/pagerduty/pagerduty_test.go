package pagerduty_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/format/pagerduty"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/pagersim"
	"eksdrift/internal/sim/unit"
)

const (
	prod     = access.ClusterARN("arn:aws:eks:eu-west-1:111122223333:cluster/prod")
	stranger = access.Principal("arn:aws:iam::111122223333:role/stranger")
	alarmARN = "arn:aws:cloudwatch:eu-west-1:111122223333:alarm:"
)

func now() time.Time { return time.Date(2026, 3, 2, 9, 10, 0, 0, time.UTC) }

func finding(id alert.ID, status alert.Status, severity, closes drift.Severity) message.Item {
	return message.Item{
		ID: id, Status: status, Severity: severity, Closes: closes, Summary: "the access entry is not declared",
		Key: drift.Key{Kind: drift.UndeclaredEntry, Principal: stranger},
	}
}

func page(id alert.ID) message.Item { return finding(id, alert.Open, drift.Critical, "") }

func pages(n int) (items []message.Item) {
	for i := range n {
		items = append(items, page(alert.ID(fmt.Sprint("f", i+1))))
	}
	return items
}

func order(kind alert.Type, severity drift.Severity) message.Message {
	return message.Message{
		Version: message.Version, ID: "m", Type: kind, Time: now(), Severity: severity, Title: "a title",
		Account: prod.Account(), Region: prod.Region(), Cluster: prod,
	}
}

func about(items ...message.Item) message.Message {
	m := order(alert.Findings, items[0].Severity)
	m.Findings = items
	return m
}

func summary(item message.Item) message.Message {
	m := about(item)
	m.Account, m.Region, m.Cluster, m.Details = "", "", "", []string{string(prod)}
	return m
}

func omitting(n int, m message.Message) message.Message {
	m.Omitted, m.More = n, m.ShowAllCommand()
	return m
}

// read returns a body's events, each of which must be as the API documents it.
func read(t *testing.T, body []byte) []pagerduty.Event {
	t.Helper()
	events, err := pagerduty.Events(body, now())
	if err != nil {
		t.Fatal(err)
	}
	for _, event := range events {
		request, err := event.Body(strings.Repeat("0", 32))
		if err == nil {
			err = pagersim.Validate(request)
		}
		if err != nil {
			t.Errorf("%s %s: %v", event.Action, event.Key, err)
		}
	}
	return events
}

func eventsOf(t *testing.T, m message.Message) []pagerduty.Event {
	t.Helper()
	body, err := m.JSONBody()
	if err != nil {
		t.Fatal(err)
	}
	return read(t, body)
}

func TestWhatPagesAndWhatResolves(t *testing.T) {
	const firstFive = "trigger f1, trigger f2, trigger f3, trigger f4, trigger f5"
	warning, end := finding("w", alert.Open, drift.Warning, ""), finding("e", alert.Resolved, drift.Info, drift.Critical)
	worse := finding("f", alert.Repaired, drift.Critical, drift.Critical)
	for name, c := range map[string]struct {
		message message.Message
		want    string
	}{
		"an open critical finding pages":      {about(page("f")), "trigger f"},
		"a critical notice pages":             {about(finding("f", alert.Noticed, drift.Critical, "")), "trigger f"},
		"a critical repair pages":             {about(finding("f", alert.Repaired, drift.Critical, "")), "trigger f"},
		"a warning pages nobody":              {about(warning), ""},
		"a page's end resolves":               {about(end), "resolve e"},
		"a page's repair resolves":            {about(finding("f", alert.Repaired, drift.Info, drift.Critical)), "resolve f"},
		"a warning's end is not sent":         {about(finding("f", alert.Resolved, drift.Info, drift.Warning)), ""},
		"a critical end of a warning pages":   {about(finding("f", alert.Repaired, drift.Critical, drift.Warning)), "trigger f"},
		"a critical end of a page pages anew": {about(worse), "trigger f-repaired, resolve f"},
		"pages go before ends":                {about(end, warning, page("f")), "trigger f, resolve e"},
		"a summary is one incident":           {summary(page("s")), "trigger s"},
		"a summary's update pages nobody":     {summary(finding("s", alert.Open, drift.Info, "")), ""},
		"a summary's end resolves":            {summary(end), "resolve e"},
		"a critical order pages":              {order(alert.Grant, drift.Critical), "trigger m"},
		"a type of a later release pages":     {order("later", drift.Critical), "trigger m"},
		"another order pages nobody":          {order(alert.Push, drift.Warning), ""},
		"a digest pages nobody":               {order(alert.Digest, drift.Critical), ""},
		"a test pages nobody":                 {order(alert.Test, drift.Critical), ""},
		"five findings page one by one":       {about(pages(5)...), firstFive},
		"further findings share an incident":  {about(pages(300)...), firstFive + ", trigger m"},
		"omitted findings may be pages":       {omitting(9, about(pages(2)...)), "trigger f1, trigger f2, trigger m"},
		"those after a warning are not":       {omitting(9, about(page("f"), warning)), "trigger f"},
		"a page with all omitted is a page":   {omitting(1, order(alert.Findings, drift.Critical)), "trigger m"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, event := range eventsOf(t, c.message) {
				got = append(got, fmt.Sprint(event.Action, " ", event.Key))
			}
			unit.Equal(t, "events", strings.Join(got, ", "), c.want)
		})
	}
}

func TestAPageSaysWhatWhereAndWhatNext(t *testing.T) {
	item := page("f")
	item.Before = unit.Entry(stranger, access.ClusterAdminPolicy.In("aws"))
	item.Next = []message.Command{{Purpose: "See the plan", Command: "eksdrift plan"}}
	m := about(item)
	m.Title = "stranger has admin access that is not declared"
	unit.Equal(t, "payload", eventsOf(t, m)[0].Payload, pagerduty.Payload{
		Summary: "[eksdrift] prod: " + m.Title, Severity: drift.Critical, Source: string(prod), Timestamp: now(),
		Component: string(stranger), Group: "111122223333", Class: "undeclared-entry",
		Details: pagerduty.Details{Text: m.Text(), Next: item.Next},
	})
	unit.Equal(t, "a summary's title", eventsOf(t, summary(item))[0].Payload.Summary, "[eksdrift] several clusters: "+m.Title)
}

func TestTheSharedIncidentCountsOnlyWhatIsKnown(t *testing.T) {
	for want, m := range map[string]message.Message{
		"2 more critical findings":                                       about(pages(7)...),
		"at least 2 more critical findings":                              omitting(9, about(pages(7)...)),
		"more findings, which may be critical, did not fit in the alert": omitting(9, about(pages(5)...)),
	} {
		shared := eventsOf(t, m)[5].Payload
		unit.Equal(t, "summary", shared.Summary, "[eksdrift] prod: "+want)
		unit.Equal(t, "command", shared.Details.Next[0].Command, "eksdrift history --cluster "+string(prod))
		for _, item := range m.Findings[5:] {
			unit.Contains(t, shared.Details.Text, fmt.Sprint(item.ID, " stranger: "))
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	m := order(alert.Grant, drift.Critical)
	m.Title, m.Reason = `", "event_action": "resolve`+"\n\x1b[2J\u202e", "urgent\n  By         root"
	p := eventsOf(t, m)[0].Payload
	unit.Equal(t, "summary", p.Summary, `[eksdrift] prod: ", "event_action": "resolve\n\x1b[2J\u202e`)
	unit.Contains(t, p.Details.Text, `urgent\n  By         root`)
}

func TestAnEventStaysWithinTheLimits(t *testing.T) {
	// JSON spells < with six bytes, and a cut can fall inside the other character.
	for _, char := range []string{"<", "界"} {
		long := strings.Repeat(char, 1300)
		item := page(alert.ID(long))
		item.Summary, item.Principal, item.Hints = long, stranger+access.Principal(long), slices.Repeat([]string{long}, 200)
		item.Next = slices.Repeat([]message.Command{{Command: strings.Repeat("<", 4096)}}, 50)
		item.Next[0].Command += " --dry-run"
		p := eventsOf(t, about(item))[0].Payload
		if !utf8.ValidString(p.Summary) || !strings.HasSuffix(p.Summary, char+"...") {
			t.Errorf("the summary is cut badly: %q", p.Summary)
		}
		unit.Contains(t, p.Details.Text, "lines did not fit")
		unit.Equal(t, "whole commands", p.Details.Next, item.Next[1:11])
	}
}

func alarm(name, state string) []byte {
	return fmt.Appendf(nil, `{"AlarmName": %q, "AlarmArn": %q, "AlarmDescription": "Audits have stopped.", "AWSAccountId": "111122223333",
		"NewStateValue": %q, "NewStateReason": "Threshold Crossed", "StateChangeTime": "2026-03-02T09:10:00.000+0000"}`,
		name, alarmARN+name, state)
}

func TestAnAlarmPagesUntilItIsOK(t *testing.T) {
	name := strings.Repeat("a", 254)
	opened := read(t, alarm(name+"1", "ALARM"))[0]
	unit.Equal(t, "action", opened.Action, pagerduty.Trigger)
	unit.Equal(t, "summary", opened.Payload.Summary, "[eksdrift] Audits have stopped.")
	unit.Equal(t, "time", opened.Payload.Timestamp, now())
	unit.Equal(t, "at OK", read(t, alarm(name+"1", "OK")), []pagerduty.Event{{Action: pagerduty.Resolve, Key: opened.Key}})
	unit.Equal(t, "without data", read(t, alarm(name+"1", "INSUFFICIENT_DATA")), nil)
	if other := read(t, alarm(name+"2", "OK"))[0]; other.Key == opened.Key {
		t.Error("one alarm resolves another's incident")
	}
	bare := read(t, []byte(`{"AlarmName": "bare", "AlarmDescription": null, "NewStateValue": "ALARM"}`))[0]
	unit.Equal(t, "summary without a description", bare.Payload.Summary, "[eksdrift] bare")
}

func TestALateOKResolvesNothingSinceTheAlarmMayBeFiringAgain(t *testing.T) {
	events, err := pagerduty.Events(alarm("a", "OK"), now().Add(330*time.Second))
	if err != nil || len(events) > 0 {
		t.Errorf("got %v and %v", events, err)
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	for body, want := range map[string]string{
		`hello`: "not the JSON of an alert",
		`{"Type": "Notification", "Message": "{}"}`:     "with raw delivery on",
		`{"version": "2", "id": "m"}`:                   `version "2"`,
		`{"version": "1", "id": "m", "findings": 1}`:    "not an alert as eksdrift writes one",
		`{"version": "1", "severity": "critical"}`:      "lacks an id",
		`{"version": "1", "id": "m", "findings": [{}]}`: "lacks an id",
		`{"AlarmName": "a", "NewStateValue": 1}`:        "not an alarm as CloudWatch writes one",
		`{"AlarmName": "a", "NewStateValue": "BURNT"}`:  `unknown state "BURNT"`,
	} {
		_, err := pagerduty.Events([]byte(body), now())
		unit.Contains(t, fmt.Sprint(err), want)
	}
}
