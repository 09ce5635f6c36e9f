package message

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
)

// StateName returns a cluster's state as words, such as "not covered".
func StateName(s plan.State) string { return health.Standing(s).Words() }

// Coverage counts the plans of fresh reads, as in "58 clean, 1 drift".
func Coverage(plans []plan.Plan) string {
	return health.Count(plans, func(p plan.Plan) health.Standing { return health.StandingOf(p, "") }).String()
}

// ControlKind is a kind of control.
type ControlKind string

// The kinds of control.
const (
	PauseControl      ControlKind = "pause"
	GrantControl      ControlKind = "grant"
	RevocationControl ControlKind = "revocation"
	OverrideControl   ControlKind = "accepted"
)

// Control describes one pause, grant, revocation or override, for status and the report.
type Control struct {
	control.Signature
	Kind      ControlKind
	Principal access.Principal
	// What is the access that the control gives, keeps or withholds.
	What  string
	Until time.Time
	// Caveat is empty, or a clause that begins with a semicolon.
	Caveat string
}

// Controls describes each control, grouped by kind. The caller leaves out the pauses that have expired.
func Controls(c control.Controls) (all []Control) {
	for _, pause := range c.Pauses {
		all = append(all, Control{Signature: pause.Signature, Kind: PauseControl, What: "no repairs", Until: pause.Until})
	}
	for _, g := range c.Grants {
		grant := Control{Signature: g.Signature, Kind: GrantControl, Principal: g.Principal, Until: g.Until}
		grant.What = fmt.Sprintf("%s (%s)", g.Policy.Name(), g.Scope)
		if g.ManualExpiry {
			grant.Caveat = "; a person has to remove it"
		}
		all = append(all, grant)
	}
	for _, p := range slices.Sorted(maps.Keys(c.Revocations)) {
		all = append(all, Control{Signature: c.Revocations[p], Kind: RevocationControl, Principal: p, What: "kept out, whatever is declared"})
	}
	for _, p := range slices.Sorted(maps.Keys(c.Overrides)) {
		o := c.Overrides[p]
		all = append(all, Control{Signature: o.Signature, Kind: OverrideControl, Principal: p, What: o.Entry.String(), Until: o.Until})
	}
	if mode := c.AuthMode; mode != nil {
		all = append(all, Control{Signature: mode.Signature, Kind: OverrideControl, What: "authentication mode " + string(mode.Mode)})
	}
	for _, o := range c.Things {
		all = append(all, Control{Signature: o.Signature, Kind: OverrideControl, What: o.String(), Until: o.Until})
	}
	return all
}
