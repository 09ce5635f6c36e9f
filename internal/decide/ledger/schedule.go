package ledger

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
)

// facts is what one read adds to what is remembered of a finding.
type facts struct {
	timing.Evidence
	editedAgain bool
}

// schedule asks package timing who caused a finding and when its repair may be written, and keeps the answers.
func (l *Ledger) schedule(r Reading, c guard.Case, f *OpenFinding, found facts) guard.Case {
	m := l.edit(f.Principal)
	found.Earlier = f.Cause
	attribution := timing.Attribute(f.Finding, found.Evidence)
	if attribution.Author == timing.Stranger {
		f.causedAnew()
	}
	heldSince := time.Time{}
	if attribution.Author == timing.TrustedWriter {
		heldSince = clock.Earliest(f.HeldSince, m.Hold.Began)
	}
	timed := timing.Case{
		Finding: f.Finding, Attribution: attribution, Trigger: c.Trigger, Run: r.Run, Settings: r.Settings, Deaf: r.Deaf,
		Since: f.Since, Ready: f.Ready, Settling: f.Action == "" || f.Guard == guard.Settling, EditedAgain: found.editedAgain,
		HeldSince: heldSince, GraceEnds: l.Cluster.graceEnds(r.Pushed), Failure: f.Failure, Written: f.unseenWrites(),
		EntryCreated:   r.Live.Records[f.Principal].Created,
		GoneFromIAM:    r.Live.Identities[f.Principal].Presence == drift.Gone,
		StrangerEdited: slices.ContainsFunc(m.Recent.Changes, func(c access.Change) bool { return !c.Actor.IsAWS() }),
	}
	if m.Fight != nil && !f.Remainder {
		timed.FightEnds, timed.FoughtOver = m.Fight.Next, m.Fight.covers(f.Key)
	}
	exposures := m.shownBy(f)
	for _, e := range exposures {
		timed.PageBy = clock.Earliest(timed.PageBy, e.Due)
		if e.Trusted {
			// Both messages about a held change count from its call, and so are one message.
			timed.HeldSince = clock.Earliest(timed.HeldSince, e.Due.Add(-timing.QuietHold))
		}
		c.Reversal = c.Reversal || e.author() == timing.Stranger
	}
	empowerment := r.empowerment(c.Finding)
	if empowerment != "" {
		f.outdateFor(r)
		// A powerful group has no exposure, so its time counts from the finding's own.
		began := clock.Earliest(heldSince, f.Since)
		timed.PageBy = clock.Earliest(timed.PageBy, timing.WhenToPage(attribution.Author, began, f.Since, r.Settings.SettleOrDefault()))
		c.Severity, c.Detail, c.Reversal = drift.Critical, empowerment, c.Reversal || attribution.Author == timing.Stranger
	}
	when := timing.WhenToWrite(timed)
	f.Ready, f.HeldSince, f.Shares = when.Ready, heldSince, timing.Shares(f.Finding, f.Shares, found.Evidence)
	f.Cause = mainCause(attribution.Cause, f.Shares, exposures)
	c.Delay, c.Occurrence, c.Severity = timing.Delay(timed, when), guard.Occurrence(f.ID), severity(r, c, f, exposures)
	if empowerment != "" && !r.Now.Before(timed.PageBy) {
		c.Severity = drift.Critical
	}
	return c
}

// mainCause returns whom a message names first: whoever gave the newest powerful access, and otherwise whoever made the entry.
func mainCause(attributed drift.Cause, shares []drift.Share, exposures []Exposure) drift.Cause {
	unasked := access.Filter(exposures, func(e Exposure) bool { return e.author() != timing.Operator })
	switch {
	case len(unasked) > 0:
		return slices.MaxFunc(unasked, func(a, b Exposure) int { return cmp.Or(a.Since.Compare(b.Since), b.Due.Compare(a.Due)) }).Cause
	case len(shares) > 0 && !attributed.IsRequest():
		return shares[0].Cause
	}
	return attributed
}

// severity returns the one severity that a finding has in status and in alerts. A guard that refuses its repair may still raise it.
func severity(r Reading, c guard.Case, f *OpenFinding, exposures []Exposure) drift.Severity {
	pages := func(e Exposure) bool { return e.author() != timing.Operator || e.Paged || !r.Now.Before(e.Due) }
	// `plan` shows what is new to the ledger as it is. Such a finding is in no status and no alert.
	remembered := r.Actor.IsStack() || r.ID != "" || f.Action != ""
	switch {
	case slices.ContainsFunc(exposures, pages), r.revokes(f.Cause):
		return drift.Critical
	case remembered && c.Severity == drift.Critical && f.Cause.Kind == drift.PushCause && c.Trigger == guard.Drift && f.Failure == nil:
		// A push has only just asked for this, and whoever pushed may be about to apply it.
		return drift.Warning
	}
	return c.Severity
}
