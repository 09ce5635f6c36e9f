// Package iamcheck plays IAM's part in the sandbox: it works out what each call needs, by the
// Service Authorization Reference, and holds that against the caller's policies.
//
// A principal with no policy attached may do anything, and a role with no trust policy may be
// assumed by anyone, so a test sets up only the identities that it is about.
package iamcheck

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/iamsim"
)

const assumeRole = "sts:AssumeRole"

// Request is one action on one resource. A call may need several.
type Request struct {
	Action, Resource string
	Context          Context
}

// Denial is a request that was not allowed.
type Denial struct {
	Principal string
	Request
}

// Error implements error.
func (d Denial) Error() string {
	return fmt.Sprintf("%s is not authorized to perform: %s on resource: %s", d.Principal, d.Action, d.Resource)
}

// Grant is one action on one resource, as an Allow statement spells them.
type Grant struct{ Principal, Sid, Action, Resource string }

// Checker holds policies, and remembers how they were used. It is safe for concurrent use.
type Checker struct {
	// Organization returns the id of an account's organisation, or "". It is set before use, if at all.
	Organization func(account string) string

	iam *iamsim.Service

	mu       sync.Mutex
	attached map[string][]statement
	trust    map[string][]statement
	shared   map[string][]statement
	keys     map[string]string // by the ARN of what each encrypts
	used     map[Grant]bool
	denials  []Denial
}

// New returns a checker with no policies. It finds the paths of roles and users in iam.
func New(iam *iamsim.Service) *Checker {
	return &Checker{
		Organization: func(string) string { return "" }, iam: iam, used: map[Grant]bool{}, keys: map[string]string{},
		attached: map[string][]statement{}, trust: map[string][]statement{}, shared: map[string][]statement{},
	}
}

// Attach gives a role or user policies, and from then on confines it to those that it has.
func (c *Checker) Attach(principal string, policies ...Policy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	statements := c.attached[principal]
	for _, policy := range policies {
		statements = append(statements, policy.statements...)
	}
	c.attached[principal] = statements
}

// Trust sets who may assume a role.
func (c *Checker) Trust(role string, policy Policy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trust[role] = policy.statements
}

// Share adds to the policy of an event bus, without which no other account can put events on it, or to the policy of a key.
func (c *Checker) Share(resource string, policy Policy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shared[resource] = append(c.shared[resource], policy.statements...)
}

// admits is a bus's own say in a request from another account.
func (c *Checker) admits(principal string, r Request) bool {
	if r.Action != "events:PutEvents" || gateway.ARNField(principal, 4) == gateway.ARNField(r.Resource, 4) {
		return true
	}
	return slices.ContainsFunc(c.shared[r.Resource], func(s statement) bool {
		_, applies := s.action(r)
		return applies && s.Effect == "Allow" && s.names(principal) && slices.Contains(s.Resource, r.Resource)
	})
}

// Authorize is a gateway.Authorizer.
func (c *Checker) Authorize(call *gateway.Call) error {
	c.mu.Lock()
	_, confined := c.attached[call.Caller.ARN]
	c.mu.Unlock()
	if !confined && call.Service != "sts" {
		return nil
	}
	requests, err := c.requests(call)
	if err != nil {
		return err
	}
	denial, denied := errors.AsType[Denial](c.Check(call.Caller.ARN, requests...))
	if !denied {
		return nil
	}
	refusal, _ := errors.AsType[*gateway.Error](gateway.Denied(call))
	denial.Principal = call.Caller.Identity()
	refusal.Message = "User: " + denial.Error()
	return refusal
}

// Check returns a Denial for the first request that a principal may not make. The principal is
// the ARN of a role or user, or the name of a service.
func (c *Checker) Check(principal string, requests ...Request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range slices.Concat(requests, c.keyRequests(principal, requests)) {
		owner := gateway.ARNField(r.Resource, 4)
		context := Context{
			PrincipalARN: {principal}, PrincipalOrgID: ifSet(c.Organization(gateway.ARNField(principal, 4))),
			ResourceAccount: ifSet(owner), ResourceOrgID: ifSet(c.Organization(owner)),
		}
		maps.Copy(context, r.Context)
		r.Context = context
		if !c.permits(principal, r) {
			denial := Denial{Principal: principal, Request: r}
			c.denials = append(c.denials, denial)
			return denial
		}
	}
	return nil
}

// permits asks the principal's own policies and the resource's.
func (c *Checker) permits(principal string, r Request) bool {
	if strings.HasPrefix(r.Action, "kms:") {
		return c.mayUseKey(principal, r)
	}
	return c.allows(principal, r) && c.admits(principal, r) && (r.Action != assumeRole || c.trusts(principal, r))
}

func (c *Checker) allows(principal string, r Request) bool {
	statements, confined := c.attached[principal]
	var grants []Grant
	for _, s := range statements {
		action, applies := s.action(r)
		if !applies {
			continue
		}
		switch i := slices.IndexFunc(s.Resource, func(pattern string) bool { return arnLike(pattern, r.Resource) }); {
		case i < 0:
		case s.Effect == "Deny":
			return false
		default:
			grants = append(grants, Grant{Principal: principal, Sid: s.Sid, Action: action, Resource: s.Resource[i]})
		}
	}
	for _, grant := range grants {
		c.used[grant] = true
	}
	return !confined || len(grants) > 0
}

// trusts is asked on top of the caller's own policies. That is IAM's rule between accounts, and
// stricter than its rule within one.
func (c *Checker) trusts(principal string, r Request) bool {
	statements, guarded := c.trust[r.Resource]
	trusted := !guarded
	for _, s := range statements {
		if _, applies := s.action(r); applies && s.names(principal) {
			if s.Effect == "Deny" {
				return false
			}
			trusted = true
		}
	}
	return trusted
}

// Denials returns what has been denied, oldest first. It shows those that the caller hid, too.
func (c *Checker) Denials() []Denial {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.denials)
}

// Unused returns the grants that no request has needed.
func (c *Checker) Unused() []Grant {
	c.mu.Lock()
	defer c.mu.Unlock()
	var unused []Grant
	for _, principal := range slices.Sorted(maps.Keys(c.attached)) {
		for _, s := range c.attached[principal] {
			for _, action := range s.Action {
				for _, resource := range s.Resource {
					if grant := (Grant{principal, s.Sid, action, resource}); s.Effect == "Allow" && !c.used[grant] {
						unused = append(unused, grant)
					}
				}
			}
		}
	}
	return unused
}
