// Package order decides what people ask for by name during an incident: a grant, a revocation, an
// acceptance, an undo or a replacement. An order returns its effects as data, and the reconciler executes them.
package order

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Author is a person who gives an order about a cluster, and why.
type Author struct {
	Cluster    access.ClusterARN
	By, Reason string
}

// Order is a request outside any plan. It is journalled and guarded like any run.
type Order struct {
	Author
	// Principals are read before the order is decided.
	Principals []access.Principal
	// AnySpelling also reads the entries that have those IAM names with another path or case.
	// Such an order is about a name, and so is kept even where there are no entries yet.
	AnySpelling bool
	// AllKinds also reads every kind besides entries.
	AllKinds bool
	rule     Rule
}

// Rule says what an order comes to. The controls in its facts are a copy, which the rule may edit and return.
type Rule func(Facts) (Decision, error)

// Facts are what an order is decided on.
type Facts struct {
	plan.Input
	Live  drift.Live
	Audit plan.Audit
	Now   time.Time
}

// Decision is every effect of an order.
type Decision struct {
	guard.Writes
	// Controls, if set, are stored before any write, so that a crash cannot leave a grant without its expiry.
	Controls *control.Controls
	// Doors, if set, is stored with the announcement.
	Doors *doors.State
	// Tentative controls are withdrawn if EKS plainly refuses the first write.
	Tentative bool
	// Holds are the principals whose entries are to be kept as the order leaves them.
	Holds []access.Principal
	// Adopts is set if the person answers for all that the held entries have, and not only for what the order adds.
	Adopts bool
	// Replaces is the principal whose entry is made anew, and Accepts the live entry that is accepted.
	Replaces access.Principal
	Accepts  *access.Entry
	// Mapped is set if aws-auth is known to admit a principal that the order revokes.
	Mapped bool
	// Things are the other things whose acceptance begins or ends.
	Things []control.ThingOverride
	// Type, Severity and Summary make the announcement.
	Type     alert.Type
	Severity drift.Severity
	Summary  string
	// Warnings are for the person who gives the order.
	Warnings []string
}

// Order returns the order that a rule decides.
func (a Author) Order(rule Rule, principals ...access.Principal) Order {
	return Order{Author: a, Principals: principals, rule: rule}
}

// Sign returns the author's signature at a time.
func (a Author) Sign(at time.Time) control.Signature {
	return control.Signature{By: a.By, Reason: a.Reason, At: at}
}

// Record returns the entry in history of one of the author's orders.
func (a Author) Record(id journal.ID, summary string, at time.Time) journal.Record {
	return journal.Record{ID: id, Kind: journal.Order, Time: at, Cluster: a.Cluster, By: a.By, Reason: a.Reason, Summary: summary}
}

// Decide returns the order's effects, unless its rule or a guard refuses. It changes nothing that it is given.
func (o Order) Decide(f Facts) (Decision, error) {
	f.Input = f.WithoutLapsed(f.Live, f.Now)
	situation := f.Situation(f.Live, control.Run{Actor: control.Person(o.By), Now: f.Now})
	f.Controls = f.Controls.Clone()
	decision, err := o.rule(f)
	if err != nil {
		return decision, err
	}
	return decision, situation.Check(decision.Writes)
}

// LedgerAfter returns the ledger that is to be stored before the order's first write.
func (o Order) LedgerAfter(f Facts, d Decision) ledger.Ledger {
	next := f.Ledger.Clone()
	for _, p := range d.Holds {
		others, left := f.Live.Entry(p), f.Live.Entry(p)
		if d.Adopts {
			others = nil
		}
		for _, step := range access.Filter(d.Steps, func(s drift.Step) bool { return s.Principal == p }) {
			left = step.Apply(left)
		}
		next.Hold(p, o.By, f.Now)
		next.Vouch(others, left, o.By, f.Now)
	}
	if d.Replaces != "" {
		next.BeginReplace(d.Replaces, f.Live.Identities[d.Replaces].ID, o.By)
	}
	return next
}

// Matches fails if the decision would write or accept anything else than the person was shown.
func (d Decision) Matches(shown Decision) error {
	switch {
	case !d.Accepts.Equal(shown.Accepts):
		return errors.New("the entry has changed since it was shown; nothing was accepted, so run the command again")
	case !slices.EqualFunc(d.Things, shown.Things, func(a, b control.ThingOverride) bool { return a.Key == b.Key && a.Value == b.Value }):
		return errors.New("the cluster has changed since it was shown; nothing was accepted, so run the command again")
	case !slices.EqualFunc(d.Steps, shown.Steps, drift.Step.Equal):
		return errors.New("the cluster has changed since the order was shown; nothing was done, so run the command again")
	}
	return nil
}

func (d *Decision) warnIf(applies bool, warning string) {
	if applies {
		d.Warnings = append(d.Warnings, warning)
	}
}

// notRevoked refuses to give anything to a principal that is kept out.
func notRevoked(f Facts, p access.Principal) error {
	if revocation, revoked := f.Controls.Revocation(p); revoked {
		return fmt.Errorf("%s was revoked by %s; `eksdrift revoke --lift` ends that", p, revocation.By)
	}
	return nil
}
