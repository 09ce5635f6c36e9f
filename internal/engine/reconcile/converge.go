package reconcile

import (
	"context"
	"errors"
	"slices"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// maxRounds bounds how often a run writes and decides again. One round is the rule; another follows
// when reading back shows more to do, as after adopting an entry that someone else created.
const maxRounds = 3

// converge writes what a plan allows, reads back and decides again, until nothing more may be written.
// It returns the last plan. Only steps that pass approved are taken. An error leaves the ledger fit to store.
func (r *run) converge(ctx context.Context, current plan.Plan, approved func(drift.Step) bool) (plan.Plan, error) {
	for range maxRounds {
		due := access.Filter(current.Findings, func(v guard.Verdict) bool {
			// A read that lacks this run's own writes is no ground for more.
			return len(v.Steps) > 0 && !r.lagging(v.Principal) && len(access.Filter(v.Steps, approved)) == len(v.Steps)
		})
		if len(due) == 0 {
			break
		}
		touched, err := r.repair(ctx, due)
		if err == nil {
			err = r.readBack(ctx, touched)
		}
		if err != nil {
			return current, err
		}
		current = r.decide(nil).Plan
	}
	if !r.live.Described() || r.replaced() {
		return current, nil
	}
	if controls, changed := r.in.YieldToDeclarations(); changed {
		if err := r.setControls(ctx, controls); err != nil {
			return current, err
		}
		current = r.decide(nil).Plan
	}
	r.tidyControls(ctx)
	return current, nil
}

// repair takes the steps of some verdicts, and returns the principals to read back.
func (r *run) repair(ctx context.Context, verdicts []guard.Verdict) (touched []access.Principal, halted error) {
	why := map[access.Principal]guard.Verdict{}
	for _, v := range verdicts {
		if why[v.Principal].Trigger == guard.Drift {
			why[v.Principal] = v
		}
		r.expected[v.Principal] = r.live.Entry(v.Principal)
	}
	r.in.Ledger.BeginRepairs(r.atNow(), verdicts)
	writesBefore, abandoned := len(r.writes), map[access.Principal]bool{}
	for _, step := range guard.Steps(verdicts) {
		p, entry := step.Principal, r.expected[step.Principal]
		touched = append(touched, p)
		// Two findings can be about one policy, as when a grant expires on top of undeclared
		// access. Both rest on the same read, so the second write might undo the first.
		outdated := step.Policy != "" && !entry.Scope(step.Policy).Equal(r.live.Entry(p).Scope(step.Policy))
		if halted != nil || abandoned[p] || outdated || step.Apply(entry).Equal(entry) {
			r.in.Ledger.SkipWrite(r.ID, step)
			continue
		}
		outcome, err := r.write(ctx, intent{
			step: step, reason: why[p].Reason, needsAdmin: step.RemovesAdmin, limited: r.limited(step, verdicts),
			checkpoint: len(r.writes) == writesBefore,
		})
		if err != nil {
			r.in.Ledger.SkipWrite(r.ID, step)
		}
		// A refusal halts nothing: the next plan meets the same guard, and so tells on-call.
		if refusal, refused := errors.AsType[*guard.RefusedError](err); !refused {
			halted = err
		} else if refusal.Guard == guard.LastAdmin {
			// The admins are not as they were read, and the next plan must see that.
			touched = append(touched, r.in.Desired.Admins()...)
		}
		// Without the entry, or with an entry that is not as it was read, the principal's other steps would be guesswork.
		abandoned[p] = outcome.Effect == journal.Overtaken || (step.Call == access.CreateEntry && outcome.Effect != journal.Applied)
	}
	return access.Set(touched), halted
}

// limited returns the removal as which a step counts against the removal limits, or nil if the step does not count.
func (r *run) limited(step drift.Step, verdicts []guard.Verdict) *guard.Removal {
	if !step.Removes || r.Actor.OverLimit {
		return nil
	}
	for _, v := range verdicts {
		if v.Limited() && slices.ContainsFunc(v.Steps, step.Equal) {
			return &guard.Removal{Cluster: r.loaded.Cluster, Of: v.Occurrence, Reversal: v.Reversal}
		}
	}
	return nil
}

// tidyControls forgets the grants that are over and the overrides that the sources have caught
// up with. If someone else has changed the controls meanwhile, the next run does that.
func (r *run) tidyControls(ctx context.Context) {
	grants := r.in.Controls.Grants
	controls, changed := r.in.TidyControls(r.live, r.Now)
	if !changed {
		return
	}
	if err := r.setControls(ctx, controls); err != nil {
		r.log.InfoContext(ctx, "ended orders are kept until the next run", "error", err)
		return
	}
	// A grant keeps its principal's entry from being deleted, so what is left of the entry is read again.
	for _, grant := range grants {
		if len(controls.GrantsOf(grant.Principal)) == 0 && r.live.Entry(grant.Principal) != nil {
			r.in.Ledger.Recheck(grant.Principal, r.Clock.Now())
		}
	}
}
