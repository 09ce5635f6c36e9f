package message

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// subjectLimit is the longest subject that SNS takes.
const subjectLimit = 99

// Subject returns the message's email subject, in the ASCII that SNS requires.
func (m Message) Subject() string {
	subject := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, plain.Text(fmt.Sprintf("[eksdrift %s] %s", m.Severity, m.headline())))
	if len(subject) > subjectLimit {
		return subject[:subjectLimit-len("...")] + "..."
	}
	return subject
}

func (m Message) headline() string {
	if m.Cluster == "" {
		return m.Title
	}
	return m.Cluster.Name() + ": " + m.Title
}

func (m Message) place() string {
	return fmt.Sprintf("%s, in account %s, %s", m.Cluster.Name(), m.Account, m.Region)
}

// page builds an email body. It escapes line breaks, so that no value can pose as another field.
type page struct{ strings.Builder }

func (p *page) line(text string) { p.WriteString(plain.Text(text) + "\n") }

func (p *page) field(label, value string) {
	if value != "" {
		p.line(fmt.Sprintf("  %-10s %s", label, value))
	}
}

// Text returns the message as an email's body.
func (m Message) Text() string {
	var p page
	p.line(m.Title)
	if m.Cluster != "" || m.By != "" {
		p.line("")
	}
	if m.Cluster != "" {
		p.field("Cluster", m.place())
	}
	p.field("By", m.By)
	p.field("Reason", m.Reason)
	if len(m.Details) > 0 {
		p.line("")
	}
	for _, detail := range m.Details {
		p.line(strings.TrimRight("  "+detail, " "))
	}
	for _, item := range m.Findings {
		p.line("")
		p.item(item)
	}
	if m.Omitted > 0 {
		p.line("")
		p.line(fmt.Sprintf("%d more did not fit. To see everything:", m.Omitted))
		p.line("  " + m.More)
	}
	p.line("")
	p.line(fmt.Sprintf("Message %s, %s", m.ID, m.Time.UTC().Format(time.RFC3339)))
	return p.String()
}

func (p *page) item(item Item) {
	p.line(fmt.Sprintf("%s (%s): %s", strings.ToUpper(string(item.Status)), item.Severity, item.Summary))
	p.field("Principal", string(item.Principal))
	switch {
	case item.Setting != nil:
		p.setting(*item.Setting)
	case item.Principal == "", item.Kind == alert.KindFight:
	case item.Status == alert.Noticed && item.After == nil:
	case item.Status == alert.Noticed:
		p.field("Live", item.After.String())
	case item.Before.Equal(item.After) && item.Status == alert.Resolved:
		// Desired dates from when the finding was open. A push may have changed it since, so it is not shown.
		p.field("Live", item.After.String()+" (unchanged)")
	case item.Before.Equal(item.After):
		p.field("Desired", item.Desired.String())
		p.field("Live", item.After.String())
	default:
		p.field("Before", item.Before.String())
		p.field("After", item.After.String())
		if item.Status != alert.Resolved && !item.After.Equal(item.Desired) {
			p.field("Desired", item.Desired.String())
		}
	}
	if item.Status != alert.Resolved {
		p.cause(item)
		for _, share := range item.otherShares() {
			p.field("Also", share)
		}
	}
	if len(item.Done) == 0 && item.Status == alert.Open && item.Guard != "" && item.Kind != alert.KindFight {
		p.field("Done", "nothing")
	}
	p.field("Done", strings.Join(item.Done, "; "))
	p.field("Why", item.Reason)
	for _, hint := range item.Hints {
		p.field("Note", hint)
	}
	p.field("Finding", fmt.Sprintf("%s %s", item.Kind, item.ID))
	for _, next := range item.Next {
		p.line("  " + next.Purpose + ":")
		p.line("    " + next.Command)
	}
}

func (p *page) cause(item Item) {
	switch cause := item.Cause; {
	case cause.Change != nil:
		change := cause.Change
		p.field("Who", change.Actor.String())
		var from []string
		if change.Actor.SourceIP != "" {
			from = append(from, change.Actor.SourceIP)
		}
		if change.Actor.Console {
			from = append(from, "the AWS console")
		} else if agent := change.Actor.UserAgent; agent != "" {
			from = append(from, fmt.Sprintf("%.80s", agent))
		}
		p.field("From", strings.Join(from, ", "))
		p.field("Event", fmt.Sprintf("%s at %s, CloudTrail id %s", change.Call, change.Time.UTC().Format(time.RFC3339), change.ID))
	case cause.Kind == drift.PushCause:
		p.field("Who", strings.TrimSuffix("desired state changed; last pushed by "+cause.By, "; last pushed by "))
	case cause.Kind == drift.OrderCause:
		p.field("Who", cause.By+", with an eksdrift command")
	case item.Setting != nil, item.Principal != "" && !item.Kind.FromIAM():
		p.field("Who", "unknown: no event explains this")
	}
}

// otherShares words each party's part in a finding, unless the main cause says it all.
func (i Item) otherShares() []string {
	if !slices.ContainsFunc(i.Causes, func(s drift.Share) bool { return s.Change != nil && s.Author() != i.Cause.Author() }) {
		return nil
	}
	var lines []string
	for _, share := range i.Causes {
		did := "gave " + string(share.Part)
		switch {
		case share.IsRequest():
			did = "stopped allowing " + string(share.Part)
		case share.Part == access.EntryPart:
			did = "made the entry"
		case share.Part == access.IdentityPart:
			did = "set the username and groups"
		}
		lines = append(lines, cmp.Or(share.Author(), "someone unknown")+" "+did)
	}
	return lines
}
