package plan

import (
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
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
	// StateIfRead is set if the state is unknown only because a kind besides entries could not be read. It is the state of the rest.
	StateIfRead State `json:"-"`
}

// Without returns the plan of a cluster that could not be, or need not be, read.
func Without(cluster access.ClusterARN, state State, reason string) Plan {
	return Plan{Cluster: cluster, State: state, Reason: reason, Findings: []guard.Verdict{}, Notes: []drift.Note{}}
}

// Failed returns the plan of a run whose read or writes ended in an error.
func (p Plan) Failed(err error) Plan {
	p.State, p.StateIfRead, p.Reason = Unknown, "", err.Error()
	return p
}

// Steps returns the writes that the plan allows: all additions, then all removals.
func (p Plan) Steps() []drift.Step { return guard.Steps(p.Findings) }
