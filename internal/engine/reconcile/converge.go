package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch/entries"
)

// maxRounds bounds how often a run plans and writes. One round is the rule; another follows
// when reading back shows more to do, as after adopting an entry that someone else created.
const maxRounds = 3

// converge plans, writes and reads back until nothing more may be written, and returns the
// last plan. Only steps that pass allowed are taken. An error leaves the ledger fit to store.
func (r *run) converge(ctx context.Context, allowed func(drift.Step) bool) (plan.Plan, error) {
	ledger := r.state.Ledger
	for round := 0; ; round++ {
		r.basis.Stack.Removals = r.state.Stack.Removals
		current := r.basis.Make(r.live, r.caller, r.started)
		if round == 0 {
			ledger.NoteUnheard(r.basis.Reading(r.live, r.caller, r.started), current.Findings)
		}
		todo := slices.DeleteFunc(slices.Clone(current.Findings), func(v guard.Verdict) bool {
			// A read that lacks this run's own writes is no ground for more.
			return len(v.Steps) == 0 || r.lagging(v.Principal) || slices.ContainsFunc(v.Steps, func(s drift.Step) bool { return !allowed(s) })
		})
		if len(todo) == 0 || round == maxRounds {
			ledger.Conclude(current.Findings)
			return current, nil
		}

		ledger.Begin(r.reading(), todo)
		touched, err := r.repair(ctx, todo)
		if err == nil {
			err = r.readBack(ctx, touched)
		}
		if err != nil {
			// What was not to be written is as true as before; the rest awaits the next run.
			ledger.Conclude(slices.DeleteFunc(current.Findings, func(v guard.Verdict) bool { return len(v.Steps) > 0 }))
			return current, err
		}
	}
}

// repair takes the steps of some verdicts, and returns the principals to read back.
func (r *run) repair(ctx context.Context, verdicts []guard.Verdict) ([]access.Principal, error) {
	why := map[access.Principal]guard.Verdict{}
	for _, v := range verdicts {
		if why[v.Principal].Mandate == "" {
			why[v.Principal] = v
		}
		r.entries[v.Principal] = r.live.Entry(v.Principal)
	}
	var touched []access.Principal
	halted := r.checkpoint(ctx, r.begin())
	abandoned := map[access.Principal]bool{}
	for _, step := range guard.Steps(verdicts) {
		p := step.Principal
		touched = append(touched, p)
		// Two findings can be about one policy, as when a grant expires on top of undeclared
		// access. Both were judged by the same read, so the second might undo the first.
		outdated := step.Policy != "" && !r.entries[p].Scope(step.Policy).Equal(r.live.Entry(p).Scope(step.Policy))
		if halted != nil || abandoned[p] || outdated || step.Apply(r.entries[p]).Equal(r.entries[p]) {
			r.state.Ledger.Skipped(r.caller.Run, step)
			continue
		}
		outcome, err := r.write(ctx, intent{step: step, reason: why[p].Reason, needsAdmin: step.RemovesAdmin, limited: r.limited(step, verdicts)})
		if err != nil {
			r.state.Ledger.Skipped(r.caller.Run, step)
		}
		if _, refused := errors.AsType[*guard.RefusedError](err); !refused {
			halted = err
		} else {
			// The admins are not as they were read, and the next plan must see that.
			touched = append(touched, r.basis.Desired.Admins()...)
		}
		// Without its entry, or with one that is not as it was read, the rest would be guesswork.
		abandoned[p] = outcome.Effect == journal.Overtaken || (step.Call == access.CreateEntry && outcome.Effect != journal.Applied)
	}
	return access.Set(touched), halted
}

// limited returns the finding under which a step counts against the removal limits, if it does.
func (r *run) limited(step drift.Step, verdicts []guard.Verdict) guard.Occurrence {
	if !step.Removes || r.caller.OverLimit {
		return ""
	}
	for _, v := range verdicts {
		if v.Mandate == "" && slices.ContainsFunc(v.Steps, step.Equal) {
			return v.Occurrence
		}
	}
	return ""
}

// readBack reads principals again. A person's run waits, for a while, for EKS to show its writes.
func (r *run) readBack(ctx context.Context, principals []access.Principal) error {
	giveUp := r.Clock.Now().Add(ledger.Lag)
	for pause := time.Second / 2; ; pause *= 2 {
		if err := r.surveyor.Refresh(ctx, r.basis, &r.live, entries.Target{Principals: principals}); err != nil {
			return err
		}
		principals = slices.DeleteFunc(slices.Clone(principals), func(p access.Principal) bool { return !r.lagging(p) })
		if r.caller.Person == "" || len(principals) == 0 || r.Clock.Now().After(giveUp) {
			return nil
		}
		if err := r.Clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// lagging reports whether a principal, as last read, lacks a write that EKS has confirmed.
func (r *run) lagging(p access.Principal) bool {
	record := r.live.Records[p]
	return !record.PoliciesHidden && !record.Entry.Equal(r.entries[p]) && slices.ContainsFunc(r.writes, func(w journal.Written) bool {
		return w.Step.Principal == p && w.Outcome.Effect == journal.Applied
	})
}
