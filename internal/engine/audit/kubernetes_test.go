package audit_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/past"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/record"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/kubesim"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/unit"
)

const clusterAdmin = "ClusterRole/cluster-admin"

// reading returns a scene whose audits read Kubernetes, where the groups sre and ops are cluster admins.
func reading(t *testing.T, setup Setup) *Scene {
	t.Helper()
	setup.Kubernetes = func(k *kubesim.Cluster) { k.Bind("", "sre", clusterAdmin, "Group/sre", "Group/ops") }
	return New(t, setup)
}

func mapping(p access.Principal, group string) map[string]string {
	return map[string]string{"mapRoles": fmt.Sprintf("- {rolearn: %q, groups: [%q]}", p.WithoutPath(), group)}
}

// scan records a read, on a state that was loaded before it.
func scan(s *Scene, state *table.State) {
	fleet, now := *s.Fleet, s.Clock.Now()
	fleet.Kubernetes.Live = true
	live, readErr := fleet.Reader(Prod).Entries(s.Ctx)
	_, err := record.Recorder{Store: s.Store, Clock: s.Clock}.Record(s.Ctx, state, live.Access(Prod, now, readErr), past.Person)
	s.Must(readErr, err)
}

func TestANewAdminBindingPagesOnceAndIsNeverWritten(t *testing.T) {
	s := reading(t, In(desired.Enforce))
	s.Kubernetes.Bind("", "backdoor", clusterAdmin, "User/mallory", "ServiceAccount/web/ci")
	s.Audit()
	s.Told("critical open rbac-access (manual)")
	s.Quiet(plan.Drift)

	s.Kubernetes.Unbind("", "backdoor")
	s.Audit()
	s.Told("info resolved rbac-access")
	s.Quiet(plan.Clean)
}

func TestAnOpenFindingPagesAgainOnlyForMorePower(t *testing.T) {
	s := reading(t, In(desired.Alert))
	s.Kubernetes.PutRole("", "helper", kubesim.Rule("get", "", "secrets"))
	s.Kubernetes.Bind("", "helper", "ClusterRole/helper", "Group/helpers")
	s.Audit()
	first := s.Told("critical open rbac-access (manual)")
	s.Kubernetes.Bind("kube-system", "again", "ClusterRole/helper", "Group/helpers")
	s.Quiet(plan.Drift)

	s.Kubernetes.PutRole("", "helper", kubesim.Rule("*", "*", "*"))
	s.Audit()
	unit.Equal(t, "the finding's id", s.Told("critical open rbac-access (manual)")[0].Findings[0].ID, first[0].Findings[0].ID)
}

func TestANewUserOfEKSsOwnIsNoticedAndLeavesTheClusterClean(t *testing.T) {
	s := reading(t, In(desired.Alert))
	s.Kubernetes.Bind("", "upgrade", clusterAdmin, "User/eks:new-controller")
	s.Audit()
	s.Told("warning noticed rbac-access")
	s.Quiet(plan.Clean)
}

func TestAWSAuthIsWatchedOnAClusterWithoutEntries(t *testing.T) {
	s := reading(t, Setup{Spec: ekssim.Spec{AuthenticationMode: ekssim.ConfigMap}})
	s.Kubernetes.SetAWSAuth(mapping(Stranger, "sre"))
	s.Audit()
	s.Told("critical open aws-auth-access (manual)")
	s.Quiet(plan.NotCovered)
}

func TestRetiringTheLastNodeGroupIsQuiet(t *testing.T) {
	s, nodes := reading(t, Setup{Spec: ekssim.Spec{AuthenticationMode: ekssim.ConfigMap}}), Role("nodes")
	s.Cluster.PutNodeGroup(ekssim.NodeGroup{Name: "workers", Role: string(nodes)})
	s.Kubernetes.SetAWSAuth(mapping(nodes, "system:nodes"))
	s.Audit()
	s.Cluster.RemoveNodeGroup("workers")
	s.Kubernetes.SetAWSAuth(nil)
	s.Quiet(plan.NotCovered)
}

func TestDeletingAnEntryThatMasksAnAdminPagesWithoutWaitingForTheHour(t *testing.T) {
	s := reading(t, Setup{Spec: ekssim.Spec{AuthenticationMode: ekssim.APIAndConfigMap}})
	s.Kubernetes.SetAWSAuth(mapping(Dev, "system:masters"))
	s.Quiet(plan.Clean)
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.Pass(2 * time.Minute)
	s.Told("warning open missing-entry web-dev (mode)", "critical open aws-auth-access (manual)")
}

func TestAScanDoesNotHideTheSameGrantWhenItIsGivenAgain(t *testing.T) {
	s := reading(t, In(desired.Alert))
	s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
	s.Pass(time.Minute)
	s.Seed(Baseline()...)
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	scan(s, state)
	s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
	s.React()
	found, err := s.Store.Latest(s.Ctx, Prod)
	s.Must(err)
	unit.Equal(t, "web-dev is on record as admin", found.Snapshot().IdentitiesOf(Dev)[0].Entry.IsClusterAdmin(), true)
}

func TestUnreadableEntriesDoNotBlindKubernetes(t *testing.T) {
	s := reading(t, Setup{Spec: ekssim.Spec{AuthenticationMode: ekssim.APIAndConfigMap}})
	s.Fail(gateway.Denied, "ListAccessEntries")
	s.Kubernetes.SetAWSAuth(mapping(Stranger, "system:masters"))
	s.Audit()
	s.Told("critical open aws-auth-access (manual)", "warning open cluster-unreadable")
}

func TestKubernetesThatCannotBeReadAnyMoreIsToldAndChangesNoVerdict(t *testing.T) {
	s := reading(t, In(desired.Repair))
	s.Kubernetes.Refuse(http.StatusForbidden)
	s.Audit()
	s.Told()
	unit.Contains(t, s.Status().NotChecked()[0].Message, "infra/kubernetes/reader.yaml")
	s.Audit()
	s.Told("warning open cluster-unreadable")
	s.Quiet(plan.Clean)

	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.React()
	s.Told("warning repaired missing-association web-dev")
	s.Kubernetes.Refuse(0)
	s.Kubernetes.Bind("", "meanwhile", clusterAdmin, "User/mallory")
	s.Audit()
	s.Told("critical open rbac-access (manual)", "info resolved cluster-unreadable")
}

func TestKubernetesThatWasNeverReadableOnlyMakesANote(t *testing.T) {
	s := New(t, Setup{Kubernetes: func(k *kubesim.Cluster) { k.Refuse(http.StatusUnauthorized) }})
	s.Audit()
	s.Quiet(plan.Clean)
	unit.Contains(t, s.Status().NotChecked()[0].Message, "401")
}

func TestAGainBetweenTwoScansPagesEvenIfNoRunCameBetween(t *testing.T) {
	s := reading(t, In(desired.Alert))
	stale, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	fresh, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	s.Kubernetes.Bind("", "brief", clusterAdmin, "User/mallory")
	scan(s, fresh)
	s.Kubernetes.Unbind("", "brief")
	scan(s, stale) // This one loses the race, and is judged again.

	s.Pass(time.Minute)
	unit.Contains(t, s.Told("critical open rbac-access (manual)")[0].Email, "a later read no longer shows that")
	s.Audit()
	s.Pass(time.Minute)
	s.Told("info resolved rbac-access")
}

func TestAnEditThatAddsAPowerfulGroupIsCritical(t *testing.T) {
	addGroup := func(s *Scene, group string) {
		s.Must(s.Console.Update(s.Ctx, Dev, "dev:{{SessionName}}", "developers", group))
	}
	for name, c := range map[string]struct {
		setup Setup
		edit  func(*Scene)
		want  []string
	}{
		"another group is a warning": {
			In(desired.Alert), func(s *Scene) { addGroup(s, "viewers") }, []string{"warning open identity-changed web-dev (mode)"},
		},
		"in mode alert": {In(desired.Alert), func(s *Scene) { addGroup(s, "sre") }, []string{"critical open identity-changed web-dev (mode)"}},
		"with its repair": {
			In(desired.Enforce), func(s *Scene) { addGroup(s, "sre") }, []string{"critical repaired identity-changed web-dev"},
		},
		"in a new entry": {
			In(desired.Alert), func(s *Scene) {
				s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger, Groups: []string{"sre"}}))
			},
			[]string{"critical open undeclared-entry stranger (mode)"},
		},
		"even if it has gone again": {
			In(desired.Alert), func(s *Scene) {
				addGroup(s, "sre")
				addGroup(s, "developers")
			},
			[]string{"critical noticed undeclared-access web-dev"},
		},
		"beside one that has paged already": {
			In(desired.Alert), func(s *Scene) {
				s.Must(s.Console.Update(s.Ctx, Dev, "dev:{{SessionName}}", "developers", "ops"))
				s.Pass(time.Minute)
				s.Told("critical open identity-changed web-dev (mode)")
				s.Must(s.Console.Update(s.Ctx, Dev, "dev:{{SessionName}}", "developers", "ops", "sre"))
			},
			[]string{"critical open identity-changed web-dev (mode)"},
		},
		"after the time of a trusted writer": {
			BesideTerraform(desired.Enforce), func(s *Scene) {
				s.Must(s.Pipeline.Update(s.Ctx, Dev, "dev:{{SessionName}}", "developers", "sre"))
				s.Pass(29 * time.Minute)
				s.Told()
			},
			[]string{"critical open identity-changed web-dev (desired-state-behind)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := reading(t, c.setup)
			c.edit(s)
			s.Pass(3 * time.Minute)
			if email := s.Told(c.want...)[0].Email; strings.HasPrefix(c.want[0], "critical") {
				unit.Contains(t, email, "group sre")
			}
		})
	}
}

func TestTheRecordOutlastsAYearWithoutAChange(t *testing.T) {
	s := reading(t, In(desired.Alert))
	const day = 24 * time.Hour
	for range 25 {
		s.Must(s.Clock.Sleep(s.Ctx, 20*day))
		s.Audit()
	}
	for age, recorded := range map[time.Duration]bool{0: true, 400 * day: true, 480 * day: false} {
		found, err := s.Store.Record(s.Ctx, Prod, s.Clock.Now().Add(-age))
		s.Must(err)
		unit.Equal(t, fmt.Sprint("known ", age, " ago"), len(found.Snapshot().Unread()) == 0, recorded)
	}
}
