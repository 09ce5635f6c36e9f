// Package health looks at the fleet as a whole: its figures, its daily digest, and whether events
// still arrive. It does no I/O.
package health

import (
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/control"
)

// Fleet is what the table knows of all clusters, at one moment.
type Fleet struct {
	Now      time.Time
	Clusters []Cluster
	// Pauses are those of the whole stack.
	Pauses   control.Pauses
	Unlisted []Gap
}

// Cluster is one cluster's last known status, with the orders, holds and fights in force on the cluster.
type Cluster struct {
	plan.Plan
	// Doubt says why the cluster's last read may be out of date, and is empty if that read is good.
	Doubt     string
	Controls  control.Controls
	Holds     map[access.Principal]*ledger.Hold
	Fights    map[access.Principal]*ledger.Fight
	EventPath ledger.EventPath
	// Waiting is since when the cluster has waited for an audit: since the last audit, successful or not,
	// or else since the first push of a source of its own. A baseline does not count, since it may be far
	// older than the cluster.
	Waiting time.Time
}

// Standing returns how far eksdrift can answer for the cluster.
func (c Cluster) Standing() Standing { return StandingOf(c.Plan, c.Doubt) }

// Coverage counts the fleet's clusters.
func (f Fleet) Coverage() Coverage { return Count(f.Clusters, Cluster.Standing) }

// Of sums up what is stored of a cluster.
func Of(in plan.Input, audit plan.Audit, now time.Time) Cluster {
	c := Cluster{
		Plan: in.LastKnownStatus(audit, now), Doubt: in.Doubt(audit, now), Controls: in.Controls, Holds: in.Ledger.Holds(),
		Fights: map[access.Principal]*ledger.Fight{}, EventPath: in.Ledger.Cluster.EventPath, Waiting: audit.Started,
	}
	if c.State == plan.Unmanaged {
		// The next run ends the holds of an unmanaged cluster.
		clear(c.Holds)
		c.Reason = c.Doubt
	}
	for p, memory := range in.Ledger.Principals {
		if memory.Fight != nil {
			c.Fights[p] = memory.Fight
		}
	}
	if audit.Started.IsZero() {
		for _, revision := range in.Stored.Pointer.Revisions() {
			c.Waiting = clock.Earliest(c.Waiting, revision.Created)
		}
	}
	return c
}

// Memory is what one health check leaves for the next.
type Memory struct {
	// Digested is when the last digest was made.
	Digested    time.Time    `json:"digested,omitzero"`
	BrokenPaths []BrokenPath `json:"silences,omitempty"`
}

// Figures are the fleet's metrics.
type Figures struct {
	OpenFindings, UnknownClusters int
	OldestAudit                   time.Duration
}

// Figures counts the fleet. A fleet without clusters has all figures zero.
func (f Fleet) Figures() Figures {
	figures := Figures{UnknownClusters: f.Coverage()[Unknown]}
	for _, c := range f.Clusters {
		figures.OpenFindings += len(c.Findings)
		if !c.Waiting.IsZero() {
			figures.OldestAudit = max(figures.OldestAudit, f.Now.Sub(c.Waiting))
		}
	}
	return figures
}
