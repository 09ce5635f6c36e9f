package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
)

// planeMoves is how many of a history's actions are about control planes, if any are.
const planeMoves = 6

// planeChange is a call that someone is about to make, and the control plane that it is meant to leave.
type planeChange struct {
	kind   planeKind
	result ekssim.Plane
	call   func(rig.Editor) error
}

// moveOnPlane has somebody do something about a cluster's control plane.
func (c *cluster) moveOnPlane() {
	c.awaitUpdate()
	moves := []func(){c.editPlane, c.editPlane, c.editPlane, c.blinkLogs, c.applyPlane, c.applyPlane, c.pushPlane, c.plan}
	if slices.ContainsFunc(settings(), func(s setting) bool { return c.declaredPlane().differs(s, c.simulated().Plane()) }) {
		moves = append(moves, c.acceptPlane, c.acceptPlane, c.acceptPlane)
	}
	pick(c.world, moves...)()
}

// awaitUpdate waits for as long as EKS would refuse another update.
func (c *cluster) awaitUpdate() {
	for c.simulated().Updating() {
		c.pass(pick(c.world, time.Minute, ekssim.UpdateDuration+time.Second, ekssim.EndpointDuration+time.Second))
	}
}

func (c *cluster) stranger() rig.Editor {
	return c.Editor(c.arn, gateway.Caller{
		ARN: string(contractor), Session: pick(c.world, "alice", "bob"), InvokedBy: pick(c.world, "", "", "", "", systemsManager, cloudFormation),
	})
}

func (c *cluster) editPlane() { c.start(c.randomChange(), c.stranger()) }

// start makes a call. EKS may refuse it, and its update may fail.
func (c *cluster) start(change planeChange, editor rig.Editor) {
	if c.oneIn(10) {
		c.simulated().FailNextUpdate()
	}
	_ = change.call(editor)
}

// blinkLogs turns the audit log off and on again, perhaps before the stack has heard of either.
func (c *cluster) blinkLogs() {
	_ = c.stranger().SetLogging(c.ctx, false, access.AuditLog)
	if c.oneIn(2) {
		c.clock.Add(ekssim.UpdateDuration + time.Second)
	}
	c.awaitUpdate()
	_ = c.stranger().SetLogging(c.ctx, true, access.AuditLog)
}

// applyPlane is the pipeline's change, with a push before it, a push after it, or none.
func (c *cluster) applyPlane() {
	change, pushes := c.randomChange(), pick(c.world, "before", "after", "after", "never")
	if pushes == "before" {
		c.pushChange(change)
	}
	c.start(change, c.Editor(c.arn, pipelineCaller()))
	if pushes == "after" {
		c.awaitUpdate()
		c.pushChange(change)
	}
}

// pushPlane declares what the cluster does not have, or declares other settings than before.
func (c *cluster) pushPlane() {
	switch doc := c.pipelineDocument(); {
	case c.plot.baseline && (c.arn == edge || c.oneIn(3)):
		c.push(c.randomBaseline())
	case c.oneIn(2):
		c.pushChange(c.randomChange())
	case c.arn != edge:
		doc.ControlPlane = c.randomSection(c.simulated().Plane())
		c.push(doc)
	}
}

func (c *cluster) pushChange(change planeChange) {
	if doc := c.pipelineDocument(); c.arn != edge {
		doc.ControlPlane = c.declare(doc.ControlPlane, change.kind, change.result)
		c.push(doc)
	}
}

// acceptPlane is `accept --control-plane`, with or without `--for`, or its `--end`.
func (c *cluster) acceptPlane() {
	kind, by := c.randomPlaneKind(), c.who(c.Person)
	if slices.ContainsFunc(c.plane.accepted, func(a planeAcceptance) bool { return a.kind == kind }) && c.oneIn(2) {
		c.execute("end acceptance of "+string(kind), by.EndThingAcceptance([]drift.Kind{drift.Kind(kind)}), func(*visit) {
			for i, a := range c.plane.accepted {
				if a.kind == kind {
					c.plane.accepted[i].until = c.clock.Now()
				}
			}
		})
		return
	}
	lasts := pick(c.world, 0, 0, 10*time.Minute)
	c.execute("accept "+string(kind), by.AcceptThings([]drift.Kind{drift.Kind(kind)}, lasts), func(v *visit) {
		accepted := planeAcceptance{kind: kind, states: c.readablePlanes(v.began), began: v.began, at: c.clock.Now()}
		if lasts > 0 {
			accepted.until = accepted.at.Add(lasts)
		}
		c.plane.accepted = append(c.plane.accepted, accepted)
	})
}

func (c *cluster) randomChange() planeChange {
	change := planeChange{kind: c.randomPlaneKind(), result: c.simulated().Plane()}
	switch plane := &change.result; change.kind {
	case endpointKind:
		change.call = c.changeEndpoint(plane)
	case loggingKind:
		change.call = c.switchLog(plane)
	case protectionKind:
		plane.DeletionProtection = !plane.DeletionProtection
		change.call = func(e rig.Editor) error { return e.SetDeletionProtection(c.ctx, plane.DeletionProtection) }
	case providerKind:
		change.call = c.switchProvider(plane)
	}
	return change
}

// changeEndpoint closes, opens, widens or narrows the endpoint. A call may leave out the flags that it does not change.
func (c *cluster) changeEndpoint(plane *ekssim.Plane) func(rig.Editor) error {
	before := plane.Endpoint
	plane.Endpoint = ekssim.Endpoint{Public: true, Private: !c.oneIn(4), Blocks: c.randomBlocks()}
	if before.Public && c.oneIn(3) {
		plane.Endpoint = ekssim.Endpoint{Private: true}
	}
	spec := endpointSpec(plane.Endpoint)
	if before.Private == plane.Endpoint.Private && c.oneIn(2) {
		spec.Private = nil
	}
	if before.Public == plane.Endpoint.Public && c.oneIn(2) {
		spec.Public = nil
	}
	return func(e rig.Editor) error { return e.SetEndpoint(c.ctx, spec) }
}

func (c *cluster) switchLog(plane *ekssim.Plane) func(rig.Editor) error {
	log := pick(c.world, append(playedLogs(), "audit")...)
	on := !slices.Contains(plane.Logs, log)
	plane.Logs = access.Filter(plane.Logs, func(other string) bool { return other != log })
	if on {
		plane.Logs = append(plane.Logs, log)
	}
	return func(e rig.Editor) error { return e.SetLogging(c.ctx, on, access.LogType(log)) }
}

func (c *cluster) switchProvider(plane *ekssim.Plane) func(rig.Editor) error {
	p := c.randomProvider()
	if others := access.Filter(plane.Providers, func(o ekssim.Provider) bool { return o.Name != p.Name }); len(others) < len(plane.Providers) {
		plane.Providers = others
		return func(e rig.Editor) error { return e.DisassociateProvider(c.ctx, access.ProviderName(p.Name)) }
	}
	plane.Providers = append(plane.Providers, p)
	return func(e rig.Editor) error { return e.AssociateProvider(c.ctx, providerOf(p)) }
}
