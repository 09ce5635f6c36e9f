package campaign

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/ekssim"
)

// The times that the promise about powerful access allows. No history changes settle from its default.
const (
	settle      = 5 * time.Minute
	pushAwaited = 30 * time.Minute
	// scheduleTurn comes on top of each, since the schedule fires only once a minute.
	scheduleTurn = time.Minute
	// readLag is how long the stack must allow EKS's reads to trail its writes.
	readLag = 30 * time.Second
)

// giver is the kind of party from whom powerful access came.
type giver string

const (
	byStranger      giver = "a stranger"
	byTrustedWriter giver = "a trusted writer"
	byService       giver = "an AWS service"
	// byPush is access that was there already, and that a push stopped declaring or ignoring.
	byPush giver = "a push"
)

// gain is one policy's worth of powerful access that nothing allows, and of which on-call must be told.
type gain struct {
	cluster   *cluster
	principal access.Principal
	rights    rights
	giver     giver
	at        time.Time
	// actor and request are those of the call that gave the access, if one did.
	actor   string
	request access.RequestID
	// firstRead is when the stack first read the access, and lost when the access went again.
	firstRead, lost time.Time
	// unsurveyed is set if a first whole read may take the access for what was there before eksdrift came.
	// awaitsName is set once on-call has been paged, while the event that names the giver may yet come.
	unsurveyed, awaitsName bool
	// doubtful is set while every read of the access may, for all that the stack knows, have trailed an earlier removal.
	doubtful bool
	// regiven is the first call by which a trusted writer gave the same access before the stack had read it.
	// For access that a push dropped, it is vouchedFor.
	regiven ekssim.Write
	// expired is when the schedule first fired with the deadline past.
	expired time.Time
}

// vouch is a trusted writer's call that gave powerful access.
type vouch struct {
	principal access.Principal
	rights    rights
	call      ekssim.Write
}

func (g *gain) String() string {
	stamp := func(t time.Time) string {
		if t.IsZero() {
			return "never"
		}
		return t.Format(time.TimeOnly)
	}
	return fmt.Sprintf("%s got %v from %s at %s (event heard %s, first read %s, lost %s)",
		g.principal.Name(), g.rights, g.giver, stamp(g.at), stamp(g.heard()), stamp(g.firstRead), stamp(g.lost))
}

func (g *gain) heard() time.Time { return g.cluster.log.heard[g.request] }

// knownStranger reports whether the access came with a stranger's event, which is enough to page on.
func (g *gain) knownStranger() bool { return g.giver == byStranger && !g.heard().IsZero() }

// deadline returns when the page is due, or the zero time while the stack cannot know of the access.
func (g *gain) deadline() time.Time {
	after, heard := g.cluster.afterUnhindered, g.heard()
	switch {
	case !g.expired.IsZero():
		return after(g.expired, scheduleTurn, !g.knownStranger())
	case g.knownStranger():
		return after(heard, 0, false)
	case g.giver == byTrustedWriter && !heard.IsZero():
		return latest(after(g.at, pushAwaited, true), after(heard, 0, true))
	case g.firstRead.IsZero() || g.unsurveyed || g.awaitsName || (g.doubtful && !g.lost.IsZero()):
		return time.Time{}
	}
	if !g.cluster.log.heard[access.RequestID(g.regiven.RequestID)].IsZero() {
		// The stack cannot tell that the trusted writer's call changed nothing.
		return latest(after(g.regiven.Time, pushAwaited, true), after(g.firstRead, settle, true))
	}
	return after(g.firstRead, settle, true)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// nextStop returns when the schedule must fire for the page to be on time: when a hindrance ends, and at the deadline.
func (g *gain) nextStop(now time.Time) time.Time {
	deadline := g.deadline()
	if free := g.cluster.afterUnhindered(now, 0, !g.knownStranger()); !deadline.IsZero() && free.After(now) {
		return free
	}
	return deadline
}

// noteGain follows a write by anyone but eksdrift. policy is the one that the call names, if any.
func (c *cluster) noteGain(write ekssim.Write, policy access.Policy) {
	p, trusted := access.Principal(write.Principal), write.Caller.ARN == string(terraform) && c.trustsPipeline()
	for _, g := range c.gains {
		same := g.principal == p && rightsOf(write.After).about(string(policy.Name())).covers(g.rights)
		// An event's time is in whole seconds, so a read in the same second may have come after the call.
		unread := g.firstRead.IsZero() || !g.firstRead.Before(write.Time.Truncate(time.Second))
		if trusted && same && unread && g.regiven.Time.IsZero() {
			g.regiven = write
		}
	}
	if given := rightsOf(write.After).about(string(policy.Name())).powerful(); trusted && len(given) > 0 {
		c.vouched = append(c.vouched, vouch{p, given, write})
	}
	gained := rightsOf(write.After).without(rightsOf(write.Before)).powerful()
	if len(gained) == 0 || c.exempts(p, gained) {
		return
	}
	g := &gain{
		cluster: c, principal: p, rights: gained.without(c.allowed(p)), giver: byStranger, at: write.Time,
		actor: write.Caller.Identity(), request: access.RequestID(write.RequestID),
		unsurveyed: !c.compares(p) && c.past.surveyed.IsZero(),
	}
	if trusted {
		g.giver = byTrustedWriter
	} else if write.Caller.InvokedBy == cloudFormation {
		g.giver = byService
	}
	c.gains = append(c.gains, g)
}

// exempts reports whether nobody need be told that a principal has some powerful access.
func (c *cluster) exempts(p access.Principal, r rights) bool {
	return !c.managed() || c.ignores(p) || c.allowed(p).covers(r)
}

// exposed returns the powerful access that compared principals have, and that nothing allows.
func (c *cluster) exposed() map[access.Principal]rights {
	exposed := map[access.Principal]rights{}
	for _, p := range everyone() {
		if c.deletion == nil && c.compares(p) {
			exposed[p] = c.live(p).powerful().without(c.allowed(p))
		}
	}
	return exposed
}

// noteUndeclared follows a change of sources, given what was exposed before it.
func (c *cluster) noteUndeclared(before map[access.Principal]rights) {
	exposed, now := c.exposed(), c.clock.Now()
	for _, p := range everyone() {
		for _, policy := range powerfulPolicies() {
			r := exposed[p].without(before[p]).about(string(policy))
			awaited := slices.ContainsFunc(c.gains, func(g *gain) bool { return g.principal == p && g.lost.IsZero() && g.rights.covers(r) })
			if len(r) > 0 && !awaited {
				c.gains = append(c.gains, &gain{cluster: c, principal: p, rights: r, giver: byPush, at: now, regiven: c.vouchedFor(p, r)})
			}
		}
	}
}

// vouchedFor returns a trusted writer's last call that gave some access, unless a run has seen that access declared since.
func (c *cluster) vouchedFor(p access.Principal, r rights) ekssim.Write {
	for _, v := range slices.Backward(c.vouched) {
		if v.principal == p && slices.ContainsFunc(r, v.rights.has) {
			return v.call
		}
	}
	return ekssim.Write{}
}

// noteLoss follows any write to a principal. Access that a push dropped needs no page once it is gone; any other still does.
func (c *cluster) noteLoss(p access.Principal) {
	live, now := c.live(p), c.clock.Now()
	for _, g := range c.gains {
		if g.principal == p && !live.covers(g.rights) {
			g.lost = cmp.Or(g.lost, now)
		}
	}
	c.gains = slices.DeleteFunc(c.gains, func(g *gain) bool { return g.giver == byPush && !g.lost.IsZero() })
}

// excuseGains follows a push or an order, which may allow access or change who is trusted.
func (c *cluster) excuseGains() {
	c.gains = slices.DeleteFunc(c.gains, func(g *gain) bool {
		return c.exempts(g.principal, g.rights) || (g.giver == byPush && !c.compares(g.principal))
	})
	for _, g := range c.gains {
		if g.actor == pipelineCaller().Identity() && c.trustsPipeline() {
			g.giver = byTrustedWriter
		}
		// A push cannot make a finding of access that was there before the first audit, and has gone since.
		gone := g.unsurveyed && !g.lost.IsZero()
		g.unsurveyed = gone || (!c.compares(g.principal) && (g.unsurveyed || c.past.surveyed.IsZero()))
	}
}

// gainsShown returns the gains that a read of a principal's policies is sure to have shown.
func (c *cluster) gainsShown(p access.Principal, read time.Time) []*gain {
	return access.Filter(c.gains, func(g *gain) bool {
		return g.principal == p && !slices.ContainsFunc(c.readable(p, read), func(r rights) bool { return !r.covers(g.rights) })
	})
}

// noteRead notes a read by the stack that has shown the gain.
func (g *gain) noteRead(at time.Time) {
	entry, _ := g.cluster.entry(g.principal)
	trails := slices.ContainsFunc(g.cluster.writesTo(g.principal), func(write ekssim.Write) bool {
		lost := rightsOf(write.Before).without(rightsOf(write.After))
		// An entry that is made again within the same second looks like the one that was deleted.
		lookalike := write.After == nil && entry.Created.Unix() <= write.Time.Unix()
		return write.Time.Before(g.at) && at.Sub(write.Time) < readLag && (lookalike || slices.ContainsFunc(g.rights, lost.has))
	})
	g.doubtful, g.firstRead = trails && (g.doubtful || g.firstRead.IsZero()), cmp.Or(g.firstRead, at)
}

// toldBy reports whether a finding pages about the gain. Once the gain's event has been served, it must name the actor.
func (g *gain) toldBy(item blamedItem, decided time.Time) bool {
	if !item.pages() || item.Principal != g.principal {
		return false
	}
	if item.names(g.actor) {
		return true
	}
	served := g.cluster.log.lastServed[g.request]
	return !g.knownStranger() && (served.IsZero() || served.After(decided)) &&
		(g.shownBy(item) || len(g.rights.about(string(item.Policy.Name()))) > 0)
}

// shownBy reports whether a finding shows an entry with the whole of the gain.
func (g *gain) shownBy(item blamedItem) bool {
	return (item.Policy == "" || len(g.rights.about(string(item.Policy.Name()))) > 0) &&
		(rightsIn(item.Before).covers(g.rights) || rightsIn(item.After).covers(g.rights))
}

// paged reports whether on-call was paged after the gain, or had an open page about the same access when it came.
func (g *gain) paged() bool {
	open := map[alert.ID]bool{}
	for _, sent := range g.cluster.log.sends {
		for _, item := range sent.blamed {
			switch {
			case sent.Cluster != g.cluster.arn:
			case sent.at.After(g.at):
				if g.toldBy(item, sent.Time) {
					return true
				}
			case item.Status != alert.Open:
				delete(open, item.ID)
			case g.shownBy(item) && g.toldBy(item, g.cluster.clock.Now()):
				open[item.ID] = true
			}
		}
	}
	return len(open) > 0 || g.summarised()
}

// dropPagedGains forgets the gains that need no further page. A stranger's event may yet come and call for its
// actor's name, so that gain stays until it does.
func (c *cluster) dropPagedGains() {
	c.gains = slices.DeleteFunc(c.gains, func(g *gain) bool {
		if (g.awaitsName && !g.knownStranger()) || !g.paged() {
			return false
		}
		c.require(NeverSilent, true, "")
		if g.giver == byStranger && !g.knownStranger() {
			g.awaitsName, g.expired = true, time.Time{}
			return false
		}
		return true
	})
}

// checkPages checks the deadlines, after the schedule has fired at a time and the stack has reacted.
func (w *world) checkPages(fired time.Time) {
	for _, c := range w.clusters {
		c.dropPagedGains()
		c.gains = slices.DeleteFunc(c.gains, func(g *gain) bool {
			deadline := g.deadline()
			switch {
			case deadline.IsZero() || deadline.After(fired) || c.afterUnhindered(w.clock.Now(), 0, !g.knownStranger()).After(w.clock.Now()):
				return false
			case g.expired.IsZero():
				g.expired = fired
				return false
			}
			c.require(NeverSilent, false, "%s, and no page had said so by %s", g, fired.Format(time.TimeOnly))
			return true
		})
	}
}

// awaitPages lets the deadlines pass that are still running.
func (w *world) awaitPages() {
	for {
		var next time.Time
		for _, c := range w.clusters {
			c.dropPagedGains()
			for _, g := range c.gains {
				next = clock.Earliest(next, g.deadline())
			}
		}
		if next.IsZero() {
			return
		}
		w.pass(max(next.Sub(w.clock.Now()), 0).Truncate(time.Second) + time.Minute)
	}
}
