package doctor

import (
	"cmp"
	"time"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/stack"
	"eksdrift/internal/aws/trail"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/model/plain"
)

// Target is the deployment to check, as the person named it.
type Target struct {
	Profile string
	Region  access.Region
	Stack   string
	// Table is empty if the stack's own table is to be checked.
	Table string
}

// command returns an aws, sam or eksdrift command line with the target's region and profile.
func (t Target) command(args ...string) string { return t.commandIn(t.Region, args...) }

func (t Target) commandIn(region access.Region, args ...string) string {
	args = append(args, "--region", string(region))
	if t.Profile != "" {
		args = append(args, "--profile", t.Profile)
	}
	return plain.Command(args...)
}

// Fact is the result of one AWS read. Value counts only if Err is nil and Absent is false.
type Fact[T any] struct {
	Value T
	// Absent is set when AWS answered that there is no such thing.
	Absent bool
	Err    error
}

func (f Fact[T]) known() bool { return f.Err == nil && !f.Absent }

// Facts is the input of the checks.
type Facts struct {
	Target
	Now     time.Time
	Account Fact[access.Account]
	// Deployed is the stack. The resources that its outputs name are read only if the stack is usable.
	Deployed    Fact[Stack]
	Trails      Fact[[]trail.Trail]
	Rule        Fact[stack.Rule]
	Subscribers Fact[stack.Subscribers]
	DeadLetters map[Function]Fact[stack.Queue]
	// Settings and Clusters come from the table. Unmanaged clusters are left out.
	Settings Fact[plan.Settings]
	Clusters Fact[[]Cluster]
	// Listings are what discovery last found of each account.
	Listings Fact[[]health.Listing]
	// TestAlert is nil unless one was asked for.
	TestAlert *Fact[journal.ID]
	// Drill is nil unless one was asked for. It is empty if the stack has no DrillRole to offer.
	Drill *DrillFacts
}

// table names the table to check, if there is one.
func (f Facts) table() string { return cmp.Or(f.Table, f.Deployed.Value.Table) }

// Function is one of the stack's functions that has a dead-letter queue, by the start of that
// queue's logical id.
type Function string

const (
	intake   Function = "Intake"
	schedule Function = "Schedule"
	audit    Function = "Audit"
	repair   Function = "Repair"
)

var functions = []Function{intake, schedule, audit, repair}

// Stack is a CloudFormation stack's status and outputs.
type Stack struct {
	Status         string
	Table, Rule    string
	Topics         notify.Topics
	MaxMode        desired.Mode
	DeadLetterURLs map[Function]string
	// The first release's outputs name no DrillRole and no LogGroups.
	DrillRole access.Principal
	LogGroups map[Log]string
}

// Log is a function's log, by the start of the function's logical id.
type Log string

const (
	intakeLog    Log = "Intake"
	scheduleLog  Log = "Schedule"
	auditLog     Log = "Audit"
	reconcileLog Log = "Reconcile"
)

// usable reports whether the stack has eksdrift's outputs.
func (s Stack) usable() bool { return s.Table != "" && s.Topics[notify.Alerts] != "" && s.Rule != "" }

// Cluster is what the table holds of a managed cluster.
type Cluster struct {
	ARN access.ClusterARN
	// State is unknown if the cluster's items could not be loaded.
	State Fact[ClusterState]
}

// ClusterState is what was asked for a cluster, and what the stack last found of it.
type ClusterState struct {
	// Mode is the mode in the cluster's settings, before MaxMode caps it.
	Mode desired.Mode
	// Pushed is when the oldest of the cluster's own sources was pushed. It is zero if the cluster has only baselines.
	Pushed time.Time
	Audit  plan.Audit
	// Unreadable says why the stack's last read failed, if it did.
	Unreadable string
}

func (s ClusterState) hasOnlyBaselines() bool { return s.Pushed.IsZero() }
