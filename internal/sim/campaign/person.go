package campaign

import (
	"context"
	"slices"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/incident"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/rig"
)

// oversleeper sleeps for longer than it is asked to, which spares a history a hundred polls of a lease.
type oversleeper struct{ clock.Clock }

func (h oversleeper) Sleep(ctx context.Context, d time.Duration) error {
	return h.Clock.Sleep(ctx, max(d, 20*time.Second))
}

// command runs what the CLI would, in a process of its own. Any command may fail.
func (w *world) command(name string, do func(context.Context, rig.Person) error) error {
	ctx, s := w.begin(w.ctx, name, true)
	caller := w.Operator
	caller.Process = s.number
	person := w.PersonWith(w.Name, w.Config(caller))
	person.Reconciler.Clock = oversleeper{w.clock}
	err := do(ctx, person)
	w.say("%s ends: %v", name, err)
	return err
}

func who(p rig.Person) order.Author {
	return order.Author{Cluster: prod, By: p.Name, Reason: "campaign"}
}

func (w *world) push(documents ...desired.Document) {
	w.commit(push.Request{Documents: documents})
}

func (w *world) commit(request push.Request) {
	_ = w.command("push", func(ctx context.Context, p rig.Person) error {
		request.Cluster, request.Author, request.Force = prod, p.Name, true
		prepared, err := p.Pusher.Prepare(ctx, request)
		if err == nil {
			_, err = p.Pusher.Commit(ctx, prepared)
		}
		return err
	})
}

// pushPlatform may change the mode, and may leave no admin declared.
func (w *world) pushPlatform() {
	doc := desired.Document{Cluster: prod, Source: platformSource}
	if w.oneIn(2) {
		doc.Settings = w.randomSettings()
	}
	if !w.oneIn(3) {
		doc.Entries = append(doc.Entries, adminDeclaration(admin))
	}
	if w.oneIn(4) {
		doc.Entries = append(doc.Entries, adminDeclaration(breakGlass))
	}
	if w.oneIn(3) {
		doc.Entries = append(doc.Entries, w.randomDeclaration(dev))
	}
	w.push(doc)
}

func (w *world) plan() {
	_ = w.command("plan", func(ctx context.Context, p rig.Person) error {
		result, err := p.Reconciler.Plan(ctx, prod, control.Person(p.Name))
		if result.State == plan.Clean {
			w.checkClean(sessionOf(ctx))
		}
		return err
	})
}

func (w *world) reconcile() { w.reconcileAs(w.oneIn(2), w.oneIn(2)) }

func (w *world) reconcileAs(repairsHeld, overLimit bool) {
	_ = w.command("reconcile", func(ctx context.Context, p rig.Person) error {
		caller := control.Person(p.Name)
		caller.RepairsHeld, caller.OverLimit = repairsHeld, overLimit
		shown, err := p.Reconciler.Plan(ctx, prod, caller)
		if err == nil && shown.State != plan.Unknown {
			_, err = p.Reconciler.Run(ctx, shown, caller)
		}
		return err
	})
}

func (w *world) pause(d time.Duration) error {
	return w.command("pause", func(ctx context.Context, p rig.Person) error {
		_, err := incident.Pauser{Store: p.Store, Clock: oversleeper{w.clock}}.Pause(ctx, who(p), d)
		return err
	})
}

func (w *world) resume() {
	_ = w.command("resume", func(ctx context.Context, p rig.Person) error {
		_, _, err := incident.Pauser{Store: p.Store, Clock: w.clock}.Resume(ctx, who(p), false)
		return err
	})
}

// order gives an incident command.
func (w *world) order() {
	p, by := w.choose(people()...), who(w.Person)
	switch kind := w.random.IntN(10); {
	case kind == 0:
		_ = w.pause(pick(w, 3*time.Minute, 30*time.Minute))
	case kind == 1:
		w.past.bound[p] = false
		w.execute("replace", by.Replace(p))
	case kind >= 8:
		w.execute("accept", by.Accept(p))
	case kind <= 3 && len(w.past.runs) > 0:
		run := w.past.runs[len(w.past.runs)-1]
		records, err := w.Store.Writes(w.ctx, prod, run)
		w.must(err)
		undo := by.Undo(run, records)
		for _, held := range undo.Principals {
			w.past.holdable[held] = true
			delete(w.past.granted, held)
		}
		w.execute("undo", undo)
	case kind <= 5:
		grant := order.Grant{
			Principal: p, Policy: w.randomPolicy().In(p.Partition()), Scope: w.randomScope(),
			For: pick(w, 2*time.Minute, 20*time.Minute), ManualExpiry: true,
		}
		w.execute("grant", by.Grant(grant))
	case slices.ContainsFunc(people(), w.orders.revoked):
		w.execute("lift", by.Lift(people()[slices.IndexFunc(people(), w.orders.revoked)]))
	default:
		w.execute("revoke", by.Revoke(pick(w, p, admin, dev), false))
	}
}

func (w *world) execute(name string, order order.Order) {
	w.say("order %s %s", name, order.Principals)
	_ = w.command(name, func(ctx context.Context, p rig.Person) error {
		sessionOf(ctx).ordered = order.Principals
		shown, err := p.Reconciler.Preview(ctx, order)
		if err == nil {
			_, err = p.Reconciler.Execute(ctx, shown)
		}
		return err
	})
}
