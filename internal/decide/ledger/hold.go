package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
)

// BehindAfter is how long a hold stays quiet.
const BehindAfter = 30 * time.Minute

// Hold shelters the state that a trusted writer, or an undo, left a principal in, until
// desired state catches up. It shelters an entry part by part (its existence, its username and
// groups, each policy), so that a stranger's later edit is repaired without undoing the rest.
type Hold struct {
	Cause Cause `json:"cause"`
	// Made is when the held change was made, and Heard when eksdrift learnt of it.
	Made  time.Time `json:"made"`
	Heard time.Time `json:"heard"`
	// State is the entry that is held. It follows the live one until reads can no longer lag,
	// and is then Firm.
	State *access.Entry `json:"state"`
	Firm  bool          `json:"firm,omitempty"`
	// Exposed holds the parts that someone else has touched since.
	Exposed Parts `json:"exposed,omitzero"`
}

// Parts is a choice among the parts of an entry.
type Parts struct {
	Existence bool            `json:"existence,omitempty"`
	Identity  bool            `json:"identity,omitempty"`
	Policies  []access.Policy `json:"policies,omitempty"`
}

// Holder returns who made the held change.
func (h *Hold) Holder() string {
	if h.Cause.Change != nil {
		return h.Cause.Change.Actor.String()
	}
	return h.Cause.By
}

func (h *Hold) expose(change access.Change) {
	switch {
	case change.Call == access.UpdateEntry:
		h.Exposed.Identity = true
	case change.Policy != "":
		h.Exposed.Policies = access.Set(append(h.Exposed.Policies, change.Policy))
	default:
		h.Exposed.Existence, h.Exposed.Identity = true, true
	}
}

// releasedBy reports whether a push at that time came after the held change.
func (h *Hold) releasedBy(pushed time.Time) bool {
	return pushed.After(h.Heard) || !pushed.Before(h.Made.Add(eventPrecision))
}

// observe keeps the held state, and reports whether anything is left to hold: not if the
// entry was deleted or created by someone else before the writer's state could be read, unless
// the writer had deleted it.
func (h *Hold) observe(live *access.Entry, now time.Time) bool {
	if h.Firm {
		return true
	}
	if change := h.Cause.Change; h.Exposed.Existence && change != nil && change.Call == access.DeleteEntry {
		h.State, h.Firm = nil, true
		return true
	}
	h.State, h.Firm = live, now.Sub(h.Heard) >= Lag
	return !h.Exposed.Existence
}

// shelter returns the wanted entry, changed to agree with the live one in every part that is
// still as the writer left it.
func (h *Hold) shelter(want, live *access.Entry) *access.Entry {
	held := h.State
	if held == nil || live == nil {
		return h.shelterAbsence(want, live)
	}
	if want == nil && h.Exposed.Existence {
		return nil
	}
	sheltered := cmp.Or(want, &access.Entry{Principal: live.Principal}).Normal()
	if sheltered.Type != live.Type && held.Type == live.Type {
		return live
	}
	if held.SameIdentity(live) && !h.Exposed.Identity {
		sheltered = sheltered.WithIdentity(live.Username, live.Groups)
	}
	for _, policy := range slices.Concat(want.PolicyList(), live.PolicyList()) {
		if held.Scope(policy).Equal(live.Scope(policy)) && !slices.Contains(h.Exposed.Policies, policy) {
			sheltered = sheltered.WithScope(policy, live.Scope(policy))
		}
	}
	return sheltered
}

// shelterAbsence is shelter where the held entry or the live one does not exist.
func (h *Hold) shelterAbsence(want, live *access.Entry) *access.Entry {
	switch {
	case want == nil, h.State == nil && live == nil:
		return nil
	case h.State == nil:
		// Someone else made the entry again. Nothing that the writer took away is added to it.
		lost := func(group string) bool { return !slices.Contains(live.Groups, group) }
		return within(want.WithIdentity(want.Username, slices.DeleteFunc(slices.Clone(want.Groups), lost)), live, nil)
	}
	// Someone else deleted the entry. It comes back without what the writer had taken away.
	return within(want, h.State, h.Exposed.Policies)
}

// within returns an entry with its policies cut down to another's, but for some.
func within(e, bound *access.Entry, except []access.Policy) *access.Entry {
	for _, policy := range e.PolicyList() {
		if !slices.Contains(except, policy) {
			e = e.WithScope(policy, e.Scope(policy).Intersect(bound.Scope(policy)))
		}
	}
	return e
}

func (h *Hold) delay(now time.Time) *guard.Delay {
	behind := h.Heard.Add(BehindAfter)
	if now.Before(behind) {
		return &guard.Delay{Action: guard.Hold, Guard: guard.Held, Until: behind, Reason: fmt.Sprintf("%s made this change, so it is held until desired state is pushed", h.Holder())}
	}
	return &guard.Delay{Action: guard.Alert, Guard: guard.Behind, Reason: fmt.Sprintf("desired state is behind: %s made this change, and no push has followed in 30 minutes", h.Holder())}
}

// Hold shelters whatever state a person's order leaves a principal in.
func (l *Ledger) Hold(p access.Principal, by string, now time.Time) {
	m := l.memory(p)
	m.Hold = &Hold{Cause: Cause{Kind: Order, By: by}, Made: now, Heard: now}
	m.Recheck, m.Recent.Changes = now.Add(Lag), nil
}

// Holds returns the holds that shelter a finding, and those of orders that have yet to be judged.
func (l *Ledger) Holds() map[access.Principal]*Hold {
	holds := map[access.Principal]*Hold{}
	for p, m := range l.Principals {
		if m.Hold != nil && (slices.ContainsFunc(m.Findings, (*Record).Held) || (m.Hold.Cause.Kind == Order && !m.Hold.Firm)) {
			holds[p] = m.Hold
		}
	}
	return holds
}

// Held reports whether a hold shelters the finding.
func (r *Record) Held() bool { return r.Guard == guard.Held || r.Guard == guard.Behind }

// HoldsAbsence reports whether a principal's entry was deleted by someone whose change is held.
// What is still declared for it is then out of date, and no reason to give it anything.
func (l *Ledger) HoldsAbsence(p access.Principal) bool {
	m := l.Principals[p]
	return m != nil && m.Hold != nil && m.Hold.Firm && m.Hold.State == nil
}
