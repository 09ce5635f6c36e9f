package control

import (
	"maps"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// Override is an accepted live state, which counts as declared until the sources agree with it.
type Override struct {
	Signature
	// Entry is nil where the absence of an entry was accepted.
	Entry *access.Entry `json:"entry"`
	// Declared is set if a source has declared the principal, then or since.
	Declared bool `json:"declared,omitempty"`
}

// ModeOverride is an accepted authentication mode.
type ModeOverride struct {
	Signature
	Mode access.AuthMode `json:"mode"`
}

// Accept lets an entry, or its absence, override the sources.
func (c *Controls) Accept(p access.Principal, entry *access.Entry, declared bool, signature Signature) {
	if c.Overrides == nil {
		c.Overrides = map[access.Principal]Override{}
	}
	c.Overrides[p] = Override{Signature: signature, Entry: entry, Declared: declared}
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

// Supersede ends the overrides whose principals a trusted writer has written to since, and
// reports whether there were any. To restore what was accepted before would be to fight the pipeline.
func (c *Controls) Supersede(changes []access.Change, trusted access.Patterns) bool {
	before := len(c.Overrides)
	for _, change := range changes {
		if trusted.Match(change.Actor.Principal) && change.Time.After(c.Overrides[change.Principal].At) {
			delete(c.Overrides, change.Principal)
		}
	}
	return len(c.Overrides) < before
}
