// Package alert holds what on-call is told, apart from its wording and its delivery.
package alert

import (
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Type says what a message is about.
type Type string

// The types of message. All but Findings, Digest and Test announce a person's order.
const (
	Findings Type = "findings"
	Digest   Type = "digest"
	Push     Type = "push"
	Pause    Type = "pause"
	Resume   Type = "resume"
	Grant    Type = "grant"
	Revoke   Type = "revoke"
	Accept   Type = "accept"
	Undo     Type = "undo"
	Replace  Type = "replace"
	Migrate  Type = "migrate"
	Test     Type = "test"
)

// The kinds of problem that on-call is told of, but that no plan shows.
const (
	KindFight      drift.Kind = "fight"
	KindUnreadable drift.Kind = "cluster-unreadable"
	// KindUnlisted is about the account or the organisation that Detail names.
	KindUnlisted drift.Kind = "account-unreadable"
	// KindNoEvents is about the path of events from the place that Detail names.
	KindNoEvents drift.Kind = "no-events"
	KindDeleted  drift.Kind = "cluster-deleted"
	// KindTransient is powerful access that came and went between reads. Detail names the policy and its scope.
	KindTransient drift.Kind = "transient-access"
	// KindUnjudged is powerful access that no finding shows: the entry cannot be read, or is not compared.
	KindUnjudged drift.Kind = "undeclared-access"
)

// ID names one occurrence of a problem, from the update that opens it to the update that ends it.
type ID string

// NewID names a problem of a cluster that began at a time.
func NewID(cluster access.ClusterARN, key drift.Key, since time.Time) ID {
	began := since.UTC().Format(time.RFC3339Nano)
	// No key has both a policy and a name.
	return ID(access.Fingerprint(string(cluster), string(key.Kind), string(key.Principal), string(key.Policy)+key.Name, began))
}

// Status says where an update leaves its problem.
type Status string

// The statuses.
const (
	// Open problems need a person. A later update with the same ID ends them.
	Open Status = "open"
	// Repaired problems were ended by eksdrift, and Resolved problems by someone else.
	Repaired Status = "repaired"
	Resolved Status = "resolved"
	// Noticed is said of something that eksdrift does not follow, and so has no end.
	Noticed Status = "noticed"
)

// Update is one thing that on-call is told about a problem.
type Update struct {
	// Finding is the problem as it was found.
	drift.Finding
	ID     ID        `json:"id"`
	Status Status    `json:"status"`
	Since  time.Time `json:"since"`
	// After is the principal's entry as it was read last.
	After *access.Entry `json:"after,omitempty"`
	// Closes is the severity with which an ended problem had been reported.
	Closes drift.Severity `json:"closes,omitempty"`
	Cause  drift.Cause    `json:"cause"`
	// Causes names everyone who had a part, if there are several parts.
	Causes  []drift.Share `json:"causes,omitempty"`
	Guard   guard.Name    `json:"guard,omitempty"`
	Trigger guard.Trigger `json:"mandate,omitempty"`
	Reason  string        `json:"reason"`
	// Done holds the confirmed writes of Run.
	Done []drift.Step  `json:"done,omitempty"`
	Run  journal.RunID `json:"run,omitempty"`
}

// Resolve returns the update that ends the problem which this update reported.
func (u Update) Resolve(reason string) Update {
	u.Status, u.Closes, u.Severity, u.Reason = Resolved, u.Severity, drift.Info, reason
	return u
}

// Summary says what happened in a few words, without naming the principal.
func (u Update) Summary() string {
	var summary string
	switch {
	case u.Kind == KindFight:
		summary = "another writer keeps undoing repairs"
	case u.Kind == KindUnreadable && u.Name != "":
		return "the cluster's " + u.Name + " cannot be read"
	case u.Kind == KindUnreadable:
		summary = "the cluster cannot be read"
	case u.Kind == KindUnlisted:
		return u.Detail + " cannot be listed"
	case u.Kind == KindNoEvents:
		return "the event path looks broken: no events from " + u.Detail
	case u.Kind == KindTransient:
		return "undeclared access came and went: " + u.Detail
	case u.Kind == KindUnjudged:
		return "undeclared access was given: " + u.Detail
	case u.Kind == KindDeleted:
		summary = "the cluster was deleted"
	case u.Kind == drift.AuthenticationMode && u.Status == Noticed:
		return "the authentication mode changed from " + string(u.WantMode) + " to " + string(u.LiveMode)
	default:
		return u.Finding.Summary()
	}
	if u.Detail != "" {
		summary += " (" + u.Detail + ")"
	}
	return summary
}
