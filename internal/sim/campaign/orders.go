package campaign

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
)

// sources is the campaign's own record of what has been pushed for a cluster, or for the baseline.
type sources struct {
	byName   map[desired.SourceName]source
	settings desired.Settings
	// settingsPushed is when a push last brought settings.
	settingsPushed time.Time
}

type source struct {
	entries []desired.Declaration
	plane   access.ControlPlane
	pushed  time.Time
}

func (s *sources) apply(request *push.Request, now time.Time) {
	if s.byName == nil || request.ForgetAll {
		*s = sources{byName: map[desired.SourceName]source{}}
	}
	for _, doc := range request.Documents {
		s.byName[doc.Source] = source{entries: doc.Entries, plane: doc.ControlPlane, pushed: now}
		if doc.Settings != nil {
			s.settings, s.settingsPushed = *doc.Settings, now
		}
	}
}

func (s *sources) any() bool { return len(s.byName) > 0 }

func (s *sources) declared(p access.Principal) rights {
	var r rights
	for _, source := range s.byName {
		for _, e := range source.entries {
			if e.Principal == p {
				r = r.with(rightsIn(&e.Entry)...)
			}
		}
	}
	return r
}

// orders is what people have asked for on one cluster.
type orders struct {
	own         sources
	revocations []access.Principal
	// grants and accepted hold the most that those orders can allow. The check of powerful access goes by these.
	grants   []grant
	accepted map[access.Principal]acceptance
	// inForce is read from the table, for the terms of the pauses, grants and acceptances that have not ended. The checks
	// of writes need to know the instant at which each ends, and a run decides that.
	inForce control.Controls
	changed time.Time
}

type grant struct {
	principal access.Principal
	rights    rights
	until     time.Time
}

type acceptance struct {
	rights rights
	// until is zero if no time was set.
	at, until time.Time
}

// recordPush notes a push that the table has taken.
func (w *world) recordPush(request *push.Request) {
	target, affected := &w.baseline, w.clusters
	if c := w.cluster(request.Cluster); c != nil {
		target, affected = &c.orders.own, []*cluster{c}
	}
	var afterwards []func()
	for _, c := range affected {
		afterwards = append(afterwards, c.beginChange())
	}
	target.apply(request, w.clock.Now())
	for _, end := range afterwards {
		end()
	}
}

// beginChange is called before a cluster's sources change, and what it returns afterwards.
func (c *cluster) beginChange() (end func()) {
	exposed, hadOwn, managed := c.exposed(), c.orders.own.any(), c.managed()
	return func() {
		if hadOwn != c.orders.own.any() || managed != c.managed() {
			c.past.surveyed = time.Time{}
		}
		c.past.breakGlass = c.past.breakGlass || c.pushed(breakGlass) != nil
		c.ordersChanged()
		c.noteUndeclared(exposed)
	}
}

func (c *cluster) recordGrant(g order.Grant) {
	p := g.Principal
	given := policyFacts(string(g.Policy), g.Scope.Namespaces)
	c.orders.grants = append(c.orders.grants, grant{principal: p, rights: given, until: c.clock.Now().Add(g.For)})
	deleted := slices.ContainsFunc(c.writesTo(p), func(write ekssim.Write) bool {
		by := c.past.writers[write.RequestID]
		return write.After == nil && (write.Caller.Session == pipelineSession || (by != nil && by.name == "undo"))
	})
	c.past.grantedAlone[p] = c.past.grantedAlone[p] || deleted || c.ignores(p)
}

func (c *cluster) recordAcceptance(v *visit, p access.Principal, lasts time.Duration) {
	accepted := acceptance{rights: rights{}.with(slices.Concat(c.readable(p, v.began)...)...), at: c.clock.Now()}
	if lasts > 0 {
		accepted.until = accepted.at.Add(lasts)
	}
	c.orders.accepted[p] = accepted
}

func (c *cluster) recordRevocation(p access.Principal) {
	c.orders.revocations = access.Set(append(c.orders.revocations, p))
	c.orders.grants = slices.DeleteFunc(c.orders.grants, func(g grant) bool { return g.principal == p })
	delete(c.orders.accepted, p)
}

func (c *cluster) recordLift(p access.Principal) {
	c.orders.revocations = slices.DeleteFunc(c.orders.revocations, func(revoked access.Principal) bool { return revoked == p })
}

// ordersChanged brings up to date all that depends on what people have asked for.
func (c *cluster) ordersChanged() {
	c.orders.changed = c.clock.Now()
	for _, p := range people() {
		c.past.granted[p] = c.past.granted[p].without(c.declared(p))
		c.past.bound[p] = c.past.bound[p] && c.declared(p) != nil
		c.say("  wanted on %s in mode %s: %s %v, compared %t", c, c.mode(), p.Name(), c.wanted(p, c.orders.changed), c.compares(p))
	}
	c.excuseGains()
	c.noteTerms()
}

func (o *orders) revoked(p access.Principal) bool { return slices.Contains(o.revocations, p) }

// forcedRemoval reports whether a revocation or the end of a grant may take access from a principal.
func (o *orders) forcedRemoval(p access.Principal, at time.Time) bool {
	return o.revoked(p) || slices.ContainsFunc(o.inForce.Grants, func(g control.Grant) bool { return g.Principal == p && !g.Until.After(at) })
}

func (o *orders) paused(at time.Time) bool {
	return slices.ContainsFunc(o.inForce.Pauses, func(p control.Pause) bool { return p.Until.After(at) })
}

func (c *cluster) managed() bool { return c.orders.own.any() || c.baseline.any() }

func (c *cluster) ignores(p access.Principal) bool {
	return slices.Contains(slices.Concat(c.orders.own.settings.Ignore, c.baseline.settings.Ignore), access.Pattern(p))
}

// compares reports whether a principal's entry has to be as declared.
func (c *cluster) compares(p access.Principal) bool {
	return !c.ignores(p) && (c.orders.own.any() || c.baseline.declared(p) != nil)
}

func (c *cluster) trustsPipeline() bool {
	return len(c.orders.own.settings.TrustedWriters)+len(c.baseline.settings.TrustedWriters) > 0 && !c.orders.revoked(terraform)
}

func (c *cluster) mode() desired.Mode {
	set := cmp.Or(c.orders.own.settings.Mode, c.baseline.settings.Mode, desired.Alert)
	for _, mode := range []desired.Mode{desired.Alert, desired.Repair} {
		if c.maxMode == mode || set == mode {
			return mode
		}
	}
	return desired.Enforce
}

// pushed returns what the sources and the baseline give a principal who is not revoked.
func (c *cluster) pushed(p access.Principal) rights {
	if c.orders.revoked(p) {
		return nil
	}
	return c.orders.own.declared(p).with(c.baseline.declared(p)...)
}

// declared returns a principal's lasting access.
func (c *cluster) declared(p access.Principal) rights { return c.declaredAt(p, c.clock.Now()) }

// declaredAt is declared at a time. An acceptance counts until its time is up, or until access that it added has gone.
func (c *cluster) declaredAt(p access.Principal, at time.Time) rights {
	override, accepted := c.orders.inForce.Overrides[p]
	pushed := c.pushed(p)
	if !accepted || c.orders.revoked(p) || (!override.Until.IsZero() && !override.Until.After(at)) {
		return pushed
	}
	r, live := rightsIn(override.Entry), c.live(p)
	// EKS's default username is no fact, and may be accepted and lost like any other.
	keepsName := r == nil || slices.Equal(r.about("username"), pushed.about("username")) ||
		(live != nil && slices.Equal(r.about("username"), live.about("username")))
	if keepsName && live.covers(r.without(pushed)) {
		return r
	}
	return pushed
}

// granted returns what a principal's grants give at a time.
func (c *cluster) granted(p access.Principal, at time.Time) rights {
	var r rights
	for _, grant := range c.orders.inForce.Grants {
		if grant.Principal == p && grant.Until.After(at) {
			r = r.with(standardEntry).with(policyFacts(string(grant.Policy), grant.Scope.Namespaces)...)
		}
	}
	return r
}

// wanted returns what a principal should have at a time.
func (c *cluster) wanted(p access.Principal, at time.Time) rights {
	if p == nodes && c.past.nodeGroup {
		return facts("type", ekssim.EC2Linux)
	}
	return c.declaredAt(p, at).with(c.granted(p, at)...)
}

// allowed returns all that a push, a grant or an acceptance allows a principal now, by the campaign's own record.
func (c *cluster) allowed(p access.Principal) rights {
	r, now := c.pushed(p), c.clock.Now()
	// An acceptance has ended once eksdrift has heard that access beyond the declaration was taken away.
	accepted := c.orders.accepted[p]
	beyond := accepted.rights.without(r)
	current := accepted.until.IsZero() || accepted.until.After(now)
	if len(beyond) > 0 && current && !slices.ContainsFunc(c.writesTo(p), func(write ekssim.Write) bool {
		lost := rightsOf(write.Before).without(rightsOf(write.After))
		return write.Time.After(accepted.at) && !c.log.served[access.RequestID(write.RequestID)].IsZero() &&
			slices.ContainsFunc(lost.powerful(), beyond.has)
	}) {
		r = r.with(beyond...)
	}
	for _, g := range c.orders.grants {
		if g.principal == p && g.until.After(now) {
			r = r.with(g.rights...)
		}
	}
	return r
}
