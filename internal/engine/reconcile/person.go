package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch"
)

// DryRun is what a person's run would do, and what that was decided on.
type DryRun struct {
	Plan plan.Plan
	// Input has the roles of permission sets as IAM gave them.
	Input plan.Input
	Live  drift.Live
}

// Try reads a cluster whole and makes a dry run. It needs no table. A cluster that cannot be read whole is unknown.
func Try(ctx context.Context, reader watch.Reader, in plan.Input, actor control.Actor, now time.Time) DryRun {
	in, live, err := reader.Whole(ctx, in)
	if in.Ledger.Cluster.Replaced(live.Cluster) {
		in.Ledger.Reset()
	}
	result := plan.Decide(in, nil, live, control.Run{Actor: actor, Now: now}).Plan
	if err != nil {
		result = result.Failed(err)
	}
	return DryRun{Plan: result, Input: in, Live: live}
}

// Plan is Try for a cluster's stored desired state.
func (r *Reconciler) Plan(ctx context.Context, cluster access.ClusterARN, actor control.Actor) (plan.Plan, error) {
	_, in, err := r.load(ctx, cluster)
	if err != nil || in.Unmanaged() {
		return plan.Without(cluster, plan.Unmanaged, ""), err
	}
	return Try(ctx, r.Clusters.Reader(cluster), in, actor, r.Clock.Now()).Plan, nil
}

// Result is what a person's run did, and how the run left the cluster.
type Result struct {
	// Plan holds the findings that remain.
	plan.Plan
	Run      journal.RunID     `json:"run,omitempty"`
	Repaired []guard.Verdict   `json:"repaired"`
	Writes   []journal.Written `json:"writes"`
}

// NewResult sums up a run. A finding counts as repaired only if its principal was written to, and a later read showed
// nothing left of it.
func NewResult(before []guard.Verdict, after plan.Plan, writes []journal.Written) Result {
	result := Result{Plan: after, Repaired: []guard.Verdict{}, Writes: append([]journal.Written{}, writes...)}
	if len(writes) > 0 {
		result.Run = writes[0].Run
	}
	for _, v := range before {
		written := slices.ContainsFunc(writes, func(w journal.Written) bool { return w.Step.Principal == v.Principal && w.MayHaveHappened() })
		remains := slices.ContainsFunc(after.Findings, func(left guard.Verdict) bool {
			// An entry that was created without its policies remains under another key.
			return left.Key == v.Key || slices.ContainsFunc(left.Fix(), func(s drift.Step) bool { return slices.ContainsFunc(v.Steps, s.Equal) })
		})
		if written && !remains {
			result.Repaired = append(result.Repaired, v)
		}
	}
	return result
}

// Run reconciles a whole cluster for a person, who has approved a plan. The cluster is read again under
// the lease. Of what has come up since, only giving declared access back to that plan's principals goes ahead.
func (r *Reconciler) Run(ctx context.Context, shown plan.Plan, actor control.Actor) (Result, error) {
	steps := map[access.Principal][]drift.Step{}
	for _, step := range shown.Steps() {
		steps[step.Principal] = append(steps[step.Principal], step)
	}
	approved := func(step drift.Step) bool {
		return slices.ContainsFunc(steps[step.Principal], func(s drift.Step) bool { return s.Equal(step) || !step.Removes })
	}
	after, writes := shown, []journal.Written{}
	err := r.withRun(ctx, shown.Cluster, actor, func(ctx context.Context, run *run) (err error) {
		after, err = run.reconcileWhole(ctx, approved)
		writes = run.writes
		return err
	})
	if err != nil {
		after = after.Failed(err)
	}
	return NewResult(access.Filter(shown.Findings, func(v guard.Verdict) bool { return len(v.Steps) > 0 }), after, writes), err
}

// reconcileWhole is a person's run on a loaded cluster: read, decide, write, record.
func (r *run) reconcileWhole(ctx context.Context, approved func(drift.Step) bool) (result plan.Plan, err error) {
	result = plan.Without(r.loaded.Cluster, plan.Unknown, "")
	r.in, r.live, err = r.reader.Whole(ctx, r.in)
	switch {
	case err != nil:
		return result, fmt.Errorf("nothing was written, since the cluster could not be read whole: %w", err)
	case r.replaced():
		err := errors.New("the cluster was deleted and created anew, so its sources are retired; push again")
		return result, errors.Join(err, r.retire(ctx))
	}
	r.sight(r.Now)
	// A person brings no events, but what the run finds is evidence of events that never came.
	decision := r.decide(&plan.Events{InputVersion: r.in.Ledger.Cluster.InputVersion})
	result, err = r.converge(ctx, decision.Plan, approved)
	tx := r.begin()
	if err == nil {
		tx.SaveAudit(result.Audit(r.loaded.Audit, r.Now), r.live)
	}
	// A person's credentials say nothing of the stack's outage. Whoever has mended the stack's should not have to wait, though.
	r.askForAudit(tx, r.in.Ledger.Outage != nil)
	r.in.Ledger.PageExposures(r.loaded.Cluster, r.Now)
	return result, errors.Join(err, r.finish(ctx, tx))
}
