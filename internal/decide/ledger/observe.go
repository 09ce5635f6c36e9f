package ledger

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Reading is one read of a cluster, and who made it.
type Reading struct {
	Now      time.Time
	Live     drift.Live
	Settings desired.Settings
	Run      journal.RunID
	// Person is the caller of a command, who does not wait. It is empty for the stack.
	Person string
	// Unhold has held findings treated like any other.
	Unhold bool
	// Pushed is when one of the cluster's own sources was last pushed, and Author who last
	// pushed any, baselines included.
	Pushed time.Time
	Author string
	// Managed is false for a cluster without sources, where only people's orders count.
	Managed bool
}

// Subject is one principal that was read, and what is wanted of it.
type Subject struct {
	Principal access.Principal
	// Declared is the lasting declaration, Granted what temporary grants give, and Want both.
	Declared, Granted, Want *access.Entry
	// Judged is false for a principal that is ignored, or outside what is managed.
	Judged bool
	// Named is when a source that names the principal was last pushed.
	Named time.Time
	// Mandated holds the findings that a revocation or an expired grant makes.
	Mandated []guard.Case
}

// Observe compares a principal with what is wanted, opens and closes its findings, and returns
// them as cases for the guards.
func (l *Ledger) Observe(r Reading, s Subject) []guard.Case {
	p, m := s.Principal, l.memory(s.Principal)
	declared := s.Declared.Digest()
	pushed := declared != m.Declared
	m.Declared = declared
	if m.Hold != nil && m.Hold.releasedBy(s.Named) {
		m.Hold, pushed = nil, true
	}

	cases := m.compare(r, s)
	for i := range cases {
		l.addDelays(r, &cases[i], l.open(r, cases[i], pushed))
	}
	l.closeOthers(r, p, cases)

	if _, owned := r.Live.Owners[p]; s.Want != nil || !s.Named.IsZero() || owned {
		m.Binding = r.Live.Rebind(p, m.Binding)
	} else if m.Hold == nil {
		m.Binding = drift.Binding{}
	}
	m.noteRead(r, p)
	l.endFight(p, r.Now)
	return cases
}

// compare returns a principal's findings, with those that a hold shelters marked as such.
func (m *Memory) compare(r Reading, s Subject) []guard.Case {
	p, cases := s.Principal, slices.Clone(s.Mandated)
	add := func(findings []drift.Finding, early *guard.Delay) {
		for _, f := range findings {
			if !slices.ContainsFunc(cases, func(c guard.Case) bool { return c.Key == f.Key }) {
				cases = append(cases, guard.Case{Finding: f, Early: early})
			}
		}
	}
	var all []drift.Finding
	if s.Judged {
		all = drift.Compare(drift.Want{Entry: s.Want, Binding: m.Binding}, r.Live, p)
	}
	if m.Hold != nil && (!s.Judged || !m.Hold.observe(r.Live.Entry(p), r.Now) || (m.Hold.Firm && len(all) == 0)) {
		m.Hold = nil
	}
	if m.Hold == nil || r.Unhold || len(all) == 0 {
		add(all, nil)
		return cases
	}
	live := r.Live.Entry(p)
	sheltered := m.Hold.shelter(all[0].Want, live)
	for _, policy := range s.Granted.PolicyList() {
		// What a grant has given since the hold began is no stranger's edit.
		sheltered = sheltered.WithScope(policy, sheltered.Scope(policy).Union(s.Granted.Scope(policy).Intersect(live.Scope(policy))))
	}
	add(drift.Differences(sheltered, live), nil)
	delay := m.Hold.delay(r.Now)
	if delay.Guard == guard.Behind {
		// An apply may remake a role as well as its entry. Past that, IAM's changes are not the writer's.
		add(slices.DeleteFunc(slices.Clone(all), func(f drift.Finding) bool { return !f.Kind.FromIAM() }), nil)
	}
	add(all, delay)
	return cases
}

// noteRead lets go of the events that this read has dealt with.
func (m *Memory) noteRead(r Reading, p access.Principal) {
	rechecked := !r.Now.Before(m.Recheck)
	m.Recent.Changes = slices.DeleteFunc(m.Recent.Changes, func(c access.Change) bool {
		return rechecked || slices.ContainsFunc(m.Findings, func(record *Record) bool { return explains(c, record.Finding) })
	})
	if rechecked {
		m.Recheck, m.Asked = time.Time{}, nil
	}
	if !r.Live.Whole {
		m.see(r.Live.Entry(p), r.Now)
	}
}

func (m *Memory) see(entry *access.Entry, at time.Time) {
	m.Recent.Seen, m.Recent.Touched = &Sighting{Entry: entry, At: at}, at
}

// open returns a case's record, new or brought up to date.
func (l *Ledger) open(r Reading, c guard.Case, pushed bool) *Record {
	m := l.memory(c.Principal)
	culprit, sequel := m.culprit(c.Finding, r.Live.Records[c.Principal].Created), m.sequelOf(r, c.Finding)
	settled := r.Now.Add(r.Settings.SettleOrDefault())
	record := m.record(c.Key)
	switch {
	case record == nil:
		record = &Record{ID: l.unusedID(r, c.Key), Since: r.Now, Ready: settled, Cause: Cause{Kind: Unknown}}
		if sequel != nil {
			record.Ready, record.Cause, record.Sequel, record.Origin = r.Now, sequel.Cause, true, sequel.Attempt
		}
		m.Findings = append(m.Findings, record)
	case record.Attempt == nil && !sameLiveSide(record.Finding, c.Finding):
		// Somebody has made another change, and its event may be on its way.
		record.Ready, record.Cause = settled, Cause{Kind: Unknown}
	}
	record.Finding = c.Finding

	besideWriters := len(r.Settings.TrustedWriters) > 0
	switch {
	case c.Early != nil:
		record.Ready, record.Cause = settled, m.Hold.Cause
	case culprit != nil:
		record.Cause = Cause{Kind: Event, Change: culprit}
		if !culprit.Actor.IsAWS() {
			record.prompt(r.Now)
		}
	case m.Asked != nil, pushed:
		record.Ready, record.Cause = r.Now, *cmp.Or(m.Asked, &Cause{Kind: Push, By: r.Author})
		// A pipeline may be about to create the entry, or may have just done so.
		young := c.Kind == drift.UndeclaredEntry && r.Now.Sub(r.Live.Records[c.Principal].Created) < r.Settings.SettleOrDefault()
		if besideWriters && (c.Kind == drift.MissingEntry || young) {
			record.Ready = settled
		}
	case !besideWriters && !c.Kind.FromIAM() && slices.ContainsFunc(m.Recent.Changes, func(c access.Change) bool { return !c.Actor.IsAWS() }):
		// With no pipeline to race, a stranger's event clears all of the principal's drift.
		record.Ready = r.Now
	}
	return record
}

// prompt makes a finding ready at once, even if it has just been repaired: it was caused anew.
func (r *Record) prompt(now time.Time) {
	r.Ready, r.Sequel, r.Origin = now, false, nil
	if r.Attempt != nil {
		r.Attempt.Visible = time.Time{}
	}
}

// sequelOf returns the begun repair of a missing entry whose remainder a finding is, if any.
// Beside trusted writers only missing policies count, since the entry may be a writer's.
func (m *Memory) sequelOf(r Reading, f drift.Finding) *Record {
	created := m.record(drift.Key{Kind: drift.MissingEntry, Principal: f.Principal})
	if created == nil || (created.Attempt == nil && created.Failure == nil) || (len(r.Settings.TrustedWriters) > 0 && f.Kind != drift.MissingAssociation) {
		return nil
	}
	return created
}

func sameLiveSide(a, b drift.Finding) bool {
	_, x := a.Sides()
	_, y := b.Sides()
	return x == y
}

// closeOthers closes the findings of a principal that a read no longer shows.
func (l *Ledger) closeOthers(r Reading, p access.Principal, cases []guard.Case) {
	m := l.memory(p)
	m.Findings = slices.DeleteFunc(m.Findings, func(record *Record) bool {
		if slices.ContainsFunc(cases, func(c guard.Case) bool { return c.Key == record.Key }) {
			return false
		}
		if r.Managed && !couldShow(r.Live, record.Key) {
			record.Until = time.Time{}
			return false
		}
		reason := "it is no longer found"
		if !r.Managed {
			reason = "the cluster is no longer managed"
		}
		l.close(record, r.Live.Entry(p), reason)
		return true
	})
}

// couldShow reports whether a read would have shown a finding, if it still held.
func couldShow(live drift.Live, key drift.Key) bool {
	if key.Kind == drift.NoAdmin {
		return live.AllAdmins
	}
	identity, asked := live.Identities[key.Principal]
	return !key.Kind.FromIAM() || !asked || identity.Presence != drift.Unverified
}
