package reconcile_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestDeniedCapabilitiesMeanNoneOnlyOutsideTheMainPartition(t *testing.T) {
	const gov = access.ClusterARN("arn:aws-us-gov:eks:us-gov-west-1:111122223333:cluster/prod")
	s := New(t, Setup{})
	s.EKS.AddCluster(ekssim.Spec{ARN: string(gov)})
	s.Fail(gateway.Denied, "ListCapabilities")
	for cluster, known := range map[access.ClusterARN]bool{gov: true, Prod: false} {
		input, err := plan.OfDocuments(cluster, nil, s.Clock.Now())
		s.Must(err)
		result := reconcile.Try(s.Ctx, s.Fleet.Reader(cluster), input, control.Stack(), s.Clock.Now()).Plan
		noted := slices.ContainsFunc(result.Notes, func(n drift.Note) bool { return n.Kind == drift.OwnersUnknown })
		if result.State == plan.Unknown || noted == known {
			t.Errorf("%s is %s (%s), with the notes %v", cluster, result.State, result.Reason, result.Notes)
		}
	}
}

func TestEntryThatWasDeadFromTheStartIsNotRebound(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Seed(Holding(Stranger, Admin))
	s.Pass(time.Minute)
	s.IAM.Create(string(Stranger))
	s.Declare("team", Holding(Stranger, Admin))
	s.Pass(2 * time.Minute)
	s.Must(s.Console.Delete(s.Ctx, Stranger))
	s.Pass(2 * time.Hour)
	s.Wrote()
}

func TestStrangerCannotBringBackWhatATrustedWriterDeleted(t *testing.T) {
	for name, between := range map[string]time.Duration{"at once": 2 * time.Second, "later": 5 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			s := New(t, BesideTerraform(desired.Enforce))
			s.Must(s.Pipeline.Delete(s.Ctx, Dev))
			s.Pass(between)
			s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Dev, Username: "dev:{{SessionName}}"}))
			s.Pass(2 * time.Hour)
			s.Wrote()
		})
	}
}

func TestDeclaringAnAutoModeNodeRoleLeavesItsPolicy(t *testing.T) {
	s := withEKSOwn(t, ekssim.Quirks{})
	s.Declare("nodes", desired.Declaration{Entry: access.Entry{Principal: Role("auto-node"), Type: access.EC2}})
	s.Pass(time.Minute)
	s.Told("info push")
	s.Quiet(plan.Clean)
}

func TestServicePolicyDoesNotShelterGroups(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Must(
		s.Console.Create(s.Ctx, access.Entry{Principal: Stranger, Groups: []string{"operators"}}),
		s.Console.Associate(s.Ctx, Stranger, "AWSBackupFullAccessPolicyForBackup"),
	)
	s.React()
	s.Wrote("DeleteAccessEntry stranger")
}

func TestEndOfAProblemIsNeverToldBeforeItsStart(t *testing.T) {
	s := New(t, Setup{})
	s.Fail(gateway.ServerError, "Publish")
	s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
	s.React()
	s.Heal()
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Admin))
	s.React()
	s.Told("critical open extra-association web-dev (mode)", "info resolved extra-association web-dev")
}

func TestOldAuditDoesNotCallAClusterClean(t *testing.T) {
	s := New(t, Setup{})
	s.Must(s.Clock.Sleep(s.Ctx, 3*time.Hour))
	if status := s.Status(); status.State != plan.Unknown || !strings.HasPrefix(status.Reason, "not audited since") {
		t.Errorf("got %s: %s", status.State, status.Reason)
	}
}

func TestLastingTableFaultFailsTheMessage(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Fail(func(c *gateway.Call) error {
		if c.Caller.Function == "reconcile" {
			return gateway.Denied(c)
		}
		return nil
	}, "TransactWriteItems")
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.Pass(9 * time.Minute)
	if len(s.Failures()) > 0 {
		t.Fatal("given up too soon")
	}
	s.Pass(4 * time.Minute)
	if len(s.Failures()) == 0 {
		t.Error("it is retried in silence")
	}
}

func TestUnreadableEntryHidesNoMissingOne(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Cluster.RemoveEntry(string(Platform))
	s.Fail(func(c *gateway.Call) error {
		if c.Params.Get("principalArn") == string(Dev) {
			return gateway.Denied(c)
		}
		return nil
	}, "DescribeAccessEntry")
	s.Audit()
	s.Pass(7 * time.Minute)
	s.Has(Platform, asAdmin)
}

func TestLeaseThatMeetsATransactionIsWaitedFor(t *testing.T) {
	s := New(t, In(desired.Repair))
	shown, conflicts := s.Plan(), 5
	s.Fail(func(*gateway.Call) error {
		conflicts--
		if conflicts < 0 {
			return nil
		}
		return gateway.BadRequest("TransactionConflictException", "Transaction is ongoing for the item")
	}, "PutItem")
	_, err := s.Reconciler.Run(s.Ctx, shown, control.Person(s.Name))
	s.Must(err)
}

func TestFailedClusterIsReported(t *testing.T) {
	s := New(t, Setup{})
	s.Cluster.SetStatus("FAILED")
	s.Audit()
	s.Pass(7 * time.Minute)
	s.Told("warning open cluster-unreadable")
}

func TestUnconfirmedRepairIsToldThoughItsFindingStaysOpen(t *testing.T) {
	s := New(t, In(desired.Alert))
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.React()
	s.Alerts()
	inMode := func(mode desired.Mode) {
		s.Must(
			s.PushDocument(
				s.Ctx,
				desired.Document{Cluster: Prod, Source: desired.DefaultSource, Settings: &desired.Settings{Mode: mode}, Entries: Baseline()},
			),
		)
	}
	s.Once("AssociateAccessPolicy", func(c *gateway.Call, serve func() error) error {
		crash := CrashAfter(c, serve)
		s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
		inMode(desired.Alert)
		return crash
	})
	inMode(desired.Repair)
	s.Pass(2 * time.Hour)
	if told := s.Told("warning push", "warning push", "warning open missing-association web-dev (mode)")[2].Findings[0]; told.Run == "" {
		t.Errorf("the message does not name the run: %+v", told)
	}
}
