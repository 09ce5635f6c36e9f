package doctor

import (
	"time"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/table"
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
	// Table is empty if it is to be the stack's.
	Table string
}

// command words a command of aws, sam or eksdrift so that it reaches the same account and region.
func (t Target) command(args ...string) string { return t.commandIn(t.Region, args...) }

func (t Target) commandIn(region access.Region, args ...string) string {
	args = append(args, "--region", string(region))
	if t.Profile != "" {
		args = append(args, "--profile", t.Profile)
	}
	return plain.Command(args...)
}

// Fact is what one question to AWS brought. Value counts only if there is neither Err nor Absent.
type Fact[T any] struct {
	Value T
	// Absent is set when AWS answered that there is no such thing.
	Absent bool
	Err    error
	// Denied is set when Err is for want of a permission.
	Denied bool
}

func (f Fact[T]) known() bool { return f.Err == nil && !f.Absent }

// Facts is all that a deployment is judged by.
type Facts struct {
	Target
	Now     time.Time
	Account Fact[access.Account]
	// Deployed is the stack. Unless it is usable, nothing that its outputs name is read.
	Deployed    Fact[Stack]
	Trails      Fact[[]Trail]
	RuleEnabled Fact[bool]
	Subscribers Fact[Subscribers]
	DeadLetters map[Function]Fact[Queue]
	// Settings and Clusters come from the table. Unmanaged clusters are left out.
	Settings Fact[table.Settings]
	Clusters Fact[[]Cluster]
	// Listings are what discovery last found of each account.
	Listings Fact[[]health.Listing]
	// TestAlert is nil unless one was asked for.
	TestAlert *Fact[journal.ID]
}

// table names the table to check, if there is one.
func (f Facts) table() string {
	if f.Table != "" {
		return f.Table
	}
	return f.Deployed.Value.Table
}

// Function is one of the stack's functions that has a dead-letter queue, by the start of that
// queue's logical id.
type Function string

const (
	intake   Function = "Intake"
	schedule Function = "Schedule"
	audit    Function = "Audit"
	repair   Function = "Repair"
)

func functions() []Function { return []Function{intake, schedule, audit, repair} }

// Stack is a CloudFormation stack's status and outputs.
type Stack struct {
	Status         string
	Table, Rule    string
	Topics         notify.Topics
	MaxMode        desired.Mode
	DeadLetterURLs map[Function]string
}

// usable reports whether the stack has eksdrift's outputs.
func (s Stack) usable() bool { return s.Table != "" && s.Topics[notify.Alerts] != "" && s.Rule != "" }

// Subscribers counts the subscriptions of all topics.
type Subscribers struct{ Confirmed, Pending int }

// Queue is a dead-letter queue.
type Queue struct {
	ARN     string
	Waiting int
}

// Cluster is what the table holds of a managed cluster.
type Cluster struct {
	ARN access.ClusterARN
	// State is unknown if the cluster's items could not be loaded.
	State Fact[ClusterState]
}

// ClusterState is what was asked for a cluster, and what the stack last found of it.
type ClusterState struct {
	// Mode is the one in its settings, before any cap.
	Mode desired.Mode
	// Pushed is when the oldest of its current sources was pushed.
	Pushed time.Time
	Audit  plan.Audit
	// Unreadable says why the stack's last read failed, if it did.
	Unreadable string
}
