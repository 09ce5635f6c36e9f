// Package guard decides what may be done about findings now, and says why not. It sees the
// whole plan before anything is written, and does no I/O.
package guard

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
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

// Name names what stands between a finding and its repair.
type Name string

// The guards.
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

// Names lists the guards.
func Names() []Name {
	return []Name{
		Mode, MaxMode, Manual, Protected, DeadIdentity, Unverified, LastAdmin, RemovalLimit,
		MasksAWSAuth, Paused, Fight, Settling, Held, Behind, NewCluster, WriteFailed,
	}
}

// Mandate is a person's standing order to take access away. It passes the cluster's mode,
// holds, pauses and removal limits, but not the last admin.
type Mandate string

// The mandates.
const (
	Revocation Mandate = "revocation"
	Expiry     Mandate = "expiry"
)

// Delay keeps a finding from being acted on, because of its history.
type Delay struct {
	Action Action
	Guard  Name
	Reason string
	// Until is when to look again; zero if only an event or a push can change anything.
	Until time.Time
}

// Case is a finding with what its history and people's orders add to it.
type Case struct {
	drift.Finding
	Mandate Mandate
	// Early applies before any other guard: it may yet turn out that there is no problem.
	Early *Delay
	// Late applies only if the finding would otherwise be repaired.
	Late       *Delay
	Occurrence Occurrence
}

// Verdict is what is to be done about one finding.
type Verdict struct {
	drift.Finding
	Action  Action  `json:"action"`
	Guard   Name    `json:"guard,omitempty"`
	Reason  string  `json:"reason"`
	Mandate Mandate `json:"mandate,omitempty"`
	// Steps may end only part of the finding. Guard then says what stops the rest.
	Steps      []drift.Step `json:"steps,omitempty"`
	Until      time.Time    `json:"until,omitzero"`
	Occurrence Occurrence   `json:"-"`
}

// Situation is everything besides the findings that verdicts depend on.
type Situation struct {
	Now  time.Time
	Live drift.Live
	// Desired is the lasting desired state, without temporary grants.
	Desired  desired.State
	Bindings map[access.Principal]drift.Binding
	// MaxMode is the stack's cap, or empty where there is no stack.
	MaxMode desired.Mode
	// ByPerson is set when a person runs the plan with their own credentials.
	ByPerson bool
	Pauses   control.Pauses
	Grants   []control.Grant
	// Budget is nil where a person has lifted the removal limits.
	Budget *Budget
}

// Mode returns the mode in effect.
func (s Situation) Mode() desired.Mode { return s.Desired.Settings.ModeOrDefault().Cap(s.MaxMode) }

// Decide returns a verdict for each case, in the same order.
func Decide(s Situation, cases []Case) []Verdict {
	verdicts := make([]Verdict, len(cases))
	for i, c := range cases {
		verdicts[i] = s.decide(c)
	}
	s.keepLastAdmin(verdicts)
	s.limitRemovals(verdicts)
	return verdicts
}

// Steps returns the writes that verdicts allow: all grants, then all removals.
func Steps(verdicts []Verdict) []drift.Step {
	var steps []drift.Step
	for _, v := range verdicts {
		steps = append(steps, v.Steps...)
	}
	return drift.GrantsFirst(steps)
}

func (s Situation) decide(c Case) Verdict {
	v := Verdict{Finding: c.Finding, Mandate: c.Mandate, Action: Repair, Steps: c.Fix(), Occurrence: c.Occurrence}
	if c.Early != nil {
		v.delay(*c.Early)
		return v
	}
	if len(v.Steps) == 0 {
		v.stop(Manual, manualReason(c.Kind))
		return v
	}
	v.Reason = s.repairReason(v)
	s.protect(&v)
	s.checkIdentity(&v)
	s.applyMode(&v)
	s.spareAWSAuth(&v)
	s.applyPause(&v)
	if v.Action == Repair && c.Late != nil {
		v.delay(*c.Late)
	}
	if v.Mandate != "" && v.Action == Alert {
		v.Severity = drift.Critical
	}
	return v
}

func (v *Verdict) delay(d Delay) {
	v.Action, v.Guard, v.Reason, v.Until, v.Steps = d.Action, d.Guard, d.Reason, d.Until, nil
}

// stop leaves the whole finding to a person, unless an earlier guard already has.
func (v *Verdict) stop(guard Name, reason string) {
	if v.Action == Repair {
		v.delay(Delay{Action: Alert, Guard: guard, Reason: reason})
	}
}

// keep stops the part of a repair that takes access away. What gives access back goes ahead.
func (v *Verdict) keep(guard Name, reason string) {
	if !v.removes() {
		return
	}
	if v.Steps = v.Restore(); len(v.Steps) == 0 {
		v.stop(guard, reason)
		return
	}
	v.Guard, v.Reason = guard, "what was lost is added back, but "+reason
}

func (v *Verdict) removes() bool {
	return slices.ContainsFunc(v.Steps, func(s drift.Step) bool { return s.Removes })
}

func (s Situation) repairReason(v Verdict) string {
	switch {
	case v.Mandate == Revocation:
		return "the principal is revoked"
	case v.Mandate == Expiry:
		return "a temporary grant has expired"
	case v.removes():
		return "mode enforce takes away what is not declared"
	case s.Desired.Entries[v.Principal] == nil && s.Live.Implied(v.Principal) != nil:
		return s.Live.Owners[v.Principal].Name + " needs this entry"
	}
	return fmt.Sprintf("mode %s gives declared access back", s.Mode())
}

func manualReason(kind drift.Kind) string {
	switch kind {
	case drift.TypeChanged:
		return "a type changes only by deleting and creating the entry, which takes `reconcile --replace`"
	case drift.PrincipalRecreated:
		return "giving its access to the new principal is a new grant, which takes `reconcile --replace`"
	case drift.PrincipalGone:
		return "only a person can tell whether to bring the principal back or stop declaring it"
	case drift.AuthenticationMode:
		return "eksdrift never changes the authentication mode by itself, since no change can be taken back"
	default:
		return "only a person can choose an admin"
	}
}
