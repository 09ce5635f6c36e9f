package campaign

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/gateway"
)

var journalKey = regexp.MustCompile(`^LOG#([^".]+)\.\d{5}"`)

// attempt is a write that eksdrift has sent to EKS.
type attempt struct {
	by        *visit
	call      access.Call
	principal access.Principal
	policy    access.Policy
	at        time.Time
	// before and after are the true entry. They are equal if EKS refused.
	before, after rights
}

// observe serves one of eksdrift's calls, and runs the checks that it calls for. c is nil if the call is about no cluster.
func (w *world) observe(s *session, c *cluster, call *gateway.Call, serve func() error) error {
	if !isRead(call) && (call.Service == "eks" || call.Service == "iam") {
		if c == nil {
			w.require(Removable, false, "%s #%d called %s", s.name, s.number, call.Action)
			return serve()
		}
		onPlane := slices.Contains([]access.Call{access.UpdateCluster, access.AssociateProvider, access.DisassociateProvider}, target(call).call)
		c.require(PlaneUnwritten, !onPlane, "%s #%d called %s", s.name, s.number, call.Action)
		return c.observeWrite(w.visit(s, c), call, serve)
	}
	err := serve()
	switch {
	case call.Service == "eks" && c != nil:
		c.noteRead(w.visit(s, c), call, err)
	case isRead(call):
	case call.Service == "dynamodb":
		w.noteStored(s, c, call)
	case call.Service == "sns" && err == nil && call.Params.Get("TopicArn") == w.Stack.Outputs["AlertTopicArn"]:
		w.noteSend(s, call)
	}
	return err
}

func (c *cluster) noteRead(v *visit, call *gateway.Call, err error) {
	// "Not found" answers a read, and so does a refusal to list the policies of a node.
	refusal, refused := errors.AsType[*gateway.Error](err)
	if refused && refusal.Status != http.StatusNotFound && call.Action != "ListAssociatedAccessPolicies" {
		return
	}
	p := access.Principal(call.Params.Get("principalArn"))
	v.read[readOf{call.Action, p}] = true
	v.listed = v.listed || (call.Action == "ListAccessEntries" && !call.Params.Has("associatedPolicyArn"))
	v.lastRead = call.Time
	if call.Action == "ListAssociatedAccessPolicies" && err == nil {
		v.shown = append(v.shown, c.gainsShown(p, call.Time)...)
	}
}

// noteVisit notes what the stack has learnt from an invocation. One that met a fault may have learnt nothing.
func (c *cluster) noteVisit(v *visit) {
	// The run that retires a cluster's predecessor judges nothing of what it has read.
	if v.faults > 0 || c.deletion != nil || v.retired {
		return
	}
	if v.name == "reconcile" && !v.lastRead.IsZero() && c.orders.changed.Before(v.started) {
		c.vouched = slices.DeleteFunc(c.vouched, func(v vouch) bool { return c.exempts(v.principal, v.rights) })
	}
	for _, g := range v.shown {
		g.noteRead(v.lastRead)
	}
	c.notePlaneRead(v)
	if v.name == "audit" && v.listed && v.read[readOf{"DescribeCluster", ""}] && c.orders.changed.Before(v.started) {
		c.past.audited, c.past.surveyed = v.started, cmp.Or(c.past.surveyed, v.lastRead)
	}
}

// noteStored follows a session through its writes to the table.
func (w *world) noteStored(s *session, c *cluster, call *gateway.Call) {
	has := func(text string) bool { return bytes.Contains(call.Body, []byte(text)) }
	written := sync.OnceValue(func() []itemKey { return keysWritten(call) })
	stores := func(sortKey string) bool {
		return call.Answer.Status == http.StatusOK && has(sortKey) &&
			slices.ContainsFunc(written(), func(key itemKey) bool { return key.SK.S == sortKey })
	}
	pointer := stores("STATE#pointer")
	if c == nil {
		if pointer && s.pushes != nil {
			w.recordPush(s.pushes)
			s.pushes = nil
		}
		return
	}
	v := w.visit(s, c)
	if at := bytes.Index(call.Body, []byte("LOG#")); at >= 0 {
		if match := journalKey.FindSubmatch(call.Body[at:]); match != nil {
			v.run = journal.RunID(match[1])
		}
	}
	if stores("STATE#controls") {
		c.orders.inForce = c.stored().Controls
	}
	switch {
	case call.Action == "PutItem" && has(`"LEASE"`):
		// What was read before the lease does not count.
		v.started, v.listed, v.read = call.Time, false, map[readOf]bool{}
	case pointer && s.pushes != nil:
		w.recordPush(s.pushes)
		s.pushes = nil
	case pointer && s.name != "push":
		// The SDK repeats a transaction whose answer was lost, and DynamoDB then changes nothing.
		if !bytes.Equal(call.Body, c.past.retirement) {
			c.noteRetirement()
			c.past.retirement, v.retired = call.Body, true
		}
	case s.byPerson && stores("DUE#orders"):
		if s.record != nil {
			s.record(v)
			s.record = nil
		}
		c.ordersChanged()
	case has("STATE#audit") && has(`\"state\":\"clean\"`) && !has(`\"gap\":`):
		c.checkClean(v)
	}
}

// callOn is who made a call, and on whose entry.
type callOn struct {
	caller    string
	cluster   access.ClusterARN
	principal access.Principal
}

// target returns what a write to EKS is aimed at.
func target(call *gateway.Call) attempt {
	body, _ := gateway.Decode[struct{ PrincipalArn, PolicyArn string }](call) // A delete has no body.
	return attempt{
		call:      access.Call(call.Action),
		principal: access.Principal(cmp.Or(body.PrincipalArn, call.Params.Get("principalArn"))),
		policy:    access.Policy(cmp.Or(body.PolicyArn, call.Params.Get("policyArn"))),
	}
}

func (c *cluster) observeWrite(v *visit, call *gateway.Call, serve func() error) error {
	a := target(call)
	a.by = v
	p := a.principal
	c.past.writers[call.RequestID] = v
	a.before = c.live(p)
	worked := c.works(p)
	err := serve()
	a.at, a.after = call.Time, c.live(p)
	c.say("  %s #%d writes %s %s on %s: %v -> %v (%v)", a.at.Format(time.TimeOnly), v.number, a.call, p.Name(), c, a.before, a.after, err)
	if v.name == "grant" && !c.contested(v, p) {
		added := a.after.without(a.before).about(string(a.policy.Name()))
		c.past.granted[p] = c.past.granted[p].with(added...).without(c.declared(p))
	}
	if c.orders.forcedRemoval(p, a.at) {
		c.past.forcedRemoval[p] = a.at
	}
	c.noteLoss(p)
	c.checkLockout(a, worked)
	c.checkDrift(a)
	c.checkBinding(a)
	c.checkRecord(a)
	c.checkRead(a)
	c.checkPause(a)
	c.checkApplyStands(a)
	c.checkSuccessor(a)
	c.checkFootprint(a, call)
	return err
}

// observeOther serves the call of a stranger, of the pipeline or of the checks themselves.
func (w *world) observeOther(call *gateway.Call, serve func() error) error {
	if call.Service != "eks" {
		return nil
	}
	err := serve()
	c, p := w.clusterOf(call), target(call).principal
	if c == nil {
		return err
	}
	if p == "" {
		c.noteEdit(call)
		return err
	}
	w.log.callers[access.RequestID(call.RequestID)] = callOn{caller: call.Caller.Identity(), cluster: c.arn, principal: p}
	if log := w.EKS.Writes(); len(log) > 0 && log[len(log)-1].RequestID == call.RequestID {
		write, byPipeline := log[len(log)-1], call.Caller.Session == pipelineSession
		delete(c.past.granted, p)
		c.past.holdable[p] = c.past.holdable[p] || byPipeline
		c.past.bound[p] = c.past.bound[p] && (!byPipeline || write.Before != nil)
		w.say("%s %s: %s %s on %s -> %v", call.Time.Format(time.TimeOnly), call.Caller.Name(), call.Action, p.Name(), c, rightsOf(write.After))
		c.noteLoss(p)
		c.noteGain(write, target(call).policy)
	}
	return err
}
