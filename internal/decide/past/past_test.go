package past_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

func hour(n int) time.Time { return time.Date(2026, 1, 1, n, 0, 0, 0, time.UTC) }

// read returns a read of one principal's entry, or a failed one for no principal.
func read(at int, p access.Principal) effective.Snapshot {
	s := effective.Snapshot{AuthMode: access.AuthAPI}
	s.Reads = map[effective.Part]effective.Read{effective.EntriesPart: {At: hour(at), Failure: "denied"}}
	if p != "" {
		s.Entries, s.Reads[effective.EntriesPart] = &effective.Entries{List: []*access.Entry{unit.Entry(p)}}, effective.Read{At: hour(at)}
	}
	return s
}

// recordAt stores some audits' reads, and returns their record around a moment.
func recordAt(at time.Time, reads ...effective.Snapshot) (r past.Record, stored int) {
	r = past.Record{At: at, InForce: map[effective.Part]past.Version{}, Next: map[effective.Part]past.Version{}}
	for _, s := range reads {
		var versions []past.Version
		r.Tracks, versions = r.Tracks.After(s, past.Audit, false)
		for _, v := range versions {
			if _, hasNext := r.Next[v.Part]; !v.At.After(at) {
				r.InForce[v.Part] = v
			} else if !hasNext {
				r.Next[v.Part] = v
			}
		}
		stored += len(versions)
	}
	return r, stored
}

func TestAnAnswerSaysHowCloselyReadsEncloseItsMoment(t *testing.T) {
	const month = 31 * 24
	reads := []effective.Snapshot{read(1, "a"), read(2, "a"), read(5, "a"), read(7, "b"), read(7+month, "b"), read(9+month, "")}
	for at, want := range map[int]effective.Read{
		3:          {At: hour(1), SameUntil: hour(5), Gap: 3 * time.Hour},
		6:          {At: hour(5), ChangedBy: hour(7)},
		8:          {At: hour(7), SameUntil: hour(7 + month), Gap: month * time.Hour},
		8 + month:  {At: hour(7 + month)},
		10 + month: {At: hour(7 + month), Failure: "denied"},
	} {
		r, stored := recordAt(hour(at), reads...)
		unit.Equal(t, hour(at).String(), r.Snapshot().Reads[effective.EntriesPart], want)
		// One version for each content, and one that keeps the unchanged content from expiring.
		unit.Equal(t, "versions", stored, 3)
	}
}

func TestAMomentBeforeEveryRecordIsRefused(t *testing.T) {
	early, _ := recordAt(hour(0), read(2, "a"))
	late, _ := recordAt(hour(0), read(5, "a"))
	known, _ := recordAt(hour(0), read(0, "a"))
	unit.Contains(t, past.Refusal([]past.Cover{late.Cover(), early.Cover()}, hour(0)).Error(), "its record begins at 2026-01-01T02:00:00Z")
	unit.Equal(t, "refusal beside a known cluster", past.Refusal([]past.Cover{late.Cover(), known.Cover()}, hour(0)), nil)
	unit.Contains(t, late.Snapshot().WhyUnread(effective.EntriesPart), "its record begins at")

	created := read(5, "a")
	created.Created = hour(4)
	unborn, _ := recordAt(hour(0), created)
	unit.Equal(t, "absent before its creation", unborn.Cover().Absent, true)
	unit.Equal(t, "absent before its first read", late.Cover().Absent, false)
}

func TestSightingsLieOverAVersionUntilTheNextWholeRead(t *testing.T) {
	r, _ := recordAt(hour(4), read(1, "a"))
	r.Sightings = []past.Sighting{{At: hour(2), Principal: "b", Entry: unit.Entry("b")}, {At: hour(3), Principal: "a"}}
	unit.Equal(t, "entries", r.Snapshot().Entries.List, []*access.Entry{unit.Entry("b")})
	_, versions := r.Tracks.After(read(5, "a"), past.Audit, true)
	unit.Equal(t, "versions from a whole read that shows the old content", len(versions), 1)

	var history []journal.Record
	for at, p := range []access.Principal{"read whole since", "b", "c", "b", "d", "after the moment"} {
		history = append(history, journal.OfChange("", access.Change{Time: hour(at), Principal: p}))
	}
	var unfollowed []access.Principal
	for _, call := range r.Unfollowed(history) {
		unfollowed = append(unfollowed, call.Principal)
	}
	unit.Equal(t, "unfollowed calls", unfollowed, []access.Principal{"c", "b", "d"})
}

func TestAScanMakesUpForFailingAuditsForADay(t *testing.T) {
	r, _ := recordAt(hour(3), read(1, "a"), read(2, ""))
	unit.Equal(t, "lost after one failure", r.Tracks[effective.EntriesPart].Lost(), false)
	r.Tracks, _ = r.Tracks.After(read(3, ""), past.Person, false)
	unit.Equal(t, "lost after a person's failure", r.Tracks[effective.EntriesPart].Lost(), false)
	r.Tracks, _ = r.Tracks.After(read(4, "a"), past.Person, false)
	r.Tracks, _ = r.Tracks.After(read(5, ""), past.Audit, false)
	unit.Equal(t, "lost after two failures", r.Tracks[effective.EntriesPart].Lost(), true)
	for at, want := range map[int]string{6: "", 4 + 24: "denied"} {
		r.At = hour(at)
		unit.Equal(t, hour(at).String(), r.Snapshot().WhyUnread(effective.EntriesPart), want)
	}
}
