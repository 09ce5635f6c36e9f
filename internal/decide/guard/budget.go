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
	// Reversal says which allowance the removal counts against. The table keeps each allowance's removals apart.
	Reversal bool `json:"-"`
}

// Removals is the stack's tally.
type Removals []Removal

// Recent returns the removals of the last hour.
func (rs Removals) Recent(now time.Time) Removals {
	return access.Filter(rs, func(r Removal) bool { return now.Sub(r.At) < time.Hour })
}

// Allowance returns the reversals, or all other removals. Each kind has the whole of both limits to itself, so that
// whoever gives powerful access cannot keep it by using the limits up on harmless entries first.
func (rs Removals) Allowance(reversal bool) Removals {
	return access.Filter(rs, func(r Removal) bool { return r.Reversal == reversal })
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

// limitRemovals stops every removal of an allowance if there are too many. A flood of removals more likely
// means wrong desired state than an attack, and nobody could say which few to let through.
func limitRemovals(s Situation, cases []Case) []Case {
	spent := s.Budget.Spent.Recent(s.Now)
	for _, reversal := range []bool{false, true} {
		limited := func(c Case) bool { return c.Limited() && c.Reversal == reversal }
		due := len(access.Filter(s.Budget.Stopped, func(v Verdict) bool { return v.Reversal == reversal }))
		for _, c := range cases {
			if limited(c) && !spent.Counted(c.Occurrence) {
				due++
			}
		}
		reason := s.overLimit(reversal, due)
		for i, c := range cases {
			if reason != "" && limited(c) {
				cases[i].Verdict = c.withoutRemovals(RemovalLimit, reason)
				cases[i].Severity = drift.Critical
			}
		}
	}
	return cases
}

// overLimit says which limit some more removals of an allowance would pass, or returns "".
func (s Situation) overLimit(reversal bool, due int) string {
	what, spent := "removals", s.Budget.Spent.Recent(s.Now).Allowance(reversal)
	if reversal {
		what = "reversals of powerful grants"
	}
	spentHere := len(access.Filter(spent, func(r Removal) bool { return r.Cluster == s.Live.Cluster.ARN }))
	switch limit := s.Desired.Settings.MaxRemovalsOrDefault(); {
	case s.Actor.OverLimit:
	case due+spentHere > limit:
		return fmt.Sprintf("%s would pass this cluster's maxRemovals of %d an hour (%d due, %d made or tried)", what, limit, due, spentHere)
	case due+len(spent) > s.Budget.StackLimit:
		return fmt.Sprintf("%s would pass the stack's limit of %d an hour (%d due, %d made or tried)", what, s.Budget.StackLimit, due, len(spent))
	}
	return ""
}

// CheckRemoval refuses a removal that the guards allowed, if other clusters' runs have used up the stack's limit since.
func (s Situation) CheckRemoval(removal Removal) error {
	if reason := s.overLimit(removal.Reversal, 1); reason != "" {
		return &RefusedError{Guard: RemovalLimit, Reason: reason}
	}
	return nil
}

// Crowded says why a principal may keep its access if a push calls for so many removals over all clusters, or returns "".
func (b Budget) Crowded(due int, now time.Time) string {
	spent := len(b.Spent.Recent(now).Allowance(false))
	if due+spent <= b.StackLimit {
		return ""
	}
	return fmt.Sprintf("unless its removal is among the first, since this push's removals would pass the stack's limit of %d an hour "+
		"(%d due over all clusters, %d made or tried)", b.StackLimit, due, spent)
}
