// Package journal is a cluster's history: what others changed, what eksdrift wrote and told,
// and what people ordered. It does no I/O.
package journal

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Retention is how long history is kept: a year, and time to review it.
const Retention = 400 * 24 * time.Hour

// Kind is a kind of record.
type Kind string

// The kinds of record.
const (
	// Change is someone else's call, repaired or not.
	Change Kind = "change"
	// Write is eksdrift's own call. It is stored before the call is made.
	Write Kind = "write"
	// Findings are problems that opened or ended.
	Findings Kind = "findings"
	// Order is a person's push or incident command.
	Order Kind = "order"
)

// ID names a record. IDs begin with their time, to the second, and so sort by it.
type ID string

// RunID names one run of the reconciler, in history and for undo.
type RunID string

// Record is one line of history.
type Record struct {
	ID   ID        `json:"id"`
	Kind Kind      `json:"kind"`
	Time time.Time `json:"time"`
	// Cluster is empty for an order to the whole stack.
	Cluster    access.ClusterARN  `json:"cluster,omitempty"`
	By         string             `json:"by"`
	Summary    string             `json:"summary"`
	Reason     string             `json:"reason,omitempty"`
	Details    []string           `json:"details,omitempty"`
	Principals []access.Principal `json:"principals,omitempty"`
	Change     *access.Change     `json:"change,omitempty"`
	Write      *Written           `json:"write,omitempty"`
}

// Written is a write with all that it takes to undo it.
type Written struct {
	Run    RunID         `json:"run"`
	Step   drift.Step    `json:"step"`
	Before *access.Entry `json:"before"`
	After  *access.Entry `json:"after"`
	// Created is when the entry was made that the run read. It admitted no younger principal.
	Created time.Time `json:"created,omitzero"`
	// Outcome is nil if the run died before it could say.
	Outcome *Outcome `json:"outcome"`
}

// Effect is what became of a write.
type Effect string

// The effects.
const (
	Applied Effect = "applied"
	// Overtaken means that EKS refused because the entry was no longer as it had been read.
	Overtaken Effect = "overtaken"
	// Premature means that EKS refused to create an entry, as it does until IAM has caught up
	// with a new principal.
	Premature Effect = "premature"
	Refused   Effect = "refused"
	Denied    Effect = "denied"
	// Unconfirmed means that the call may or may not have taken effect.
	Unconfirmed Effect = "unconfirmed"
)

// Outcome is a write and what became of it.
type Outcome struct {
	Effect Effect `json:"effect"`
	// Requests holds the id of each try, since the SDK retries.
	Requests []access.RequestID `json:"requests,omitempty"`
	Error    string             `json:"error,omitempty"`
}

// MayHaveHappened reports whether EKS did not plainly refuse the write.
func (w Written) MayHaveHappened() bool {
	return w.Outcome == nil || w.Outcome.Effect == Applied || w.Outcome.Effect == Unconfirmed
}

// Stack is who acts when no person does.
const Stack = "eksdrift"

const stampLayout = "20060102-150405"

var runIDForm = regexp.MustCompile(`^\d{8}-\d{6}-[a-z0-9]{6}$`)

// Stamp returns how the IDs made at a time begin.
func Stamp(t time.Time) ID { return ID(t.UTC().Format(stampLayout)) }

// NewID returns an ID that no other record has.
func NewID(now time.Time) ID { return Stamp(now) + "-" + ID(strings.ToLower(rand.Text()[:6])) }

// ParseRunID checks the ID of a run, as history and alerts print it.
func ParseRunID(s string) (RunID, error) {
	if !runIDForm.MatchString(s) {
		return "", fmt.Errorf("%q is not the id of a run; `eksdrift history` shows them, like 20260131-094500-k3xq7a", s)
	}
	return RunID(s), nil
}

// OfChange returns the record of someone else's call. Storing it twice stores it once.
func OfChange(cluster access.ClusterARN, change access.Change) Record {
	record := Record{
		ID: Stamp(change.Time) + "-" + ID(change.ID), Kind: Change, Time: change.Time, Cluster: cluster,
		By: change.Actor.String(), Summary: string(change.Call), Change: &change,
	}
	if change.Policy != "" {
		record.Summary += " " + string(change.Policy.Name())
	}
	if change.Sets != nil {
		record.Summary += ": " + change.Sets.String()
	}
	if change.Principal != "" {
		record.Principals = []access.Principal{change.Principal}
	}
	return record
}

// About returns the record cut down to one principal, and whether it concerns them at all.
func (r Record) About(p access.Principal) (Record, bool) {
	at := slices.IndexFunc(r.Principals, func(named access.Principal) bool { return named.CanMean(p) })
	if at < 0 {
		return r, false
	}
	p = r.Principals[at]
	if len(r.Principals) > 1 {
		r.Principals = []access.Principal{p}
		r.Details = access.Filter(r.Details, func(line string) bool {
			return strings.Contains(line, string(p)+" ") || strings.Contains(line, string(p)+":") || strings.Contains(line, string(p)+",")
		})
	}
	return r, true
}
