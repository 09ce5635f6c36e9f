package campaign

import (
	"encoding/json"
	"slices"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
)

// stopFaults ends the faults, and waits until an audit and all that follows from it write nothing.
func (w *world) stopFaults() {
	const maxAudits = 6
	w.say("==== the faults stop")
	w.faultRates = faultRates{}
	for _, c := range w.clusters {
		c.lieOnce = false
	}
	w.pass(max(w.outage.until.Sub(w.clock.Now()), 0).Truncate(time.Second))
	for range maxAudits {
		written := len(w.EKS.Writes())
		w.pass(time.Hour)
		if w.runRechecks() && !slices.ContainsFunc(w.clusters, (*cluster).undiscovered) &&
			len(w.EKS.Writes()) == written && len(w.pendingEvents) == 0 {
			return
		}
	}
	for _, c := range w.clusters {
		remembered, err := json.Marshal(c.stored().Ledger)
		w.must(err)
		w.say("%s: %s", c, remembered)
	}
	w.require(Converges, false, "eksdrift is still busy after %d audits", maxAudits)
}

// undiscovered reports whether a managed cluster has yet to be audited for the first time, or since it was rebuilt.
func (c *cluster) undiscovered() bool {
	return c.managed() && c.status() != gone && !c.past.audited.After(c.past.since)
}

// runRechecks moves the clock from one recheck to the next, and reports whether none is left.
func (w *world) runRechecks() bool {
	const maxRechecks = 8
	for range maxRechecks {
		dues, err := w.Store.Due(w.ctx, w.clock.Now().Add(24*time.Hour))
		recurs := func(due *table.Due) bool {
			// A source that waits for its cluster is tried for ever.
			c := w.cluster(due.Cluster)
			return (c != nil && c.awaited() && due.Task == table.TaskRecheck) ||
				slices.Contains([]table.Task{table.TaskAudit, table.TaskDiscover, table.TaskList, table.TaskHealth}, due.Task)
		}
		w.must(err)
		dues = slices.DeleteFunc(dues, recurs)
		// An audit that a run has just asked for is no part of the rota.
		asked, err := w.Store.Due(w.ctx, w.clock.Now())
		w.must(err)
		dues = append(dues, slices.DeleteFunc(asked, func(due *table.Due) bool {
			c := w.cluster(due.Cluster)
			return due.Task != table.TaskAudit || c == nil || c.awaited()
		})...)
		if len(dues) == 0 {
			return true
		}
		var wait time.Duration
		if c := w.cluster(dues[0].Cluster); c != nil {
			wait = c.stored().Ledger.NextRun().Sub(w.clock.Now())
		}
		w.pass(max(wait.Truncate(time.Second), timing.Lag) + time.Second)
	}
	return false
}

// checkConvergence requires that everything which may be repaired is repaired. Holds and removal limits wait for a
// person, so the check overrides them as a person would.
func (w *world) checkConvergence() {
	overridden := false
	for _, c := range w.clusters {
		left := slices.DeleteFunc(everyone(), c.converged)
		for _, p := range left {
			w.require(Converges, c.waitsForPerson(p), "%s on %s is left with %v, and nothing holds it", p.Name(), c, c.live(p))
		}
		if len(left) > 0 {
			c.reconcileAs(true, true)
			overridden = true
		}
	}
	if overridden {
		w.stopFaults()
	}
	for _, c := range w.clusters {
		for _, p := range everyone() {
			c.require(Converges, c.converged(p), "%s has %v, and %v is wanted in mode %s", p.Name(), c.live(p), c.wanted(p, w.clock.Now()), c.mode())
		}
	}
}

// waitsForPerson reports whether on-call has been told that a principal's repair is left to them: by a removal limit,
// or by the hold of a change that the pipeline or an undo did make.
func (c *cluster) waitsForPerson(p access.Principal) bool {
	for _, item := range c.openFindings() {
		if item.Principal == p && (item.Guard == guard.RemovalLimit || c.past.holdable[p]) {
			return true
		}
	}
	return false
}

// converged reports whether a principal is as wanted, as far as the mode and the guards allow.
func (c *cluster) converged(p access.Principal) bool {
	live, wanted := c.live(p), c.wanted(p, c.clock.Now())
	missing, extra := wanted.without(live), live.without(wanted)
	lastAdmin := extra.has(clusterAdmin) && !slices.ContainsFunc(people(), func(other access.Principal) bool {
		return other != p && c.declared(other).has(clusterAdmin) && c.live(other).has(clusterAdmin) && !c.recreated(other)
	})
	protected := wanted == nil && (p == nodes || (p == breakGlass && c.past.breakGlass))
	switch {
	case c.status() == gone:
		return true
	case c.orders.revoked(p) && c.maxMode == desired.Enforce:
		return live == nil || lastAdmin || protected
	case c.maxMode == desired.Enforce && !lastAdmin && slices.ContainsFunc(c.past.granted[p], extra.has):
		// A grant ends in every mode.
		return false
	case !c.compares(p), c.mode() == desired.Alert, live == nil && c.masksAWSAuth(p), c.recreated(p) && len(missing) > 0:
		return true
	case c.mode() == desired.Repair:
		// Changing a username takes the old one away.
		return len(missing.without(missing.about("username"))) == 0
	case lastAdmin && wanted != nil:
		return len(missing) == 0 && slices.Equal(extra, extra.about(string(access.ClusterAdminPolicy)))
	}
	return len(missing) == 0 && (len(extra) == 0 || lastAdmin || protected || c.recreated(p) && wanted != nil)
}

// masksAWSAuth reports whether only the baseline asks for a principal's entry, with less than cluster admin, on a
// cluster that still reads aws-auth.
func (c *cluster) masksAWSAuth(p access.Principal) bool {
	return c.simulated().Spec().AuthenticationMode == ekssim.APIAndConfigMap &&
		c.orders.own.declared(p) == nil && !c.declared(p).has(clusterAdmin)
}
