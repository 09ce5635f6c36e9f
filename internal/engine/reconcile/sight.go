package reconcile

import (
	"time"

	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/effective"
)

// sight notes, for the record of the cluster's access, the entries that were read at a time and are news to it.
func (r *run) sight(at time.Time) {
	readWhole := r.loaded.Doors.Tracks[effective.EntriesPart].Span.Last
	for _, p := range r.live.Principals() {
		entry := r.live.Entry(p)
		known, sighted := r.sighted[p]
		if earlier := r.loaded.Ledger.Of(p).Recent.Seen; !sighted && earlier != nil && earlier.At.After(readWhole) {
			known, sighted = earlier.Entry, true
		}
		if !sighted || !known.Equal(entry) {
			r.sightings = append(r.sightings, past.Sighting{At: at, Principal: p, Entry: entry})
		}
		r.sighted[p] = entry
	}
}
