package reconcile_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func hasNote(p plan.Plan, kind drift.NoteKind, text string) bool {
	return slices.ContainsFunc(p.Notes, func(n drift.Note) bool { return n.Kind == kind && strings.Contains(n.Message, text) })
}

func TestDeniedFargateProfilesHoldUpNoRepair(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.EKS.Cluster(string(Prod)).PutFargateProfile(ekssim.FargateProfile{Name: "jobs", Role: string(Role("pods"))})
	s.Fail(gateway.Denied, "ListFargateProfiles")
	s.Seed(Holding(Stranger, View))
	s.Pass(3 * time.Hour)
	s.Has(Stranger, "no entry")
	s.Has(Role("pods"), "type FARGATE_LINUX")
	if p := s.Plan(); p.State == plan.Unknown || !hasNote(p, drift.OwnersUnknown, "Fargate profiles") {
		t.Errorf("the plan is %s, with the notes %v", p.State, p.Notes)
	}
}

func TestNothingIsTakenFromWhatMayBeACapability(t *testing.T) {
	const user = access.Principal("arn:aws:iam::111122223333:user/eve")
	for _, action := range []string{"ListCapabilities", "DescribeCapability"} {
		t.Run(action, func(t *testing.T) {
			s := New(t, In(desired.Enforce))
			s.EKS.Cluster(string(Prod)).PutCapability(ekssim.Capability{Name: "kro", Type: "KRO", Role: string(Role("kro"))})
			s.Fail(gateway.Denied, action)
			s.Seed(Holding(user, View))
			s.Must(s.Console.Associate(s.Ctx, Role("kro"), Admin), s.Console.Associate(s.Ctx, Dev, Admin))
			s.Pass(3 * time.Hour)
			s.Has(Role("kro"), "AmazonEKSClusterAdminPolicy (cluster); AmazonEKSKROPolicy (cluster)")
			// Neither a user, nor a declared role without a service's policy, is a capability's.
			s.Has(user, "no entry")
			if p := s.Plan(); len(p.Findings) != 1 || !strings.Contains(p.Findings[0].Reason, "eks:ListCapabilities") ||
				!hasNote(p, drift.OwnersUnknown, "capabilities") {
				t.Errorf("got the findings %v and the notes %v", p.Findings, p.Notes)
			}
		})
	}
}

func TestTheLossOfAServiceLinkedRolesDeclaredPolicyIsToldAndNotRepaired(t *testing.T) {
	const policy = "AWSBatchNamespacePolicy"
	batch := Role("aws-service-role/batch.amazonaws.com/AWSServiceRoleForBatch")
	s := New(t, In(desired.Enforce))
	s.Seed(Holding(batch, "AWSBatchClusterPolicy"))
	s.Must(s.Console.Associate(s.Ctx, batch, policy, "jobs"))
	s.Declare("batch", Holding(batch, policy, "jobs"))
	s.Pass(time.Minute)
	s.Told("info push")
	s.Quiet(plan.Clean)

	s.Must(s.Console.Disassociate(s.Ctx, batch, policy))
	s.Pass(10 * time.Minute)
	s.Told("warning open missing-association AWSServiceRoleForBatch (protected)")
	s.Wrote()

	s.Must(s.Console.Associate(s.Ctx, batch, policy, "jobs"))
	s.Pass(10 * time.Minute)
	s.Told("info resolved missing-association AWSServiceRoleForBatch")
}

func TestAPlanNamesAnEntryThatDoesNotFitItsNodes(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Seed(desired.Declaration{Entry: access.Entry{Principal: Role("windows"), Type: access.EC2Linux}})
	s.EKS.Cluster(string(Prod)).PutNodeGroup(ekssim.NodeGroup{Name: "win", Role: string(Role("windows")), AMIType: "WINDOWS_CORE_2022_x86_64"})
	if p := s.Plan(); !hasNote(p, drift.EntryInDoubt, "node group win needs an entry of type EC2_WINDOWS") {
		t.Errorf("got the notes %v", p.Notes)
	}
}
