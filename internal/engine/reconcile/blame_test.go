package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/unit"
)

func TestAnAlertNamesEachPartyWithItsPart(t *testing.T) {
	s := New(t, In(desired.Alert))
	accomplice := s.Editor(Prod, gateway.Caller{ARN: string(Role("accomplice")), Session: "cli"})
	s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}))
	s.Pass(2 * time.Minute)
	s.Told("warning open undeclared-entry stranger (mode)")
	s.Must(accomplice.Associate(s.Ctx, Stranger, Admin))
	s.React()
	told := s.Told("critical open undeclared-entry stranger (mode)")
	names(t, told, "accomplice")
	for _, part := range []string{"developer/web-team made the entry", "accomplice/cli gave AmazonEKSClusterAdminPolicy"} {
		if !strings.Contains(told[0].Email, part) {
			t.Errorf("the email lacks %q:\n%s", part, told[0].Email)
		}
	}
}

func TestTheResponderIsNotBlamed(t *testing.T) {
	s := New(t, In(desired.Repair))
	responder := s.Editor(Prod, gateway.Caller{ARN: string(Role("responder")), Session: "cli"})
	makeAdmin(s, s.Console)
	s.Pass(2 * time.Minute)
	s.Must(responder.Disassociate(s.Ctx, Stranger, Admin))
	s.Pass(2 * time.Minute)
	s.Told("critical open undeclared-entry stranger (mode)")
	s.Must(responder.Delete(s.Ctx, Stranger))
	s.React()
	names(t, s.Told("info resolved undeclared-entry stranger"), "developer")
}

func TestOfTwoPushesBetweenRunsTheOneThatDroppedAPrincipalIsNamed(t *testing.T) {
	s := New(t, In(desired.Alert))
	team := Holding(Role("team-admin"), Admin)
	s.Seed(team)
	s.Declare("team", team)
	s.Pass(2 * time.Minute)
	s.Alerts()
	for _, p := range []struct {
		author string
		source desired.SourceName
	}{{"alice", "team"}, {"bob", "other"}} {
		documents := []desired.Document{{Cluster: Prod, Source: p.source}}
		prepared, err := s.Pusher.Prepare(s.Ctx, push.Request{Cluster: Prod, Documents: documents, Author: p.author, Force: true})
		s.Must(err)
		_, err = s.Pusher.Commit(s.Ctx, prepared)
		s.Must(err, s.Clock.Sleep(s.Ctx, 5*time.Second))
	}
	s.Pass(2 * time.Minute)
	alerts := s.Alerts()
	unit.Equal(t, "who is named", alerts[len(alerts)-1].Findings[0].Cause.Author(), "alice")
}

func TestOrdersAndPipelinesAreNamed(t *testing.T) {
	t.Run("a grant's expiry names whoever granted", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		grant := order.Grant{Principal: Stranger, Policy: Admin.In("aws"), Scope: access.ClusterScope(), For: 10 * time.Minute}
		giveOrder(s, func(a order.Author) order.Order { return a.Grant(grant) })
		s.Pass(time.Minute)
		s.Told("critical grant")
		s.Pass(20 * time.Minute)
		names(t, s.Told("info repaired undeclared-entry stranger"), s.Name)
	})
	t.Run("a revoked entry that Terraform made again names Terraform", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		giveOrder(s, func(a order.Author) order.Order { return a.Revoke(Dev, false) })
		s.Pass(2 * time.Minute)
		s.Told("warning revoke")
		s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Dev}))
		s.React()
		names(t, s.Told("warning repaired undeclared-entry web-dev"), "terraform")
	})
}
