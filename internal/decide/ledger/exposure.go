package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Exposure is powerful access that a principal has or had, and may not have. It begins with the first event or read
// that shows the access, and lives apart from findings, holds and fights, so that none of those can keep it quiet.
// Each exposure ends in a page by its Due time, unless the access is allowed before that.
// exposure_read.go follows exposures through reads, and page.go sends the pages.
type Exposure struct {
	Policy access.Policy `json:"policy"`
	Scope  access.Scope  `json:"scope"`
	Cause  drift.Cause   `json:"cause"`
	// Trusted is set if a trusted writer, an undo or a migration gave the access.
	Trusted bool `json:"trusted,omitempty"`
	// Since is when eksdrift learnt of the access, and Due is timing.WhenToPage.
	Since time.Time `json:"since"`
	Due   time.Time `json:"due"`
	Paged bool      `json:"paged,omitempty"`
	// Shown is set if the last read showed the access. Ended is when a read first did not.
	Shown bool      `json:"shown,omitempty"`
	Ended time.Time `json:"ended,omitzero"`
	// Unsure is set while every read that showed the access may have trailed its removal.
	Unsure bool `json:"unsure,omitempty"`
	// Tolerated is set on what a cluster with only baselines had when it was first read. That counts as paged.
	Tolerated bool `json:"tolerated,omitempty"`
}

// Allowance is the powerful access that a principal may have.
type Allowance struct {
	// Exempt is set for a principal that is ignored, and on an unmanaged cluster.
	Exempt bool
	// Allowed is what is desired or granted.
	Allowed *access.Entry
}

// author returns the kind of party that gave the access.
func (e Exposure) author() timing.Author {
	switch {
	case e.Trusted:
		return timing.TrustedWriter
	case e.Cause.IsRequest():
		return timing.Operator
	case e.Cause.Change == nil:
		return timing.Nobody
	case e.Cause.Change.Actor.IsAWS():
		return timing.Service
	}
	return timing.Stranger
}

// call returns the call that gave the access, or nil if that call's event has not come.
func (e Exposure) call() *access.Change {
	if c := e.Cause.Change; c != nil && c.Call == access.AssociatePolicy {
		return c
	}
	return nil
}

// exceeds reports whether the exposure's policy, at a scope, is powerful access beyond an allowance.
func (e Exposure) exceeds(scope access.Scope, a Allowance) bool {
	excess := scope.Without(a.Allowed.Scope(e.Policy))
	if call := e.call(); call != nil {
		return !a.Exempt && e.Policy.PowerfulFrom(call.Actor, excess)
	}
	return !a.Exempt && e.Policy.Powerful(excess)
}

// matters reports whether an exposure has to be remembered. One that is over is kept while reads may
// trail its end, or while the event that explains it may yet come.
func (e Exposure) matters(now time.Time) bool {
	over := now.Sub(e.Ended)
	return !e.Paged || e.Ended.IsZero() || over <= timing.Lag || (e.call() == nil && over <= retention)
}

// RecordGift remembers an event if it gives powerful access beyond an allowance. An event that
// does not say where the policy applies is taken to mean the whole cluster.
func (l *Ledger) RecordGift(change access.Change, a Allowance, trusted bool, settle time.Duration, now time.Time) {
	gift := Exposure{Policy: change.Policy, Scope: change.Scope, Cause: drift.CausedBy(&change), Trusted: trusted, Since: now}
	if gift.Scope.IsZero() {
		gift.Scope = access.ClusterScope()
	}
	if gift.call() == nil || gift.Policy == "" || !gift.exceeds(gift.Scope, a) {
		return
	}
	gift.Due = timing.WhenToPage(gift.author(), change.Time, now, settle)
	m := l.edit(change.Principal)
	for i, known := range slices.Backward(m.Exposures) {
		sameActor := known.Cause.Author() == gift.Cause.Author()
		switch {
		case known.Policy != gift.Policy:
		case known.call() == nil && !known.Cause.IsRequest() && !known.Since.Before(change.Time) && gift.Scope.Covers(known.Scope):
			// A read was quicker than the event. On-call is paged again only to learn a stranger's name.
			gift.Since, gift.Shown, gift.Ended = known.Since, known.Shown, known.Ended
			gift.Paged = known.Paged && !known.Tolerated && (sameActor || gift.author() != timing.Stranger)
			m.Exposures[i] = gift
			return
		case sameActor && known.Scope.Covers(gift.Scope) && (!known.Paged || !m.endedBefore(known, change)):
			// Giving the same access again is no news, and restarts no time.
			return
		}
	}
	m.Exposures = append(m.Exposures, gift)
}

// endedBefore reports whether an exposure's access had gone by the time of a call, as a read, a write or an event has shown.
func (m *Memory) endedBefore(e Exposure, call access.Change) bool {
	given := e.Since
	if e.call() != nil {
		given = e.call().Time
	}
	until := call.Time.Add(timing.EventPrecision)
	removed := func(c access.Change) bool { return c.Call != access.AssociatePolicy }
	return !e.Ended.IsZero() || m.tookBetween(e.Policy, given, until) || slices.ContainsFunc(m.callsOn(e.Policy, given, until), removed)
}

// tookBetween reports whether eksdrift took a policy away at or after one time, and before another.
func (m *Memory) tookBetween(policy access.Policy, from, until time.Time) bool {
	return slices.ContainsFunc(m.Recent.Takings, func(t Taking) bool { return t.takes(policy) && !t.At.Before(from) && t.At.Before(until) })
}

// callsOn returns the remembered calls that replaced or removed a policy at or after one time, and before another.
func (m *Memory) callsOn(policy access.Policy, from, until time.Time) []access.Change {
	return access.Filter(slices.Concat(m.Recent.Changes, m.Recent.TrustedCalls), func(c access.Change) bool {
		return undoes(c, policy) && !c.Time.Before(from) && c.Time.Before(until)
	})
}

// Vouch remembers the powerful access that a person's undo or migration adds to an entry, as if a trusted writer had given it.
// Access that was there before keeps its own giver and its own time.
func (l *Ledger) Vouch(before, entry *access.Entry, by string, now time.Time) {
	for _, policy := range entry.PolicyList() {
		e := Exposure{Policy: policy, Scope: entry.Scope(policy), Cause: drift.Cause{Kind: drift.OrderCause, By: by}, Trusted: true, Since: now}
		e.Due = timing.WhenToPage(e.author(), now, now, 0)
		if m := l.edit(entry.Principal); policy.Powerful(e.Scope.Without(before.Scope(policy))) {
			m.Exposures = append(m.Exposures, e)
		}
	}
}

// Reconsider ends the exposures that are allowed by now, whether or not their principals are read.
// What a writer gave who has been revoked since is due at once.
func (l *Ledger) Reconsider(allowance func(access.Principal) Allowance, revoked func(access.Principal) bool, now time.Time) {
	for p, m := range l.Principals {
		if len(m.Exposures) == 0 {
			continue
		}
		a := allowance(p)
		m.Exposures = access.Filter(m.Exposures, func(e Exposure) bool { return e.exceeds(e.Scope, a) })
		for i, e := range m.Exposures {
			if e.Trusted && e.call() != nil && revoked(e.call().Actor.Principal) {
				m.Exposures[i].Trusted, m.Exposures[i].Due = false, now
			}
		}
	}
}

// findingOf returns the open finding that shows an exposure's access, or nil. A finding
// about the policy comes before one about the whole entry.
func (m *Memory) findingOf(e Exposure) *OpenFinding {
	var whole *OpenFinding
	for _, f := range m.Findings {
		switch {
		case !f.Concerns(e.Policy) || !f.Live.Scope(e.Policy).Covers(e.Scope):
		case f.Policy == e.Policy:
			return f
		default:
			whole = f
		}
	}
	return whole
}

// shownBy returns the exposures that a finding shows.
func (m *Memory) shownBy(f *OpenFinding) []Exposure {
	return access.Filter(m.Exposures, func(e Exposure) bool { return e.Shown && m.findingOf(e) == f })
}

// unvouched returns the policies that give powerful access which no trusted writer is known to have given. No hold covers those.
func (m *Memory) unvouched() []access.Policy {
	var policies []access.Policy
	for _, e := range m.Exposures {
		vouches := func(other Exposure) bool {
			return other.Trusted && other.Shown && other.Policy == e.Policy && other.Scope.Covers(e.Scope)
		}
		if e.Shown && e.author() != timing.Operator && !slices.ContainsFunc(m.Exposures, vouches) {
			policies = append(policies, e.Policy)
		}
	}
	return policies
}
