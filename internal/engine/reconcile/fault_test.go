package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestEntryCreatedMeanwhileIsAdopted(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.Once("CreateAccessEntry", func(*gateway.Call, func() error) error {
		s.Cluster.PutEntry(ekssim.Entry{Principal: string(Dev), Username: "dev:{{SessionName}}"})
		return nil
	})
	s.React()
	s.Wrote("UpdateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
	s.Has(Dev, devAsDeclared)
	s.Told("warning repaired identity-changed web-dev", "warning repaired missing-association web-dev")
	s.Quiet(plan.Clean)
}

func TestCrashedRunIsFinishedAndReported(t *testing.T) {
	for name, c := range map[string]struct {
		action string
		crash  gateway.Hook
		told   []string
	}{
		"before the create": {"CreateAccessEntry", CrashBefore, []string{"warning repaired missing-entry web-dev"}},
		"after the create": {
			"CreateAccessEntry", CrashAfter,
			[]string{"warning repaired missing-entry web-dev", "warning repaired missing-association web-dev"},
		},
		"after the associate": {"AssociateAccessPolicy", CrashAfter, []string{"warning repaired missing-entry web-dev"}},
		"before the alert":    {"Publish", CrashBefore, []string{"warning repaired missing-entry web-dev"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, BesideTerraform(desired.Repair))
			s.Must(s.Console.Delete(s.Ctx, Dev))
			s.Once(c.action, c.crash)
			s.Pass(45 * time.Minute)
			s.Wrote("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
			s.Told(c.told...)
			s.Quiet(plan.Clean)
		})
	}
}

func TestWriteIsJournalledFirst(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Must(s.Console.Associate(s.Ctx, Dev, View))
	var last journal.Record
	s.Once("DisassociateAccessPolicy", func(*gateway.Call, func() error) error {
		records, err := s.Store.History(s.Ctx, Prod, time.Time{})
		last = records[len(records)-1]
		return err
	})
	s.React()
	if w := last.Write; w == nil || w.Outcome != nil || !w.Before.Scope(View.In("aws")).Cluster || w.After.String() != devAsDeclared {
		t.Fatalf("during the write, the last record was %+v", last)
	}
}

func TestNothingIsWrittenWithoutTheJournal(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.Fail(gateway.ServerError, "TransactWriteItems")
	s.Pass(3 * time.Minute)
	s.Wrote()
	s.Heal()
	s.Pass(time.Minute)
	s.Wrote("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
}

func TestPushDuringARunStopsItsWrites(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}))
	s.Once("ListNodegroups", func(*gateway.Call, func() error) error {
		s.Declare("team", desired.Declaration{Entry: access.Entry{Principal: Stranger}})
		return nil
	})
	s.Pass(2 * time.Minute)
	s.Told("info push")
	s.Quiet(plan.Clean)
}

func TestNewPrincipalThatEKSDoesNotSeeYet(t *testing.T) {
	declare := func(t *testing.T, delay time.Duration) *Scene {
		setup := In(desired.Repair)
		setup.Quirks.PrincipalDelay = delay
		s := New(t, setup)
		s.IAM.Create(string(Role("new")))
		s.Declare("team", Holding(Role("new"), View))
		return s
	}
	t.Run("is retried quietly", func(t *testing.T) {
		s := declare(t, 3*time.Minute)
		s.Pass(5 * time.Minute)
		s.Wrote("CreateAccessEntry new", "AssociateAccessPolicy new")
		s.Told("info push", "info repaired missing-entry new")
		s.Quiet(plan.Clean)
	})
	t.Run("is reported once if it lasts, and never given up", func(t *testing.T) {
		s := declare(t, time.Hour)
		s.Pass(50 * time.Minute)
		s.Told("info push", "warning open missing-entry new (write-failed)")
		if tries := s.Gateway.Count(gateway.Tally{Action: "CreateAccessEntry"}); tries > 12 {
			t.Errorf("%d tries", tries)
		}
		s.Pass(time.Hour)
		s.Told("info repaired missing-entry new")
	})
	t.Run("is waited for by a person's run", func(t *testing.T) {
		s := declare(t, 20*time.Second)
		result, err := s.Reconciler.Run(s.Ctx, s.Plan(), control.Person(s.Name))
		if err != nil || result.State != plan.Clean || len(result.Repaired) != 1 {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestDeniedWriteIsReportedAtOnce(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.Fail(gateway.Denied, "AssociateAccessPolicy")
	s.React()
	reason := s.Told("warning open missing-association web-dev (write-failed)")[0].Findings[0].Reason
	if !strings.Contains(reason, "AccessDenied") {
		t.Errorf("the reason is %q", reason)
	}
	s.Pass(20 * time.Minute)
	s.Told()
}

func TestStaleReads(t *testing.T) {
	setup := In(desired.Repair)
	setup.Quirks.StaleReads = 10 * time.Second
	s := New(t, setup)
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.Pass(3 * time.Minute)
	s.Wrote("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
	if cause := s.Told("warning repaired missing-entry web-dev")[0].Findings[0].Cause; cause.Change == nil {
		t.Errorf("the event was not kept for the recheck: %+v", cause)
	}
	s.Quiet(plan.Clean)
}

func TestFailedReadIsUnknown(t *testing.T) {
	for _, action := range []string{
		"DescribeCluster", "ListAccessEntries", "DescribeAccessEntry", "ListAssociatedAccessPolicies",
		"ListNodegroups", "ListFargateProfiles", "ListCapabilities",
	} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			s := New(t, In(desired.Enforce))
			s.Fail(gateway.Throttled, action)
			s.Audit()
			if live, stored := s.Plan().State, s.Status().State; live != plan.Unknown || stored != plan.Unknown {
				t.Fatalf("plan says %s, and status %s", live, stored)
			}
			s.Told()
			s.Pass(70 * time.Minute)
			s.Told("warning open cluster-unreadable")
			s.Heal()
			s.Audit()
			s.Told("info resolved cluster-unreadable")
			s.Quiet(plan.Clean)
		})
	}
}

func TestEventSurvivesAFailedRead(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.Fail(gateway.Throttled, "DescribeAccessEntry")
	s.Pass(2 * time.Minute)
	s.Heal()
	s.Pass(time.Minute)
	s.Wrote("AssociateAccessPolicy web-dev")
	if cause := s.Told("warning repaired missing-association web-dev")[0].Findings[0].Cause; cause.Change == nil {
		t.Errorf("the cause is %+v", cause)
	}
	s.Quiet(plan.Clean)
}

func TestUnreadableEntryHoldsUpNoOther(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}), s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.Fail(func(c *gateway.Call) error {
		if c.Params.Get("principalArn") == string(Stranger) {
			return gateway.Denied(c)
		}
		return nil
	}, "DescribeAccessEntry")
	s.React()
	s.Told("warning repaired missing-association web-dev", "warning open cluster-unreadable")
}

func TestOneClusterFailsNoOther(t *testing.T) {
	s := New(t, In(desired.Repair))
	broken := access.ClusterARN(s.ClusterARN("broken"))
	s.EKS.AddCluster(ekssim.Spec{ARN: string(broken)}).PutEntry(ekssim.Entry{Principal: string(Dev)})
	s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: broken, Source: "default", Entries: Baseline()}))
	s.Must(s.Rig.Console(broken).Delete(s.Ctx, Dev), s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Service == "dynamodb" && strings.Contains(string(c.Body), "#broken") {
			return gateway.ServerError(c)
		}
		return nil
	})
	s.React()
	s.Wrote("AssociateAccessPolicy web-dev")
	if left := s.Queue("RepairQueue").Messages(); len(left) != 1 || !strings.Contains(left[0].Body, "broken") {
		t.Errorf("left in the queue: %+v", left)
	}
}

func TestBusyLeasePutsTheRequestOff(t *testing.T) {
	s := New(t, In(desired.Repair))
	_, err := s.Store.Acquire(s.Ctx, Prod)
	s.Must(err, s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.React()
	s.Wrote()
	if failures := s.Failures(); len(failures) > 0 {
		t.Errorf("the message was not acknowledged: %v", failures[0].Err)
	}
	s.Pass(3 * time.Minute)
	s.Wrote("AssociateAccessPolicy web-dev")
}

func TestUnsentAlertIsSentLater(t *testing.T) {
	for _, action := range []string{"Publish", "PutEvents"} {
		t.Run("once, when "+action+" fails", func(t *testing.T) {
			s := New(t, In(desired.Repair))
			s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
			s.Fail(gateway.ServerError, action)
			s.React()
			s.Heal()
			s.Pass(10 * time.Minute)
			s.Told("warning repaired missing-association web-dev")
			if events := s.Bus.Events("eksdrift"); len(events) != 2 {
				t.Errorf("%d outcomes on the bus, want the push and the repair", len(events))
			}
		})
	}
}

func TestPersonsRun(t *testing.T) {
	t.Run("repairs at once, and its own events start nothing", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Cluster.RemoveEntry(string(Dev))
		s.Seed(Holding(Stranger, View))
		result, err := s.Reconciler.Run(s.Ctx, s.Plan(), control.Person(s.Name))
		if err != nil || result.State != plan.Clean || len(result.Repaired) != 2 {
			t.Fatalf("got %+v, %v", result, err)
		}
		s.Wrote("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev", "DeleteAccessEntry stranger")
		s.Pass(time.Minute)
		s.Told("info repaired undeclared-entry stranger", "info repaired missing-entry web-dev")
		records, err := s.Store.History(s.Ctx, Prod, time.Time{})
		s.Must(err)
		for _, record := range records {
			if record.Kind == journal.Change {
				t.Errorf("its own call was taken for someone else's: %+v", record)
			}
		}
		s.Quiet(plan.Clean)
	})
	t.Run("removes nothing that was not shown", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		shown := s.Plan()
		s.Seed(Holding(Stranger, View))
		result, err := s.Reconciler.Run(s.Ctx, shown, control.Person(s.Name))
		if err != nil || result.State != plan.Drift {
			t.Errorf("got %+v, %v", result, err)
		}
		s.Wrote()
		s.Pass(2 * time.Minute)
		s.Wrote()
	})
	t.Run("writes nothing after a partial read", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Cluster.RemoveEntry(string(Dev))
		shown := s.Plan()
		s.Fail(gateway.Throttled, "ListAssociatedAccessPolicies")
		if result, err := s.Reconciler.Run(s.Ctx, shown, control.Person(s.Name)); err == nil || result.State != plan.Unknown {
			t.Errorf("got %+v, %v", result, err)
		}
		s.Wrote()
	})
}
