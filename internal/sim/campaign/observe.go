package campaign

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/gateway"
)

var journalKey = regexp.MustCompile(`^LOG#([^".]+)\.\d{5}"`)

// attempt is a write that eksdrift has sent to EKS.
type attempt struct {
	by        *session
	call      access.Call
	principal access.Principal
	policy    access.Policy
	at        time.Time
	// before and after are the true entry. They are equal if EKS refused.
	before, after rights
}

// observe serves one of eksdrift's calls, and runs the checks that it calls for.
func (w *world) observe(s *session, c *gateway.Call, serve func() error) error {
	switch {
	case c.Service == "eks" && isRead(c):
		err := serve()
		w.noteRead(s, c, err)
		return err
	case isRead(c):
		return serve()
	case c.Service == "eks", c.Service == "iam":
		return w.observeWrite(s, c, serve)
	}
	err := serve()
	if c.Service == "dynamodb" {
		w.noteStored(s, c)
	}
	if c.Service == "sns" && err == nil && c.Params.Get("TopicArn") == w.Stack.Outputs["AlertTopicArn"] {
		w.noteSend(s, c)
	}
	return err
}

func (w *world) noteRead(s *session, c *gateway.Call, err error) {
	// "Not found" answers a read, and so does a refusal to list the policies of a node.
	refusal, refused := errors.AsType[*gateway.Error](err)
	if refused && refusal.Status != http.StatusNotFound && c.Action != "ListAssociatedAccessPolicies" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	s.read[readOf{c.Action, access.Principal(c.Params.Get("principalArn"))}] = true
	s.listed = s.listed || (c.Action == "ListAccessEntries" && !c.Params.Has("associatedPolicyArn"))
	s.lastRead = c.Time
}

// noteStored follows a session through its writes to the table.
func (w *world) noteStored(s *session, c *gateway.Call) {
	has := func(text string) bool { return bytes.Contains(c.Body, []byte(text)) }
	if at := bytes.Index(c.Body, []byte("LOG#")); at >= 0 {
		if match := journalKey.FindSubmatch(c.Body[at:]); match != nil {
			s.run = journal.RunID(match[1])
		}
	}
	switch {
	case c.Action == "PutItem" && has(`"LEASE"`):
		// What was read before the lease does not count.
		s.started, s.listed, s.read = c.Time, false, map[readOf]bool{}
	case s.byPerson && has("DUE#orders"):
		w.readOrders()
	case has("STATE#controls") && !has("LOG#"):
		w.readControls()
	case has("STATE#audit") && has(`\"state\":\"clean\"`):
		w.checkClean(s)
	}
}

// callOn is who made a call, and on whose entry.
type callOn struct {
	caller    string
	principal access.Principal
}

// target returns what a write to EKS is aimed at.
func target(c *gateway.Call) attempt {
	body, _ := gateway.Decode[struct{ PrincipalArn, PolicyArn string }](c) // A delete has no body.
	return attempt{
		call:      access.Call(c.Action),
		principal: access.Principal(cmp.Or(body.PrincipalArn, c.Params.Get("principalArn"))),
		policy:    access.Policy(cmp.Or(body.PolicyArn, c.Params.Get("policyArn"))),
	}
}

func (w *world) observeWrite(s *session, c *gateway.Call, serve func() error) error {
	a := target(c)
	a.by = s
	w.past.writers[c.RequestID] = s
	a.before = w.live(a.principal)
	worked := w.works(a.principal)
	err := serve()
	a.at, a.after = c.Time, w.live(a.principal)
	w.say("  %s #%d writes %s %s: %v -> %v (%v)", a.at.Format(time.TimeOnly), s.number, a.call, a.principal.Name(), a.before, a.after, err)
	if s.name == "grant" && !w.contested(s, a.principal) {
		added := a.after.without(a.before).about(string(a.policy.Name()))
		w.past.granted[a.principal] = w.past.granted[a.principal].with(added...).without(w.orders.declared(a.principal))
	}
	if w.orders.forcedRemoval(a.principal, a.at) {
		w.past.forcedRemoval[a.principal] = a.at
	}
	w.checkLockout(a, worked)
	w.checkDrift(a)
	w.checkBinding(a)
	w.checkRecord(a)
	w.checkRead(a)
	w.checkPause(a)
	w.checkFootprint(a, c)
	return err
}

// observeOther serves the call of a stranger, of the pipeline or of the checks themselves.
func (w *world) observeOther(c *gateway.Call, serve func() error) error {
	if c.Service != "eks" {
		return nil
	}
	err := serve()
	w.past.callers[access.RequestID(c.RequestID)] = callOn{caller: c.Caller.Identity(), principal: target(c).principal}
	if log := w.EKS.Writes(); len(log) > 0 && log[len(log)-1].RequestID == c.RequestID {
		write := log[len(log)-1]
		p := access.Principal(write.Principal)
		delete(w.past.granted, p)
		w.past.holdable[p] = w.past.holdable[p] || c.Caller.Session == pipelineSession
		w.past.bound[p] = w.past.bound[p] && (c.Caller.Session != pipelineSession || write.Before != nil)
		w.say("%s %s: %s %s -> %v", c.Time.Format(time.TimeOnly), c.Caller.Name(), c.Action, p.Name(), rightsOf(write.After))
	}
	return err
}
