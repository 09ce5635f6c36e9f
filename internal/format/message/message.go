// Package message turns findings, orders and status into text for people, and into JSON for programs.
package message

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/drill"
	"eksdrift/internal/model/journal"
)

// Version is the version of the JSON that subscribers and rules receive. Fields may be added
// to it; none is removed or changes meaning.
const Version = "1"

// Message is one alert. A repeat of it has the same ID.
type Message struct {
	Version  string            `json:"version"`
	ID       journal.ID        `json:"id"`
	Type     alert.Type        `json:"type"`
	Time     time.Time         `json:"time"`
	Severity drift.Severity    `json:"severity"`
	Title    string            `json:"title"`
	Account  access.Account    `json:"account,omitempty"`
	Region   access.Region     `json:"region,omitempty"`
	Cluster  access.ClusterARN `json:"cluster,omitempty"`
	By       string            `json:"by,omitempty"`
	Reason   string            `json:"reason,omitempty"`
	Details  []string          `json:"details,omitempty"`
	Findings []Item            `json:"findings,omitempty"`
	// Omitted counts the findings and details that did not fit, and More is the command that shows them.
	Omitted int    `json:"omitted,omitempty"`
	More    string `json:"more,omitempty"`
}

// Item is one finding in a message.
type Item struct {
	ID     alert.ID     `json:"id"`
	Status alert.Status `json:"status"`
	drift.Key
	Severity drift.Severity `json:"severity"`
	// Closes is the highest severity with which an ended finding had been reported.
	Closes  drift.Severity `json:"closes,omitempty"`
	Summary string         `json:"summary"`
	Since   time.Time      `json:"since"`
	// Before is the entry as it was found, and After as it was read last. Nil is no entry.
	Desired *access.Entry `json:"desired"`
	Before  *access.Entry `json:"before"`
	After   *access.Entry `json:"after"`
	// Setting takes the place of those three for a finding about the control plane, aws-auth or RBAC.
	Setting *drift.Setting `json:"setting,omitempty"`
	Cause   drift.Cause    `json:"cause"`
	// Causes names everyone who had a part, if there are several parts.
	Causes []drift.Share `json:"causes,omitempty"`
	// Done describes the writes of Run. Reason says why writes were or were not made.
	Done   []string      `json:"done,omitempty"`
	Run    journal.RunID `json:"run,omitempty"`
	Guard  guard.Name    `json:"guard,omitempty"`
	Reason string        `json:"reason"`
	Hints  []string      `json:"hints,omitempty"`
	Next   []Command     `json:"next,omitempty"`
}

func newMessage(cluster access.ClusterARN, kind alert.Type, now time.Time) Message {
	return Message{
		Version: Version, ID: journal.NewID(now), Type: kind, Time: now, Severity: drift.Info,
		Account: cluster.Account(), Region: cluster.Region(), Cluster: cluster,
	}
}

// OfOrder returns the announcement of a person's order.
func OfOrder(kind alert.Type, severity drift.Severity, record journal.Record) Message {
	m := newMessage(record.Cluster, kind, record.Time)
	m.ID, m.Severity, m.Title, m.By, m.Reason, m.Details = record.ID, severity, record.Summary, record.By, record.Reason, record.Details
	return m
}

// OfDrill returns the test message with which the stack answers a drill.
func OfDrill(cluster access.ClusterARN, d drill.Drill, now time.Time) Message {
	return OfOrder(alert.Test, drift.Info, journal.Record{
		ID: d.ID, Cluster: cluster, Time: now, By: d.By, Summary: "a drill; nothing needs doing",
		Details: []string{"A change to this cluster's access entries has come all the way to you."},
	})
}

// OfUpdates returns one message for all the updates of a run. There must be at least one update.
func OfUpdates(cluster drift.Cluster, updates []alert.Update, now time.Time) Message {
	m := newMessage(cluster.ARN, alert.Findings, now)
	m.Findings = make([]Item, 0, len(updates))
	// undo reverses a whole run, so one repair of vital access means that no item may suggest it.
	undoable := !slices.ContainsFunc(updates, restoresVitalAccess)
	for _, u := range updates {
		item := Item{
			ID: u.ID, Status: u.Status, Key: u.Key, Severity: u.Severity, Closes: u.Closes, Summary: u.Summary(), Since: u.Since,
			Desired: u.Want, Before: u.Live, After: u.After, Cause: u.Cause, Causes: u.Causes, Run: u.Run, Guard: u.Guard,
			Reason: u.Reason, Hints: hints(cluster, u), Next: nextCommands(cluster.ARN, u, undoable),
		}
		if u.Status != alert.Resolved {
			// The remedies are among the next commands, and their warnings among the hints.
			item.Setting = u.WithRemediesOf(nil).Setting
		}
		for _, step := range u.Done {
			item.Done = append(item.Done, done(step))
		}
		m.Findings = append(m.Findings, item)
		m.Severity = slices.MaxFunc([]drift.Severity{m.Severity, u.Severity}, drift.Severity.Compare)
	}
	m.Title = title(m.Findings)
	return m
}

// OfDigest returns the daily digest. Its severity is always info, since each problem in it has had its own alert.
func OfDigest(title string, lines []string, now time.Time) Message {
	m := newMessage("", alert.Digest, now)
	m.Title, m.Details = title, lines
	return m
}

// OfAccount returns the message about a problem with a whole account. The account is empty if
// the problem is the organisation's or the stack's.
func OfAccount(account access.Account, update alert.Update, now time.Time) Message {
	m := OfUpdates(drift.Cluster{}, []alert.Update{update}, now)
	m.Account = account
	return m
}

// Record returns the history record of an alert about findings.
func Record(cluster access.ClusterARN, title string, updates []alert.Update, now time.Time) journal.Record {
	record := journal.Record{ID: journal.NewID(now), Kind: journal.Findings, Time: now, Cluster: cluster, By: journal.Stack, Summary: title}
	for _, u := range updates {
		line := fmt.Sprintf("%s: %s; %s", u.Status, u.Summary(), u.Reason)
		if u.Principal != "" {
			line = fmt.Sprintf("%s %s", u.Principal, line)
			record.Principals = append(record.Principals, u.Principal)
		}
		if u.Setting != nil && len(u.Setting.Principals) > 0 {
			line = fmt.Sprintf("%s %s", access.Join(u.Setting.Principals), line)
			record.Principals = append(record.Principals, u.Setting.Principals...)
		}
		record.Details = append(record.Details, line)
		if u.Setting != nil && u.Status != alert.Resolved {
			// A summary of many clusters has no commands, and a notice is in no status, so history is where they are found.
			record.Details = append(record.Details, SettingLines(*u.Setting)...)
		}
	}
	record.Principals = access.Set(record.Principals)
	return record
}
