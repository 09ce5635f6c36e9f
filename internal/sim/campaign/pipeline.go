package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
)

// apply is Terraform bringing one principal to a new declaration, call by call, and then
// perhaps pushing it. It plans once, and stops at the first call that fails.
func (w *world) apply() {
	p := w.choose(dev, dev, deployer)
	var target *desired.Declaration
	if !w.oneIn(5) {
		target = new(w.randomDeclaration(p))
	}
	paused := w.oneIn(4) && w.pause(time.Hour) == nil
	race := w.beginRace(p, paused)
	for _, call := range w.planApply(p, target) {
		err := call()
		w.checkRace(race, err)
		if err != nil {
			break
		}
		if !w.busy && w.oneIn(2) {
			if w.oneIn(2) {
				// The audit overtakes the call's event.
				w.clock.Add(w.quirks.StaleReads.Round(time.Second))
				w.audit()
				_, err := w.Poll(w.ctx, "reconcile")
				w.must(err)
			}
			w.pass(pick(w, time.Second, 40*time.Second, 3*time.Minute))
		}
	}
	if !w.oneIn(4) {
		doc := desired.Document{Cluster: prod, Source: pipelineSource}
		doc.Entries = slices.DeleteFunc(slices.Clone(w.orders.sources[pipelineSource]),
			func(e desired.Declaration) bool { return e.Principal == p })
		if target != nil {
			doc.Entries = append(doc.Entries, *target)
		}
		w.push(doc)
	}
	if paused {
		w.resume()
	}
}

// planApply returns the calls that lead to a declaration: in place, or by replacing the entry.
func (w *world) planApply(p access.Principal, target *desired.Declaration) []func() error {
	var calls []func() error
	pipeline := w.Editor(prod, gateway.Caller{ARN: string(terraform), Session: pipelineSession, UserAgent: "Terraform/1.15.5"})
	live, exists := w.cluster.Entry(string(p))
	if exists && (target == nil || w.oneIn(2)) {
		calls = append(calls, func() error { return pipeline.Delete(w.ctx, p) })
		live.Policies, exists = nil, false
	}
	switch {
	case target == nil:
		return calls
	case exists:
		calls = append(calls, func() error { return pipeline.Update(w.ctx, p, target.Username, target.Groups...) })
	default:
		calls = append(calls, func() error { return pipeline.Create(w.ctx, target.Entry) })
	}
	for _, policy := range target.PolicyList() {
		calls = append(calls, func() error { return pipeline.Associate(w.ctx, p, policy.Name(), target.Scope(policy).Namespaces...) })
	}
	for _, held := range live.Policies {
		if policy := access.Policy(held.Policy); target.Scope(policy).IsZero() {
			calls = append(calls, func() error { return pipeline.Disassociate(w.ctx, p, policy.Name()) })
		}
	}
	return calls
}
