package cli

import (
	"context"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
)

// replace deletes and creates one entry, and reports what then remains. It writes nothing else.
func (o *orderOptions) replace(ctx context.Context, c connection, p access.Principal, look func() plan.Plan) error {
	before := look()
	attempts, err := o.execute(ctx, c, request{
		intent: "Replace the entry of " + p.Name() + ", who has no access in between",
		order:  func(w order.Author) order.Order { return w.Replace(p) },
	}, o.in.printChange)
	if err != nil {
		return err
	}
	a, after := attempts[0], look()
	if a.err != nil || after.State == plan.Unknown {
		// Without a complete order and a complete read, nothing is known to be repaired.
		before.Findings = nil
	}
	result := reconcile.NewResult(before.Findings, after, a.done.Writes)
	// No plan was shown, so an empty one makes the result list every finding that remains.
	return o.printRun(plan.Plan{}, result, a.err)
}
