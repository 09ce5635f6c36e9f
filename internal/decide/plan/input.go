package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/drill"
	"eksdrift/internal/model/members"
)

// Settings are the deployed stack's parameters. schedule stores them every minute, which is how the
// CLI learns the parameters, and learns that the stack is alive. They are zero where no stack has run.
type Settings struct {
	MaxMode       desired.Mode   `json:"maxMode"`
	MaxRemovals   int            `json:"maxRemovals"`
	AuditInterval time.Duration  `json:"auditInterval"`
	Heartbeat     time.Time      `json:"heartbeat"`
	Layout        members.Layout `json:"layout,omitzero"`
	// Format is the newest version of the table's layout that the functions read. The first release stores none.
	Format int `json:"format,omitempty"`
}

// HeartbeatLimit is how long schedule may be silent before the stack counts as stopped.
const HeartbeatLimit = 10 * time.Minute

// Alive reports whether schedule has run lately.
func (s Settings) Alive(now time.Time) bool { return now.Sub(s.Heartbeat) < HeartbeatLimit }

// Stack is what all clusters have in common.
type Stack struct {
	Settings Settings
	Controls control.Controls
	Removals guard.Removals
	// Deaf is the last time at which events are known to have been held up on their way to a run.
	Deaf time.Time
}

// Input is the stored state on which decisions about one cluster rest. No method changes it.
type Input struct {
	Stored   desired.Stored
	Controls control.Controls
	Stack    Stack
	Ledger   ledger.Ledger
	Doors    doors.State
	Drill    *drill.Drill
	// Declared is the merge of the sources, and Desired is the same under the controls.
	Declared, Desired desired.State
	// lapsed holds the accepted changes that WithoutLapsed has ended.
	lapsed map[access.Principal]control.Override
	// rebound holds the permission sets whose role has come, gone or been replaced in IAM since the last run.
	rebound []access.PermissionSet
}

// NewInput merges a cluster's sources, and lays its controls over them.
func NewInput(stored desired.Stored, controls control.Controls, stack Stack, remembered ledger.Ledger) (Input, error) {
	stored.Learnt = remembered.Learnt
	declared, err := stored.State()
	if err != nil {
		return Input{}, fmt.Errorf("desired state of %s: %w", stored.Cluster, err)
	}
	return Input{Stored: stored, Stack: stack, Ledger: remembered, Declared: declared}.WithControls(controls), nil
}

// OfDocuments returns the input that a cluster would have if these documents alone were pushed.
// Documents for other clusters, and baselines that the cluster does not fit, are left out.
func OfDocuments(cluster access.ClusterARN, documents map[access.ClusterARN][]desired.Document, now time.Time) (Input, error) {
	own := desired.Stored{Cluster: cluster}
	for _, target := range slices.Sorted(maps.Keys(documents)) {
		if target.Covers(cluster) {
			change, err := desired.Stored{Cluster: target}.Apply(desired.Push{Documents: documents[target], Time: now})
			if err != nil {
				return Input{}, fmt.Errorf("baseline %s: %w", target, err)
			}
			own.Baselines = append(own.Baselines, change.Next)
		}
	}
	change, err := own.Apply(desired.Push{Documents: documents[cluster], Time: now})
	if err != nil {
		return Input{}, fmt.Errorf("desired state of %s: %w", cluster, err)
	}
	return NewInput(change.Next, control.Controls{}, Stack{}, ledger.Ledger{})
}

// WithControls returns the input under other controls.
func (in Input) WithControls(controls control.Controls) Input {
	in.Controls, in.Desired = controls, controls.ApplyTo(in.Declared)
	return in
}

// WithRoles returns the input merged anew, with the roles that IAM has for the declared permission sets.
func (in Input) WithRoles(roles map[access.PermissionSet]access.Principal) (Input, error) {
	if maps.Equal(roles, in.Ledger.Learnt.Roles) {
		return in, nil
	}
	remembered := in.Ledger
	remembered.Learnt.Roles = roles
	resolved, err := NewInput(in.Stored, in.Controls, in.Stack, remembered)
	if err != nil {
		return in, err
	}
	resolved.Doors, resolved.Drill, resolved.rebound = in.Doors, in.Drill, slices.Clip(in.rebound)
	for set, before := range in.Ledger.Learnt.Roles {
		if role, declared := roles[set]; declared && role != before {
			resolved.rebound = append(resolved.rebound, set)
		}
	}
	return resolved, nil
}

// Mode returns the mode in effect.
func (in Input) Mode() desired.Mode {
	return in.Desired.Settings.ModeOrDefault().Cap(in.Stack.Settings.MaxMode)
}

// Pauses returns the pauses in force on the cluster, the whole stack's included.
func (in Input) Pauses(now time.Time) control.Pauses {
	return slices.Concat(in.Stack.Controls.Pauses, in.Controls.Pauses).Active(now)
}

// Compares reports whether a principal's entry is compared with desired state at all.
func (in Input) Compares(p access.Principal) bool {
	return (in.Stored.HasOwnSource() || in.Declared.Entries[p] != nil) && !in.Desired.Settings.Ignore.Match(p) && !in.Drill.Involves(p)
}

// Judges is Compares without the service-linked roles that nobody declares, whose entries come and go as AWS needs them.
func (in Input) Judges(p access.Principal) bool {
	return in.Compares(p) && (!p.IsServiceLinked() || in.Declared.Entries[p] != nil)
}

// baselineOnly reports whether the cluster is managed by baselines alone.
func (in Input) baselineOnly() bool { return in.Stored.Managed() && !in.Stored.HasOwnSource() }

// bornManaged reports whether a cluster or an entry is new, and was created under desired state that was stored already.
// None of its access is then from before eksdrift's time.
func (in Input) bornManaged(created, now time.Time) bool {
	const young = 3 * time.Hour // Creation, an hour until discovery, and the first audit fit into this.
	return now.Sub(created) < young &&
		slices.ContainsFunc(in.Stored.Revisions(), func(r desired.Revision) bool { return r.Created.Before(created) })
}

// Trusts reports whether a principal is a trusted writer. A revoked principal is not.
func (in Input) Trusts(p access.Principal) bool {
	return in.Desired.Settings.TrustedWriters.Match(p) && !in.Controls.Revokes(p)
}

// Situation returns the input and a read in the form that the guards take.
func (in Input) Situation(live drift.Live, run control.Run) guard.Situation {
	var stopped []guard.Verdict
	for _, f := range in.Ledger.Findings() {
		if f.Guard == guard.RemovalLimit && !live.Read(f.Principal) {
			stopped = append(stopped, f.Verdict)
		}
	}
	return guard.Situation{
		Run: run, Live: live, Desired: in.Desired, Bindings: in.Ledger.Bindings(),
		MaxMode: in.Stack.Settings.MaxMode, Grants: in.Controls.Grants, Pauses: in.Pauses(run.Now),
		Budget: guard.Budget{
			StackLimit: cmp.Or(in.Stack.Settings.MaxRemovals, guard.DefaultStackRemovals), Spent: in.Stack.Removals, Stopped: stopped,
		},
	}
}
