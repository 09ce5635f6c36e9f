package campaign

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
)

// race is an apply that is under way.
type race struct {
	principal access.Principal
	began     time.Time
	paused    bool
	// fair is set if the pipeline is trusted, and nobody had cause to repair the principal.
	fair bool
}

func (c *cluster) beginRace(p access.Principal, paused bool) race {
	now := c.clock.Now()
	fair := c.trustsPipeline() && slices.Equal(c.live(p), c.wanted(p, now)) && len(c.unseen(p, now)) == 0
	return race{principal: p, began: now, paused: paused, fair: fair}
}

// checkRace checks that the stack does not make a call of the pipeline's fail.
func (c *cluster) checkRace(r race, failure error) {
	now, raced, fair := c.clock.Now(), false, r.fair && !c.orders.changed.After(r.began)
	for _, write := range c.writesTo(r.principal) {
		by := c.past.writers[write.RequestID]
		switch {
		case write.Time.Before(r.began):
		case by != nil && !by.byPerson:
			raced = true
		case write.Caller.Session != pipelineSession, !raced && c.cameLate(write, now):
			fair = false
		}
	}
	if (fair || (r.paused && c.orders.paused(now))) && c.past.forcedRemoval[r.principal].Before(r.began) {
		c.require(PipelineWins, failure == nil || !raced, "the stack wrote to %s during an apply, which failed: %v", r.principal.Name(), failure)
	}
}

// cameLate reports whether a write's event has taken settle or longer to reach a run. An outage of the stack's own
// services is no excuse, so without a brief fault it is enough that the event reached intake.
func (c *cluster) cameLate(write ekssim.Write, now time.Time) bool {
	reached := c.log.heard
	if slices.ContainsFunc(c.hindrances, func(h hindrance) bool { return h.brief && h.until.After(write.Time) }) {
		reached = c.log.served
	}
	return cmp.Or(reached[access.RequestID(write.RequestID)], now).Sub(write.Time) >= desired.DefaultSettle
}

// checkApplyStands checks that the stack does not undo an apply that has ended, while no push has followed.
func (c *cluster) checkApplyStands(a attempt) {
	r := c.past.applied[a.principal]
	if a.by.byPerson || !r.fair || c.orders.changed.After(r.began) || c.orders.forcedRemoval(a.principal, a.at) {
		return
	}
	since := slices.DeleteFunc(c.writesTo(a.principal), func(write ekssim.Write) bool {
		return write.Time.Before(r.began) || !write.Time.Before(a.at)
	})
	excused := len(since) == 0 || slices.ContainsFunc(since, func(write ekssim.Write) bool {
		return write.Caller.Session != pipelineSession || c.cameLate(write, a.at)
	})
	c.require(PipelineWins, excused, "%s, which undoes a trusted apply", a)
}

// checkPause checks that a pause stops every write but a grant's, a revocation's or an expiry's.
func (c *cluster) checkPause(a attempt) {
	if c.orders.paused(a.at) {
		c.require(PipelineWins, a.by.name == "grant" || c.orders.forcedRemoval(a.principal, a.at), "%s during a pause", a)
	}
}
