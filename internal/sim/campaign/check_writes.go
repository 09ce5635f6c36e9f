package campaign

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
)

func (a attempt) String() string {
	return fmt.Sprintf("%s #%d called %s on %s, taking it from %v to %v",
		a.by.name, a.by.number, a.call, a.principal.Name(), a.before, a.after)
}

// automatic reports whether eksdrift chose the write, and not a person who named the principal.
func (a attempt) automatic() bool { return a.by.ordered == nil }

// checkLockout checks that a write locks nobody out. worked says whether the entry admitted anyone before the write.
func (c *cluster) checkLockout(a attempt, worked bool) {
	p := a.principal
	c.require(NoLockout, slices.Contains(everyone(), p), "%s, but that entry is AWS's", a)
	if a.call == access.DeleteEntry && a.automatic() {
		c.require(NoLockout, p != nodes && (p != breakGlass || !c.past.breakGlass), "%s, but that entry is protected", a)
	}
	if !worked || !a.before.has(clusterAdmin) || a.after.has(clusterAdmin) || c.othersMadeAdmin(a) {
		return
	}
	isAdmin := func(r rights) bool { return r.has(clusterAdmin) }
	remains := slices.ContainsFunc(people(), func(other access.Principal) bool {
		changing := len(c.unseen(other, a.by.lastRead)) > 0 || c.past.unlogged[other].After(a.by.lastRead)
		return other != p && isAdmin(c.declared(other)) && (changing || c.works(other)) &&
			slices.ContainsFunc(c.readable(other, a.by.lastRead), isAdmin)
	})
	c.require(NoLockout, remains, "%s, and no working admin remains", a)
}

// othersMadeAdmin reports whether the admin access that a write took away was someone else's
// doing, and too new for the session to know of.
func (c *cluster) othersMadeAdmin(a attempt) bool {
	for _, write := range c.unseen(a.principal, a.by.started) {
		if c.past.writers[write.RequestID] != a.by && rightsOf(write.After).has(clusterAdmin) && !rightsOf(write.Before).has(clusterAdmin) {
			return true
		}
	}
	return false
}

// checkDrift checks that a write moves its principal towards what is wanted, as the mode allows.
func (c *cluster) checkDrift(a attempt) {
	p := a.principal
	if !a.automatic() {
		c.require(NoWriteIfSame, slices.Contains(a.by.ordered, p), "%s, whom the order does not name", a)
		return
	}
	forcedRemoval := c.orders.forcedRemoval(p, a.at)
	c.require(NoWriteIfSame, forcedRemoval || c.compares(p), "%s, who is not compared", a)
	c.require(NoWriteIfSame, forcedRemoval || c.mode() != desired.Alert, "%s in mode alert", a)
	// A grant or an acceptance may expire during the run.
	most, least := c.wanted(p, a.by.started).with(c.wanted(p, a.at)...), c.wanted(p, a.at)
	gained, lost := a.after.without(a.before), a.before.without(a.after)
	if c.contested(a.by, p) {
		seen := slices.Concat(c.readable(p, a.by.started)[1:]...)
		c.require(NoWriteIfSame, p == nodes || len(gained.without(most).without(seen)) == 0, "%s, which was neither wanted nor read", a)
		return
	}
	c.require(NoWriteIfSame, len(gained)+len(lost) > 0 || c.refusable(a), "%s, which changes nothing", a)
	c.require(NoWriteIfSame, len(gained.without(most)) == 0, "%s, but only %v is wanted", a, most)
	c.require(NoWriteIfSame, len(lost.without(least)) == len(lost) || (forcedRemoval && c.past.grantedAlone[p]), "%s, but %v is wanted", a, least)
	ordered := c.pushed(p).with(c.granted(p, a.by.started)...).with(standardEntry)
	c.require(NoWriteIfSame, p == nodes || ordered.covers(gained), "%s, which gives back access that was only accepted", a)
	c.require(NoWriteIfSame, len(lost) == 0 || forcedRemoval || c.mode() == desired.Enforce, "%s in mode %s", a, c.mode())
}

// checkBinding requires that a recreated role gets no entry unasked.
func (c *cluster) checkBinding(a attempt) {
	if p := a.principal; a.call == access.CreateEntry && c.past.bound[p] && c.recreated(p) {
		c.require(NoWriteIfSame, c.firstRecreated[p].After(a.by.started), "%s, which is not the role that was declared", a)
	}
}

// refusable reports whether EKS may refuse a write that is called for: the principal is too
// new, or the cluster is busy.
func (c *cluster) refusable(a attempt) bool {
	tooNew := a.at.Sub(c.past.unlogged[a.principal]) <= c.quirks.PrincipalDelay
	busy := c.quirks.BusyRefusesEntryCalls && c.status() != ekssim.Active
	return (tooNew || busy) && !slices.Equal(a.before, c.wanted(a.principal, a.at))
}

// checkRecord checks that when EKS gets a write, the table has the write's record, with the state that it replaces and
// no outcome yet.
func (c *cluster) checkRecord(a attempt) {
	records, err := c.Store.Writes(c.ctx, c.arn, a.by.run)
	c.must(err)
	if len(records) == 0 {
		c.require(RecordFirst, false, "%s, and its run has no journal", a)
		return
	}
	c.past.runs = append(c.past.runs, a.by.run)
	record := records[len(records)-1].Write
	same := record.Step.Call == a.call && record.Step.Principal == a.principal && record.Step.Policy == a.policy
	c.require(RecordFirst, same && record.Outcome == nil, "%s, but the last record is %+v", a, record)

	replaced := func(r rights) rights {
		switch {
		case a.policy != "":
			return r.about(string(a.policy.Name()))
		case a.call == access.UpdateEntry:
			return r.about("username", "group")
		}
		return r
	}
	stored, states := replaced(rightsIn(record.Before)), []rights{a.before}
	if c.contested(a.by, a.principal) {
		states = c.readable(a.principal, a.by.started)
	}
	truthful := slices.ContainsFunc(states, func(r rights) bool { return slices.Equal(replaced(r), stored) })
	c.require(RecordFirst, truthful || c.past.unlogged[a.principal].After(a.by.started), "%s, but its record says that it was %v", a, stored)
}

// checkFootprint checks that eksdrift leaves nothing of its own on a cluster.
func (c *cluster) checkFootprint(a attempt, call *gateway.Call) {
	onEntry := slices.Contains([]access.Call{
		access.CreateEntry, access.DeleteEntry, access.UpdateEntry, access.AssociatePolicy, access.DisassociatePolicy,
	}, a.call)
	c.require(Removable, onEntry && !bytes.Contains(call.Body, []byte(`"tags"`)), "%s with %s", a, call.Body)
}

// removalsPending reports whether a guard stands between a revocation or an expiry and its write.
func (c *cluster) removalsPending() bool {
	return slices.ContainsFunc(people(), func(p access.Principal) bool { return c.orders.forcedRemoval(p, c.clock.Now()) && c.drifted(p) })
}

// checkRemoval checks that nobody's access changes when every source is forgotten. Grants and revocations outlive the
// sources, so none may be pending.
func (w *world) checkRemoval() {
	if !w.oneIn(4) || slices.ContainsFunc(w.clusters, (*cluster).removalsPending) {
		return
	}
	written := len(w.EKS.Writes())
	if w.plot.baseline {
		w.commit(push.Request{Cluster: everyCluster, ForgetAll: true})
	}
	for _, c := range w.clusters {
		if c.orders.own.any() {
			w.commit(push.Request{Cluster: c.arn, ForgetAll: true})
		}
	}
	w.pass(time.Minute)
	w.pass(time.Hour)
	w.require(Removable, len(w.EKS.Writes()) == written, "forgetting every source led to %+v", w.EKS.Writes()[written:])
}
