package order

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Grant is emergency access that a person asks for.
type Grant struct {
	Principal access.Principal
	Policy    access.Policy
	Scope     access.Scope
	For       time.Duration
	// ManualExpiry grants even though the stack may be unable to take the access away again.
	ManualExpiry bool
}

// Grant returns the order that gives access for a while.
func (a Author) Grant(g Grant) Order {
	p := g.Principal
	return a.Order(func(f Facts) (Decision, error) {
		declared, live := f.PermanentAccess(p), f.Live.Entry(p)
		if err := errors.Join(notRevoked(f, p), g.check(f)); err != nil {
			return Decision{}, err
		}
		until := f.Now.Add(g.For)
		f.Controls.AddGrant(control.Grant{
			Signature: a.Sign(f.Now), Principal: p, Policy: g.Policy, Scope: g.Scope, Until: until,
			SoleAccess: f.DeclarationSuspended(p), ManualExpiry: g.ManualExpiry,
		}, declared, live)
		// An entry that has to be created gets its declared username and groups, and no more.
		target := cmp.Or(live, declared.Bare(), &access.Entry{Principal: p})
		target = target.WithScope(g.Policy, target.Scope(g.Policy).Union(g.Scope))
		d := Decision{
			Writes:   guard.Writes{Steps: drift.Steps(live, target), Urgent: true},
			Controls: &f.Controls, Tentative: true, Type: alert.Grant, Severity: drift.Warning,
			Summary: fmt.Sprintf("granted %s (%s) to %s until %s", g.Policy.Name(), g.Scope, p.Name(), until.UTC().Format(time.RFC3339)),
		}
		if g.Policy.Powerful(g.Scope) {
			d.Severity = drift.Critical
		}
		why, situation := cannotRemove(f), f.Situation(f.Live, control.Run{Actor: control.Stack(), Now: f.Now})
		d.warnIf(why != "", why+", so someone must end this grant with `eksdrift grant --end`")
		d.warnIf(target.IsClusterAdmin() && !slices.ContainsFunc(f.Desired.Admins(), situation.WorkingAdmin),
			"no declared admin works, and the last admin is never removed: until one does, this grant will page when it is due and not expire")
		d.warnIf(live == nil && f.Live.Cluster.AuthMode == access.AuthAPIAndConfigMap,
			"while it lasts, the new entry masks any aws-auth mapping of the principal")
		return d, nil
	}, p)
}

func (g Grant) check(f Facts) error {
	p := g.Principal
	if why := cannotRemove(f); why != "" && !g.ManualExpiry {
		return fmt.Errorf("%s, so the grant would not expire; pass --manual-expiry to be paged when it is due, and end it yourself", why)
	}
	if f.Live.Entry(p).IsNode() || f.Desired.Entries[p].IsNode() || f.Live.Implied(p) != nil {
		return fmt.Errorf("%s is a node role; grant to a person's role or user", p)
	}
	entry := access.Entry{Principal: p, Policies: map[access.Policy]access.Scope{g.Policy: g.Scope}}
	if problems := access.CheckNew(entry, f.Live.Cluster.ARN); len(problems) > 0 {
		return problems[0]
	}
	return nil
}

// cannotRemove says why the stack could not take access away, or returns "".
func cannotRemove(f Facts) string {
	switch stack := f.Stack.Settings; {
	case stack.Heartbeat.IsZero():
		return "no stack runs on this table"
	case !stack.Alive(f.Now):
		return "the stack's schedule has not run for 10 minutes"
	case stack.MaxMode != desired.Enforce:
		return fmt.Sprintf("the stack's MaxMode is %s, not enforce", stack.MaxMode)
	case f.Ledger.Outage.Lasting(f.Now), !f.Stored.Managed() && f.Audit.State == plan.Unknown:
		// Of an unmanaged cluster, only audits keep track.
		return "the stack cannot read the cluster"
	}
	return ""
}

// EndGrants returns the order that lets a principal's grants expire now.
func (a Author) EndGrants(p access.Principal) Order {
	return a.Order(func(f Facts) (Decision, error) {
		if !f.Controls.EndGrants(p, f.Now) {
			return Decision{}, fmt.Errorf("%s has no grant; `eksdrift status` lists them", p)
		}
		live := f.Live.Entry(p)
		return Decision{
			Writes:   guard.Writes{Steps: drift.Steps(live, f.AfterExpiry(p, live, f.Now)), Urgent: true},
			Controls: &f.Controls, Type: alert.Grant, Severity: drift.Info, Summary: "ended the grants of " + p.Name(),
		}, nil
	}, p)
}
