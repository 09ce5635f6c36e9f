package campaign

import (
	"context"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/incident"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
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

func (c *cluster) who(p rig.Person) order.Author {
	return order.Author{Cluster: c.arn, By: p.Name, Reason: "campaign"}
}

// push stores documents, which are all for one cluster or all for the baseline.
func (w *world) push(documents ...desired.Document) {
	w.commit(push.Request{Cluster: documents[0].Cluster, Documents: documents})
}

func (w *world) commit(request push.Request) {
	_ = w.command("push", func(ctx context.Context, p rig.Person) error {
		sessionOf(ctx).pushes = &request
		request.Author, request.Force = p.Name, true
		prepared, err := p.Pusher.Prepare(ctx, request)
		if err == nil {
			_, err = p.Pusher.Commit(ctx, prepared)
		}
		return err
	})
}

// rollback returns a source to its revision before, or brings back one that was retired.
func (c *cluster) rollback() {
	revisions, err := c.Store.Revisions(c.ctx, c.arn)
	c.must(err)
	rollback, err := c.stored().Stored.Pointer.Rollback(revisions, pick(c.world, platformSource, pipelineSource), 0)
	if err != nil {
		c.pushPlatform() // There is no earlier revision yet.
		return
	}
	doc, err := c.Store.Document(c.ctx, c.arn, rollback.To)
	c.must(err)
	doc.Settings = rollback.Settings
	c.say("rollback of %s on %s", doc.Source, c)
	c.commit(push.Request{Cluster: c.arn, Documents: []desired.Document{doc}, Rollback: true})
}

// pushPlatform may change the mode, and may leave no admin declared.
func (c *cluster) pushPlatform() {
	doc := desired.Document{Cluster: c.arn, Source: platformSource}
	if c.oneIn(2) {
		doc.Settings = c.randomSettings()
	}
	if !c.oneIn(3) {
		doc.Entries = append(doc.Entries, adminDeclaration(admin))
	}
	if c.oneIn(4) {
		doc.Entries = append(doc.Entries, adminDeclaration(breakGlass))
	}
	if c.oneIn(3) {
		doc.Entries = append(doc.Entries, c.randomDeclaration(dev))
	}
	c.push(doc)
}

func (c *cluster) plan() {
	_ = c.command("plan", func(ctx context.Context, p rig.Person) error {
		result, err := p.Reconciler.Plan(ctx, c.arn, control.Person(p.Name))
		if result.State == plan.Clean {
			c.checkClean(c.visit(sessionOf(ctx), c))
		}
		return err
	})
}

func (c *cluster) reconcile() { c.reconcileAs(c.oneIn(2), c.oneIn(2)) }

func (c *cluster) reconcileAs(repairsHeld, overLimit bool) {
	_ = c.command("reconcile", func(ctx context.Context, p rig.Person) error {
		caller := control.Person(p.Name)
		caller.RepairsHeld, caller.OverLimit = repairsHeld, overLimit
		shown, err := p.Reconciler.Plan(ctx, c.arn, caller)
		if err == nil && shown.State != plan.Unknown {
			_, err = p.Reconciler.Run(ctx, shown, caller)
		}
		return err
	})
}

func (c *cluster) pause(d time.Duration) error {
	return c.command("pause", func(ctx context.Context, p rig.Person) error {
		_, err := incident.Pauser{Store: p.Store, Clock: oversleeper{c.clock}}.Pause(ctx, c.who(p), d)
		return err
	})
}

func (c *cluster) resume() {
	_ = c.command("resume", func(ctx context.Context, p rig.Person) error {
		_, _, err := incident.Pauser{Store: p.Store, Clock: c.clock}.Resume(ctx, c.who(p), false)
		return err
	})
}

// order gives an incident command.
func (c *cluster) order() {
	p, by := c.choose(people()...), c.who(c.Person)
	switch kind := c.random.IntN(10); {
	case kind == 0:
		_ = c.pause(pick(c.world, 3*time.Minute, 30*time.Minute))
	case kind == 1:
		c.past.bound[p] = false
		c.execute("replace", by.Replace(p), nil)
	case kind == 9 && c.orders.accepted[p].rights != nil:
		c.execute("end acceptance", by.EndAcceptance(p), func(*visit) { delete(c.orders.accepted, p) })
	case kind >= 8:
		lasts := pick(c.world, 0, 0, 10*time.Minute)
		c.execute("accept", by.AcceptFor(p, lasts), func(v *visit) { c.recordAcceptance(v, p, lasts) })
	case kind <= 3 && len(c.past.runs) > 0:
		run := c.past.runs[len(c.past.runs)-1]
		records, err := c.Store.Writes(c.ctx, c.arn, run)
		c.must(err)
		undo := by.Undo(run, records)
		for _, held := range undo.Principals {
			c.past.holdable[held] = true
			delete(c.past.granted, held)
		}
		c.execute("undo", undo, nil)
	case kind <= 5:
		grant := order.Grant{
			Principal: p, Policy: c.randomPolicy().In(p.Partition()), Scope: c.randomScope(),
			For: pick(c.world, 2*time.Minute, 20*time.Minute), ManualExpiry: true,
		}
		c.execute("grant", by.Grant(grant), func(*visit) { c.recordGrant(grant) })
	case len(c.orders.revocations) > 0:
		lifted := c.orders.revocations[0]
		c.execute("lift", by.Lift(lifted), func(*visit) { c.recordLift(lifted) })
	default:
		c.revoke(pick(c.world, p, admin, dev))
	}
}

func (c *cluster) revoke(p access.Principal) {
	c.execute("revoke", c.who(c.Person).Revoke(p, false), func(*visit) { c.recordRevocation(p) })
}

// execute gives an order. record, if not nil, is called when the table takes the order, since a command that
// fails may have been stored all the same.
func (c *cluster) execute(name string, order order.Order, record func(*visit)) {
	c.say("order %s %s on %s", name, order.Principals, c)
	_ = c.command(name, func(ctx context.Context, p rig.Person) error {
		s := sessionOf(ctx)
		s.ordered, s.record = order.Principals, record
		shown, err := p.Reconciler.Preview(ctx, order)
		if err == nil {
			_, err = p.Reconciler.Execute(ctx, shown)
		}
		return err
	})
}
