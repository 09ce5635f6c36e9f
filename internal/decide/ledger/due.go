package ledger

import (
	"reflect"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
)

// nextRead returns the first time after another at which the principal is to be read, or the zero time.
func (m *Memory) nextRead(after time.Time) (next time.Time) {
	consider := func(due time.Time) {
		if due.After(after) {
			next = clock.Earliest(next, due)
		}
	}
	consider(m.Recheck)
	if m.Fight != nil {
		consider(m.Fight.end())
	}
	for _, e := range m.Exposures {
		if !e.Paged {
			consider(e.Due)
		}
	}
	for _, f := range m.Findings {
		consider(f.Until)
		if f.State() == Due || f.hasNews() {
			// The run that should have written or told has not got that far.
			consider(f.Since)
		}
	}
	return next
}

// NextRun returns when the ledger next needs a run, or the zero time.
func (l *Ledger) NextRun() time.Time {
	var next, tried time.Time
	if o := l.Outage; o != nil && !o.Retry.IsZero() {
		// What was due at the last try could not be read, and waits for the retry. What falls due later does not wait.
		next, tried = o.Retry, o.Tried
	}
	for _, m := range l.Principals {
		next = clock.Earliest(next, m.nextRead(tried))
	}
	for _, w := range l.Watches {
		if w.Recheck.After(tried) {
			next = clock.Earliest(next, w.Recheck)
		}
	}
	if len(l.PendingAlerts) > 0 {
		next = clock.Earliest(next, l.PendingAlerts[0].Since)
	}
	return next
}

// Due lists the principals whose time to be read has come.
func (l *Ledger) Due(now time.Time) []access.Principal {
	var due []access.Principal
	for p, m := range l.Principals {
		if next := m.nextRead(time.Time{}); p != theCluster && !next.IsZero() && !next.After(now) {
			due = append(due, p)
		}
	}
	return access.Set(due)
}

// DueKinds lists the kinds whose time to be read has come.
func (l *Ledger) DueKinds(now time.Time) (due []drift.Watched) {
	for kind, w := range l.Watches {
		if w.Missed || (!w.Recheck.IsZero() && !w.Recheck.After(now)) {
			due = append(due, kind)
		}
	}
	return access.Set(due)
}

// Redeclared lists the principals whose declaration is not the one that the last run saw.
func (l *Ledger) Redeclared(declared map[access.Principal]*access.Entry) []access.Principal {
	var changed []access.Principal
	for p, entry := range declared {
		if l.Of(p).Declared != entry.Digest() {
			changed = append(changed, p)
		}
	}
	for p, m := range l.Principals {
		if m.Declared != "" && declared[p] == nil {
			changed = append(changed, p)
		}
	}
	return access.Set(changed)
}

// Recheck has a principal read again once the writes that are about to be made can be seen.
func (l *Ledger) Recheck(p access.Principal, now time.Time) { l.edit(p).Recheck = now.Add(timing.Lag) }

// Suspect makes principals due, so that a later run reads them if this run fails to.
func (l *Ledger) Suspect(principals []access.Principal, now time.Time) {
	for _, p := range principals {
		if m := l.edit(p); m.Recheck.IsZero() {
			m.Recheck = now
		}
	}
}

// Postpone puts off all that is due, for a cluster whose entries cannot be read. The audit that
// follows the cluster's return takes it all up again.
func (l *Ledger) Postpone() {
	for _, p := range l.Known() {
		l.endFight(p, "the cluster's entries can no longer be compared with desired state")
		m := l.edit(p)
		m.Recheck = time.Time{}
		for _, f := range m.Findings {
			f.Action, f.Until = guard.Wait, time.Time{}
		}
	}
}

// NeedRun compares the ledger with its successor from a dry run. It lists the principals about which
// a real run would have something to write, tell or remember, and reports the same of the cluster itself.
func (l *Ledger) NeedRun(next Ledger) (principals []access.Principal, cluster bool) {
	sameExposure := func(a, b Exposure) bool {
		return a.Policy == b.Policy && a.Shown == b.Shown && a.Tolerated == b.Tolerated
	}
	differs := func(p access.Principal) bool {
		a, b := l.Of(p), next.Of(p)
		return a.Declaration != b.Declaration || a.Binding.ID != b.Binding.ID || (a.Hold == nil) != (b.Hold == nil) ||
			!slices.EqualFunc(a.Exposures, b.Exposures, sameExposure) || !slices.EqualFunc(a.Findings, b.Findings, needsNoRun)
	}
	a, b := l.Cluster, next.Cluster
	cluster = differs(theCluster) || !reflect.DeepEqual(l.Learnt, next.Learnt) ||
		a.AuthMode != b.AuthMode || a.Surveyed != b.Surveyed || !a.Created.Equal(b.Created)
	return access.Filter(next.Known(), differs), cluster
}

// needsNoRun reports whether a dry run has left a finding as it is stored, with nothing to write or tell.
func needsNoRun(stored, next *OpenFinding) bool {
	return stored.Key == next.Key && stored.Action == next.Action && stored.Guard == next.Guard && stored.Live.Equal(next.Live) &&
		next.State() != Due && !next.hasNews()
}

// ChangedKinds is NeedRun for the kinds besides entries.
func (l *Ledger) ChangedKinds(next Ledger) (kinds []drift.Watched) {
	sameThing := func(a, b Thing) bool { return a.Key == b.Key && a.Value == b.Value && len(a.Untold) == len(b.Untold) }
	_, stored := l.Split()
	_, dry := next.Split()
	for kind, b := range dry {
		a := stored[kind]
		sameGap := (a.Gap == nil) == (b.Gap == nil) && (a.Gap == nil || a.Gap.Told == b.Gap.Told)
		if !a.First.Equal(b.First) || a.Missed != b.Missed || !sameGap ||
			!slices.EqualFunc(a.Things, b.Things, sameThing) || !slices.EqualFunc(a.Findings, b.Findings, needsNoRun) {
			kinds = append(kinds, kind)
		}
	}
	return access.Set(kinds)
}
