package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	. "eksdrift/internal/sim/scene"
)

// settled is `settle`, and the wait for the schedule's next minute.
const settled = desired.DefaultSettle + time.Minute

// makeAdmin gives the stranger an entry with cluster admin.
func makeAdmin(s *Scene, by rig.Editor) {
	s.Must(by.Create(s.Ctx, access.Entry{Principal: Stranger}), by.Associate(s.Ctx, Stranger, Admin))
}

// names checks whom the first finding of the first alert names.
func names(t *testing.T, alerts []rig.Alert, want string) {
	t.Helper()
	if got := alerts[0].Findings[0].Cause.Author(); !strings.Contains(got, want) || (got == "") != (want == "") {
		t.Errorf("the alert names %q, want %q", got, want)
	}
}

// denyStack makes a service refuse the stack's functions, and nobody else.
func denyStack(s *Scene, service string, fault func(*gateway.Call) error) {
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Service == service && c.Caller.Function != "" {
			return fault(c)
		}
		return nil
	})
}

func giveOrder(s *Scene, give func(order.Author) order.Order) {
	preview, err := s.Reconciler.Preview(s.Ctx, give(order.Author{Cluster: Prod, By: s.Name, Reason: "incident"}))
	s.Must(err)
	_, err = s.Reconciler.Execute(s.Ctx, preview)
	s.Must(err)
}

// withBaselineOnly returns a scene whose cluster has no source of its own, and an admin whom the baseline does not declare.
func withBaselineOnly(t *testing.T) *Scene {
	s := New(t, In(desired.Alert))
	leaveToBaseline(s)
	s.Pass(10 * time.Minute)
	s.Told("warning push", "warning push")
	return s
}

func leaveToBaseline(s *Scene) {
	s.Must(s.PushDocument(s.Ctx, desired.Document{
		Cluster: "arn:aws:eks:*:*:cluster/prod*", Source: "all", Settings: &desired.Settings{Mode: desired.Enforce}, Entries: Baseline()[1:],
	}))
	s.Commit(push.Request{Cluster: Prod, ForgetAll: true})
}

func TestAStrangersAdminPagesFromTheRunThatServesItsEvent(t *testing.T) {
	t.Run("if it has gone again", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		makeAdmin(s, s.Console)
		s.Must(s.Clock.Sleep(s.Ctx, 20*time.Second), s.Console.Delete(s.Ctx, Stranger))
		s.React()
		names(t, s.Told("critical noticed transient-access stranger"), "developer")
		s.Quiet(plan.Clean)
	})
	t.Run("if the cluster cannot be read, and its repair then pages no more", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		denyStack(s, "eks", gateway.Denied)
		makeAdmin(s, s.Console)
		s.React()
		names(t, s.Told("critical noticed undeclared-access stranger", "warning open cluster-unreadable"), "developer")
		s.Heal()
		s.Pass(2 * time.Minute)
		s.Told("warning repaired undeclared-entry stranger", "info resolved cluster-unreadable")
	})
	t.Run("on a cluster with only baselines, where nothing is removed", func(t *testing.T) {
		s := withBaselineOnly(t)
		makeAdmin(s, s.Console)
		s.React()
		names(t, s.Told("critical noticed undeclared-access stranger"), "developer")
		s.Quiet(plan.Clean)
	})
	t.Run("in a new cluster's first hour", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		fresh := access.ClusterARN(s.ClusterARN("fresh"))
		s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: fresh, Source: "default", Entries: Baseline()}), s.Clock.Sleep(s.Ctx, time.Minute))
		s.Cluster = s.EKS.AddCluster(ekssim.Spec{ARN: string(fresh), Created: s.Clock.Now()})
		s.Seed(Baseline()...)
		s.Pass(2 * time.Minute)
		s.Alerts()
		makeAdmin(s, s.Rig.Console(fresh))
		s.React()
		s.Told("critical open undeclared-entry stranger (new-cluster)")
	})
	t.Run("if the stranger acts through Systems Manager", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		makeAdmin(s, s.Editor(Prod, gateway.Caller{ARN: string(Role("developer")), Session: "run", InvokedBy: "ssm.amazonaws.com"}))
		s.React()
		names(t, s.Told("critical repaired undeclared-entry stranger"), "developer")
	})
	t.Run("after a fight over a harmless entry", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		for range 3 {
			s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}))
			s.Pass(time.Minute)
		}
		s.Alerts()
		makeAdmin(s, s.Console)
		s.React()
		s.Told("critical open undeclared-entry stranger (fight)")
	})
	t.Run("if reads do not show its repair yet", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
		s.Must(s.Clock.Sleep(s.Ctx, 25*time.Second))
		s.Once("DisassociateAccessPolicy", func(*gateway.Call, func() error) error {
			s.EKS.SetQuirks(ekssim.Quirks{StaleReads: 20 * time.Second})
			return nil
		})
		s.React()
		s.Told("critical open extra-association web-dev (settle)")
		s.Pass(2 * time.Minute)
		s.Wrote("DisassociateAccessPolicy web-dev")
		s.Told("info repaired extra-association web-dev")
	})
	t.Run("if the cluster is deleted next", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		makeAdmin(s, s.Console)
		s.Must(s.Console.DeleteCluster(s.Ctx), s.Clock.Sleep(s.Ctx, 30*time.Minute))
		s.React()
		s.Told("critical noticed transient-access stranger", "info noticed cluster-deleted")
	})
	t.Run("once, if its events come one by one", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		makeAdmin(s, s.Console)
		for _, event := range s.TakeEvents() {
			s.Must(s.Deliver(s.Ctx, event))
			s.Pass(10 * time.Second)
		}
		names(t, s.Told("critical repaired undeclared-entry stranger"), "developer")
	})
}

func TestAnAdminOfUnknownCausePagesAfterSettle(t *testing.T) {
	for mode, want := range map[desired.Mode]string{
		desired.Alert: "critical open undeclared-entry stranger (mode)", desired.Enforce: "critical repaired undeclared-entry stranger",
	} {
		t.Run("however often it edits its groups, in "+string(mode), func(t *testing.T) {
			s := New(t, BesideTerraform(mode))
			s.Seed(Holding(Stranger, Admin))
			for i := range 6 {
				s.Must(s.Console.Update(s.Ctx, Stranger, "", fmt.Sprint("group-", i)))
				s.TakeEvents()
				s.Audit()
				s.Pass(time.Minute)
			}
			names(t, s.Told(want), "")
		})
	}
	t.Run("if it has gone again by then", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Seed(Holding(Stranger, Admin))
		s.Audit()
		s.Must(s.Console.Delete(s.Ctx, Stranger))
		s.Pass(settled)
		names(t, s.Told("critical noticed transient-access stranger"), "")
	})
	t.Run("on a cluster with only baselines, if the admin is new", func(t *testing.T) {
		s := withBaselineOnly(t)
		s.Seed(Holding(Stranger, Admin))
		s.Pass(2 * settled)
		s.Told("critical noticed undeclared-access stranger")
		s.Quiet(plan.Clean)
	})
	t.Run("on such a cluster, if its entry was made under the baseline and before the first audit", func(t *testing.T) {
		s := New(t, In(desired.Alert))
		leaveToBaseline(s)
		s.Must(s.Clock.Sleep(s.Ctx, time.Second))
		makeAdmin(s, s.Console)
		s.TakeEvents()
		s.Pass(2 * settled)
		s.Told("warning push", "warning push", "critical noticed undeclared-access stranger")
	})
	t.Run("on such a cluster, if a tolerated admin's entry is made anew", func(t *testing.T) {
		s := withBaselineOnly(t)
		tolerated := Baseline()[0].Principal
		s.Must(s.Console.Delete(s.Ctx, tolerated), s.Console.Create(s.Ctx, access.Entry{Principal: tolerated}))
		s.Must(s.Console.Associate(s.Ctx, tolerated, Admin))
		s.TakeEvents()
		s.Audit()
		s.Pass(settled)
		s.Told("critical noticed undeclared-access " + tolerated.Name())
	})
	t.Run("if it is a service-linked role", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Seed(Holding(Role("aws-service-role/batch.amazonaws.com/AWSServiceRoleForBatch"), Admin))
		s.Pass(2 * settled)
		s.Told("critical open extra-association AWSServiceRoleForBatch (protected)")
		s.Quiet(plan.Drift)
	})
}

func TestTheCreatorOfAClusterUnderABaselinePages(t *testing.T) {
	s := withBaselineOnly(t)
	s.IAM.Ensure(string(Role("eks-cluster")))
	_, err := eks.NewFromConfig(s.Config(gateway.Caller{ARN: string(Stranger), Session: "cli"})).CreateCluster(s.Ctx, &eks.CreateClusterInput{
		Name: new("prod-new"), RoleArn: new(string(Role("eks-cluster"))), ResourcesVpcConfig: &types.VpcConfigRequest{},
		AccessConfig: &types.CreateAccessConfigRequest{AuthenticationMode: types.AuthenticationModeApi},
	})
	s.Must(err)
	s.Pass(20 * time.Minute)
	s.Told("critical noticed undeclared-access stranger")
}

func TestPowerfulAccessIsMoreThanAdmin(t *testing.T) {
	for _, c := range []struct {
		policy     access.PolicyName
		namespaces []string
	}{
		{"AmazonEKSAdminViewPolicy", nil}, {"AWSBackupFullAccessPolicyForRestore", nil}, {"AmazonEKSKROPolicy", nil}, {Edit, []string{"kube-*"}},
	} {
		t.Run(string(c.policy), func(t *testing.T) {
			s := New(t, In(desired.Alert))
			s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}), s.Console.Associate(s.Ctx, Stranger, c.policy, c.namespaces...))
			s.React()
			told, status := s.Alerts(), s.Status().Findings
			if len(told) != 1 || told[0].Severity != drift.Critical || status[0].Severity != drift.Critical {
				t.Errorf("on-call was told %+v, and status has %+v; want both critical", told, status)
			}
		})
	}
}

func TestThePipelineSheltersNobodyElsesAdmin(t *testing.T) {
	touch := func(s *Scene) {
		s.Must(s.Clock.Sleep(s.Ctx, 10*time.Second), s.Pipeline.Associate(s.Ctx, Dev, Edit, "dev-*", "web", "api"))
	}
	t.Run("by touching another part of the entry", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
		touch(s)
		s.React()
		s.Wrote("DisassociateAccessPolicy web-dev")
		names(t, s.Told("critical repaired extra-association web-dev"), "developer")
	})
	t.Run("nor if the stranger's event is lost", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
		s.TakeEvents()
		touch(s)
		s.Pass(settled)
		s.Wrote("DisassociateAccessPolicy web-dev")
		names(t, s.Told("critical repaired extra-association web-dev"), "")
	})
}

func TestATrustedWritersAdminPagesAfterThirtyMinutes(t *testing.T) {
	for policy, want := range map[access.PolicyName]string{Admin: "critical", View: "warning"} {
		t.Run("a later call puts off no message about "+string(policy), func(t *testing.T) {
			s := New(t, BesideTerraform(desired.Enforce))
			s.Must(s.Pipeline.Associate(s.Ctx, Dev, policy))
			s.Pass(20 * time.Minute)
			s.Must(s.Pipeline.Associate(s.Ctx, Dev, Edit, "dev-*", "web"))
			s.Pass(9 * time.Minute)
			s.Told()
			s.Pass(2 * time.Minute)
			told := s.Told(want + " open extra-association web-dev (desired-state-behind)")
			if got := told[0].Findings[0].Cause.Change; got.Policy.Name() != policy {
				t.Errorf("the alert names the call about %s", got.Policy)
			}
		})
	}
	t.Run("if it has gone again without a push", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		makeAdmin(s, s.Pipeline)
		s.Pass(10 * time.Minute)
		s.Must(s.Pipeline.Delete(s.Ctx, Stranger))
		s.Pass(21 * time.Minute)
		names(t, s.Told("critical noticed transient-access stranger"), "terraform")
	})
	t.Run("and never if a push declares it", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		makeAdmin(s, s.Pipeline)
		s.Pass(10 * time.Minute)
		s.Declare("terraform", Holding(Stranger, Admin))
		s.Cluster.PutNodeGroup(ekssim.NodeGroup{Name: "linux", Role: string(Role("node"))})
		s.Pass(time.Hour)
		s.Told("warning push")
	})
}

func TestAPushTakesNoBlameForARogueAdmin(t *testing.T) {
	moreGroups := Baseline()
	moreGroups[1].Groups = append(moreGroups[1].Groups, "more")
	for name, c := range map[string]struct {
		rogue  access.Principal
		pushed []desired.Declaration
	}{
		"if it changes another part":         {Dev, moreGroups},
		"if it drops the principal":          {Dev, Baseline()[:1]},
		"if it first declares the principal": {Stranger, append(Baseline(), desired.Declaration{Entry: access.Entry{Principal: Stranger}})},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, In(desired.Enforce))
			_ = s.Console.Create(s.Ctx, access.Entry{Principal: c.rogue}) // web-dev has an entry already.
			s.Must(s.Console.Associate(s.Ctx, c.rogue, Admin))
			s.TakeEvents()
			s.Declare(desired.DefaultSource, c.pushed...)
			s.Pass(time.Minute + settled)
			pages := access.Filter(s.Alerts(), func(a rig.Alert) bool { return a.Severity == drift.Critical })
			if len(pages) != 1 || pages[0].Findings[0].Cause.Kind != drift.UnknownCause {
				t.Errorf("on-call was paged with %+v, want one page of unknown cause", pages)
			}
		})
	}
}

func TestARevokedPrincipal(t *testing.T) {
	t.Run("is not trusted", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		giveOrder(s, func(a order.Author) order.Order { return a.Revoke(Terraform, false) })
		makeAdmin(s, s.Pipeline)
		s.React()
		s.Told("warning revoke", "critical repaired undeclared-entry stranger")
	})
	t.Run("has no hold left on what it did before", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		makeAdmin(s, s.Pipeline)
		s.Pass(10 * time.Minute)
		giveOrder(s, func(a order.Author) order.Order { return a.Revoke(Terraform, false) })
		s.Pass(time.Minute)
		s.Told("warning revoke", "critical repaired undeclared-entry stranger")
	})
	t.Run("pages if it lets itself back in", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		giveOrder(s, func(a order.Author) order.Order { return a.Revoke(Dev, false) })
		s.Pass(time.Minute)
		s.Must(s.Editor(Prod, gateway.Caller{ARN: string(Dev), Session: "back"}).Create(s.Ctx, access.Entry{Principal: Dev}))
		s.React()
		s.Told("warning revoke", "critical repaired undeclared-entry web-dev")
	})
}
