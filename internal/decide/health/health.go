// Package health judges the fleet as a whole: its figures, its daily digest, and whether events
// still arrive. It does no I/O.
package health

import (
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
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

// Cluster is one cluster's standing, with what is in force on it.
type Cluster struct {
	plan.Plan
	Controls control.Controls
	Holds    map[access.Principal]*ledger.Hold
	Fights   map[access.Principal]*ledger.Fight
	Hearing  ledger.Hearing
	// Waiting is since when it has waited for an audit: the last one, whatever came of it, or else
	// its first push.
	Waiting time.Time
}

// Of sums up what is stored of a cluster.
func Of(basis plan.Basis, audit plan.Audit, now time.Time) Cluster {
	c := Cluster{
		Plan: basis.Standing(audit, now), Controls: basis.Controls, Holds: basis.Ledger.Holds(),
		Fights: map[access.Principal]*ledger.Fight{}, Hearing: basis.Ledger.Cluster.Hearing, Waiting: audit.Started,
	}
	if c.State == plan.Unmanaged {
		// The next run lets them go.
		clear(c.Holds)
	}
	for p, memory := range basis.Ledger.Principals {
		if memory.Fight != nil {
			c.Fights[p] = memory.Fight
		}
	}
	if audit.Started.IsZero() {
		for _, revision := range basis.Stored.Pointer.Revisions() {
			c.Waiting = ledger.Earliest(c.Waiting, revision.Created)
		}
	}
	return c
}

// Memory is what one health check leaves for the next.
type Memory struct {
	// Digested is when the last digest was made.
	Digested time.Time `json:"digested,omitzero"`
	Silences []Silence `json:"silences,omitempty"`
}

// Figures are the fleet's metrics.
type Figures struct {
	OpenFindings, UnknownClusters int
	OldestAudit                   time.Duration
}

// Figures counts the fleet. One without clusters has all figures zero.
func (f Fleet) Figures() Figures {
	var figures Figures
	for _, c := range f.Clusters {
		figures.OpenFindings += len(c.Findings)
		if c.State == plan.Unknown {
			figures.UnknownClusters++
		}
		if !c.Waiting.IsZero() {
			figures.OldestAudit = max(figures.OldestAudit, f.Now.Sub(c.Waiting))
		}
	}
	return figures
}
