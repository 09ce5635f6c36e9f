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
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch/entries"
)

// Look reads a cluster whole and says what a person's run would do. It writes nothing, and
// needs no table. A cluster that cannot be read whole is unknown.
func Look(ctx context.Context, surveyor entries.Surveyor, basis plan.Basis, caller plan.Caller, now time.Time) (plan.Plan, drift.Live) {
	live, err := surveyor.Whole(ctx, &basis)
	if !entries.Usable(err) {
		return plan.Without(basis.Stored.Cluster, plan.Unknown, err.Error()), live
	}
	if basis.Ledger.Cluster.Replaced(live.Cluster) {
		basis.Ledger.Reset()
	}
	result := basis.Make(live, caller, now)
	if err != nil {
		result.State, result.Reason = plan.Unknown, err.Error()
	}
	return result, live
}

// Plan is Look for a cluster's stored desired state.
func (r *Reconciler) Plan(ctx context.Context, cluster access.ClusterARN, caller plan.Caller) (plan.Plan, error) {
	_, basis, err := r.load(ctx, cluster)
	if err != nil {
		return plan.Plan{}, err
	}
	if !basis.Stored.Managed() && len(basis.Controls.Principals()) == 0 {
		return plan.Without(cluster, plan.Unmanaged, ""), nil
	}
	result, _ := Look(ctx, r.Clusters.Surveyor(cluster), basis, caller, r.Clock.Now())
	return result, nil
}

// Result is what a person's run did, and how it left the cluster.
type Result struct {
	// Plan holds the findings that remain.
	plan.Plan
	Run      journal.RunID     `json:"run,omitempty"`
	Repaired []guard.Verdict   `json:"repaired"`
	Writes   []journal.Written `json:"writes"`
}

// Run reconciles a whole cluster for a person, who has approved a plan. The cluster is read
// again under the lease. Of what has come up since, only giving declared access back to the
// principals of that plan goes ahead.
func (r *Reconciler) Run(ctx context.Context, approved plan.Plan, caller plan.Caller) (Result, error) {
	result := Result{Plan: approved, Repaired: []guard.Verdict{}, Writes: []journal.Written{}}
	steps := map[access.Principal][]drift.Step{}
	for _, step := range approved.Steps() {
		steps[step.Principal] = append(steps[step.Principal], step)
	}
	allowed := func(step drift.Step) bool {
		return slices.ContainsFunc(steps[step.Principal], func(s drift.Step) bool { return s.Equal(step) || !step.Removes })
	}
	err := r.withRun(ctx, approved.Cluster, caller, func(ctx context.Context, run *run) (err error) {
		if run.live, err = run.surveyor.Whole(ctx, &run.basis); err != nil {
			result.Plan = plan.Without(approved.Cluster, plan.Unknown, err.Error())
			return fmt.Errorf("nothing was written, since the cluster could not be read whole: %w", err)
		}
		if run.state.Ledger.Cluster.Replaced(run.live.Cluster) {
			return errors.Join(errors.New("the cluster was deleted and created anew, so its sources are retired; push again"), run.retire(ctx, run.live.Cluster.Created))
		}
		result.Plan, err = run.converge(ctx, allowed)
		result.Writes = append(result.Writes, run.writes...)
		if len(run.writes) > 0 {
			result.Run = run.caller.Run
		}
		tx := run.begin()
		if err != nil {
			result.State, result.Reason = plan.Unknown, err.Error()
			return errors.Join(err, run.finish(ctx, tx))
		}
		run.tidyControls(ctx)
		run.state.Ledger.ReadSucceeded(true)
		tx.SaveAudit(result.Audit(run.state.Audit, run.started), run.live)
		return run.finish(ctx, tx)
	})
	for _, v := range approved.Findings {
		written := slices.ContainsFunc(result.Writes, func(w journal.Written) bool { return w.Step.Principal == v.Principal && w.MayHaveHappened() })
		if written && len(v.Steps) > 0 && !slices.ContainsFunc(result.Findings, func(left guard.Verdict) bool { return left.Key == v.Key }) {
			result.Repaired = append(result.Repaired, v)
		}
	}
	return result, err
}
