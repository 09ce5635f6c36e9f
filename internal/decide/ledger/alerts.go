package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Told is what on-call knows of a finding.
type Told struct {
	Severity drift.Severity `json:"severity"`
	Guards   []guard.Name   `json:"guards,omitempty"`
	Live     *access.Entry  `json:"live,omitempty"`
	// Outdated is set if the entry has gained a powerful group or username since.
	Outdated bool `json:"outdated,omitempty"`
}

// TakeAlerts returns all that on-call has yet to be told, the most severe first, and notes it as told.
// A run calls it last, so that a finding which the run's own repairs have ended is never reported as open.
func (l *Ledger) TakeAlerts() []alert.Update {
	for _, f := range l.Findings() {
		if f.hasNews() {
			l.queueAlerts(l.edit(f.Principal).withShares(f.tell(), f))
		}
	}
	updates := slices.SortedStableFunc(slices.Values(l.PendingAlerts), func(a, b alert.Update) int { return b.Severity.Compare(a.Severity) })
	l.PendingAlerts = nil
	return updates
}

func (l *Ledger) queueAlerts(updates ...alert.Update) {
	l.PendingAlerts = append(l.PendingAlerts, updates...)
}

// unusedID names a finding that has just been found. All of a run's reads count as made at one time,
// so the time alone does not tell a finding from one that the same run has opened, closed or noticed.
func (l *Ledger) unusedID(cluster access.ClusterARN, key drift.Key, now time.Time) alert.ID {
	id, open := alert.NewID(cluster, key, now), l.Of(key.Principal).Finding(key)
	for (open != nil && open.ID == id) || slices.ContainsFunc(l.PendingAlerts, func(u alert.Update) bool { return u.ID == id }) {
		id = alert.ID(access.Fingerprint(string(id)))
	}
	return id
}

// hasNews reports whether a finding needs a person, and on-call does not know all that they should.
func (f *OpenFinding) hasNews() bool {
	switch told := f.Told; {
	case f.Action != guard.Alert, f.awaitsReadBack():
		return false
	case told == nil, told.Outdated:
		return true
	case f.Attempt != nil && len(f.Attempt.Done) > 0:
		// A write has ended a part of the finding.
		return true
	case f.Attempt.mayHaveWritten() && !f.Attempt.Told && f.State() != Failing:
		// A write was not confirmed, and no retry will show what became of it.
		return true
	case !f.Kind.FromIAM() && !told.Live.Covers(f.Live) && !f.LiveIs(told.Live) && !f.paged():
		// The access has been widened. After a page, only more powerful access is worth another, and PageExposures sends that.
		return true
	}
	return f.Severity.Compare(f.Told.Severity) > 0 || (f.refused() && !slices.Contains(f.Told.Guards, f.Guard))
}

// paged reports whether on-call has had a critical message about the finding.
func (f *OpenFinding) paged() bool { return f.Told != nil && f.Told.Severity == drift.Critical }

// tellAgain makes the finding news, as if on-call had not heard of it.
func (f *OpenFinding) tellAgain() { f.ToldBefore, f.Told = f.highestTold(), nil }

// highestTold returns the highest severity of any message about the finding, or none. A pager needs it on the finding's end.
func (f *OpenFinding) highestTold() drift.Severity {
	if f.Told != nil && f.Told.Severity.Compare(f.ToldBefore) > 0 {
		return f.Told.Severity
	}
	return f.ToldBefore
}

// refused reports whether a guard or EKS has stopped a repair that the cluster's mode asks for.
func (f *OpenFinding) refused() bool {
	return f.Guard == guard.LastAdmin || f.Guard == guard.RemovalLimit || f.State() == Failing
}

// awaitsReadBack reports whether a finding has been repaired, and only a read that shows the repair is lacking.
func (f *OpenFinding) awaitsReadBack() bool {
	return f.Guard == guard.Settling && len(f.unseenWrites()) > 0
}

func (f *OpenFinding) update(status alert.Status, after *access.Entry, reason string) alert.Update {
	u := alert.Update{
		Finding: f.Finding, ID: f.ID, Status: status, Since: f.Since, After: after, Cause: f.Cause, Trigger: f.Trigger, Reason: reason,
	}
	if a := f.Attempt; a.mayHaveWritten() {
		u.Finding, u.Done, u.Run = a.Found, a.Done, a.Run
	}
	return u
}

// tell returns the update that reports the finding as open, and notes what on-call then knows.
func (f *OpenFinding) tell() alert.Update {
	u := f.update(alert.Open, f.Live, f.Reason)
	u.Severity, u.Guard = f.Severity, f.Guard
	switch {
	case f.awaitsReadBack():
	case len(u.Done) > 0:
		f.Attempt = nil
	case f.Attempt.mayHaveWritten():
		f.Attempt.Told = true
		if f.State() != Failing {
			u.Reason += "; an earlier repair was begun, and may have taken effect for a while"
		}
	}
	told := &Told{Severity: u.Severity, Guards: []guard.Name{u.Guard}, Live: f.Live}
	if f.Told != nil {
		told.Guards = access.Set(append(told.Guards, f.Told.Guards...))
		told.Severity = slices.MaxFunc([]drift.Severity{told.Severity, f.Told.Severity}, drift.Severity.Compare)
	}
	f.Told = told
	return u
}

// abandon queues the end of a finding that no read will follow. A write that was made, or may have been, is still told.
func (l *Ledger) abandon(f *OpenFinding, reason string) {
	if !f.Attempt.mayHaveWritten() {
		l.close(f, f.Live, reason)
		return
	}
	u := f.update(alert.Resolved, f.Live, reason+"; a repair had been begun, and no read has shown its result")
	u.Severity, u.Closes = drift.Info, f.highestTold()
	l.queueAlerts(u)
}

// close queues the end of a finding, unless on-call was never told of it and nothing was written.
func (l *Ledger) close(f *OpenFinding, after *access.Entry, reason string) {
	attempt, m := f.Attempt, l.edit(f.Principal)
	u := m.withShares(f.update(alert.Repaired, after, reason), f)
	u.Closes = f.highestTold()
	switch {
	case !attempt.mayHaveWritten() && u.Closes == "":
		return
	case !attempt.mayHaveWritten():
		u.Status = alert.Resolved
	case len(attempt.Done) == 0:
		u.Reason = "eksdrift's write was not confirmed, but a later read no longer finds this"
	case attempt.Person != "":
		u.Reason = attempt.Person + " ran reconcile"
	default:
		u.Reason = attempt.Reason
	}
	pagedBefore := slices.ContainsFunc(m.Exposures, func(e Exposure) bool {
		return e.Paged && !e.Ended.Before(f.Since) && m.findingOf(e) == f
	})
	switch {
	case u.Status == alert.Repaired && (m.pagedWith(f, u.Live) || (f.Told != nil && f.Told.Outdated)):
		u.Severity = drift.Critical
	case u.Closes != "":
		u.Severity = drift.Info
	case f.Cause.IsRequest(), f.Trigger == guard.Expiry, attempt.Person != "":
		// Somebody asked for this repair.
		u.Severity = drift.Info
	case u.Severity == drift.Critical && (pagedBefore || m.Fight.covers(f.Key)):
		// A notice or the fight has paged already.
		u.Severity = drift.Warning
	}
	l.queueAlerts(u)
}
