package cli

import (
	"context"
	"slices"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/incident"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
)

// replace deletes and creates one entry, and reports what then remains. It writes nothing else.
func (o *orderOptions) replace(ctx context.Context, c connection, p access.Principal, look func() plan.Plan) error {
	before := look()
	attempts, err := o.execute(ctx, c, request{
		intent: "Replace the entry of " + p.Name() + ", who has no access in between",
		order:  func(w incident.Who) reconcile.Order { return w.Replace(p) },
	}, o.in.printChange)
	if err != nil {
		return err
	}
	a := attempts[0]
	result := reconcile.Result{Plan: look(), Run: a.done.Run, Writes: a.done.Writes}
	for _, v := range before.Findings {
		remains := slices.ContainsFunc(result.Findings, func(left guard.Verdict) bool { return left.Key == v.Key })
		if a.err == nil && result.State != plan.Unknown && v.Principal == p && !remains {
			result.Repaired = append(result.Repaired, v)
		}
	}
	// No plan was shown, so an empty one makes the result list every finding that remains.
	return o.printRun(plan.Plan{}, result, a.err)
}
