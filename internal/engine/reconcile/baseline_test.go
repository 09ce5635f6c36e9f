package reconcile_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/unit"
)

const (
	baselineHead = `
apiVersion: eksdrift/v1
cluster: arn:aws:eks:*:*:cluster/prod*
settings: {mode: enforce}
entries:`
	oncallAdmin = `
  - ssoPermissionSet: OnCall
    policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]`
	auditorView = `
  - principal: arn:aws:iam::{account}:role/auditor
    username: auditor
    policies: [{name: AmazonEKSViewPolicy, scope: cluster}]`
	prodPattern = "arn:aws:eks:*:*:cluster/prod*"
	oncallName  = "AWSReservedSSO_OnCall_0123456789abcdef"
	asAdmin     = "AmazonEKSClusterAdminPolicy (cluster)"
)

var (
	ssoRole = Role("aws-reserved/sso.amazonaws.com/eu-west-1/" + oncallName)
	auditor = Role("auditor")
)

func withBaselineRoles(t *testing.T, setup Setup) *Scene {
	s := New(t, setup)
	for _, p := range []access.Principal{
		ssoRole, auditor, Role("aws-reserved/sso.amazonaws.com/AWSReservedSSO_OnCall_Lead_fedcba9876543210"),
	} {
		s.IAM.Ensure(string(p))
	}
	return s
}

func forgetOwnSources(s *Scene) {
	prepared, err := s.Pusher.Prepare(s.Ctx, push.Request{Cluster: Prod, ForgetAll: true})
	s.Must(err)
	_, err = s.Pusher.Commit(s.Ctx, prepared)
	s.Must(err)
}

func TestBaseline(t *testing.T) {
	t.Run("is resolved in the cluster's account, and brings settings that the cluster leaves out", func(t *testing.T) {
		s := withBaselineRoles(t, Setup{})
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin+auditorView))
		s.Pass(time.Minute)
		s.Wrote(
			"CreateAccessEntry auditor",
			"AssociateAccessPolicy auditor",
			"CreateAccessEntry "+oncallName,
			"AssociateAccessPolicy "+oncallName,
		)
		s.Told("warning push", "info repaired missing-entry auditor", "info repaired missing-entry "+oncallName)
		s.Quiet(plan.Clean)
	})
	t.Run("gives way to the cluster's own mode and username, and unites with its policies", func(t *testing.T) {
		own := Holding(auditor, Edit, "web")
		own.Username = "ours"
		s := withBaselineRoles(t, Setup{Settings: desired.Settings{Mode: desired.Repair}, Entries: append(Baseline(), own)})
		s.Must(s.Push(s.Ctx, baselineHead+auditorView))
		s.Pass(time.Minute)
		s.Has(auditor, "username ours; AmazonEKSEditPolicy (namespaces web); AmazonEKSViewPolicy (cluster)")
		if mode := s.Plan().Mode; mode != desired.Repair {
			t.Errorf("the mode is %s", mode)
		}
	})
	t.Run("alone has only its own principals compared, even in enforce", func(t *testing.T) {
		s := withBaselineRoles(t, Setup{})
		forgetOwnSources(s)
		s.Must(s.Push(s.Ctx, baselineHead+auditorView))
		s.Pass(time.Minute)
		s.Wrote("CreateAccessEntry auditor", "AssociateAccessPolicy auditor")
		s.Alerts()
		s.Must(s.Console.Delete(s.Ctx, Platform), s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}))
		s.Quiet(plan.Clean)
	})
	t.Run("reaches a new cluster an hour after it became active", func(t *testing.T) {
		s := withBaselineRoles(t, Setup{})
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin))
		s.Pass(time.Minute)
		for _, name := range []string{"prod-new", "staging"} {
			_, err := eks.NewFromConfig(s.Config(s.Session("builder", "apply"))).CreateCluster(s.Ctx, &eks.CreateClusterInput{
				Name: &name, RoleArn: aws.String(string(Role("cluster"))), ResourcesVpcConfig: &types.VpcConfigRequest{},
				AccessConfig: &types.CreateAccessConfigRequest{AuthenticationMode: types.AuthenticationModeApi},
			})
			s.Must(err)
		}
		has := func(name string) bool {
			_, exists := s.EKS.Cluster(s.ClusterARN(name)).Entry(string(ssoRole))
			return exists
		}
		s.Pass(ekssim.CreateDuration + 59*time.Minute)
		if has("prod-new") {
			t.Fatal("written to within the first hour")
		}
		s.Pass(10 * time.Minute)
		if !has("prod-new") || has("staging") {
			t.Errorf("prod-new has the role: %t; staging: %t", has("prod-new"), has("staging"))
		}
		if clusters, err := s.Store.Clusters(s.Ctx); err != nil || len(clusters) != 3 {
			t.Errorf("known: %v, %v", clusters, err)
		}
		s.Must(s.Rig.Console(access.ClusterARN(s.ClusterARN("staging"))).DeleteCluster(s.Ctx))
		s.Pass(70 * time.Minute)
		if clusters, err := s.Store.Clusters(s.Ctx); err != nil || len(clusters) != 2 {
			t.Errorf("known after a deletion: %v, %v", clusters, err)
		}
	})
	t.Run("beside aws-auth creates only admins by itself", func(t *testing.T) {
		s := withBaselineRoles(t, Setup{Spec: ekssim.Spec{AuthenticationMode: ekssim.APIAndConfigMap}})
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin+auditorView))
		s.Pass(time.Minute)
		s.Told("warning push", "warning open missing-entry auditor (masks-aws-auth)", "info repaired missing-entry "+oncallName)
		if result, err := s.Reconciler.Run(s.Ctx, s.Plan(), control.Person(s.Name)); err != nil || result.State != plan.Clean {
			t.Errorf("a person's run: %+v, %v", result, err)
		}
	})
	t.Run("takes a principal from the snapshot for good", func(t *testing.T) {
		s := withBaselineRoles(t, In(desired.Enforce))
		s.Declare(desired.SnapshotSource, Holding(ssoRole, Admin))
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin))
		s.Pass(time.Minute)
		s.Has(ssoRole, asAdmin)
		s.Must(s.Push(s.Ctx, baselineHead+" []"))
		s.Pass(time.Minute)
		s.Has(ssoRole, "no entry")
	})
	t.Run("keeps protecting a break-glass entry that it drops", func(t *testing.T) {
		s := withBaselineRoles(t, In(desired.Enforce))
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin+"\n    breakGlass: true"))
		s.Pass(time.Minute)
		s.Must(s.Push(s.Ctx, baselineHead+" []"))
		s.Pass(2 * time.Hour)
		s.Has(ssoRole, asAdmin)
	})
	t.Run("pushed during a run stops that run's writes", func(t *testing.T) {
		s := withBaselineRoles(t, In(desired.Enforce))
		s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: auditor, Username: "auditor"}))
		s.Once("ListNodegroups", func(*gateway.Call, func() error) error { return s.Push(s.Ctx, baselineHead+auditorView) })
		s.Pass(2 * time.Minute)
		s.Wrote("AssociateAccessPolicy auditor")
	})
	t.Run("may not set a Terraform cluster to write without trusted writers", func(t *testing.T) {
		s := withBaselineRoles(t, Setup{})
		s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: Prod, Source: "infra", Origin: desired.FromTerraform}))
		if err := s.Push(s.Ctx, baselineHead+auditorView); err == nil || !strings.Contains(err.Error(), "trustedWriters") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAPersonsRunOnAnUndiscoveredClusterLeadsToAudits(t *testing.T) {
	s := withBaselineRoles(t, In(desired.Enforce))
	s.Must(s.Push(s.Ctx, baselineHead+auditorView))
	cluster := access.ClusterARN(s.ClusterARN("prod-new"))
	s.EKS.AddCluster(ekssim.Spec{ARN: string(cluster)})
	shown, err := s.Reconciler.Plan(s.Ctx, cluster, control.Person(s.Name))
	s.Must(err)
	_, err = s.Reconciler.Run(s.Ctx, shown, control.Person(s.Name))
	s.Must(err)
	unit.Equal(t, "an audit is due", auditDue(s, cluster, 0), true)
}

func TestAnOrderUnderABaselineLeadsToAudits(t *testing.T) {
	s := withBaselineOnly(t)
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	tx := s.Store.Begin(state)
	tx.Schedule(table.TaskAudit, time.Time{})
	s.Must(tx.Commit(s.Ctx))

	giveOrder(s, func(a order.Author) order.Order {
		return a.Grant(order.Grant{Principal: Stranger, Policy: View.In("aws"), Scope: access.ClusterScope(), For: time.Hour})
	})
	unit.Equal(t, "an audit is due", auditDue(s, Prod, time.Minute), true)
}

func auditDue(s *Scene, cluster access.ClusterARN, within time.Duration) bool {
	dues, err := s.Store.Due(s.Ctx, s.Clock.Now().Add(within))
	s.Must(err)
	return slices.ContainsFunc(dues, func(d *table.Due) bool { return d.Cluster == cluster && d.Task == table.TaskAudit })
}

func TestPermissionSet(t *testing.T) {
	t.Run("that the account lacks is reported", func(t *testing.T) {
		s := New(t, Setup{})
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin))
		s.Pass(8 * time.Minute)
		s.Told(
			"warning push",
			"warning open missing-entry AWSReservedSSO_OnCall_* (dead-principal)",
			"warning open principal-gone AWSReservedSSO_OnCall_* (manual)",
		)
		s.IAM.Ensure(string(ssoRole))
		s.Audit()
		s.Has(ssoRole, asAdmin)
	})
	t.Run("whose role is deleted pages, and no push is blamed", func(t *testing.T) {
		s := withBaselineRoles(t, In(desired.Enforce))
		s.Seed(Holding(ssoRole, Admin))
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin))
		s.Pass(2 * time.Minute)
		s.Alerts()
		s.IAM.Delete(string(ssoRole))
		s.Audit()
		s.Pass(8 * time.Minute)
		alerts := s.Alerts()
		if len(alerts) == 0 || alerts[0].Severity != drift.Critical {
			t.Fatalf("told %v, want a page", alerts)
		}
		for _, f := range alerts[0].Findings {
			if f.Cause.IsRequest() {
				t.Errorf("%s is put down to %v", f.Kind, f.Cause)
			}
		}
	})
	t.Run("that IAM cannot be asked about makes the cluster unknown, and removes nothing", func(t *testing.T) {
		s := withBaselineRoles(t, In(desired.Enforce))
		s.Seed(Holding(ssoRole, Admin))
		s.Fail(gateway.Denied, "ListRoles")
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin))
		s.Pass(time.Hour)
		s.Wrote()
		s.Told("warning push", "warning open cluster-unreadable")
	})
	t.Run("keeps its last known role while IAM cannot be asked", func(t *testing.T) {
		s := withBaselineRoles(t, In(desired.Enforce))
		s.Seed(Holding(ssoRole, Admin))
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin))
		s.Pass(time.Minute)
		s.Alerts()
		s.Fail(gateway.Throttled, "ListRoles")
		s.Quiet(plan.Clean)
	})
}

func TestDroppingABaselinesAdminIsJudgedOnEachCluster(t *testing.T) {
	forget := func(s *Scene) error {
		s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin))
		_, err := s.Pusher.Prepare(s.Ctx, push.Request{Cluster: "arn:aws:eks:*:*:cluster/prod*", ForgetAll: true})
		return err
	}
	if err := forget(withBaselineRoles(t, Setup{})); err != nil {
		t.Errorf("refused, though the cluster has its own admin: %v", err)
	}
	if err := forget(withBaselineRoles(t, Setup{Entries: Baseline()[1:]})); err == nil || !strings.Contains(err.Error(), string(Prod)) {
		t.Errorf("got %v, want a refusal that names the cluster", err)
	}
}

func TestClusterOfAnAccountThatHasLeftIsDropped(t *testing.T) {
	const far = access.ClusterARN("arn:aws:eks:eu-west-1:444455556666:cluster/prod-far")
	s := withBaselineRoles(t, Setup{})
	s.Must(s.Push(s.Ctx, baselineHead+auditorView), s.PushDocument(s.Ctx, desired.Document{Cluster: far, Source: "default"}))
	s.Pass(15 * time.Minute)
	s.Alerts()
	prepared, err := s.Pusher.Prepare(s.Ctx, push.Request{Cluster: far, ForgetAll: true})
	s.Must(err)
	_, err = s.Pusher.Commit(s.Ctx, prepared)
	s.Must(err)
	s.Pass(3 * time.Hour)
	s.Told("warning push", "info resolved cluster-unreadable") // No baseline takes it on, so it is unmanaged.
	if clusters, err := s.Store.Clusters(s.Ctx); err != nil || len(clusters) != 1 {
		t.Errorf("known: %v, %v", clusters, err)
	}
}

func TestPermissionSetsNewRoleIsKeptWhileIAMCannotBeListed(t *testing.T) {
	newer := Role("aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_OnCall_aaaaaaaaaaaaaaaa")
	for name, scene := range map[string]func(*testing.T, Setup) *Scene{
		"provisioned": func(t *testing.T, setup Setup) *Scene { return New(t, setup) }, "provisioned again": withBaselineRoles,
	} {
		t.Run(name, func(t *testing.T) {
			s := scene(t, In(desired.Enforce))
			s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin))
			s.Pass(10 * time.Minute)
			s.IAM.Ensure(string(newer))
			s.Fail(gateway.Throttled, "ListRoles")
			s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: newer}), s.Console.Associate(s.Ctx, newer, Admin))
			s.React()
			s.Has(newer, asAdmin)
		})
	}
}

func TestBaselinesBreakGlassOutlivesAnUnmanagedSpell(t *testing.T) {
	s := withBaselineRoles(t, In(desired.Enforce))
	s.Forget()
	s.Must(s.Push(s.Ctx, baselineHead+oncallAdmin+"\n    breakGlass: true"))
	s.Pass(3 * time.Minute)
	s.Commit(push.Request{Cluster: prodPattern, ForgetAll: true})
	s.Pass(10 * time.Minute)
	s.Must(
		s.PushDocument(
			s.Ctx,
			desired.Document{Cluster: Prod, Source: "default", Settings: &desired.Settings{Mode: desired.Enforce}, Entries: Baseline()},
		),
	)
	s.Pass(15 * time.Minute)
	s.Has(ssoRole, asAdmin)
}

func TestSnapshotThatGaveAPrincipalUpToABaseline(t *testing.T) {
	entries := []desired.Declaration{Holding(auditor, Admin)}
	snapshot := []desired.Document{{Cluster: Prod, Source: desired.SnapshotSource, Entries: entries}}
	forgotten := func(t *testing.T) *Scene {
		s := withBaselineRoles(t, In(desired.Enforce))
		s.Declare(desired.SnapshotSource, entries...)
		for _, claimed := range [][]desired.Declaration{entries, nil} {
			s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: prodPattern, Source: "fleet", Entries: claimed}))
			s.Pass(2 * time.Minute)
		}
		s.Has(auditor, "no entry")
		s.Commit(push.Request{Cluster: Prod, Forget: []desired.SourceName{desired.SnapshotSource}})
		return s
	}
	t.Run("does not take it back on a rollback", func(t *testing.T) {
		s := forgotten(t)
		s.Pass(2 * time.Minute)
		s.Commit(push.Request{Cluster: Prod, Documents: snapshot, Rollback: true})
		s.Pass(2 * time.Minute)
		s.Has(auditor, "no entry")
	})
	t.Run("does not bind a new snapshot", func(t *testing.T) {
		s := forgotten(t)
		s.Commit(push.Request{Cluster: Prod, Documents: snapshot})
		s.Pass(2 * time.Minute)
		s.Has(auditor, asAdmin)
	})
}
