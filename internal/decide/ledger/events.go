package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// How many events, and how many ids of events and own calls, are remembered for each principal.
const (
	keptChanges = 8
	keptIDs     = 32
)

func oldestFirst(changes []access.Change) []access.Change {
	return slices.SortedStableFunc(slices.Values(changes), func(a, b access.Change) int { return a.Time.Compare(b.Time) })
}

// OthersEvents returns the events that are not eksdrift's own calls, each once and the oldest first.
func (l *Ledger) OthersEvents(changes []access.Change) []access.Change {
	seen := map[access.EventID]bool{}
	return access.Filter(oldestFirst(changes), func(c access.Change) bool {
		repeat := seen[c.ID]
		seen[c.ID] = true
		return !repeat && !slices.Contains(l.Of(c.Principal).Recent.Requests, c.Request)
	})
}

// NewEvents is OthersEvents without the events that the ledger has recorded already.
func (l *Ledger) NewEvents(changes []access.Change) []access.Change {
	unrecorded := func(c access.Change) bool { return !slices.Contains(l.Of(c.Principal).Recent.Events, c.ID) }
	return access.Filter(l.OthersEvents(changes), unrecorded)
}

// RecordEvents remembers events, and has the principals that they name read again once reads cannot lag.
func (l *Ledger) RecordEvents(changes []access.Change, trusted func(access.Principal) bool, now time.Time) {
	for _, change := range changes {
		l.Cluster.EventPath = EventPath{LastEvent: now}
		if m := l.edit(change.Principal); !slices.Contains(m.Recent.Requests, change.Request) {
			m.Recheck, m.Recent.Touched = now.Add(timing.Lag), now
		}
	}
	for _, change := range l.NewEvents(changes) {
		m := l.edit(change.Principal)
		m.Recent.Events = keepLast(m.Recent.Events, change.ID, keptIDs)
		switch {
		case change.Principal == theCluster:
			l.Cluster.recordEvent(change, now)
		case trusted(change.Actor.Principal):
			m.recordTrusted(change, now)
		default:
			m.recordUntrusted(change)
		}
		if change.Call == access.CreateEntry && trusted(change.Actor.Principal) && change.Time.After(m.Binding.TrustedCreate) {
			m.Binding.TrustedCreate = change.Time
		}
		if change.Time.After(m.Recent.Newest) {
			m.Recent.Newest = change.Time
		}
	}
}

// overrules reports whether a trusted call leaves nothing of an untrusted one. Events of one second cannot be ordered,
// and then the trusted writer wins. A writer who uses an entry also takes over that the entry exists.
func overrules(trusted, other access.Change) bool {
	samePart := trusted.Part() == other.Part() || trusted.Part() == access.EntryPart || other.Part() == access.EntryPart
	return samePart && !trusted.Time.Before(other.Time)
}

// recordTrusted begins a hold, on all of the entry but the parts that someone else was the last to change.
func (m *Memory) recordTrusted(change access.Change, now time.Time) {
	m.Recent.TrustedCalls = oldestFirst(keepLast(m.Recent.TrustedCalls, change, keptChanges))
	stands := func(other access.Change) bool { return !overrules(change, other) }
	m.Recent.Changes = access.Filter(m.Recent.Changes, stands)
	if change.Time.Before(m.Recent.Trusted) {
		// A later trusted call has begun the hold.
		return
	}
	m.Recent.Trusted = change.Time
	later := func(c access.Change) bool { return c.Time.After(change.Time) }
	if m.Recent.Newest.After(change.Time) && !slices.ContainsFunc(m.Recent.Changes, later) {
		// A stranger's later edit has been dealt with and forgotten. A hold begun now could keep that edit.
		return
	}
	m.Hold = &Hold{Cause: drift.CausedBy(&change), Made: change.Time, Began: now}
	for _, other := range slices.Concat(m.Recent.Changes, m.unrepairedCalls()) {
		if !slices.ContainsFunc(m.Recent.TrustedCalls, func(trusted access.Change) bool { return overrules(trusted, other) }) {
			m.Hold.overwrite(other)
		}
	}
}

// unrepairedCalls returns the calls that caused the open findings which are not held.
func (m *Memory) unrepairedCalls() []access.Change {
	var calls []access.Change
	for _, f := range m.Findings {
		if f.Cause.Change != nil && f.State() != Held {
			calls = append(calls, *f.Cause.Change)
		}
	}
	return calls
}

func (m *Memory) recordUntrusted(change access.Change) {
	// A released binary remembers of trusted calls only the time of the newest.
	late := change.Time.Before(m.Recent.Trusted)
	overruled := func(trusted access.Change) bool { return overrules(trusted, change) && trusted.Time.After(change.Time) }
	if late && (len(m.Recent.TrustedCalls) == 0 || slices.ContainsFunc(m.Recent.TrustedCalls, overruled)) {
		return
	}
	m.Recent.Changes = oldestFirst(keepLast(m.Recent.Changes, change, keptChanges))
	if m.Hold != nil && (m.Hold.Cause.Kind == drift.EventCause || !change.Time.Before(m.Hold.Made.Truncate(timing.EventPrecision))) {
		m.Hold.overwrite(change)
	}
}
