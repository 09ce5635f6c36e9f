package report

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// Finding is an open finding.
type Finding struct {
	Cluster   access.ClusterARN
	Kind      drift.Kind
	Severity  drift.Severity
	Principal Text
	Summary   Text
	// Want is what should be there, and Live what is.
	Want, Live Text
	// Action says what is done about it, and why.
	Action Text
	By     Text
	Since  time.Time
}

func (r Reading) findings() []Finding {
	records := map[drift.Key]*ledger.Record{}
	for _, record := range r.Basis.Ledger.Records() {
		records[record.Key] = record
	}
	var findings []Finding
	for _, v := range r.Plan.Findings {
		f := Finding{
			Cluster: r.Plan.Cluster, Kind: v.Kind, Severity: v.Severity, Principal: Text(v.Principal), Summary: Text(v.Summary()),
			Action: Text(fmt.Sprintf("%s; %s", v.Action, v.Reason)),
		}
		if want, live := v.Sides(); want != live {
			f.Want, f.Live = Text(want), Text(live)
		}
		if record := records[v.Key]; record != nil {
			f.Since, f.By = record.Since, author(record.Cause)
		}
		findings = append(findings, f)
	}
	return findings
}

func author(cause ledger.Cause) Text {
	switch {
	case cause.Change != nil:
		return Text(cause.Change.Actor.String())
	case cause.Kind == ledger.Push && cause.By != "":
		return Text("a push by " + cause.By)
	}
	return Text(cause.By)
}

// OrderKind is a kind of order.
type OrderKind string

// The kinds of order. Holds and fights are nobody's order, but set desired state aside as orders do.
const (
	Pause      OrderKind = "pause"
	Grant      OrderKind = "grant"
	Revocation OrderKind = "revocation"
	Override   OrderKind = "accepted"
	Hold       OrderKind = "hold"
	Fight      OrderKind = "fight"
)

// Order is something in force that stands above desired state.
type Order struct {
	// Cluster is empty for an order to the whole stack.
	Cluster    access.ClusterARN
	Kind       OrderKind
	Principal  Text
	What       Text
	By, Reason Text
	At, Until  time.Time
}

func (r Reading) orders(now time.Time) []Order {
	cluster, controls := r.Plan.Cluster, r.Basis.Controls
	orders := pauses(cluster, controls.Pauses, now)
	add := func(kind OrderKind, p access.Principal, what string, order control.Order) *Order {
		orders = append(orders, Order{
			Cluster: cluster, Kind: kind, Principal: Text(p), What: Text(what), By: Text(order.By), Reason: Text(order.Reason), At: order.At,
		})
		return &orders[len(orders)-1]
	}
	for _, g := range controls.Grants {
		what := fmt.Sprintf("%s (%s)", g.Policy.Name(), g.Scope)
		if g.Expired(now) {
			what += "; expired, and not yet seen to be gone"
		}
		if g.ManualExpiry {
			what += "; a person has to remove it"
		}
		add(Grant, g.Principal, what, g.Order).Until = g.Until
	}
	for _, p := range slices.Sorted(maps.Keys(controls.Revocations)) {
		add(Revocation, p, "kept out, whatever is declared", controls.Revocations[p])
	}
	for _, p := range slices.Sorted(maps.Keys(controls.Overrides)) {
		add(Override, p, controls.Overrides[p].Entry.String(), controls.Overrides[p].Order)
	}
	if mode := controls.AuthMode; mode != nil {
		add(Override, "", "authentication mode "+string(mode.Mode), mode.Order)
	}
	for _, p := range r.Basis.Ledger.Known() {
		memory := r.Basis.Ledger.Principals[p]
		if hold := memory.Hold; hold != nil {
			add(Hold, p, "left as it is until desired state catches up", control.Order{By: hold.Holder(), At: hold.Made})
		}
		if fight := memory.Fight; fight != nil {
			add(Fight, p, "another writer undoes repairs, which back off", control.Order{At: fight.Since}).Until = fight.Next
		}
	}
	return orders
}

func pauses(cluster access.ClusterARN, all control.Pauses, now time.Time) []Order {
	var orders []Order
	for _, p := range all.Active(now) {
		orders = append(orders, Order{Cluster: cluster, Kind: Pause, What: "no repairs", By: Text(p.By), Reason: Text(p.Reason), At: p.At, Until: p.Until})
	}
	return orders
}
