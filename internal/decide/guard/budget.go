package guard

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// DefaultStackRemovals is how many removals all clusters together may have in an hour.
const DefaultStackRemovals = 10

// Occurrence names a finding from its start to its end, and so tells a retry from a new removal.
type Occurrence string

// Removal is one attempt to take access away. It counts against the limits whether or not it
// succeeded, and its retries do not count.
type Removal struct {
	Cluster access.ClusterARN `json:"cluster"`
	Of      Occurrence        `json:"of,omitempty"`
	At      time.Time         `json:"at"`
}

// Removals is the stack's tally.
type Removals []Removal

// Recent returns the removals of the last hour.
func (rs Removals) Recent(now time.Time) Removals {
	return access.Filter(rs, func(r Removal) bool { return now.Sub(r.At) < time.Hour })
}

// With returns the tally with one more removal, and without those that no longer count.
func (rs Removals) With(r Removal) Removals { return append(rs.Recent(r.At), r) }

// Counted reports whether the tally has a finding's removal already.
func (rs Removals) Counted(of Occurrence) bool {
	return of != "" && slices.ContainsFunc(rs, func(r Removal) bool { return r.Of == of })
}

// Budget is what the removal limits are measured against.
type Budget struct {
	StackLimit int
	Spent      Removals
	// Stopped holds the removals that the limits already stop among the principals that were
	// not read. Without those, a mass removal would trickle through one event at a time.
	Stopped []Verdict
}

// Limited reports whether the verdict's steps count against the removal limits.
func (v Verdict) Limited() bool { return v.Trigger == Drift && v.Removes() }

// limitRemovals stops every removal if there are too many. A flood of removals more likely means
// wrong desired state than an attack, and nobody could say which few to let through.
func limitRemovals(s Situation, cases []Case) []Case {
	due, spent := len(s.Budget.Stopped), s.Budget.Spent.Recent(s.Now)
	for _, c := range cases {
		if c.Limited() && !spent.Counted(c.Occurrence) {
			due++
		}
	}
	spentHere := len(access.Filter(spent, func(r Removal) bool { return r.Cluster == s.Live.Cluster.ARN }))
	var reason string
	switch limit := s.Desired.Settings.MaxRemovalsOrDefault(); {
	case s.Actor.OverLimit:
		return cases
	case due+spentHere > limit:
		reason = fmt.Sprintf("removals would pass this cluster's maxRemovals of %d an hour (%d due, %d made or tried)", limit, due, spentHere)
	case due+len(spent) > s.Budget.StackLimit:
		reason = fmt.Sprintf("removals would pass the stack's limit of %d an hour (%d due, %d made or tried)",
			s.Budget.StackLimit, due, len(spent))
	default:
		return cases
	}
	for i, c := range cases {
		if c.Limited() {
			cases[i].Verdict = c.withoutRemovals(RemovalLimit, reason)
			cases[i].Severity = drift.Critical
		}
	}
	return cases
}
