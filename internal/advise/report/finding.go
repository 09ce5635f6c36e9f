package report

import (
	"fmt"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/format/message"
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
	records := map[drift.Key]*ledger.OpenFinding{}
	for _, record := range r.Input.Ledger.Findings() {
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

func author(cause drift.Cause) Text {
	if cause.Change == nil && cause.Kind == drift.PushCause && cause.By != "" {
		return Text("a push by " + cause.By)
	}
	return Text(cause.Author())
}

// Holds and fights are not controls, but the report lists them with the controls because they too
// take precedence over desired state.
const (
	holdKind  message.ControlKind = "hold"
	fightKind message.ControlKind = "fight"
)

// Order is a control, hold or fight that is in force.
type Order struct {
	// Cluster is empty for an order to the whole stack.
	Cluster    access.ClusterARN
	Kind       message.ControlKind
	Principal  Text
	What       Text
	By, Reason Text
	At, Until  time.Time
}

func (r Reading) orders(now time.Time) []Order {
	orders := ordersOf(r.Plan.Cluster, r.Input.Controls, now)
	for _, p := range r.Input.Ledger.Known() {
		memory := r.Input.Ledger.Principals[p]
		if hold := memory.Hold; hold != nil {
			orders = append(orders, Order{
				Cluster: r.Plan.Cluster, Kind: holdKind, Principal: Text(p), By: Text(hold.Cause.Author()), At: hold.Made,
				What: "left as it is until desired state catches up",
			})
		}
		if fight := memory.Fight; fight != nil {
			orders = append(orders, Order{
				Cluster: r.Plan.Cluster, Kind: fightKind, Principal: Text(p), At: fight.Since, Until: fight.Next,
				What: "another writer undoes repairs, which back off",
			})
		}
	}
	return orders
}

func ordersOf(cluster access.ClusterARN, controls control.Controls, now time.Time) (orders []Order) {
	controls.Pauses = controls.Pauses.Active(now)
	for _, c := range message.Controls(controls) {
		if c.Kind == message.GrantControl && !c.Until.After(now) {
			c.What += "; expired, and not yet seen to be gone"
		}
		orders = append(orders, Order{
			Cluster: cluster, Kind: c.Kind, Principal: Text(c.Principal), What: Text(c.What + c.Caveat),
			By: Text(c.By), Reason: Text(c.Reason), At: c.At, Until: c.Until,
		})
	}
	return orders
}
