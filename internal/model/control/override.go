package control

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// Override is an accepted live state, which counts as declared until the sources agree with it or it lapses.
type Override struct {
	Signature
	// Entry is nil where the absence of an entry was accepted.
	Entry *access.Entry `json:"entry"`
	// Declared is set if a source has declared the principal, then or since.
	Declared bool `json:"declared,omitempty"`
	// Until is zero if no time was set.
	Until time.Time `json:"until,omitzero"`
}

// Expired reports whether the override has a time, and that time is up.
func (o Override) Expired(now time.Time) bool { return !o.Until.IsZero() && !o.Until.After(now) }

// Lost reports whether a live entry lacks any access that was accepted beyond a declaration.
func (o Override) Lost(declared, live *access.Entry) bool {
	switch {
	case o.Entry == nil || declared.Covers(o.Entry):
		return false
	case live == nil || live.Type != o.Entry.Type:
		return true
	}
	lostPolicy := func(p access.Policy) bool { return !live.Scope(p).Union(declared.Scope(p)).Covers(o.Entry.Scope(p)) }
	base := cmp.Or(declared, live)
	lostName := o.Entry.Username != live.Username && o.Entry.Username != base.Username
	lostGroup := !access.Subset(o.Entry.Groups, slices.Concat(live.Groups, base.Groups))
	return lostName || lostGroup || slices.ContainsFunc(o.Entry.PolicyList(), lostPolicy)
}

// surviving returns the accepted access that has surely lasted through a call. A call that gives such access again
// suggests that the access had gone, and the event of its removal may be late or lost.
func (o Override) surviving(call access.Change) *access.Entry {
	widens := call.Scope.Covers(o.Entry.Scope(call.Policy)) && !o.Entry.Scope(call.Policy).Covers(call.Scope)
	switch {
	case o.Entry == nil, call.Call == access.CreateEntry, call.Call == access.DeleteEntry:
		return nil
	case call.Call == access.DisassociatePolicy, call.Call == access.AssociatePolicy && !widens:
		return o.Entry.WithScope(call.Policy, access.Scope{})
	}
	return o.Entry
}

// ModeOverride is an accepted authentication mode.
type ModeOverride struct {
	Signature
	Mode access.AuthMode `json:"mode"`
}

// Accept lets an entry, or its absence, override the sources.
func (c *Controls) Accept(p access.Principal, override Override) {
	if c.Overrides == nil {
		c.Overrides = map[access.Principal]Override{}
	}
	c.Overrides[p] = override
}

// DropAgreed ends the overrides that the sources have come to agree with, and reports whether
// the controls changed. An override also ends when the sources drop its principal: accepting a change to
// someone's access must not outlast their leaving.
func (c *Controls) DropAgreed(state desired.State) bool {
	changed := false
	for p, o := range c.Overrides {
		switch declared := state.Entries[p]; {
		case o.Entry.Equal(declared), o.Declared && declared == nil:
			delete(c.Overrides, p)
			changed = true
		case !o.Declared && declared != nil:
			o.Declared = true
			c.Overrides[p], changed = o, true
		}
	}
	if declared := state.Settings.AuthenticationMode; c.AuthMode != nil && (declared == "" || declared == c.AuthMode.Mode) {
		c.AuthMode = nil
		return true
	}
	return changed
}

// DropUndeclared ends the overrides of principals that nothing declares, and reports whether
// there were any. It is for a cluster without a source of its own, where such principals are not compared.
func (c *Controls) DropUndeclared(state desired.State) bool {
	before := len(c.Overrides)
	maps.DeleteFunc(c.Overrides, func(p access.Principal, _ Override) bool { return state.Entries[p] == nil })
	return len(c.Overrides) < before
}

// Supersede ends the overrides that later calls have overtaken, and reports whether there were any. To restore what was accepted
// after a trusted writer's call would be to fight the pipeline. Anyone's call ends an override if it leaves accepted access in doubt.
func (c *Controls) Supersede(changes []access.Change, declared desired.State, trusted func(access.Principal) bool) bool {
	before := len(c.Overrides)
	for _, change := range changes {
		o, accepted := c.Overrides[change.Principal]
		if !accepted || !change.Time.After(o.At) {
			continue
		}
		if trusted(change.Actor.Principal) || o.Lost(declared.Entries[change.Principal], o.surviving(change)) {
			delete(c.Overrides, change.Principal)
		}
	}
	return len(c.Overrides) < before
}
