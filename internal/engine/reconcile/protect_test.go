package reconcile_test

import (
	"fmt"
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

// withEKSOwn sets a scene in enforce with every kind of entry that EKS makes by itself.
func withEKSOwn(t *testing.T, quirks ekssim.Quirks) *Scene {
	setup := In(desired.Enforce)
	setup.Spec, setup.Quirks = ekssim.Spec{AutoModeNodeRole: string(Role("auto-node")), Role: string(Role("cluster"))}, quirks
	s := New(t, setup)
	s.Cluster.PutNodeGroup(ekssim.NodeGroup{Name: "linux", Role: string(Role("node"))})
	s.Cluster.PutNodeGroup(ekssim.NodeGroup{Name: "windows", Role: string(Role("windows-node")), AMIType: "WINDOWS_CORE_2022_x86_64"})
	s.Cluster.PutFargateProfile(ekssim.FargateProfile{Name: "jobs", Role: string(Role("fargate"))})
	s.Cluster.PutCapability(ekssim.Capability{Name: "argo", Role: string(Role("argocd")), Type: "ARGOCD"})
	return s
}

func TestEntriesOfEKS(t *testing.T) {
	t.Run("are not drift, whatever EKS fills in", func(t *testing.T) {
		withEKSOwn(t, ekssim.Quirks{}).Quiet(plan.Clean)
		withEKSOwn(t, ekssim.Quirks{OtherNodeDefaults: true, NodesRefuseListPolicies: true, ManagedTag: true}).Quiet(plan.Clean)
	})
	for name, want := range map[string]string{
		"node": "type EC2_LINUX", "windows-node": "type EC2_WINDOWS", "fargate": "type FARGATE_LINUX",
		"auto-node": "type EC2; AmazonEKSAutoNodePolicy (cluster)",
	} {
		t.Run("are restored for "+name, func(t *testing.T) {
			s := withEKSOwn(t, ekssim.Quirks{})
			s.Must(s.Console.Delete(s.Ctx, Role(name)))
			s.React()
			s.Has(Role(name), want)
			s.Told("critical repaired missing-entry " + name)
		})
	}
	t.Run("are not restored for a node group that is being deleted", func(t *testing.T) {
		s := withEKSOwn(t, ekssim.Quirks{})
		s.Cluster.PutNodeGroup(ekssim.NodeGroup{Name: "linux", Role: string(Role("node")), Status: ekssim.Deleting})
		s.Must(s.Console.Delete(s.Ctx, Role("node")))
		s.Quiet(plan.Clean)
	})
	t.Run("are reported, not written, when they gain admin", func(t *testing.T) {
		s := withEKSOwn(t, ekssim.Quirks{})
		s.Must(s.Console.Associate(s.Ctx, Role("argocd"), Admin), s.Console.Associate(s.Ctx, Role("cluster"), View))
		s.React()
		s.Told("critical open extra-association argocd (protected)")
		s.Quiet(plan.Drift)
	})
	t.Run("are reported, not deleted, when left behind", func(t *testing.T) {
		s := withEKSOwn(t, ekssim.Quirks{})
		s.Cluster.RemoveNodeGroup("linux")
		s.Seed(Holding(Role("emr"), "AmazonEMRJobPolicy"))
		s.Audit()
		s.Pass(6 * time.Minute)
		s.Told("warning open undeclared-entry node (protected)", "info open undeclared-entry emr (protected)")
		s.Quiet(plan.Drift)
	})
}

func TestLastAdminStays(t *testing.T) {
	t.Run("when a push drops it", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Declare(desired.DefaultSource, Baseline()[1])
		s.Pass(time.Minute)
		s.Told("info push", "critical open undeclared-entry platform-admin (last-admin)")
		s.Quiet(plan.Drift)
	})
	t.Run("until its successor has been given admin", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Declare(desired.DefaultSource, Baseline()[1], Holding(Stranger, Admin))
		s.Pass(time.Minute)
		s.Wrote("CreateAccessEntry stranger", "AssociateAccessPolicy stranger", "DeleteAccessEntry platform-admin")
	})
	t.Run("when giving its successor admin fails", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Declare(desired.DefaultSource, Baseline()[1], Holding(Stranger, Admin))
		s.Fail(gateway.Denied, "AssociateAccessPolicy")
		s.Pass(10 * time.Minute)
		s.Has(Platform, "AmazonEKSClusterAdminPolicy (cluster)")
	})
	for name, spoil := range map[string]func(*Scene){
		"gone from IAM":  func(s *Scene) { s.IAM.Delete(string(Platform)) },
		"recreated":      func(s *Scene) { s.IAM.Create(string(Platform)) },
		"not verifiable": func(s *Scene) { s.Fail(gateway.Denied, "GetRole") },
		"deleted during the run": func(s *Scene) {
			s.Once("ListNodegroups", func(*gateway.Call, func() error) error {
				s.Cluster.RemoveEntry(string(Platform))
				return nil
			})
		},
	} {
		t.Run("when the declared admin is "+name, func(t *testing.T) {
			s := New(t, In(desired.Enforce))
			spoil(s)
			s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
			s.React()
			s.Wrote()
			s.Told("critical open extra-association web-dev (last-admin)")
		})
	}
}

func TestBreakGlassOutlivesItsDeclaration(t *testing.T) {
	glass := Holding(Role("break-glass"), Admin)
	glass.BreakGlass = true
	setup := In(desired.Enforce)
	setup.Entries = append(Baseline(), glass)
	s := New(t, setup)
	s.Declare(desired.DefaultSource, Baseline()...)
	s.Pass(time.Minute)
	s.Told("info push", "warning open undeclared-entry break-glass (protected)")
	s.Pass(settled)
	s.Told("critical open undeclared-entry break-glass (protected)")
	s.Quiet(plan.Drift)

	glass.BreakGlass = false
	s.Declare(desired.DefaultSource, append(Baseline(), glass)...)
	s.Declare(desired.DefaultSource, Baseline()...)
	s.Pass(time.Minute)
	s.Wrote("DeleteAccessEntry break-glass")
}

func TestIgnoredPrincipalIsLeftAlone(t *testing.T) {
	s := New(t, Setup{Settings: desired.Settings{Mode: desired.Enforce, Ignore: access.Patterns{"arn:aws:iam::111122223333:role/str*"}}})
	s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}), s.Console.Associate(s.Ctx, Stranger, Admin))
	s.Quiet(plan.Clean)
}

func TestMisspeltDeclarationDeletesNothing(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Declare(desired.DefaultSource, Baseline()[0], Holding(Dev.WithoutPath(), Edit, "web"))
	s.Pass(10 * time.Minute)
	s.Wrote()
}

func strangers(s *Scene, n int) {
	for i := range n {
		s.Seed(Holding(Role(fmt.Sprintf("stranger-%d", i)), View))
	}
}

func TestRemovalLimit(t *testing.T) {
	t.Run("stops every removal but no grant, until a person lifts it", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		strangers(s, 4)
		s.Cluster.RemoveEntry(string(Dev))
		s.Audit()
		s.Pass(6 * time.Minute)
		s.Wrote("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
		if alerts := s.Alerts(); len(alerts) != 1 || alerts[0].Severity != "critical" {
			t.Fatalf("want one page, got %+v", alerts)
		}
		// An event about one of them must not let it trickle through.
		s.Must(s.Console.Disassociate(s.Ctx, Role("stranger-0"), View))
		s.Quiet(plan.Drift)

		caller := control.Person(s.Name)
		caller.OverLimit = true
		shown, err := s.Reconciler.Plan(s.Ctx, Prod, caller)
		s.Must(err)
		if result, err := s.Reconciler.Run(s.Ctx, shown, caller); err != nil || result.State != plan.Clean {
			t.Errorf("got %+v, %v", result, err)
		}
	})
	t.Run("counts the last hour", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		strangers(s, 3)
		s.Audit()
		s.Pass(6 * time.Minute)
		s.Alerts()
		s.Must(s.Console.Associate(s.Ctx, Dev, View))
		s.React()
		s.Told("critical open extra-association web-dev (removal-limit)")
		s.Pass(2 * time.Hour)
		s.Told("info repaired extra-association web-dev")
	})
	t.Run("holds for the whole stack too", func(t *testing.T) {
		s := New(t, Setup{Settings: desired.Settings{Mode: desired.Enforce, MaxRemovals: new(50)}})
		strangers(s, 11)
		s.Audit()
		s.Pass(6 * time.Minute)
		s.Wrote()
	})
}

func TestFightPagesOnceAndBacksOff(t *testing.T) {
	s := New(t, In(desired.Repair))
	const repaired = "warning repaired missing-association web-dev"
	undo := func() {
		s.Must(s.Pipeline.Disassociate(s.Ctx, Dev, Edit))
		s.Pass(time.Minute)
	}
	undo()
	undo()
	undo()
	alerts := s.Told(repaired, repaired, "critical open fight web-dev (fight)", repaired)
	if fight := alerts[2].Findings[0]; fight.Cause.Change.Actor.Principal != Terraform || len(fight.Hints) == 0 {
		t.Errorf("the page neither names the other writer nor suggests trusting it: %+v", fight)
	}
	undo()
	s.Pass(5 * time.Minute)
	s.Told()
	s.Pass(5 * time.Minute)
	s.Told(repaired)
	s.Pass(90 * time.Minute)
	s.Told("info resolved fight web-dev")
}

func TestDeadPrincipals(t *testing.T) {
	t.Run("a recreated one is reported, with no admin left", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.IAM.Create(string(Platform))
		s.Audit()
		s.Pass(6 * time.Minute)
		s.Told("critical open no-admin (manual)", "critical open principal-recreated platform-admin (manual)")
		s.Quiet(plan.Drift)
	})
	t.Run("a recreated one does not get a missing entry back", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.IAM.Create(string(Dev))
		s.Must(s.Console.Delete(s.Ctx, Dev))
		s.Pass(6 * time.Minute)
		s.Told("warning open missing-entry web-dev (dead-principal)", "warning open principal-recreated web-dev (manual)")
		s.Quiet(plan.Drift)
	})
	t.Run("a recreated one gets no policy on an entry that a stranger made", func(t *testing.T) {
		s := New(t, In(desired.Repair))
		s.IAM.Create(string(Dev))
		s.Must(s.Console.Delete(s.Ctx, Dev), s.Console.Create(s.Ctx, Baseline()[1].Entry))
		s.Pass(10 * time.Minute)
		s.Wrote()
	})
	t.Run("a trusted writer may recreate both", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		s.Must(s.Pipeline.Delete(s.Ctx, Dev))
		s.IAM.Create(string(Dev))
		s.Pass(5 * time.Second)
		s.Must(s.Pipeline.Create(s.Ctx, Baseline()[1].Entry), s.Pipeline.Associate(s.Ctx, Dev, Edit, "dev-*", "web"))
		s.Quiet(plan.Clean)
	})
	t.Run("a trusted writer does not bind a role that was recreated just after its entry", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		s.Must(
			s.Pipeline.Delete(s.Ctx, Platform),
			s.Pipeline.Create(s.Ctx, access.Entry{Principal: Platform}),
			s.Pipeline.Associate(s.Ctx, Platform, Admin),
		)
		s.IAM.Create(string(Platform))
		s.Pass(2 * time.Minute)
		s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
		s.React()
		s.Wrote()
	})
	t.Run("an entry is not restored while IAM cannot confirm its principal", func(t *testing.T) {
		s := New(t, In(desired.Repair))
		s.Fail(gateway.Throttled, "GetRole")
		s.Must(s.Console.Delete(s.Ctx, Dev))
		s.React()
		s.Wrote()
		s.Heal()
		s.Pass(3 * time.Minute)
		s.Has(Dev, devAsDeclared)
	})
	t.Run("a gone one stays reported while IAM cannot be asked", func(t *testing.T) {
		s := New(t, In(desired.Repair))
		s.IAM.Delete(string(Dev))
		s.Audit()
		s.Pass(6 * time.Minute)
		s.Told("warning open principal-gone web-dev (manual)")
		s.Fail(gateway.Denied, "GetRole")
		s.Audit()
		s.Told()
	})
	t.Run("one in another account is a note", func(t *testing.T) {
		setup := In(desired.Enforce)
		setup.Entries = append(Baseline(), Holding("arn:aws:iam::444455556666:role/auditor", View))
		s := New(t, setup)
		s.Quiet(plan.Clean)
		if notes := s.Plan().Notes; len(notes) != 2 || notes[0].Kind != "single-admin" || notes[1].Kind != "principal-unverified" {
			t.Errorf("notes: %+v", notes)
		}
	})
}

func TestRetriesOfARemovalCountOnce(t *testing.T) {
	for name, fault := range map[string]func(*gateway.Call) error{
		"throttled": gateway.Throttled, "denied": gateway.Denied, "unanswered": gateway.ServerError,
		"crashed": func(*gateway.Call) error { return gateway.ErrCrash },
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, Setup{Settings: desired.Settings{Mode: desired.Enforce, MaxRemovals: new(1)}})
			s.Fail(fault, "DisassociateAccessPolicy")
			s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
			s.Pass(4 * time.Minute)
			s.Heal()
			s.Pass(10 * time.Minute)
			s.Wrote("DisassociateAccessPolicy web-dev")
			stack, err := s.Store.LoadStack(s.Ctx)
			s.Must(err)
			if len(stack.Removals) != 1 {
				t.Errorf("%d removals are counted", len(stack.Removals))
			}
		})
	}
}
