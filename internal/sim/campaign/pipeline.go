package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
)

func pipelineCaller() gateway.Caller {
	return gateway.Caller{ARN: string(terraform), Session: pipelineSession, UserAgent: "Terraform/1.15.5"}
}

// apply is Terraform bringing one principal to a new declaration, call by call, and then
// perhaps pushing it. It plans once, and stops at the first call that fails.
func (c *cluster) apply() {
	p := c.choose(dev, dev, deployer)
	var target *desired.Declaration
	if !c.oneIn(5) {
		target = new(c.randomDeclaration(p))
	}
	paused := c.oneIn(4) && c.pause(time.Hour) == nil
	race := c.beginRace(p, paused)
	for _, call := range c.planApply(p, target) {
		err := call()
		c.checkRace(race, err)
		if err != nil {
			break
		}
		if !c.busy && c.oneIn(2) {
			if c.oneIn(2) {
				// The audit overtakes the call's event.
				c.clock.Add(c.quirks.StaleReads.Round(time.Second))
				c.audit()
				c.poll("reconcile")
			}
			c.pass(pick(c.world, time.Second, 40*time.Second, 3*time.Minute))
		}
	}
	c.past.applied[p] = race
	if c.arn != edge && !c.oneIn(4) {
		doc := c.pipelineDocument()
		doc.Entries = slices.DeleteFunc(doc.Entries, func(e desired.Declaration) bool { return e.Principal == p })
		if target != nil {
			doc.Entries = append(doc.Entries, *target)
		}
		c.push(doc)
	}
	if paused {
		c.resume()
	}
}

// pipelineDocument returns a copy of what the pipeline last pushed.
func (c *cluster) pipelineDocument() desired.Document {
	last := c.orders.own.byName[pipelineSource]
	return desired.Document{Cluster: c.arn, Source: pipelineSource, Entries: slices.Clone(last.entries), ControlPlane: last.plane}
}

// planApply returns the calls that lead to a declaration: in place, or by replacing the entry.
func (c *cluster) planApply(p access.Principal, target *desired.Declaration) []func() error {
	var calls []func() error
	pipeline := c.Editor(c.arn, pipelineCaller())
	live, exists := c.entry(p)
	if exists && (target == nil || c.oneIn(2)) {
		calls = append(calls, func() error { return pipeline.Delete(c.ctx, p) })
		live.Policies, exists = nil, false
	}
	switch {
	case target == nil:
		return calls
	case exists:
		calls = append(calls, func() error { return pipeline.Update(c.ctx, p, target.Username, target.Groups...) })
	default:
		calls = append(calls, func() error { return pipeline.Create(c.ctx, target.Entry) })
	}
	for _, policy := range target.PolicyList() {
		calls = append(calls, func() error { return pipeline.Associate(c.ctx, p, policy.Name(), target.Scope(policy).Namespaces...) })
	}
	for _, held := range live.Policies {
		if policy := access.Policy(held.Policy); target.Scope(policy).IsZero() {
			calls = append(calls, func() error { return pipeline.Disassociate(c.ctx, p, policy.Name()) })
		}
	}
	return calls
}
