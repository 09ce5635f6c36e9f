// Package plan puts the rules together. Decide, in this file, takes stored state, events, a read and the
// time to a verdict on every finding and the next ledger. `plan`, audits and repairs all decide through it.
package plan

import (
	"fmt"
	"slices"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Decision is what follows from one read of a cluster.
type Decision struct {
	Plan
	// Ledger is the successor of the input's ledger.
	Ledger ledger.Ledger
	// NeedsAudit is set when something may have changed that only a read of the whole cluster will find.
	NeedsAudit bool
}

// Decide returns the verdicts on what was read, and the next ledger. It changes nothing that it is given.
// events is nil in a dry run, and after a run's own writes. live is zero if the cluster could not be read.
func Decide(in Input, events *Events, live drift.Live, run control.Run) Decision {
	in = in.WithoutLapsed(live, run.Now)
	in.Doors = in.Doors.For(live.Cluster.Created)
	before, watching := in.Ledger, in.watching(events)
	in.Ledger = in.Ledger.Clone()
	next := &in.Ledger
	needsAudit := events != nil && in.record(next, *events, run.Now)
	next.Reconsider(func(p access.Principal) ledger.Allowance { return in.allowance(p, run.Now) }, in.Controls.Revokes, run.Now)
	if live.Described() && next.Cluster.Replaced(live.Cluster) {
		return Decision{Without(in.Stored.Cluster, Unknown, "the cluster was deleted and created anew"), *next, needsAudit}
	}

	// What differs, who caused it, and when may it be written?
	reading := ledger.Reading{
		Run: run, Live: live, Settings: in.Desired.Settings, Managed: in.Stored.Managed(), Controls: in.Controls,
		Pushed: desired.Latest(in.Stored.Pointer.Revisions()).Pushed, Deaf: in.Stack.Deaf, Doors: in.Doors,
		Surveyed: before.Cluster.Surveyed || in.bornManaged(live.Cluster.Created, run.Now),
	}
	cases := next.ObserveKinds(reading, watching)
	if live.Described() {
		cases = append(cases, in.observeEntries(reading, events)...)
	}
	in.recordGlimpses(next, events, live, run.Now)
	slices.SortStableFunc(cases, func(a, b guard.Case) int { return a.Compare(b.Key) })

	// What forbids the write?
	verdicts := guard.Decide(in.Situation(live, run), cases)
	next.KeepVerdicts(verdicts)
	if events != nil {
		in.noticeGroups(next, before.NewEvents(events.Changes), run.Now)
		// What a push brings to light was not changed just now.
		asBefore := func(v guard.Verdict) bool { return before.Of(v.Principal).Declared == next.Of(v.Principal).Declared }
		next.RecordMissedEvents(reading, access.Filter(verdicts, asBefore))
	}
	modeBefore, plan := before.Cluster.AuthMode, in.plan(live, verdicts)
	if run.Actor.IsPerson() {
		plan.Notes = append(plan.Notes, in.adviceOnEntries(live)...)
	}
	if live.Kubernetes != nil && run.Actor.IsPerson() {
		plan.Notes = append(plan.Notes, powerNotes(live.Access(plan.Cluster, run.Now, nil))...)
	}
	return Decision{plan, *next, needsAudit || (modeBefore != "" && modeBefore != next.Cluster.AuthMode)}
}

// observeEntries enters a read of the cluster and its entries in the input's ledger, which Decide has cloned,
// and returns their findings.
func (in *Input) observeEntries(r ledger.Reading, events *Events) []guard.Case {
	next := &in.Ledger
	if !r.Live.Cluster.HasEntries() {
		next.Postpone()
	}
	next.Learnt = in.Declared.Learnt
	next.Cluster.Surveyed = in.baselineOnly() && (r.Surveyed || r.Live.Whole || events.completeAudit(r.Live))
	var noAdmin []drift.Finding
	if in.Stored.HasOwnSource() {
		// A cluster with only baselines is not asked to have an admin, since a baseline answers only for its own principals.
		noAdmin = drift.CompareAdmins(r.Live)
	}
	cases, lastPush := next.ObserveCluster(r, noAdmin), in.lastPush()
	for _, p := range r.Live.Principals() {
		cases = append(cases, next.Observe(r, in.subject(p, r.Live, r.Run, lastPush))...)
	}
	return cases
}

func (in Input) plan(live drift.Live, verdicts []guard.Verdict) Plan {
	if !live.Described() {
		plan := Without(in.Stored.Cluster, Unknown, "the cluster could not be read")
		plan.Findings = append(plan.Findings, verdicts...)
		return plan
	}
	plan := Without(live.Cluster.ARN, Clean, "")
	plan.Mode, plan.AuthMode = in.Mode(), live.Cluster.AuthMode
	plan.Findings, plan.Notes = verdicts, in.withCoverage(drift.Notes(live))
	if live.AllAdmins {
		plan.Admins = live.Admins()
	}
	switch {
	case !live.Cluster.Running():
		plan.State, plan.Reason = Unknown, fmt.Sprintf("the cluster's status is %s", live.Cluster.Status)
	case !in.Stored.Managed():
		plan.State = Unmanaged
	case !live.Cluster.HasEntries():
		plan.State = NotCovered
	case !live.Whole:
		plan.State, plan.Reason = Unknown, "the cluster was not read whole"
	case len(verdicts) > 0:
		plan.State = Drift
	}
	if !in.Stored.Managed() {
		return plan
	}
	return plan.withGaps(gapsOf(live.Surveys))
}
