package cli

import (
	"context"
	"errors"
	"slices"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/incident"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
)

// replace deletes and creates one entry, and reports what then remains. It writes nothing else.
func (o *ordering) replace(ctx context.Context, c connection, p access.Principal, look func() plan.Plan) error {
	before := look()
	attempts, err := o.carry(ctx, c, request{
		intent: "Replace the entry of " + p.Name() + ", who has no access in between",
		order:  func(w incident.Who) reconcile.Order { return w.Replace(p) },
	}, o.in.printChange)
	if err != nil {
		return err
	}
	a := attempts[0]
	result := reconcile.Result{Plan: look(), Run: a.done.Run, Writes: a.done.Writes, Repaired: []guard.Verdict{}}
	for _, v := range before.Findings {
		remains := slices.ContainsFunc(result.Findings, func(left guard.Verdict) bool { return left.Key == v.Key })
		if a.err == nil && result.State != plan.Unknown && v.Principal == p && !remains {
			result.Repaired = append(result.Repaired, v)
		}
	}
	// No plan was shown, so every finding that remains is spelt out.
	printErr := o.in.printResult(perCluster[reconcile.Result]{[]reconcile.Result{result}}, func(out view.Printer) { out.Result(plan.Plan{}, result) })
	if err := errors.Join(a.err, printErr); err != nil {
		return err
	}
	return outcomeOf(o.cluster, result.Plan)
}
