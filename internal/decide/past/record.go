package past

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/journal"
)

// Record is what is stored of a cluster's access around one moment.
type Record struct {
	Cluster access.ClusterARN
	At      time.Time
	Tracks  Tracks
	// InForce holds each part's last version up to the moment, and Next its first version after that.
	InForce, Next map[effective.Part]Version
	// Sightings are those from the entries' version up to the moment, oldest first.
	Sightings []Sighting
}

// Began reports whether the entries had been read by the moment.
func (r Record) Began() bool { return !r.InForce[effective.EntriesPart].At.IsZero() }

// Snapshot returns the cluster's access as it was last read at the moment.
func (r Record) Snapshot() effective.Snapshot {
	entries := r.InForce[effective.EntriesPart]
	s := effective.Snapshot{
		Cluster: r.Cluster, Created: entries.Created, AuthMode: entries.AuthMode, Reads: map[effective.Part]effective.Read{},
	}
	for _, part := range effective.Parts() {
		version, read := r.InForce[part], effective.Read{}
		// What was read of a predecessor says nothing of this cluster.
		if version.Has(part) && (!r.Began() || version.Created.Equal(entries.Created)) {
			s.Content, read = s.With(part, version.Content), r.enclose(version)
		}
		read.Failure = r.Tracks[part].doubt(r.At)
		if next := r.Next[part]; !s.Has(part) && next.Has(part) {
			read.Failure = Cover{Begins: next.At}.reason()
		}
		if part == effective.EntriesPart {
			read.Failure = cmp.Or(read.Failure, r.Cover().reason())
			for _, seen := range r.Sightings {
				read.Updated = seen.At
			}
		}
		if read != (effective.Read{}) {
			s.Reads[part] = read
		}
	}
	if s.Entries != nil && len(r.Sightings) > 0 {
		s.Entries = sighted(*s.Entries, r.Sightings)
	}
	return s
}

// enclose says how closely a version's reads enclose the moment.
func (r Record) enclose(v Version) effective.Read {
	next, hasNext := r.Next[v.Part]
	span := Span{First: v.At, Last: v.At}
	for _, known := range []Span{r.Tracks[v.Part].Span, next.Before} {
		if known.First.Equal(v.At) {
			span = known
		}
	}
	switch {
	case span.Last.After(r.At):
		return effective.Read{At: span.First, SameUntil: span.Last, Gap: span.Gap}
	case !hasNext:
		return effective.Read{At: span.Last}
	case next.Digest == v.Digest:
		return effective.Read{At: span.Last, SameUntil: next.At, Gap: next.At.Sub(span.Last)}
	}
	return effective.Read{At: span.Last, ChangedBy: next.At}
}

func sighted(entries effective.Entries, sightings []Sighting) *effective.Entries {
	byPrincipal := map[access.Principal]*access.Entry{}
	for _, entry := range entries.List {
		byPrincipal[entry.Principal] = entry
	}
	for _, s := range sightings {
		byPrincipal[s.Principal] = s.Entry
	}
	maps.DeleteFunc(byPrincipal, func(_ access.Principal, entry *access.Entry) bool { return entry == nil })
	entries.List = slices.SortedFunc(maps.Values(byPrincipal), func(a, b *access.Entry) int { return cmp.Compare(a.Principal, b.Principal) })
	return &entries
}

// UnreadSince returns the time after which the last read of all entries up to the moment may have begun.
func (r Record) UnreadSince() time.Time {
	read := r.enclose(r.InForce[effective.EntriesPart])
	if read.SameUntil.IsZero() {
		return read.At
	}
	return slices.MaxFunc([]time.Time{read.At, r.At.Add(-read.Gap)}, time.Time.Compare)
}

// Unfollowed returns the calls among some history that edited an entry before the moment, and that no recorded read had
// followed by then. The snapshot may lack their effect.
func (r Record) Unfollowed(history []journal.Record) (calls []access.Change) {
	since := r.UnreadSince()
	for _, record := range history {
		c := record.Change
		if c == nil || c.Principal == "" || c.Time.Before(since) || c.Time.After(r.At) {
			continue
		}
		if !slices.ContainsFunc(r.Sightings, func(s Sighting) bool { return s.Principal == c.Principal && !s.At.Before(c.Time) }) {
			calls = append(calls, *c)
		}
	}
	return calls
}
