package campaign

import (
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
)

// move has somebody do something on a cluster.
func (c *cluster) move() {
	if c.offstage {
		return
	}
	moves := []func(){
		c.consoleEdit, c.consoleEdit, c.consoleEdit, c.consoleEdit, c.consoleEdit, c.consoleEdit,
		c.apply, c.apply, c.apply, c.order, c.order, c.order, c.order, c.reconcile, c.plan, c.audit, c.changeSurroundings,
	}
	if c.arn != edge || c.oneIn(4) {
		moves = append(moves, c.pushPlatform, c.pushPlatform, c.pushPlatform, c.rollback)
	}
	if c.plot.baseline {
		moves = append(moves, func() { c.push(c.randomBaseline()) })
	}
	pick(c.world, moves...)()
}

// randomCluster returns where a move is made.
func (w *world) randomCluster() *cluster {
	arn := w.plot.home
	if w.oneIn(3) {
		arn = pick(w, prod, stage, edge)
	}
	if c := w.cluster(arn); !c.offstage {
		return c
	}
	return w.cluster(prod)
}

// choose returns whom a move is about.
func (w *world) choose(principals ...access.Principal) access.Principal {
	if slices.Contains(principals, w.plot.focus) && !w.oneIn(4) {
		return w.plot.focus
	}
	return pick(w, principals...)
}

// consoleEdit is a stranger's edit. EKS may refuse it, and that makes an event too.
func (c *cluster) consoleEdit() {
	console, p := c.Console(c.arn), c.choose(admin, admin, dev, dev, dev, deployer, breakGlass, nodes, capability)
	entry, exists := c.entry(p)
	switch {
	case p == nodes:
		_ = console.Delete(c.ctx, p)
	case p == capability:
		_ = console.Associate(c.ctx, p, c.randomPolicy())
	case !exists:
		_ = console.Create(c.ctx, access.Entry{Principal: p, Groups: c.randomGroups()})
		_ = console.Associate(c.ctx, p, pick(c.world, viewPolicy, access.ClusterAdminPolicy))
	case c.oneIn(4):
		_ = console.Delete(c.ctx, p)
	case c.oneIn(3):
		_ = console.Update(c.ctx, p, pick(c.world, "", "intruder", entry.Username), c.randomGroups()...)
	case c.oneIn(2) && len(entry.Policies) > 0:
		_ = console.Disassociate(c.ctx, p, access.Policy(pick(c.world, entry.Policies...).Policy).Name())
	default:
		_ = console.Associate(c.ctx, p, c.randomPolicy(), c.randomScope().Namespaces...)
	}
}

// changeSurroundings changes what entries depend on.
func (c *cluster) changeSurroundings() {
	switch c.random.IntN(4) {
	case 0:
		c.cluster(prod).toggleNodeGroup()
	case 1:
		_ = c.Console(c.arn).SetAuthMode(c.ctx, access.AuthAPI)
	default:
		c.recreate(c.choose(people()...))
	}
}

// recreate deletes a role and makes it again, which affects every cluster.
func (w *world) recreate(p access.Principal) {
	w.say("IAM recreates %s", p.Name())
	created := w.IAM.Create(string(p)).Created
	for _, c := range w.clusters {
		c.past.unlogged[p] = created
	}
	if !w.recreated(p) {
		w.firstRecreated[p] = created
	}
}

func (c *cluster) toggleNodeGroup() {
	c.past.nodeGroup = !c.past.nodeGroup
	if c.past.nodeGroup {
		c.simulated().PutNodeGroup(ekssim.NodeGroup{Name: "workers", Role: string(nodes)})
	} else {
		c.simulated().RemoveNodeGroup("workers")
	}
	c.say("node group: %t", c.past.nodeGroup)
	c.past.unlogged[nodes] = c.clock.Now()
}

// audit audits the cluster out of turn, which spares a history an hour's wait.
func (c *cluster) audit() {
	if c.outage.stopsQueues(c.clock.Now()) {
		return
	}
	_, err := c.Invoke(c.ctx, "audit", []byte(`{"Records":[{"messageId":"audit","body":"{\"version\":1,\"cluster\":\"`+c.arn+`\"}"}]}`))
	c.must(err)
}
