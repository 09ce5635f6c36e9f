package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Reading is one run's read of a cluster.
type Reading struct {
	control.Run
	Live     drift.Live
	Settings desired.Settings
	// Pushed is when one of the cluster's own sources was last pushed.
	Pushed time.Time
	// Managed is false for a cluster without sources, where only people's orders count.
	Managed bool
	// Surveyed is ClusterMemory.Surveyed as it was before this read. It is also set for a cluster that was created under a baseline.
	Surveyed bool
	Controls control.Controls
	// Doors says which groups and usernames are powerful.
	Doors doors.State
	// Deaf is the last time at which events were held up on their way.
	Deaf time.Time
}

// revokes reports whether a cause is a call by a principal that is revoked.
func (r Reading) revokes(cause drift.Cause) bool {
	return cause.Change != nil && r.Controls.Revokes(cause.Change.Actor.Principal)
}

// Subject is one principal that was read, and what the principal should have.
type Subject struct {
	Principal access.Principal
	// Declared is the declaration, Granted what temporary grants give, and Want both together.
	Declared, Granted, Want *access.Entry
	// Compared is false for a principal that is ignored, revoked, or outside what is managed.
	Compared bool
	// Young is set for a new entry that was created under desired state, so that none of its access is from before eksdrift's time.
	Young bool
	// Pushed is when a source that names the principal was last pushed.
	Pushed time.Time
	// Ordered holds the findings that a revocation or an expired grant makes.
	Ordered []guard.Case
	// Editor is the push or the order that last changed what the principal should have, if one can be to blame.
	Editor *drift.Cause
	Allowance
}

// Observe compares a principal with what it should have, opens and closes its findings, and returns
// the open findings with their timing, for the guards.
func (l *Ledger) Observe(r Reading, s Subject) []guard.Case {
	p, m := s.Principal, l.edit(s.Principal)
	released := m.Hold != nil && m.Hold.releasedBy(s.Pushed)
	if released || (m.Hold != nil && r.revokes(m.Hold.Cause)) {
		m.Hold = nil
	}
	m.observeExposures(r, s)
	cases, held := m.compare(r, s)
	found := make([]facts, len(cases))
	for i, c := range cases {
		found[i].Evidence = m.evidence(r, c.Finding)
		isHeld := i >= len(cases)-held
		if isHeld {
			found[i].Hold = &m.Hold.Cause
		}
		if isHeld || c.Trigger != guard.Drift {
			found[i].TrustedCalls = m.Recent.TrustedCalls
		}
		if released || c.Trigger != guard.Drift || m.changedFor(c.Finding, s.Declared) {
			found[i].Push = s.Editor
		}
		_, found[i].editedAgain = l.open(r, c.Finding)
	}
	l.closeOthers(r, p, cases)
	for i, c := range cases {
		cases[i] = l.schedule(r, c, m.Finding(c.Key), found[i])
	}

	m.Declaration = m.updated(s.Declared)
	if _, owned := r.Live.Owners[p]; s.Want != nil || !s.Pushed.IsZero() || owned {
		m.Binding = r.Live.Rebind(p, m.Binding)
	} else if m.Hold == nil {
		m.Binding = drift.Binding{}
	}
	m.noteRead(r, p)
	l.endQuietFight(p, r.Now)
	return cases
}

// compare returns a principal's findings. The last few are a held change, and held counts those.
func (m *Memory) compare(r Reading, s Subject) (cases []guard.Case, held int) {
	add := func(findings []drift.Finding) {
		for _, f := range findings {
			if !slices.ContainsFunc(cases, func(c guard.Case) bool { return c.Key == f.Key }) {
				cases = append(cases, guard.NewCase(f, guard.Drift))
			}
		}
	}
	cases = slices.Clone(s.Ordered)
	var all []drift.Finding
	if s.Compared {
		all = drift.Compare(drift.Want{Entry: s.Want, Binding: m.Binding}, r.Live, s.Principal)
	}
	live := r.Live.Entry(s.Principal)
	if m.Hold != nil && (!s.Compared || !m.Hold.follow(live, r.Now) || (m.Hold.Frozen && len(all) == 0)) {
		m.Hold = nil
	}
	if m.Hold == nil || r.Actor.RepairsHeld || len(all) == 0 {
		add(all)
		return cases, 0
	}
	add(drift.Differences(m.Hold.without(m.unvouched()).tolerated(all[0].Want, s.Granted, live), live))
	if r.Now.Sub(m.Hold.Began) >= timing.QuietHold {
		// An apply may remake a role as well as its entry. After that time, a change in IAM is not the writer's.
		add(access.Filter(all, func(f drift.Finding) bool { return f.Kind.FromIAM() }))
	}
	notHeld := len(cases)
	add(all)
	return cases, len(cases) - notHeld
}

// evidence gathers the calls that can have caused a finding. A call from before the live entry was made cannot have.
func (m *Memory) evidence(r Reading, f drift.Finding) timing.Evidence {
	notBefore := []time.Time{r.Live.Records[f.Principal].Created}
	if m.Finding(f.Key) == nil {
		// A new finding is also younger than eksdrift's last write, and than a read that found another entry.
		notBefore = append(notBefore, m.Recent.Written.Add(time.Nanosecond))
		if seen := m.Recent.Seen; seen != nil && !seen.Entry.Equal(f.Live) {
			notBefore = append(notBefore, seen.At.Add(-timing.Lag))
		}
	}
	return timing.Evidence{Order: m.Replacing, Calls: m.Recent.Changes, NotBefore: slices.MaxFunc(notBefore, time.Time.Compare)}
}

// open returns the open finding for what was read, new or brought up to date, and whether somebody has made another edit.
func (l *Ledger) open(r Reading, found drift.Finding) (f *OpenFinding, editedAgain bool) {
	m := l.edit(found.Principal)
	f = m.Finding(found.Key)
	if f == nil {
		f = &OpenFinding{ID: l.unusedID(r.Live.Cluster.ARN, found.Key, r.Now), Since: r.Now, Cause: drift.CausedBy(nil)}
		if creation := m.interruptedCreation(r, found); creation != nil {
			f.Ready, f.Cause, f.Remainder, f.Interrupted = r.Now, creation.Cause, true, creation.Attempt
		}
		f.Finding, m.Findings = found, append(m.Findings, f)
		return f, false
	}
	onlyLess := found.Kind == drift.UndeclaredEntry && f.Live.Covers(found.Live)
	editedAgain = f.Attempt == nil && !onlyLess && !found.LiveIs(f.Live)
	if editedAgain {
		// That edit's event may be on its way.
		f.Cause = drift.CausedBy(nil)
	}
	f.Shares = access.Filter(f.Shares, func(s drift.Share) bool {
		if s.Part == access.EntryPart {
			return !s.Change.Time.Add(timing.EventPrecision).Before(r.Live.Records[f.Principal].Created)
		}
		if s.Part == access.IdentityPart {
			return f.Live.SameIdentity(found.Live)
		}
		return f.Live.Scope(s.Change.Policy).Equal(found.Live.Scope(s.Change.Policy))
	})
	f.Finding = found
	return f, editedAgain
}

// interruptedCreation returns the begun repair of a missing entry of which a finding is the rest, or nil.
// Beside trusted writers only a missing policy counts, since the entry may be a writer's.
func (m *Memory) interruptedCreation(r Reading, f drift.Finding) *OpenFinding {
	creation := m.Finding(drift.Key{Kind: drift.MissingEntry, Principal: f.Principal})
	begun := creation != nil && (creation.Attempt != nil || creation.Failure != nil)
	if begun && (len(r.Settings.TrustedWriters) == 0 || f.Kind == drift.MissingAssociation) {
		return creation
	}
	return nil
}

// closeOthers closes the findings of a principal that a read no longer shows.
func (l *Ledger) closeOthers(r Reading, p access.Principal, cases []guard.Case) {
	m := l.edit(p)
	var open []*OpenFinding
	for _, f := range m.Findings {
		switch {
		case slices.ContainsFunc(cases, func(c guard.Case) bool { return c.Key == f.Key }), p == theCluster && f.Kind != drift.NoAdmin:
			// The other findings that concern no principal are ObserveKinds' to close.
			open = append(open, f)
		case !r.Managed:
			l.close(f, r.Live.Entry(p), "the cluster is no longer managed")
		case couldShow(r.Live, f.Key):
			l.close(f, r.Live.Entry(p), "it is no longer found")
		default:
			f.Until = time.Time{}
			open = append(open, f)
		}
	}
	m.Findings = open
}

// couldShow reports whether a read would have shown a finding, if the finding still held.
func couldShow(live drift.Live, key drift.Key) bool {
	if key.Kind == drift.NoAdmin {
		return live.AllAdmins
	}
	identity, asked := live.Identities[key.Principal]
	return !key.Kind.FromIAM() || !asked || identity.Presence != drift.Unverified
}

// noteRead forgets the events that a read has dealt with: those that explain a finding, and after the recheck all.
func (m *Memory) noteRead(r Reading, p access.Principal) {
	m.Recent.Changes = access.Filter(m.Recent.Changes, func(c access.Change) bool {
		return !slices.ContainsFunc(m.Findings, func(f *OpenFinding) bool { return timing.CanCause(c, f.Finding) })
	})
	if !r.Now.Before(m.Recheck) {
		m.Recheck, m.Replacing, m.Recent.Changes = time.Time{}, nil, nil
	}
	if !r.Live.Whole {
		m.see(r.Live.Entry(p), r.Now)
	}
}

func (m *Memory) see(entry *access.Entry, at time.Time) {
	m.Recent.Seen, m.Recent.Touched = &Sighting{Entry: entry, At: at}, at
}
