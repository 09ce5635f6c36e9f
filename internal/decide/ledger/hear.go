package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// How many events and own calls are remembered for each principal.
const (
	keptChanges = 8
	keptIDs     = 32
)

// Hear takes note of events, and returns those that are news: neither repeats nor eksdrift's
// own calls. Every principal they name becomes due at once.
func (l *Ledger) Hear(changes []access.Change, trusted access.Patterns, now time.Time) []access.Change {
	var news []access.Change
	for _, change := range slices.SortedStableFunc(slices.Values(changes), func(a, b access.Change) int { return a.Time.Compare(b.Time) }) {
		l.Cluster.Hearing = Hearing{Heard: now}
		m := l.memory(change.Principal)
		if slices.Contains(m.Recent.Requests, change.Request) {
			continue
		}
		m.Recheck, m.Recent.Touched = now.Add(Lag), now
		if slices.Contains(m.Recent.Events, change.ID) {
			continue
		}
		m.Recent.Events = keepLast(m.Recent.Events, change.ID, keptIDs)
		news = append(news, change)
		switch {
		case change.Principal == theCluster:
			l.Cluster.hear(change, now)
		case trusted.Match(change.Actor.Principal):
			m.hearTrusted(change, now)
		default:
			m.hearUntrusted(change)
		}
		if change.Time.After(m.Recent.Newest) {
			m.Recent.Newest = change.Time
		}
	}
	return news
}

// eventPrecision is how much later than its stated time an event may have happened.
const eventPrecision = time.Second

func (m *Memory) hearTrusted(change access.Change, now time.Time) {
	if change.Call == access.CreateEntry && change.Time.After(m.Binding.Vouched) {
		m.Binding.Vouched = change.Time
	}
	if change.Time.Before(m.Recent.Trusted) {
		return
	}
	m.Recent.Trusted = change.Time
	// The newest event wins. Events of one second cannot be ordered, and then the pipeline does.
	m.Recent.Changes = slices.DeleteFunc(m.Recent.Changes, func(c access.Change) bool { return !c.Time.After(change.Time) })
	if m.Recent.Newest.After(change.Time) && len(m.Recent.Changes) == 0 {
		// A stranger's later edit has been dealt with, and may be what is live.
		return
	}
	m.Hold = &Hold{Cause: Cause{Kind: Event, Change: &change}, Made: change.Time, Heard: now}
	for _, later := range m.Recent.Changes {
		m.Hold.expose(later)
	}
}

func (m *Memory) hearUntrusted(change access.Change) {
	if change.Time.Before(m.Recent.Trusted) {
		return
	}
	m.Recent.Changes = keepLast(m.Recent.Changes, change, keptChanges)
	slices.SortStableFunc(m.Recent.Changes, func(a, b access.Change) int { return a.Time.Compare(b.Time) })
	if m.Hold != nil && !change.Time.Before(m.Hold.Made.Truncate(eventPrecision)) {
		m.Hold.expose(change)
	}
}

// explains reports whether a call can have caused a finding.
func explains(change access.Change, f drift.Finding) bool {
	switch change.Call {
	case access.DeleteEntry:
		return f.Kind == drift.MissingEntry
	case access.CreateEntry:
		return f.Kind != drift.MissingEntry && !f.Kind.FromIAM()
	case access.UpdateEntry:
		return f.Kind == drift.IdentityChanged || f.Kind == drift.UndeclaredEntry
	default:
		return f.Kind == drift.UndeclaredEntry || (f.Policy != "" && (change.Policy == f.Policy || change.Policy == ""))
	}
}

// culprit returns the newest call that can have caused a finding. A call that came before
// eksdrift's last write, or before a read that found another entry than this, cannot have.
// Nor can one from before the live entry was created.
func (m *Memory) culprit(f drift.Finding, created time.Time) *access.Change {
	known, seen := m.record(f.Key) != nil, m.Recent.Seen
	for _, change := range slices.Backward(m.Recent.Changes) {
		latest := change.Time.Add(eventPrecision)
		outdated := !latest.After(m.Recent.Written) || (seen != nil && latest.Add(Lag).Before(seen.At) && !seen.Entry.Equal(f.Live))
		if explains(change, f) && !latest.Before(created) && (known || !outdated) {
			return &change
		}
	}
	return nil
}
