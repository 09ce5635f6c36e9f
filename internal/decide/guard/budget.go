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

// Removal is one attempt to take access away. It counts against the limits whatever became of
// it, and its retries do not.
type Removal struct {
	Cluster access.ClusterARN `json:"cluster"`
	Of      Occurrence        `json:"of,omitempty"`
	At      time.Time         `json:"at"`
}

// Removals is the stack's tally.
type Removals []Removal

// Recent returns the removals of the last hour.
func (rs Removals) Recent(now time.Time) Removals {
	return slices.DeleteFunc(slices.Clone(rs), func(r Removal) bool { return now.Sub(r.At) >= time.Hour })
}

// Counted reports whether a finding's removal is among them.
func (rs Removals) Counted(of Occurrence) bool {
	return of != "" && slices.ContainsFunc(rs, func(r Removal) bool { return r.Of == of })
}

// Budget is what the removal limits are measured against.
type Budget struct {
	StackLimit int
	Spent      Removals
	// Stopped counts the removals that the limits already stop among the principals that were
	// not read. Without it, a mass removal would trickle through one event at a time.
	Stopped int
}

// limitRemovals stops every removal if there are too many: a flood of them more likely means
// wrong desired state than an attack, and nobody could say which few to let through.
func (s Situation) limitRemovals(verdicts []Verdict) {
	if s.Budget == nil {
		return
	}
	var limited []*Verdict
	due, spent := s.Budget.Stopped, s.Budget.Spent.Recent(s.Now)
	for i := range verdicts {
		if v := &verdicts[i]; v.removes() && v.Mandate == "" {
			if limited = append(limited, v); !spent.Counted(v.Occurrence) {
				due++
			}
		}
	}
	spentHere := len(slices.DeleteFunc(slices.Clone(spent), func(r Removal) bool { return r.Cluster != s.Live.Cluster.ARN }))
	var reason string
	switch limit := s.Desired.Settings.MaxRemovalsOrDefault(); {
	case due+spentHere > limit:
		reason = fmt.Sprintf("removals would pass this cluster's maxRemovals of %d an hour (%d due, %d made or tried)", limit, due, spentHere)
	case due+len(spent) > s.Budget.StackLimit:
		reason = fmt.Sprintf("removals would pass the stack's limit of %d an hour (%d due, %d made or tried)", s.Budget.StackLimit, due, len(spent))
	default:
		return
	}
	for _, v := range limited {
		v.keep(RemovalLimit, reason)
		v.Severity = drift.Critical
	}
}
