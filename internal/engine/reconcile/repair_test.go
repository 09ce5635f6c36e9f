package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

const devAsDeclared = "username dev:{{SessionName}}; groups developers; AmazonEKSEditPolicy (namespaces dev-*, web)"

func TestConsoleEditInEachMode(t *testing.T) {
	type outcome struct{ wrote, told []string }
	list := func(s ...string) []string { return s }
	for name, c := range map[string]struct {
		edit            func(s *Scene) error
		alert           string
		repair, enforce outcome
		// afterRepair is the developer's entry after mode repair, if not as declared.
		afterRepair string
	}{
		"association removed": {
			edit:    func(s *Scene) error { return s.Console.Disassociate(s.Ctx, Dev, Edit) },
			alert:   "warning open missing-association web-dev (mode)",
			repair:  outcome{list("AssociateAccessPolicy web-dev"), list("warning repaired missing-association web-dev")},
			enforce: outcome{list("AssociateAccessPolicy web-dev"), list("warning repaired missing-association web-dev")},
		},
		"entry deleted": {
			edit:    func(s *Scene) error { return s.Console.Delete(s.Ctx, Dev) },
			alert:   "warning open missing-entry web-dev (mode)",
			repair:  outcome{list("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev"), list("warning repaired missing-entry web-dev")},
			enforce: outcome{list("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev"), list("warning repaired missing-entry web-dev")},
		},
		"admin policy added": {
			edit:    func(s *Scene) error { return s.Console.Associate(s.Ctx, Dev, Admin) },
			alert:   "critical open extra-association web-dev (mode)",
			repair:  outcome{nil, list("critical open extra-association web-dev (mode)")},
			enforce: outcome{list("DisassociateAccessPolicy web-dev"), list("critical repaired extra-association web-dev")},
			afterRepair: "username dev:{{SessionName}}; groups developers; AmazonEKSClusterAdminPolicy (cluster); " +
				"AmazonEKSEditPolicy (namespaces dev-*, web)",
		},
		"one namespace swapped for another": {
			edit:        func(s *Scene) error { return s.Console.Associate(s.Ctx, Dev, Edit, "web", "payments") },
			alert:       "warning open scope-changed web-dev (mode)",
			repair:      outcome{list("AssociateAccessPolicy web-dev"), list("warning open scope-changed web-dev (mode)")},
			enforce:     outcome{list("AssociateAccessPolicy web-dev"), list("warning repaired scope-changed web-dev")},
			afterRepair: "username dev:{{SessionName}}; groups developers; AmazonEKSEditPolicy (namespaces dev-*, payments, web)",
		},
		"scope widened to the cluster": {
			edit:        func(s *Scene) error { return s.Console.Associate(s.Ctx, Dev, Edit) },
			alert:       "critical open scope-changed web-dev (mode)",
			repair:      outcome{nil, list("critical open scope-changed web-dev (mode)")},
			enforce:     outcome{list("AssociateAccessPolicy web-dev"), list("critical repaired scope-changed web-dev")},
			afterRepair: "username dev:{{SessionName}}; groups developers; AmazonEKSEditPolicy (cluster)",
		},
		"group removed": {
			edit:    func(s *Scene) error { return s.Console.Update(s.Ctx, Dev, "dev:{{SessionName}}") },
			alert:   "warning open identity-changed web-dev (mode)",
			repair:  outcome{list("UpdateAccessEntry web-dev"), list("warning repaired identity-changed web-dev")},
			enforce: outcome{list("UpdateAccessEntry web-dev"), list("warning repaired identity-changed web-dev")},
		},
		"username and groups replaced": {
			edit:        func(s *Scene) error { return s.Console.Update(s.Ctx, Dev, "root", "operators") },
			alert:       "warning open identity-changed web-dev (mode)",
			repair:      outcome{list("UpdateAccessEntry web-dev"), list("warning open identity-changed web-dev (mode)")},
			enforce:     outcome{list("UpdateAccessEntry web-dev"), list("warning repaired identity-changed web-dev")},
			afterRepair: "username root; groups developers, operators; AmazonEKSEditPolicy (namespaces dev-*, web)",
		},
	} {
		for mode, want := range map[desired.Mode]outcome{
			desired.Alert: {told: list(c.alert)}, desired.Repair: c.repair, desired.Enforce: c.enforce,
		} {
			t.Run(fmt.Sprintf("%s in %s", name, mode), func(t *testing.T) {
				t.Parallel()
				setup := In(mode)
				setup.Quirks.ReverseLists = true
				s := New(t, setup)
				s.Must(c.edit(s))
				s.React()
				s.Wrote(want.wrote...)
				s.Told(want.told...)
				switch {
				case mode == desired.Alert:
					s.Quiet(plan.Drift)
				case mode == desired.Repair && c.afterRepair != "":
					s.Has(Dev, c.afterRepair)
					s.Quiet(plan.Drift)
				default:
					s.Has(Dev, devAsDeclared)
					s.Quiet(plan.Clean)
				}
			})
		}
	}
}

func TestAlertSaysWhoDidWhat(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.React()
	a := s.Told("warning repaired missing-association web-dev")[0]
	item := a.Findings[0]
	for _, want := range []string{
		"111122223333", "eu-west-1", "prod", string(Dev), "assumed-role/developer/web-team", "the AWS console",
		"CloudTrail id " + string(item.Cause.Change.ID), "Before     username dev:{{SessionName}}; groups developers\n",
		"After      " + devAsDeclared, "associated AmazonEKSEditPolicy", "eksdrift undo " + string(item.Run),
	} {
		if !strings.Contains(a.Email, want) {
			t.Errorf("the email lacks %q:\n%s", want, a.Email)
		}
	}
	if events := s.Bus.Events("eksdrift"); len(events) != 2 {
		t.Errorf("%d outcomes on the bus, want the push and the repair", len(events))
	}
}

func TestEditMadeAgainIsRepairedAgain(t *testing.T) {
	s := New(t, BesideTerraform(desired.Repair))
	for range 2 {
		s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
		s.React()
		s.Wrote("AssociateAccessPolicy web-dev")
		s.Told("warning repaired missing-association web-dev")
	}
	s.Quiet(plan.Clean)
}

func TestOpenFindingHasOneStartAndOneEnd(t *testing.T) {
	s := New(t, In(desired.Alert))
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	events := s.TakeEvents()
	s.Must(s.Deliver(s.Ctx, events...))
	s.Pass(10 * time.Minute)
	s.Must(s.Deliver(s.Ctx, events...))
	s.Pass(2 * time.Hour)
	opened := s.Told("warning open missing-association web-dev (mode)")[0].Findings[0]
	if command := opened.Next[0].Command; !strings.HasPrefix(command, "aws eks associate-access-policy") {
		t.Errorf("the next command is %q", command)
	}

	s.Must(s.Console.Associate(s.Ctx, Dev, Edit, "web", "dev-*"))
	s.React()
	if closed := s.Told("info resolved missing-association web-dev")[0].Findings[0]; closed.ID != opened.ID {
		t.Errorf("finding %s was closed as %s", opened.ID, closed.ID)
	}
	s.Quiet(plan.Clean)
}

func TestStrangerIsReportedAgainOnBecomingAdmin(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}))
	s.React()
	s.Told("warning open undeclared-entry stranger (mode)")
	s.Must(s.Console.Associate(s.Ctx, Stranger, Admin))
	s.React()
	s.Told("critical open undeclared-entry stranger (mode)")
	s.Quiet(plan.Drift)
}

func TestLostEventIsCaughtByTheAuditOnceSettled(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Cluster.RemoveEntry(string(Dev))
	s.Audit()
	s.Pass(4 * time.Minute)
	s.Wrote()
	s.Pass(2 * time.Minute)
	s.Wrote("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
	s.Told("warning repaired missing-entry web-dev")
	s.Quiet(plan.Clean)
}

func TestAuditsRecurByThemselves(t *testing.T) {
	s := New(t, In(desired.Alert))
	s.Seed(Holding(Stranger, Admin))
	s.Pass(67 * time.Minute)
	s.Told("critical open undeclared-entry stranger (mode)")
}

func TestPushIsAppliedWithoutPaging(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Cluster.RemoveEntry(string(Dev))
	s.Declare("team", Holding(Stranger, Admin))
	s.Pass(time.Minute)
	// The developer's declaration did not change, so that drift waits for settle.
	s.Wrote("CreateAccessEntry stranger", "AssociateAccessPolicy stranger")
	s.Told("warning push", "info repaired missing-entry stranger")
}

func TestMaxModeCapsTheCluster(t *testing.T) {
	setup := In(desired.Enforce)
	setup.MaxMode = desired.Repair
	s := New(t, setup)
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit), s.Console.Associate(s.Ctx, Dev, View))
	s.React()
	s.Wrote("AssociateAccessPolicy web-dev")
	s.Told("warning repaired missing-association web-dev", "warning open extra-association web-dev (max-mode)")
	s.Quiet(plan.Drift)
}

func TestRestoringAnAssociationTakesSixCalls(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.Gateway.ResetCounts()
	s.React()
	if calls := s.Gateway.Count(gateway.Tally{Service: "eks"}); calls != 6 {
		t.Errorf("%d EKS calls: %v", calls, s.Gateway.Counts())
	}
}

func TestAuthenticationMode(t *testing.T) {
	mixed := Setup{Spec: ekssim.Spec{AuthenticationMode: ekssim.APIAndConfigMap}}
	t.Run("a change is noticed though no mode is declared, and the cluster audited", func(t *testing.T) {
		s := New(t, mixed)
		s.Seed(Holding(Stranger, View))
		s.Must(s.Console.SetAuthMode(s.Ctx, access.AuthAPI))
		s.React()
		s.Told()
		s.Pass(10 * time.Minute)
		noticed := s.Told("warning noticed authentication-mode", "warning open undeclared-entry stranger (mode)")[0].Findings[0]
		if noticed.Cause.Change == nil || noticed.Cause.Change.Call != access.UpdateCluster {
			t.Errorf("the cause is %+v", noticed.Cause)
		}
	})
	t.Run("a change away from the declared mode is a finding", func(t *testing.T) {
		setup := mixed
		setup.Settings = desired.Settings{Mode: desired.Enforce, AuthenticationMode: access.AuthAPIAndConfigMap}
		s := New(t, setup)
		s.Must(s.Console.SetAuthMode(s.Ctx, access.AuthAPI))
		s.Pass(4 * time.Minute)
		s.Told("warning open authentication-mode (manual)")
		s.Quiet(plan.Drift)
	})
	t.Run("a failed update changes nothing and tells nothing", func(t *testing.T) {
		setup := mixed
		setup.Quirks.UpdatesFail = true
		s := New(t, setup)
		s.Must(s.Console.SetAuthMode(s.Ctx, access.AuthAPI))
		s.Quiet(plan.Clean)
	})
	t.Run("a CONFIG_MAP cluster is not covered", func(t *testing.T) {
		s := New(t, Setup{Settings: desired.Settings{Mode: desired.Enforce}, Spec: ekssim.Spec{AuthenticationMode: ekssim.ConfigMap}})
		s.Quiet(plan.NotCovered)
	})
	t.Run("beside aws-auth an alert says what an entry masks", func(t *testing.T) {
		s := New(t, mixed)
		s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}))
		s.React()
		if email := s.Alerts()[0].Email; !strings.Contains(email, "deleting it revives that mapping") {
			t.Error(email)
		}
	})
}
