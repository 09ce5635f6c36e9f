// Package control holds what people order during an incident: pauses, temporary grants,
// revocations and accepted drift. These stand above the declared sources. It does no I/O.
package control

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Signature says who gave an order, when and why.
type Signature struct {
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
}

// Cause returns the order as the cause of a finding.
func (s Signature) Cause() *drift.Cause { return &drift.Cause{Kind: drift.OrderCause, By: s.By} }

// Controls are the orders in force on a cluster or, pauses only, on the whole stack.
type Controls struct {
	Pauses Pauses  `json:"pauses,omitempty"`
	Grants []Grant `json:"grants,omitempty"`
	// Revocations keep principals out, whatever is declared.
	Revocations map[access.Principal]Signature `json:"revocations,omitempty"`
	Overrides   map[access.Principal]Override  `json:"overrides,omitempty"`
	AuthMode    *ModeOverride                  `json:"authenticationMode,omitempty"`
	// Things exist only beside a declared control plane, whose format keeps the first release from rewriting the controls.
	Things []ThingOverride `json:"things,omitempty"`
}

// Clone returns controls that can be changed without changing these.
func (c Controls) Clone() Controls {
	c.Pauses, c.Grants, c.Things = slices.Clone(c.Pauses), slices.Clone(c.Grants), slices.Clone(c.Things)
	c.Revocations, c.Overrides = maps.Clone(c.Revocations), maps.Clone(c.Overrides)
	return c
}

// Revoke keeps a principal out. It ends the principal's grants and override, so that lifting
// the revocation brings back declared access and nothing more.
func (c *Controls) Revoke(p access.Principal, signature Signature) {
	if c.Revocations == nil {
		c.Revocations = map[access.Principal]Signature{}
	}
	c.Revocations[p] = signature
	for _, named := range c.Principals() {
		if named.SameName(p) {
			c.EndGrants(named, signature.At)
			delete(c.Overrides, named)
		}
	}
}

// Revocation returns the order that keeps a principal out, under any spelling of its name. Of several, the latest counts.
func (c Controls) Revocation(p access.Principal) (latest Signature, found bool) {
	for revoked, signature := range c.Revocations {
		if revoked.SameName(p) && (!found || signature.At.After(latest.At)) {
			latest, found = signature, true
		}
	}
	return latest, found
}

// Revokes reports whether a principal is kept out.
func (c Controls) Revokes(p access.Principal) bool {
	_, revoked := c.Revocation(p)
	return revoked
}

// Lift ends a revocation, and reports whether there was one.
func (c *Controls) Lift(p access.Principal) bool {
	revoked := c.Revokes(p)
	maps.DeleteFunc(c.Revocations, func(other access.Principal, _ Signature) bool { return other.SameName(p) })
	return revoked
}

// Principals lists everyone whom an order names.
func (c Controls) Principals() []access.Principal {
	named := slices.Concat(slices.Collect(maps.Keys(c.Revocations)), slices.Collect(maps.Keys(c.Overrides)))
	for _, grant := range c.Grants {
		named = append(named, grant.Principal)
	}
	return access.Set(named)
}

// ApplyTo returns the desired state as overrides and revocations leave it. Grants are not in it:
// they are temporary, and nothing may rely on them.
func (c Controls) ApplyTo(state desired.State) desired.State {
	entries := make(map[access.Principal]*access.Entry, len(state.Entries))
	maps.Copy(entries, state.Entries)
	for p, override := range c.Overrides {
		entries[p] = override.Entry
	}
	maps.DeleteFunc(entries, func(p access.Principal, e *access.Entry) bool {
		return e == nil || c.Revokes(p)
	})
	state.Entries = entries
	if c.AuthMode != nil {
		state.Settings.AuthenticationMode = c.AuthMode.Mode
	}
	return state
}
