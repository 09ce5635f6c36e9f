// Package guard says what forbids a write. Every plan passes through the one ordered list of guards
// in this file before anything is written, whether the stack, `plan` or `push` asks.
//
// A guard that stops only removals lets the same repair's additions through. The writes of a person's order do not pass the
// list: Check allows or refuses them as a whole.
//
// A new guard needs a function, its place in the list, a Name, and a case in Check if it applies to orders too. The linter
// and the tests then ask for the command that alerts suggest, and for a row in docs/runbook.md.
package guard

import (
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// filter is a guard. It returns the cases in the same order, without the writes that it forbids.
type filter func(Situation, []Case) []Case

// guards is the order in which the guards are asked. The first guard to stop a repair gives the reason.
// The last two weigh all remaining writes together, so they come after every guard of single findings.
var guards = []filter{
	each(awaitCause),
	each(leaveManualRepairs),
	each(protectEntries),
	each(checkIdentity),
	each(applyMode),
	each(spareAWSAuth),
	each(applyPause),
	each(awaitTurn),
	keepLastAdmin,
	limitRemovals,
}

// Case is a finding on its way through the guards.
type Case struct {
	Verdict
	// Delay is nil if the finding's timing allows a repair now.
	Delay *Delay
}

// NewCase returns a finding that has yet to meet the guards.
func NewCase(f drift.Finding, trigger Trigger) Case {
	return Case{Verdict: Verdict{Finding: f, Trigger: trigger}}
}

// Delay is a repair that has to wait, as package timing decides.
type Delay struct {
	Action Action
	Guard  Name
	Reason string
	// Until is when to look again. It is zero if only an event or a push can change anything.
	Until time.Time
	// BeforeGuards is set when the finding may yet turn out to be no problem, so no guard may alert on it.
	BeforeGuards bool
}

// Situation is everything besides the findings that verdicts depend on.
type Situation struct {
	control.Run
	Live drift.Live
	// Desired is the desired state without temporary grants.
	Desired  desired.State
	Bindings map[access.Principal]drift.Binding
	// MaxMode is the stack's cap, or empty where there is no stack.
	MaxMode desired.Mode
	// Pauses are those in force, the first to expire first.
	Pauses control.Pauses
	Grants []control.Grant
	Budget Budget
}

// Mode returns the mode in effect.
func (s Situation) Mode() desired.Mode { return s.Desired.Settings.ModeOrDefault().Cap(s.MaxMode) }

// Decide returns a verdict for each case, in the same order.
func Decide(s Situation, found []Case) []Verdict {
	cases := make([]Case, len(found))
	for i, c := range found {
		c.Action, c.Steps = Repair, c.Fix()
		c.Reason = s.repairReason(c.Verdict)
		cases[i] = c
	}
	for _, guard := range guards {
		cases = guard(s, cases)
	}
	verdicts := make([]Verdict, len(cases))
	for i, c := range cases {
		if c.Trigger != Drift && c.Action == Alert {
			// Access that a person has ordered away is still there.
			c.Severity = drift.Critical
		}
		verdicts[i] = c.Verdict
	}
	return verdicts
}

// each makes a filter of a guard that looks at one finding. The guard is not asked about a repair
// that an earlier guard has stopped.
func each(guard func(Situation, Case) Verdict) filter {
	return func(s Situation, cases []Case) []Case {
		for i, c := range cases {
			if c.Action == Repair {
				cases[i].Verdict = guard(s, c)
			}
		}
		return cases
	}
}

func (s Situation) repairReason(v Verdict) string {
	switch {
	case v.Trigger == Revocation:
		return "the principal is revoked"
	case v.Trigger == Expiry:
		return "a temporary grant has expired"
	case v.Removes():
		return "mode enforce takes away what is not declared"
	case s.Desired.Entries[v.Principal] == nil && s.Live.Implied(v.Principal) != nil:
		return s.Live.Owners[v.Principal].Name + " needs this entry"
	}
	return "mode " + string(s.Mode()) + " gives declared access back"
}
