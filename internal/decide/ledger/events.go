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
func (l *Ledger) RecordEvents(changes []access.Change, trusted access.Patterns, now time.Time) {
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
		case change.Time.Before(m.Recent.Trusted):
			// The newest event wins, and a trusted writer has written since this call.
		case trusted.Match(change.Actor.Principal):
			m.recordTrusted(change, now)
		default:
			m.recordUntrusted(change)
		}
		if change.Call == access.CreateEntry && trusted.Match(change.Actor.Principal) && change.Time.After(m.Binding.TrustedCreate) {
			m.Binding.TrustedCreate = change.Time
		}
		if change.Time.After(m.Recent.Newest) {
			m.Recent.Newest = change.Time
		}
	}
}

// recordTrusted begins a hold. Events of one second cannot be ordered, and then the trusted writer wins.
func (m *Memory) recordTrusted(change access.Change, now time.Time) {
	m.Recent.Trusted = change.Time
	m.Recent.Changes = access.Filter(m.Recent.Changes, func(c access.Change) bool { return c.Time.After(change.Time) })
	if m.Recent.Newest.After(change.Time) && len(m.Recent.Changes) == 0 {
		// A stranger's later edit has been dealt with and forgotten. A hold begun now could keep that edit.
		return
	}
	m.Hold = &Hold{Cause: drift.CausedBy(&change), Made: change.Time, Began: now}
	for _, later := range m.Recent.Changes {
		m.Hold.overwrite(later)
	}
}

func (m *Memory) recordUntrusted(change access.Change) {
	m.Recent.Changes = oldestFirst(keepLast(m.Recent.Changes, change, keptChanges))
	if m.Hold != nil && !change.Time.Before(m.Hold.Made.Truncate(timing.EventPrecision)) {
		m.Hold.overwrite(change)
	}
}
