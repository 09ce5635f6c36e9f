package campaign

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
)

func (a attempt) String() string {
	return fmt.Sprintf("%s #%d called %s on %s, taking it from %v to %v",
		a.by.name, a.by.number, a.call, a.principal.Name(), a.before, a.after)
}

// automatic reports whether eksdrift chose the write, and not a person who named the principal.
func (a attempt) automatic() bool { return a.by.ordered == nil }

// checkLockout checks that a write locks nobody out. worked says whether the entry admitted anyone before the write.
func (w *world) checkLockout(a attempt, worked bool) {
	p := a.principal
	w.require(NoLockout, slices.Contains(everyone(), p), "%s, but that entry is AWS's", a)
	if a.call == access.DeleteEntry && a.automatic() {
		w.require(NoLockout, p != nodes && (p != breakGlass || !w.past.breakGlass), "%s, but that entry is protected", a)
	}
	if !worked || !a.before.has(clusterAdmin) || a.after.has(clusterAdmin) || w.othersMadeAdmin(a) {
		return
	}
	isAdmin := func(r rights) bool { return r.has(clusterAdmin) }
	remains := slices.ContainsFunc(people(), func(other access.Principal) bool {
		changing := len(w.unseen(other, a.by.lastRead)) > 0 || w.past.unlogged[other].After(a.by.lastRead)
		return other != p && isAdmin(w.orders.declared(other)) && (changing || w.works(other)) &&
			slices.ContainsFunc(w.readable(other, a.by.lastRead), isAdmin)
	})
	w.require(NoLockout, remains, "%s, and no working admin remains", a)
}

// othersMadeAdmin reports whether the admin access that a write took away was someone else's
// doing, and too new for the session to know of.
func (w *world) othersMadeAdmin(a attempt) bool {
	for _, write := range w.unseen(a.principal, a.by.started) {
		if w.past.writers[write.RequestID] != a.by && rightsOf(write.After).has(clusterAdmin) && !rightsOf(write.Before).has(clusterAdmin) {
			return true
		}
	}
	return false
}

// checkDrift checks that a write moves its principal towards what is wanted, as the mode allows.
func (w *world) checkDrift(a attempt) {
	p := a.principal
	if !a.automatic() {
		w.require(NoWriteIfSame, slices.Contains(a.by.ordered, p), "%s, whom the order does not name", a)
		return
	}
	forcedRemoval := w.orders.forcedRemoval(p, a.at)
	w.require(NoWriteIfSame, forcedRemoval || w.mode() != desired.Alert, "%s in mode alert", a)
	// A grant may expire during the run.
	most, least := w.wanted(p, a.by.started), w.wanted(p, a.at)
	gained, lost := a.after.without(a.before), a.before.without(a.after)
	if w.contested(a.by, p) {
		seen := slices.Concat(w.readable(p, a.by.started)[1:]...)
		w.require(NoWriteIfSame, p == nodes || len(gained.without(most).without(seen)) == 0, "%s, which was neither wanted nor read", a)
		return
	}
	w.require(NoWriteIfSame, len(gained)+len(lost) > 0 || w.refusable(a), "%s, which changes nothing", a)
	w.require(NoWriteIfSame, len(gained.without(most)) == 0, "%s, but only %v is wanted", a, most)
	w.require(NoWriteIfSame, len(lost.without(least)) == len(lost) || w.orders.grantedAlone(p), "%s, but %v is wanted", a, least)
	w.require(NoWriteIfSame, len(lost) == 0 || forcedRemoval || w.mode() == desired.Enforce, "%s in mode %s", a, w.mode())
}

// checkBinding requires that a recreated role gets no entry unasked.
func (w *world) checkBinding(a attempt) {
	if p := a.principal; a.call == access.CreateEntry && w.past.bound[p] && w.recreated(p) {
		w.require(NoWriteIfSame, w.past.firstRecreated[p].After(a.by.started), "%s, which is not the role that was declared", a)
	}
}

// refusable reports whether EKS may refuse a write that is called for: the principal is too
// new, or the cluster is busy.
func (w *world) refusable(a attempt) bool {
	tooNew := a.at.Sub(w.past.unlogged[a.principal]) <= w.quirks.PrincipalDelay
	busy := w.quirks.BusyRefusesEntryCalls && w.cluster.Spec().Status != "ACTIVE"
	return (tooNew || busy) && !slices.Equal(a.before, w.wanted(a.principal, a.at))
}

// checkRecord checks that when EKS gets a write, the table has the write's record, with the state that it replaces and
// no outcome yet.
func (w *world) checkRecord(a attempt) {
	records, err := w.Store.Writes(w.ctx, prod, a.by.run)
	w.must(err)
	if len(records) == 0 {
		w.require(RecordFirst, false, "%s, and its run has no journal", a)
		return
	}
	w.past.runs = append(w.past.runs, a.by.run)
	record := records[len(records)-1].Write
	same := record.Step.Call == a.call && record.Step.Principal == a.principal && record.Step.Policy == a.policy
	w.require(RecordFirst, same && record.Outcome == nil, "%s, but the last record is %+v", a, record)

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
	if w.contested(a.by, a.principal) {
		states = w.readable(a.principal, a.by.started)
	}
	truthful := slices.ContainsFunc(states, func(r rights) bool { return slices.Equal(replaced(r), stored) })
	w.require(RecordFirst, truthful || w.past.unlogged[a.principal].After(a.by.started), "%s, but its record says that it was %v", a, stored)
}

// checkFootprint checks that eksdrift leaves nothing of its own on a cluster.
func (w *world) checkFootprint(a attempt, c *gateway.Call) {
	onEntry := slices.Contains([]access.Call{
		access.CreateEntry, access.DeleteEntry, access.UpdateEntry, access.AssociatePolicy, access.DisassociatePolicy,
	}, a.call)
	w.require(Removable, onEntry && !bytes.Contains(c.Body, []byte(`"tags"`)), "%s with %s", a, c.Body)
}

// removalsPending reports whether a guard stands between a revocation or an expiry and its write.
func (w *world) removalsPending() bool {
	return slices.ContainsFunc(people(), func(p access.Principal) bool { return w.orders.forcedRemoval(p, w.clock.Now()) && w.drifted(p) })
}

// checkRemoval checks that nobody's access changes when every source is forgotten. Grants and revocations outlive the
// sources, so none may be pending.
func (w *world) checkRemoval() {
	if !w.oneIn(4) || w.removalsPending() {
		return
	}
	written := len(w.EKS.Writes())
	w.commit(push.Request{ForgetAll: true})
	w.pass(time.Minute)
	w.pass(time.Hour)
	w.require(Removable, len(w.EKS.Writes()) == written, "forgetting the cluster led to %+v", w.EKS.Writes()[written:])
}
