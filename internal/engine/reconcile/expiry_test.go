package reconcile_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestRevocationThatCannotBeEnforcedIsNotPolled(t *testing.T) {
	s := New(t, Setup{MaxMode: desired.Alert})
	grant := order.Grant{Principal: Stranger, Policy: View.In("aws"), Scope: access.ClusterScope(), For: time.Hour, ManualExpiry: true}
	execute(s, oncall(s).Grant(grant), oncall(s).Revoke(Stranger, false))
	s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}), s.Console.Associate(s.Ctx, Stranger, View))
	s.Pass(5 * time.Minute)
	s.Gateway.ResetCounts()
	s.Pass(10 * time.Minute)
	if n := s.Gateway.Count(gateway.Tally{Service: "eks", Function: "reconcile"}); n > 0 {
		t.Errorf("the reconciler called EKS %d times, though nothing had changed", n)
	}
}

func TestGrantToAnUndeclaredBreakGlassRoleExpires(t *testing.T) {
	glass := Holding(Role("break-glass"), Admin)
	glass.BreakGlass = true
	s := New(t, Setup{Entries: append(Baseline(), glass)})
	s.Declare(desired.DefaultSource, Baseline()...)
	s.Must(s.Console.Delete(s.Ctx, glass.Principal))
	s.Pass(2 * time.Minute)
	execute(
		s,
		oncall(s).Grant(order.Grant{Principal: glass.Principal, Policy: Admin.In("aws"), Scope: access.ClusterScope(), For: 10 * time.Minute}),
	)
	s.Pass(15 * time.Minute)
	s.Wrote("CreateAccessEntry break-glass", "AssociateAccessPolicy break-glass", "DisassociateAccessPolicy break-glass")
	s.Pass(10 * time.Minute)
	s.Alerts()
	s.Quiet(plan.Drift)
}

func TestOverdueGrantHidesNoLostAccess(t *testing.T) {
	setup := In(desired.Repair)
	setup.MaxMode = desired.Repair
	s := New(t, setup)
	execute(
		s,
		oncall(
			s,
		).Grant(order.Grant{Principal: Dev, Policy: Edit.In("aws"), Scope: access.Namespaces("ops"), For: time.Minute, ManualExpiry: true}),
	)
	s.Pass(3 * time.Minute)
	s.Wrote("AssociateAccessPolicy web-dev")
	s.Told("warning grant", "critical open scope-changed web-dev (max-mode)")
	s.Must(s.Console.Associate(s.Ctx, Dev, Edit, "ops", "web"))
	s.Pass(2 * time.Minute)
	s.Wrote("AssociateAccessPolicy web-dev")
	s.Told("critical open scope-changed web-dev (max-mode)")
	s.Quiet(plan.Drift)
}

func TestExpiryDoesNotGiveBackWhatEnforceTakes(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Must(s.Console.Associate(s.Ctx, Dev, View, "web"))
	s.TakeEvents()
	execute(s, oncall(s).Grant(order.Grant{Principal: Dev, Policy: View.In("aws"), Scope: access.Namespaces("web"), For: time.Second}))
	s.Must(s.Clock.Sleep(s.Ctx, 2*time.Second), s.Console.Associate(s.Ctx, Dev, View))
	s.React()
	s.Wrote("DisassociateAccessPolicy web-dev")
}

func oncall(s *Scene) order.Author {
	return order.Author{Cluster: Prod, By: s.Name, Reason: "an incident"}
}

func execute(s *Scene, orders ...order.Order) {
	for _, order := range orders {
		shown, err := s.Reconciler.Preview(s.Ctx, order)
		s.Must(err)
		_, err = s.Reconciler.Execute(s.Ctx, shown)
		s.Must(err)
	}
}

func TestDeclaredAccessIsNeverOverdue(t *testing.T) {
	setup := BesideTerraform(desired.Enforce)
	declared := Holding(Stranger, View)
	declared.Policies[Edit.In("aws")] = access.ClusterScope()
	setup.MaxMode, setup.Entries = desired.Alert, append(Baseline(), declared)
	s := New(t, setup)
	s.Must(s.Pipeline.Delete(s.Ctx, Stranger))
	s.Pass(2 * time.Minute)
	grant := order.Grant{Principal: Stranger, Policy: View.In("aws"), Scope: access.ClusterScope(), For: time.Minute, ManualExpiry: true}
	execute(s, oncall(s).Grant(grant))
	s.Pass(5 * time.Minute)
	s.Told("warning grant")
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	if len(state.Controls.Grants) > 0 {
		t.Errorf("the grant is still there: %+v", state.Controls.Grants)
	}
}
