// Package doctor checks a deployment and names the fix for each fault. Gather reads the facts
// from AWS, and a Driller adds those of a drill. Evaluate, which does no I/O, turns them into a report.
package doctor

import (
	"fmt"

	"eksdrift/internal/model/access"
)

// Status is how a check came out.
type Status string

// The statuses.
const (
	Passed Status = "ok"
	Fault  Status = "fault"
	// Unchecked is a check that could not be made, and may hide a fault.
	Unchecked Status = "unchecked"
	// Skipped is a check that depends on another, which is a fault or unchecked.
	Skipped Status = "skipped"
)

// Name says what a check looks at.
type Name string

// The checks of the stack, and then those of each cluster.
const (
	CheckStack       Name = "stack"
	CheckTrail       Name = "trail"
	CheckRule        Name = "rule"
	CheckSubscribers Name = "subscribers"
	CheckDeadLetters Name = "dead-letters"
	CheckHeartbeat   Name = "heartbeat"
	CheckAccounts    Name = "accounts"
	CheckClusters    Name = "clusters"
	CheckTestAlert   Name = "test-alert"
	CheckDrill       Name = "drill"

	CheckLocation Name = "location"
	CheckReadable Name = "readable"
	CheckAudit    Name = "audit"
	CheckAuthMode Name = "authentication"
	CheckMode     Name = "mode"
)

// Check is the result of one check.
type Check struct {
	Name    Name              `json:"check"`
	Cluster access.ClusterARN `json:"cluster,omitempty"`
	Status  Status            `json:"status"`
	Summary string            `json:"summary"`
	Fix     []Step            `json:"fix,omitempty"`
}

// Step is one thing to do about a check.
type Step struct {
	Advice  string `json:"advice"`
	Command string `json:"command,omitempty"`
}

func (n Name) is(status Status, format string, args ...any) Check {
	return Check{Name: n, Status: status, Summary: fmt.Sprintf(format, args...)}
}

func (c Check) fix(advice, command string) Check {
	c.Fix = append(c.Fix, Step{Advice: advice, Command: command})
	return c
}

// Health sums a report up.
type Health string

// The kinds of health. A report with faults that is also incomplete is Incomplete.
const (
	Healthy    Health = "healthy"
	Faulty     Health = "faults"
	Incomplete Health = "incomplete"
)

// Report is every check, the stack's first.
type Report struct {
	Health Health  `json:"health"`
	Checks []Check `json:"checks"`
	// Drill is nil unless a drill has run to its end.
	Drill *DrillReport `json:"drill,omitempty"`
}

func newReport(checks []Check, drill *DrillReport) Report {
	r := Report{Health: Healthy, Checks: checks, Drill: drill}
	switch {
	case r.Count(Unchecked) > 0:
		r.Health = Incomplete
	case r.Count(Fault) > 0:
		r.Health = Faulty
	}
	return r
}

// Count returns how many checks have a status.
func (r Report) Count(status Status) int {
	return len(access.Filter(r.Checks, func(c Check) bool { return c.Status == status }))
}
