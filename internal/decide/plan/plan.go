// Package plan puts the pure packages together: from what is stored and what was read, to a
// verdict on every finding. `plan`, audits and repairs all decide through it. It does no I/O.
package plan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// State sums a cluster up.
type State string

// The states.
const (
	// Clean is said only of a cluster that was read whole.
	Clean   State = "clean"
	Drift   State = "drift"
	Unknown State = "unknown"
	// NotCovered is a CONFIG_MAP cluster, which has no access entries.
	NotCovered State = "not-covered"
	Unmanaged  State = "unmanaged"
)

// States lists the states.
func States() []State { return []State{Clean, Drift, Unknown, NotCovered, Unmanaged} }

// Plan is the verdict on what was read of one cluster.
type Plan struct {
	Cluster access.ClusterARN `json:"cluster"`
	State   State             `json:"state"`
	// Reason says why the state is unknown.
	Reason string `json:"reason,omitempty"`
	// Mode is the mode in effect.
	Mode     desired.Mode       `json:"mode,omitempty"`
	AuthMode access.AuthMode    `json:"authenticationMode,omitempty"`
	Findings []guard.Verdict    `json:"findings"`
	Notes    []drift.Note       `json:"notes"`
	Admins   []access.Principal `json:"admins,omitempty"`
}

// Without returns the plan of a cluster that could not be, or need not be, read.
func Without(cluster access.ClusterARN, state State, reason string) Plan {
	return Plan{Cluster: cluster, State: state, Reason: reason, Findings: []guard.Verdict{}, Notes: []drift.Note{}}
}

// Steps returns the writes that the plan allows: all grants, then all removals.
func (p Plan) Steps() []drift.Step { return guard.Steps(p.Findings) }

// Stack is what all clusters have in common.
type Stack struct {
	// MaxMode is empty where no stack is deployed.
	MaxMode     desired.Mode
	MaxRemovals int
	Pauses      control.Pauses
	Removals    guard.Removals
	// AuditedSince is how recent an audit must be to say anything of a cluster as it is now.
	AuditedSince time.Time
}

// Basis is all that a cluster is judged by.
type Basis struct {
	Stored   desired.Stored
	Controls control.Controls
	Stack    Stack
	// Ledger is changed by making a plan. Only a run that holds the lease stores it.
	Ledger *ledger.Ledger
	// Declared is the merge of the sources, and Desired the same under the controls.
	Declared, Desired desired.State
}

// NewBasis merges a cluster's sources and lays its controls over them.
func NewBasis(stored desired.Stored, controls control.Controls, stack Stack, ledger *ledger.Ledger) (Basis, error) {
	stored.Learnt = ledger.Learnt
	declared, err := stored.State()
	if err != nil {
		return Basis{}, fmt.Errorf("desired state of %s: %w", stored.Cluster, err)
	}
	return Basis{Stored: stored, Controls: controls, Stack: stack, Ledger: ledger, Declared: declared, Desired: controls.Over(declared)}, nil
}

// Resolve merges the sources anew, with the roles that their permission sets turn out to have.
func (b *Basis) Resolve(roles map[access.PermissionSet]access.Principal) (err error) {
	if maps.Equal(roles, b.Ledger.Learnt.Roles) {
		return nil
	}
	b.Ledger.Learnt.Roles = roles
	*b, err = NewBasis(b.Stored, b.Controls, b.Stack, b.Ledger)
	return err
}

// OfDocuments returns the basis that a cluster would have if these documents alone were pushed.
// Those for other clusters, and baselines that it does not fit, are left out.
func OfDocuments(cluster access.ClusterARN, documents map[access.ClusterARN][]desired.Document, now time.Time) (Basis, error) {
	own := desired.Stored{Cluster: cluster}
	for _, target := range slices.Sorted(maps.Keys(documents)) {
		if target.Covers(cluster) {
			change, err := desired.Stored{Cluster: target}.Apply(desired.Push{Documents: documents[target], Time: now})
			if err != nil {
				return Basis{}, fmt.Errorf("baseline %s: %w", target, err)
			}
			own.Baselines = append(own.Baselines, change.Next)
		}
	}
	change, err := own.Apply(desired.Push{Documents: documents[cluster], Time: now})
	if err != nil {
		return Basis{}, fmt.Errorf("desired state of %s: %w", cluster, err)
	}
	return NewBasis(change.Next, control.Controls{}, Stack{MaxRemovals: guard.DefaultStackRemovals}, &ledger.Ledger{})
}

// Caller says for whom a plan is made.
type Caller struct {
	Run journal.RunID
	// Person is who ran the command. It is empty for the stack, which alone has to wait.
	Person string
	// Unhold repairs held principals too.
	Unhold bool
	// OverLimit lifts the removal limits.
	OverLimit bool
}

// Reading returns a read in the form that the ledger takes.
func (b Basis) Reading(live drift.Live, caller Caller, now time.Time) ledger.Reading {
	return ledger.Reading{
		Now: now, Live: live, Settings: b.Desired.Settings,
		Pushed: desired.Latest(b.Stored.Pointer.Revisions()).Pushed, Author: desired.Latest(b.Stored.Revisions()).Author,
		Run: caller.Run, Person: caller.Person, Unhold: caller.Unhold, Managed: b.Stored.Managed(),
	}
}

// Pauses returns those in force on the cluster: the whole stack's, then its own.
func (b Basis) Pauses(now time.Time) control.Pauses {
	return slices.Concat(b.Stack.Pauses, b.Controls.Pauses).Active(now)
}

// Situation returns a read in the form that the guards take.
func (b Basis) Situation(live drift.Live, caller Caller, now time.Time) guard.Situation {
	s := guard.Situation{
		Now: now, Live: live, Desired: b.Desired, Bindings: b.Ledger.Bindings(), MaxMode: b.Stack.MaxMode,
		Grants: b.Controls.Grants, ByPerson: caller.Person != "", Pauses: b.Pauses(now),
	}
	if !caller.OverLimit {
		s.Budget = &guard.Budget{StackLimit: b.Stack.MaxRemovals, Spent: b.Stack.Removals, Stopped: b.Ledger.Stopped(live)}
	}
	return s
}

// Make judges what was read, and tells the ledger.
func (b Basis) Make(live drift.Live, caller Caller, now time.Time) Plan {
	reading := b.Reading(live, caller, now)
	var clusterFindings []drift.Finding
	if b.Stored.Managed() {
		clusterFindings = drift.CompareCluster(b.Desired.Settings.AuthenticationMode, live)
	}
	if !b.Stored.Owned() {
		// Who else is an admin is none of a baseline's business.
		clusterFindings = slices.DeleteFunc(clusterFindings, func(f drift.Finding) bool { return f.Kind == drift.NoAdmin })
	}
	b.Ledger.Learnt = b.Declared.Learnt
	cases := b.Ledger.ObserveCluster(reading, clusterFindings)
	for _, p := range live.Principals() {
		cases = append(cases, b.Ledger.Observe(reading, b.subject(p, live, caller, now))...)
	}
	slices.SortStableFunc(cases, func(x, y guard.Case) int { return x.Compare(y.Key) })

	situation := b.Situation(live, caller, now)
	plan := Without(live.Cluster.ARN, Clean, "")
	plan.Mode, plan.AuthMode = situation.Mode(), live.Cluster.AuthMode
	plan.Findings, plan.Notes = guard.Decide(situation, cases), append(plan.Notes, drift.Notes(live)...)
	if live.AllAdmins {
		plan.Admins = live.Admins()
	}
	switch {
	case !live.Cluster.Running():
		plan.State, plan.Reason = Unknown, fmt.Sprintf("the cluster's status is %s", live.Cluster.Status)
	case !b.Stored.Managed():
		plan.State = Unmanaged
	case !live.Cluster.HasEntries():
		plan.State = NotCovered
	case !live.Whole:
		plan.State, plan.Reason = Unknown, "the cluster was not read whole"
	case len(cases) > 0:
		plan.State = Drift
	}
	return plan
}
