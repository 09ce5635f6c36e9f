package reconcile_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestAnApplyOutlivesAnOutageOfTheEventPath(t *testing.T) {
	for service, lasts := range map[string]time.Duration{"sqs": 10 * time.Minute, "dynamodb": 45 * time.Minute} {
		t.Run(service, func(t *testing.T) {
			s := New(t, BesideTerraform(desired.Enforce))
			denyStack(s, service, gateway.ServerError)
			s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Stranger}), s.Pipeline.Associate(s.Ctx, Stranger, Edit, "new"))
			s.Pass(lasts)
			s.Heal()
			s.Pass(25 * time.Minute)
			s.Wrote()
			s.Told()
			if findings := s.Status().Findings; len(findings) != 1 || findings[0].Guard != "held" {
				t.Errorf("status has %+v, want the entry held", findings)
			}
		})
	}
}

func TestAPersonsRunDoesNotEndTheStacksOutage(t *testing.T) {
	s := New(t, In(desired.Enforce))
	denyStack(s, "eks", gateway.Denied)
	s.Audit()
	s.Told("warning open cluster-unreadable")
	_, err := s.Reconciler.Run(s.Ctx, s.Plan(), control.Person(s.Name))
	s.Must(err)
	if got := s.Status().State; got != plan.Unknown {
		t.Errorf("status says %s", got)
	}
	s.Pass(2 * time.Minute)
	s.Told()
}

func TestTheEndOfAnOutageIsToldWithoutWaitingForTheNextAudit(t *testing.T) {
	s := New(t, In(desired.Enforce))
	denyStack(s, "eks", gateway.Denied)
	s.Audit()
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	// The cluster's hourly audit fails meanwhile, and the next is too far off to help.
	s.Pass(15 * time.Minute)
	s.Told("warning open cluster-unreadable")
	s.Heal()
	s.Pass(20 * time.Minute)
	s.Told("warning repaired missing-association web-dev", "info resolved cluster-unreadable")
}

func TestOneNotFoundRetiresNothing(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Once("DescribeCluster", func(*gateway.Call, func() error) error {
		return gateway.NotFound("ResourceNotFoundException", "No cluster found for name: prod.")
	})
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.Pass(2 * time.Minute)
	s.Wrote("AssociateAccessPolicy web-dev")
	s.Told("warning repaired missing-association web-dev")
	s.Quiet(plan.Clean)
}

func TestAPushForASuccessorIsKept(t *testing.T) {
	for name, lost := range map[string]bool{"with the deletion's event": false, "without it": true} {
		t.Run(name, func(t *testing.T) {
			s := New(t, In(desired.Enforce))
			s.Must(s.Console.DeleteCluster(s.Ctx), s.Clock.Sleep(s.Ctx, 30*time.Minute))
			if lost {
				s.TakeEvents()
			}
			s.Declare(desired.DefaultSource, Baseline()...)
			s.Pass(10 * time.Minute)
			s.Cluster = s.EKS.AddCluster(ekssim.Spec{ARN: string(Prod), Created: s.Clock.Now()})
			s.Seed(Baseline()...)
			s.Audit()
			s.Pass(10 * time.Minute)
			if got := s.Status(); got.State != plan.Clean || got.Mode != desired.Enforce {
				t.Errorf("the successor is %s in mode %s: %s", got.State, got.Mode, got.Reason)
			}
		})
	}
}

func TestARetiredSourceTakesItsModeWithIt(t *testing.T) {
	s, team := New(t, In(desired.Enforce)), Holding(Role("team-admin"), Admin)
	s.Seed(team)
	s.Declare("team", team)
	s.Pass(2 * time.Minute)
	s.Cluster = s.EKS.AddCluster(ekssim.Spec{ARN: string(Prod), Created: s.Clock.Now()})
	s.Seed(append(Baseline(), team)...)
	s.Must(s.Clock.Sleep(s.Ctx, 5*time.Second))
	s.Declare("team", team)
	s.Pass(2 * time.Hour)
	s.Wrote()
	if got := s.Status(); got.State != plan.Drift || got.Mode != desired.Alert {
		t.Errorf("the successor is %s in mode %s", got.State, got.Mode)
	}
}
