package campaign

import (
	"encoding/json"
	"slices"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// stopFaults ends the faults, and waits until an audit and all that follows from it write nothing.
func (w *world) stopFaults() {
	const maxAudits = 6
	w.say("==== the faults stop")
	w.faultRates = faultRates{}
	for range maxAudits {
		written := len(w.EKS.Writes())
		w.pass(time.Hour)
		if rested := w.runRechecks(); rested && len(w.EKS.Writes()) == written && len(w.pendingEvents) == 0 {
			return
		}
	}
	remembered, err := json.Marshal(w.ledger())
	w.must(err)
	w.say("%s", remembered)
	w.require(Converges, false, "eksdrift is still busy after %d audits", maxAudits)
}

// runRechecks moves the clock from one recheck to the next, and reports whether none is left.
func (w *world) runRechecks() bool {
	const maxRechecks = 8
	for range maxRechecks {
		dues, err := w.Store.Due(w.ctx, w.clock.Now().Add(24*time.Hour))
		recurs := func(due *table.Due) bool {
			return slices.Contains([]table.Task{table.TaskAudit, table.TaskDiscover, table.TaskList, table.TaskHealth}, due.Task)
		}
		w.must(err)
		if len(slices.DeleteFunc(dues, recurs)) == 0 {
			return true
		}
		wait := w.ledger().NextRun().Sub(w.clock.Now())
		w.pass(max(wait.Truncate(time.Second), timing.Lag) + time.Second)
	}
	return false
}

func (w *world) ledger() *ledger.Ledger {
	state, err := w.Store.Load(w.ctx, prod)
	w.must(err)
	if err != nil {
		return &ledger.Ledger{}
	}
	return &state.Ledger
}

// checkConvergence requires that everything which may be repaired is repaired. Holds and removal limits wait for a
// person, so the check overrides them as a person would.
func (w *world) checkConvergence() {
	left := slices.DeleteFunc(everyone(), w.converged)
	if len(left) > 0 {
		stored := w.ledger()
		for _, p := range left {
			waits := slices.ContainsFunc(stored.Findings(), func(r *ledger.OpenFinding) bool {
				return r.Principal == p && (r.Guard == guard.RemovalLimit || (stored.Principals[p].Hold != nil && w.past.holdable[p]))
			})
			w.require(Converges, waits, "%s is left with %v, and nothing holds it", p.Name(), w.live(p))
		}
		w.reconcileAs(true, true)
		w.stopFaults()
	}
	for _, p := range everyone() {
		w.require(Converges, w.converged(p), "%s has %v, and %v is wanted in mode %s", p.Name(), w.live(p), w.wanted(p, w.clock.Now()), w.mode())
	}
}

// converged reports whether a principal is as wanted, as far as the mode and the guards allow.
func (w *world) converged(p access.Principal) bool {
	live, wanted := w.live(p), w.wanted(p, w.clock.Now())
	missing, extra := wanted.without(live), live.without(wanted)
	lastAdmin := extra.has(clusterAdmin) && !slices.ContainsFunc(people(), func(other access.Principal) bool {
		return other != p && w.orders.declared(other).has(clusterAdmin) && w.live(other).has(clusterAdmin) && !w.recreated(other)
	})
	protected := wanted == nil && (p == nodes || (p == breakGlass && w.past.breakGlass))
	switch {
	case w.orders.revoked(p) && w.maxMode == desired.Enforce:
		return live == nil || lastAdmin || protected
	case w.maxMode == desired.Enforce && !lastAdmin && slices.ContainsFunc(w.past.granted[p], extra.has):
		// A grant ends in every mode.
		return false
	case w.mode() == desired.Alert, w.recreated(p) && len(missing) > 0:
		return true
	case w.mode() == desired.Repair:
		// Changing a username takes the old one away.
		return len(missing.without(missing.about("username"))) == 0
	case lastAdmin && wanted != nil:
		return len(missing) == 0 && slices.Equal(extra, extra.about(string(access.ClusterAdminPolicy)))
	}
	return len(missing) == 0 && (len(extra) == 0 || lastAdmin || protected || w.recreated(p) && wanted != nil)
}
