package ledger

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Hold keeps an entry as a trusted writer, an undo or a migration left it, until desired state catches
// up. A hold covers an entry part by part (its existence, its username and groups, each policy), so
// that a stranger's later edit is repaired without undoing the held change.
type Hold struct {
	Cause drift.Cause `json:"cause"`
	// Made is when the held change was made, and Began when eksdrift learnt of the change.
	Made  time.Time `json:"made"`
	Began time.Time `json:"heard"`
	// Entry is what is held. It follows the live entry until reads can no longer lag, and is then Frozen.
	Entry  *access.Entry `json:"state"`
	Frozen bool          `json:"firm,omitempty"`
	// Overwritten holds the parts that someone else has changed since, which the hold no longer covers.
	Overwritten Parts `json:"exposed,omitzero"`
}

// Parts is a choice among the parts of an entry.
type Parts struct {
	Existence bool            `json:"existence,omitempty"`
	Identity  bool            `json:"identity,omitempty"`
	Policies  []access.Policy `json:"policies,omitempty"`
}

// Hold begins a hold on whatever a person's order leaves of a principal's entry.
func (l *Ledger) Hold(p access.Principal, by string, now time.Time) {
	m := l.edit(p)
	m.Hold = &Hold{Cause: drift.Cause{Kind: drift.OrderCause, By: by}, Made: now, Began: now}
	m.Recheck, m.Recent.Changes = now.Add(timing.Lag), nil
}

// Holds returns the holds that cover a finding, and the holds of orders whose result no run has compared yet.
func (l *Ledger) Holds() map[access.Principal]*Hold {
	holds := map[access.Principal]*Hold{}
	for p, m := range l.Principals {
		covers := slices.ContainsFunc(m.Findings, func(f *OpenFinding) bool { return f.State() == Held })
		if m.Hold != nil && (covers || (m.Hold.Cause.Kind == drift.OrderCause && !m.Hold.Frozen)) {
			holds[p] = m.Hold
		}
	}
	return holds
}

// OfDeletion reports whether there is a hold, and what it holds is that the entry was deleted.
func (h *Hold) OfDeletion() bool { return h != nil && h.Frozen && h.Entry == nil }

func (h *Hold) overwrite(change access.Change) {
	switch {
	case change.Call == access.UpdateEntry:
		h.Overwritten.Identity = true
	case change.Policy != "":
		h.Overwritten.Policies = access.Set(append(h.Overwritten.Policies, change.Policy))
	case change.Part() == access.EntryPart:
		h.Overwritten.Existence, h.Overwritten.Identity = true, true
	}
}

// without returns the hold with some more policies left out of it.
func (h *Hold) without(policies []access.Policy) *Hold {
	narrowed := *h
	narrowed.Overwritten.Policies = slices.Concat(h.Overwritten.Policies, policies)
	return &narrowed
}

// releasedBy reports whether a push at that time came after the held change.
func (h *Hold) releasedBy(pushed time.Time) bool {
	return pushed.After(h.Began) || !pushed.Before(h.Made.Add(timing.EventPrecision))
}

// follow updates the held entry from a read, and reports whether anything is left to hold. Nothing is
// left if a stranger deleted or created the entry before eksdrift could read what the writer had made.
func (h *Hold) follow(live *access.Entry, now time.Time) bool {
	if h.Frozen {
		return true
	}
	if change := h.Cause.Change; h.Overwritten.Existence && change != nil && change.Call == access.DeleteEntry {
		// The event alone says what the writer left.
		h.Entry, h.Frozen = nil, true
		return true
	}
	h.Entry, h.Frozen = live, now.Sub(h.Began) >= timing.Lag
	return !h.Overwritten.Existence
}

// tolerated returns the entry that needs no repair under the hold: the wanted entry, changed to agree
// with the live entry in every part that is still as the writer left it.
func (h *Hold) tolerated(want, granted, live *access.Entry) *access.Entry {
	var entry *access.Entry
	switch {
	case h.Entry != nil && live != nil:
		entry = h.overlay(want, live)
	case want == nil, h.Entry == nil && live == nil:
	case h.Entry == nil:
		// A stranger has created the entry again. Nothing that the writer took away is added to it.
		groups := access.Filter(want.Groups, func(group string) bool { return slices.Contains(live.Groups, group) })
		entry = within(want.WithIdentity(want.Username, groups), live, nil)
	default:
		// A stranger has deleted the entry. It comes back without what the writer had taken away.
		entry = within(want, h.Entry, h.Overwritten.Policies)
	}
	for _, policy := range granted.PolicyList() {
		// What a grant has given since the hold began is no stranger's edit.
		entry = entry.WithScope(policy, entry.Scope(policy).Union(granted.Scope(policy).Intersect(live.Scope(policy))))
	}
	return entry
}

// overlay is tolerated for a held entry that still exists.
func (h *Hold) overlay(want, live *access.Entry) *access.Entry {
	if want == nil && h.Overwritten.Existence {
		return nil
	}
	entry := cmp.Or(want, &access.Entry{Principal: live.Principal}).Normal()
	if entry.Type != live.Type && h.Entry.Type == live.Type {
		return live
	}
	if h.Entry.SameIdentity(live) && !h.Overwritten.Identity {
		entry = entry.WithIdentity(live.Username, live.Groups)
	}
	for _, policy := range slices.Concat(want.PolicyList(), live.PolicyList()) {
		if h.Entry.Scope(policy).Equal(live.Scope(policy)) && !slices.Contains(h.Overwritten.Policies, policy) {
			entry = entry.WithScope(policy, live.Scope(policy))
		}
	}
	return entry
}

// within returns an entry with its scopes cut down to those of bound, except for some policies.
func within(e, bound *access.Entry, except []access.Policy) *access.Entry {
	for _, policy := range e.PolicyList() {
		if !slices.Contains(except, policy) {
			e = e.WithScope(policy, e.Scope(policy).Intersect(bound.Scope(policy)))
		}
	}
	return e
}
