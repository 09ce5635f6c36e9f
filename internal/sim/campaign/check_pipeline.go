package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// race is an apply that is under way.
type race struct {
	principal access.Principal
	began     time.Time
	paused    bool
	// fair is set if the pipeline is trusted, and nobody had cause to repair the principal.
	fair bool
}

func (w *world) beginRace(p access.Principal, paused bool) race {
	now := w.clock.Now()
	fair := len(w.orders.settings.TrustedWriters) > 0 && slices.Equal(w.live(p), w.wanted(p, now)) && len(w.unseen(p, now)) == 0
	return race{principal: p, began: now, paused: paused, fair: fair}
}

// checkRace checks that the stack does not make a call of the pipeline's fail.
func (w *world) checkRace(r race, failure error) {
	now, raced, fair := w.clock.Now(), false, r.fair && !w.orders.changed.After(r.began)
	for _, write := range w.writesTo(r.principal) {
		delivered, by := w.past.delivered[write.RequestID], w.past.writers[write.RequestID]
		if delivered.IsZero() {
			delivered = now
		}
		switch {
		case write.Time.Before(r.began):
		case by != nil && !by.byPerson:
			raced = true
		case write.Caller.Session != pipelineSession, !raced && delivered.Sub(write.Time) >= desired.DefaultSettle:
			fair = false
		}
	}
	if (fair || (r.paused && w.orders.paused(now))) && w.past.forcedRemoval[r.principal].Before(r.began) {
		w.require(PipelineWins, failure == nil || !raced, "the stack wrote to %s during an apply, which failed: %v", r.principal.Name(), failure)
	}
}

// checkPause checks that a pause stops every write but a grant's, a revocation's or an expiry's.
func (w *world) checkPause(a attempt) {
	if w.orders.paused(a.at) {
		w.require(PipelineWins, a.by.name == "grant" || w.orders.forcedRemoval(a.principal, a.at), "%s during a pause", a)
	}
}
