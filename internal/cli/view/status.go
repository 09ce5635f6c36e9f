package view

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
)

// Status is what the table knows of the stack and its clusters.
type Status struct {
	Stack    StackStatus     `json:"stack"`
	Coverage health.Coverage `json:"coverage"`
	Clusters []ClusterStatus `json:"clusters"`
	// Unlisted names the accounts and regions that could not be listed, and may hold more clusters.
	Unlisted []health.Gap `json:"unlisted,omitempty"`
}

// StackStatus is what holds for all clusters.
type StackStatus struct {
	Alive     bool           `json:"alive"`
	Heartbeat time.Time      `json:"heartbeat,omitzero"`
	MaxMode   desired.Mode   `json:"maxMode,omitempty"`
	Pauses    control.Pauses `json:"pauses,omitempty"`
}

// ClusterStatus is a cluster's last known state, with the controls, holds and fights in force on it.
type ClusterStatus struct {
	plan.Plan
	// Standing is what the cluster is counted as in coverage.
	Standing health.Standing `json:"standing"`
	// Audited is when the cluster was last read whole.
	Audited time.Time `json:"audited,omitzero"`
	// Controls is not embedded, since its authenticationMode is not the plan's.
	Controls control.Controls           `json:"controls"`
	Holds    map[access.Principal]Hold  `json:"holds,omitempty"`
	Fights   map[access.Principal]Fight `json:"fights,omitempty"`
}

// Hold is a change that is left alone until desired state catches up.
type Hold struct {
	By    string    `json:"by"`
	Since time.Time `json:"since"`
}

// Fight is another writer undoing repairs.
type Fight struct {
	Since      time.Time `json:"since"`
	NextRepair time.Time `json:"nextRepair"`
}

// OfCluster sums up what is stored of a cluster.
func OfCluster(input plan.Input, audit plan.Audit, now time.Time) ClusterStatus {
	c := health.Of(input, audit, now)
	s := ClusterStatus{
		Plan: c.Plan, Standing: c.Standing(), Audited: audit.Succeeded, Controls: c.Controls,
		Holds: map[access.Principal]Hold{}, Fights: map[access.Principal]Fight{},
	}
	s.Controls.Pauses = s.Controls.Pauses.Active(now)
	for principal, hold := range c.Holds {
		s.Holds[principal] = Hold{By: hold.Cause.Author(), Since: hold.Made}
	}
	for principal, fight := range c.Fights {
		s.Fights[principal] = Fight{Since: fight.Since, NextRepair: fight.Next}
	}
	return s
}

// OfFailure is the status of a cluster that could not be loaded.
func OfFailure(cluster access.ClusterARN, err error) ClusterStatus {
	return ClusterStatus{Plan: plan.Without(cluster, plan.Unknown, err.Error()), Standing: health.Unknown}
}

// WithClusters returns the status with its clusters, and their coverage.
func (s Status) WithClusters(clusters []ClusterStatus) Status {
	s.Clusters, s.Coverage = clusters, health.Count(clusters, func(c ClusterStatus) health.Standing { return c.Standing })
	return s
}

// Plans returns each cluster's last known state.
func (s Status) Plans() []plan.Plan {
	plans := make([]plan.Plan, len(s.Clusters))
	for i, c := range s.Clusters {
		plans[i] = c.Plan
	}
	return plans
}

var needNoMoreThanARow = []health.Standing{health.Clean, health.BaselineOnly, health.Unmanaged}

// Status writes coverage, a row for each cluster, and then whatever needs more than a row.
func (p Printer) Status(s Status) {
	switch {
	case len(s.Clusters) == 0:
		p.Line(Plain, "No cluster is managed. `eksdrift push FILE` adds one.")
	case len(s.Unlisted) > 0:
		p.Line(Bold, "%s; there may be more", s.Coverage)
	default:
		p.Line(Bold, "%s", s.Coverage)
	}
	for _, gap := range s.Unlisted {
		p.Line(Red, "  %s", gap)
	}
	if len(s.Clusters) > 0 {
		p.Gap()
		p.table(p.rows(s.Clusters))
	}
	if s.Coverage[health.BaselineOnly] > 0 {
		p.Gap()
		p.Line(Faint, "On a cluster that is baseline only, the principals that no baseline names are not judged.")
	}
	p.Pauses(PausesOn("", s.Stack.Pauses))
	for _, c := range s.Clusters {
		inForce := len(message.Controls(c.Controls))+len(c.Holds)+len(c.Fights) > 0
		if !inForce && len(c.Findings)+len(c.NotChecked()) == 0 && slices.Contains(needNoMoreThanARow, c.Standing) {
			continue
		}
		p.Gap()
		p.heading(c.Cluster)
		switch {
		case c.Standing == health.UnknownUnmanaged:
			p.Line(Yellow, "  %s: %s", c.Standing.Words(), c.Reason)
		case c.State == plan.Unknown, c.State == plan.NotCovered:
			p.state(c.Plan)
		case c.State == plan.Drift && len(c.Findings) == 0:
			p.Line(Yellow, "  The last audit saw differences that are yet to be confirmed; `eksdrift plan` shows them.")
		}
		if c.State == plan.Drift && health.HasOnlyBaselines(c.Plan) {
			p.Line(Faint, "  It has only baselines, so the principals that they do not name are not judged.")
		}
		if c.State != plan.Unknown {
			for _, note := range c.NotChecked() {
				p.note(note)
			}
		}
		p.controls(c.Controls)
		p.holdsAndFights(c)
		p.verdicts(c.Findings, c.AuthMode)
	}
}

func (p Printer) rows(clusters []ClusterStatus) [][]cell {
	rows := [][]cell{cells(Faint, "CLUSTER", "ACCOUNT", "REGION", "STATE", "MODE", "FINDINGS", "LAST AUDIT")}
	for _, c := range clusters {
		mode := string(c.Mode)
		if mode == "" || c.State == plan.Unmanaged {
			mode = "-"
		}
		colour := stateColours[c.State]
		if c.Standing != health.Standing(c.State) {
			colour = Yellow
		}
		rows = append(rows, slices.Concat(
			cells(Plain, c.Cluster.Name(), string(c.Cluster.Account()), string(c.Cluster.Region())),
			cells(colour, c.Standing.Words()),
			cells(Plain, mode, strconv.Itoa(len(c.Findings)), p.relative(c.Audited)),
		))
	}
	return rows
}

func (p Printer) controls(controls control.Controls) {
	for _, c := range message.Controls(controls) {
		by := fmt.Sprintf("by %s, %s", c.By, p.relative(c.At))
		if c.Reason != "" {
			by += ": " + c.Reason
		}
		switch c.Kind {
		case message.PauseControl:
			p.inForce("paused", fmt.Sprintf("until %s (%s)", Time(c.Until), p.relative(c.Until)), by)
		case message.GrantControl:
			end := "expires " + p.relative(c.Until)
			if !c.Until.After(p.Now) {
				end = "expired " + p.relative(c.Until) + ", and is not yet seen to be gone"
			}
			p.inForce("granted", fmt.Sprintf("%s: %s, which %s%s", c.Principal, c.What, end, c.Caveat), by)
		case message.RevocationControl:
			p.inForce("revoked", string(c.Principal), by)
		case message.OverrideControl:
			p.inForce("accepted", strings.TrimPrefix(fmt.Sprintf("%s: %s", c.Principal, c.What), ": ")+p.ending(c.Until), by)
		}
	}
}

// ending is empty for an acceptance that has no time, and otherwise a clause that begins with a semicolon.
func (p Printer) ending(until time.Time) string {
	switch {
	case until.IsZero():
		return ""
	case until.After(p.Now):
		return fmt.Sprintf("; the acceptance ends at %s (%s)", Time(until), p.relative(until))
	}
	return fmt.Sprintf("; the acceptance ended at %s (%s)", Time(until), p.relative(until))
}

func (p Printer) holdsAndFights(c ClusterStatus) {
	for _, principal := range slices.Sorted(maps.Keys(c.Holds)) {
		hold := c.Holds[principal]
		p.inForce("held", string(principal), fmt.Sprintf("as %s left it %s, until desired state catches up", hold.By, p.relative(hold.Since)))
	}
	for _, principal := range slices.Sorted(maps.Keys(c.Fights)) {
		fight := c.Fights[principal]
		how := fmt.Sprintf("another writer began to undo repairs %s; repairs back off until %s", p.relative(fight.Since), Time(fight.NextRepair))
		p.inForce("fight", string(principal), how)
	}
}

func (p Printer) inForce(kind, what, how string) {
	p.Line(Yellow, "  %-9s %s", kind, what)
	p.Line(Faint, "  %-9s %s", "", how)
}
