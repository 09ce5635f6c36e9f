package guard

import (
	"slices"
	"time"

	"eksdrift/internal/model/drift"
)

// Action is what is done about a finding.
type Action string

// The actions.
const (
	// Repair writes to EKS.
	Repair Action = "repair"
	// Alert leaves the finding to a person.
	Alert Action = "alert"
	// Wait does nothing and tells nobody, for a bounded time.
	Wait Action = "wait"
	// Hold leaves what a trusted writer did, until desired state catches up.
	Hold Action = "hold"
)

// Name is how plans and alerts name what stands between a finding and its repair.
type Name string

// The names. Those from Fight on are delays, which package timing decides.
const (
	Mode         Name = "mode"
	MaxMode      Name = "max-mode"
	Manual       Name = "manual"
	Protected    Name = "protected"
	DeadIdentity Name = "dead-principal"
	Unverified   Name = "unverified-principal"
	LastAdmin    Name = "last-admin"
	RemovalLimit Name = "removal-limit"
	MasksAWSAuth Name = "masks-aws-auth"
	Paused       Name = "paused"
	Fight        Name = "fight"
	Settling     Name = "settle"
	Held         Name = "held"
	Behind       Name = "desired-state-behind"
	NewCluster   Name = "new-cluster"
	WriteFailed  Name = "write-failed"
)

// Names lists the names.
func Names() []Name {
	return []Name{
		Mode, MaxMode, Manual, Protected, DeadIdentity, Unverified, LastAdmin, RemovalLimit,
		MasksAWSAuth, Paused, Fight, Settling, Held, Behind, NewCluster, WriteFailed,
	}
}

// Trigger is what calls for a repair.
type Trigger string

// The triggers. A revocation or an expiry is a person's order to take access away, so it passes the
// cluster's mode, holds, pauses and the removal limits. Neither passes the last admin.
const (
	Drift      Trigger = ""
	Revocation Trigger = "revocation"
	Expiry     Trigger = "expiry"
)

// Verdict is what is to be done about one finding.
type Verdict struct {
	drift.Finding
	Action  Action  `json:"action"`
	Guard   Name    `json:"guard,omitempty"`
	Reason  string  `json:"reason"`
	Trigger Trigger `json:"mandate,omitempty"`
	// Steps may end only part of the finding. Guard then says what stops the rest.
	Steps      []drift.Step `json:"steps,omitempty"`
	Until      time.Time    `json:"until,omitzero"`
	Occurrence Occurrence   `json:"-"`
	// Reversal is set when the repair takes back powerful access that an untrusted event gave.
	Reversal bool `json:"reversal,omitempty"`
}

// Steps returns the writes that verdicts allow: all additions, then all removals.
func Steps(verdicts []Verdict) []drift.Step {
	var steps []drift.Step
	for _, v := range verdicts {
		steps = append(steps, v.Steps...)
	}
	return drift.AdditionsFirst(steps)
}

// Removes reports whether the verdict's steps take any access away.
func (v Verdict) Removes() bool {
	return slices.ContainsFunc(v.Steps, func(s drift.Step) bool { return s.Removes })
}

func (v Verdict) delayed(d Delay) Verdict {
	v.Action, v.Guard, v.Reason, v.Until, v.Steps = d.Action, d.Guard, d.Reason, d.Until, nil
	return v
}

// stopped leaves the whole finding to a person.
func (v Verdict) stopped(guard Name, reason string) Verdict {
	return v.delayed(Delay{Action: Alert, Guard: guard, Reason: reason})
}

// withoutRemovals stops the part of a repair that takes access away. What gives access back goes ahead.
func (v Verdict) withoutRemovals(guard Name, reason string) Verdict {
	if !v.Removes() {
		return v
	}
	v.Steps = v.Restore()
	if len(v.Steps) == 0 {
		return v.stopped(guard, reason)
	}
	v.Guard, v.Reason = guard, "what was lost is added back, but "+reason
	return v
}
