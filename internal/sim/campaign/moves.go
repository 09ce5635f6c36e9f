package campaign

import (
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
)

// move has somebody do something.
func (w *world) move() {
	pick(w,
		w.consoleEdit, w.consoleEdit, w.consoleEdit, w.consoleEdit, w.consoleEdit, w.consoleEdit,
		w.apply, w.apply, w.apply, w.pushPlatform, w.pushPlatform, w.pushPlatform,
		w.order, w.order, w.order, w.order, w.reconcile, w.plan, w.audit, w.changeSurroundings,
	)()
}

// choose returns whom a move is about.
func (w *world) choose(principals ...access.Principal) access.Principal {
	if slices.Contains(principals, w.focus) && !w.oneIn(4) {
		return w.focus
	}
	return pick(w, principals...)
}

// consoleEdit is a stranger's edit. EKS may refuse it, and that makes an event too.
func (w *world) consoleEdit() {
	console, p := w.Console(prod), w.choose(admin, admin, dev, dev, dev, deployer, breakGlass, nodes, capability)
	entry, exists := w.cluster.Entry(string(p))
	switch {
	case p == nodes:
		_ = console.Delete(w.ctx, p)
	case p == capability:
		_ = console.Associate(w.ctx, p, w.randomPolicy())
	case !exists:
		_ = console.Create(w.ctx, access.Entry{Principal: p, Groups: w.randomGroups()})
		_ = console.Associate(w.ctx, p, pick(w, viewPolicy, access.ClusterAdminPolicy))
	case w.oneIn(4):
		_ = console.Delete(w.ctx, p)
	case w.oneIn(3):
		_ = console.Update(w.ctx, p, pick(w, "", "intruder", entry.Username), w.randomGroups()...)
	case w.oneIn(2) && len(entry.Policies) > 0:
		_ = console.Disassociate(w.ctx, p, access.Policy(pick(w, entry.Policies...).Policy).Name())
	default:
		_ = console.Associate(w.ctx, p, w.randomPolicy(), w.randomScope().Namespaces...)
	}
}

// changeSurroundings changes what entries depend on.
func (w *world) changeSurroundings() {
	switch w.random.IntN(4) {
	case 0:
		w.toggleNodeGroup()
	case 1:
		_ = w.Console(prod).SetAuthMode(w.ctx, access.AuthAPI)
	default:
		p := w.choose(people()...)
		w.say("IAM recreates %s", p.Name())
		w.past.unlogged[p] = w.IAM.Create(string(p)).Created
		if !w.recreated(p) {
			w.past.firstRecreated[p] = w.past.unlogged[p]
		}
	}
}

func (w *world) toggleNodeGroup() {
	w.past.nodeGroup = !w.past.nodeGroup
	if w.past.nodeGroup {
		w.cluster.PutNodeGroup(ekssim.NodeGroup{Name: "workers", Role: string(nodes)})
	} else {
		w.cluster.RemoveNodeGroup("workers")
	}
	w.say("node group: %t", w.past.nodeGroup)
	w.past.unlogged[nodes] = w.clock.Now()
}

// audit audits the cluster out of turn, which spares a history an hour's wait.
func (w *world) audit() {
	_, err := w.Invoke(w.ctx, "audit", []byte(`{"Records":[{"messageId":"audit","body":"{\"version\":1,\"cluster\":\"`+prod+`\"}"}]}`))
	w.must(err)
}

// writesTo returns the simulator's log for one principal.
func (w *world) writesTo(p access.Principal) []ekssim.Write {
	return slices.DeleteFunc(w.EKS.Writes(), func(write ekssim.Write) bool { return write.Principal != string(p) })
}
