package ledger

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// PageExposures queues a page for all powerful access whose time has come. The page is the message of the finding that
// shows the access, and otherwise a notice. A run calls it after its repairs, whose own messages are pages enough.
func (l *Ledger) PageExposures(cluster access.ClusterARN, now time.Time) {
	for _, p := range l.Known() {
		m := l.edit(p)
		for i := range m.Exposures {
			e := &m.Exposures[i]
			f, due := m.findingOf(*e), !now.Before(e.Due)
			switch {
			case e.Paged:
			case e.Shown && f != nil && (due || (f.hasNews() && f.Severity == drift.Critical)):
				// A run that could not read has not yet given the finding what its events said.
				f.Severity, f.Cause = drift.Critical, mainCause(f.Cause, nil, m.shownBy(f))
				l.queueAlerts(m.withShares(f.tell(), f))
				m.pagedWith(f, f.Live)
			case due:
				l.notice(cluster, p, e, now)
			}
		}
	}
}

// OwesPage reports whether on-call has yet to be paged about some powerful access.
func (l *Ledger) OwesPage() bool {
	return slices.ContainsFunc(l.Known(), func(p access.Principal) bool {
		return slices.ContainsFunc(l.Of(p).Exposures, func(e Exposure) bool { return !e.Paged })
	})
}

// pageLost pages for all powerful access on a cluster that is about to be forgotten, since no later run will.
func (l *Ledger) pageLost(cluster access.ClusterARN, now time.Time) {
	for _, p := range l.Known() {
		exposures := l.edit(p).Exposures
		for i, e := range exposures {
			if !e.Paged && !e.Unsure && e.author() != timing.Operator {
				exposures[i].Shown, exposures[i].Ended = false, now
				l.notice(cluster, p, &exposures[i], now)
			}
		}
	}
}

// pagedWith notes that a critical message about a finding, which shows an entry, is on its way. It reports
// whether the message is the first about some access that nobody has asked eksdrift for.
func (m *Memory) pagedWith(f *OpenFinding, shown *access.Entry) (first bool) {
	for i, e := range m.Exposures {
		if !e.Paged && m.findingOf(e) == f && shown.Scope(e.Policy).Covers(e.Scope) {
			m.Exposures[i].Paged, first = true, first || e.author() != timing.Operator
		}
	}
	return first
}

// notice pages about access that no finding shows.
func (l *Ledger) notice(cluster access.ClusterARN, p access.Principal, e *Exposure, now time.Time) {
	kind, reason := alert.KindUnjudged, "no read has shown the access yet, so this rests on the event alone"
	switch {
	case e.Shown:
		reason = "eksdrift does not compare this access with desired state here, so it takes nothing away"
	case !e.Ended.IsZero():
		kind, reason = alert.KindTransient, "a later read does not show the access, but it may have been used; look at the cluster's audit log"
	}
	key := drift.Key{Kind: kind, Principal: p, Policy: e.Policy}
	u := alert.Update{
		ID: l.unusedID(cluster, key, now), Status: alert.Noticed, Since: e.Since, Cause: e.Cause, Reason: reason,
		Finding: drift.Finding{Key: key, Severity: drift.Critical, Detail: fmt.Sprintf("%s (%s)", e.Policy.Name(), e.Scope)},
	}
	if seen := l.Of(p).Recent.Seen; seen != nil && !seen.At.Before(e.Since) {
		u.Live, u.After = seen.Entry, seen.Entry
	}
	e.Paged = true
	l.queueAlerts(u)
}

// withShares returns an update about a finding with everyone who had a part in the finding, unless its cause says it all.
func (m *Memory) withShares(u alert.Update, f *OpenFinding) alert.Update {
	shares := f.Shares
	for _, e := range m.Exposures {
		share := drift.Share{Part: access.Part(e.Policy.Name()), Cause: e.Cause}
		if e.Cause.Change != nil && e.call() == nil {
			share.Cause = drift.CausedBy(nil)
		}
		if (e.Shown || !e.Paged) && m.findingOf(e) == f {
			shares = append(access.Filter(shares, func(s drift.Share) bool { return s.Part != share.Part || s.Author() != share.Author() }), share)
		}
	}
	if len(shares) > 1 || (len(shares) == 1 && shares[0].Change != nil && shares[0].Author() != u.Cause.Author()) {
		u.Causes = shares
	}
	return u
}
