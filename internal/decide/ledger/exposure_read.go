package ledger

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// observeExposures brings a principal's exposures up to date with a read.
func (m *Memory) observeExposures(r Reading, s Subject) {
	live, created := r.Live.Entry(s.Principal), r.Live.Records[s.Principal].Created
	before := *m
	trailing := func(policy access.Policy) bool { return before.justLost(policy, created, r.Now) }
	var kept []Exposure
	for _, e := range m.Exposures {
		held, awaited := live.Scope(e.Policy), !e.Shown && m.mayTrail(e, r.Now)
		e.Shown = e.exceeds(held.Intersect(e.Scope), s.Allowance) && (e.Ended.IsZero() || before.resumes(e, created, r.Now))
		switch {
		case e.givenByEKS(r.Live, s.Principal), e.Tolerated && (s.Compared || created.After(e.Since)):
			continue
		case e.Shown:
			e.Scope, e.Ended, e.Unsure = held.Intersect(e.Scope), time.Time{}, e.Unsure && trailing(e.Policy)
		case e.Unsure, e.author() == timing.Operator && !e.Paged:
			// The access was never there again, or went as a push or an order had asked.
			continue
		case e.call() != nil && e.call().Scope.IsZero() && !held.IsZero():
			// The read tells the scope that the event left out.
			continue
		case e.Ended.IsZero() && !awaited:
			e.Ended = r.Now
		}
		kept = append(kept, e)
	}
	m.Exposures = kept
	for _, policy := range live.PolicyList() {
		e := Exposure{Policy: policy, Scope: live.Scope(policy), Since: r.Now, Shown: true}
		unexplained := e.Scope
		for _, known := range m.Exposures {
			if known.Shown && known.Policy == policy {
				unexplained = unexplained.Without(known.Scope)
			}
		}
		if e.exceeds(unexplained, s.Allowance) && !e.givenByEKS(r.Live, s.Principal) {
			e = m.attribute(e, r, s)
			e.Unsure = trailing(policy) && e.author() == timing.Nobody
			m.Exposures = append(m.Exposures, e)
		}
	}
}

// resumes reports whether access that a read shows again belongs to an exposure that had ended. After a page it does not.
// A trusted writer's 30 minutes cover it only if the read that missed it may have been stale, or a writer has given it again.
func (m *Memory) resumes(e Exposure, created, now time.Time) bool {
	if e.Paged || !e.Trusted || e.call() == nil {
		return !e.Paged
	}
	regives := func(c access.Change) bool {
		return c.Call == access.AssociatePolicy && c.Policy == e.Policy && c.Time.After(e.Ended.Add(-timing.Lag))
	}
	return (now.Sub(e.Ended) < timing.Lag && !created.After(e.Since)) || slices.ContainsFunc(m.Recent.TrustedCalls, regives)
}

// justLost reports whether a read at a time may trail the removal of a policy from an entry that was created at another,
// whether eksdrift made that removal or a read has shown it already.
func (m *Memory) justLost(policy access.Policy, created, at time.Time) bool {
	recent := func(lost time.Time) bool { return at.Sub(lost) < timing.Lag && !created.After(lost) }
	return slices.ContainsFunc(m.Recent.Takings, func(t Taking) bool { return t.takes(policy) && recent(t.At) }) ||
		slices.ContainsFunc(m.Exposures, func(e Exposure) bool { return e.Policy == policy && at.Sub(e.Ended) < timing.Lag })
}

// mayTrail reports whether a read may be too early to show the call that gave some access, while no later call is known to have undone it.
func (m *Memory) mayTrail(e Exposure, now time.Time) bool {
	call := e.call()
	if call == nil || now.Sub(call.Time) >= timing.Lag || !m.Recent.Written.Before(call.Time) {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(m.Recent.Changes, m.Recent.TrustedCalls), func(c access.Change) bool {
		return c.ID != call.ID && !c.Time.Before(call.Time) && undoes(c, e.Policy)
	})
}

// undoes reports whether a call replaces or removes what an entry had of a policy.
func undoes(c access.Change, policy access.Policy) bool {
	return c.Call == access.DeleteEntry || c.Policy == policy
}

// givenByEKS reports whether the access is what EKS itself gives to one of its own roles.
func (e Exposure) givenByEKS(live drift.Live, p access.Principal) bool {
	if call := e.call(); call != nil {
		return live.Implied(p).Scope(e.Policy).Cluster || (live.OwnedByAWS(p) && call.Actor.IsAWS())
	}
	return live.OwnedByAWS(p) && !e.Policy.HasKnownRules()
}

// attribute completes an exposure that a read has found without its event. The first row that applies wins.
func (m *Memory) attribute(e Exposure, r Reading, s Subject) Exposure {
	p, given := s.Principal, r.Now
	created := slices.IndexFunc(m.Recent.Changes, func(c access.Change) bool {
		return c.Call == access.CreateEntry && !c.Time.Add(timing.EventPrecision).Before(r.Live.Records[p].Created)
	})
	ordered := slices.ContainsFunc(s.Ordered, func(c guard.Case) bool { return c.Concerns(e.Policy) })
	// An order does not explain access that has come since the last read.
	appeared := m.Recent.Seen != nil && !m.Recent.Seen.Entry.Scope(e.Policy).Covers(e.Scope)
	switch known := m.findingOf(e); {
	case known != nil && s.Editor != nil && m.Declared != s.Declared.Digest():
		// The access was there, and a push has stopped declaring it.
		e.Cause, e.Paged = *s.Editor, known.paged()
	case known != nil:
		// The finding is older than the exposure, as after an upgrade.
		e.Cause, e.Trusted, e.Paged, given = known.Cause, known.State() == Held, known.paged(), cmp.Or(known.HeldSince, known.Since)
	case !s.Compared && !ordered && !r.Surveyed && !s.Young:
		e.Cause, e.Paged, e.Tolerated = drift.CausedBy(nil), true, true
	case s.Editor != nil && ((ordered && !appeared) || m.allowed(e.Policy, r.Live.Entry(p))):
		e.Cause = *s.Editor
	case created >= 0:
		// Policies are associated just after an entry is made, and those events come later.
		e.Cause = drift.CausedBy(new(m.Recent.Changes[created]))
	default:
		e.Cause = drift.CausedBy(nil)
	}
	e.Due = timing.WhenToPage(e.author(), given, r.Now, r.Settings.SettleOrDefault())
	return e
}
