package incident_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/eventsim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestGrantChangesNothingElse(t *testing.T) {
	t.Run("on a break-glass entry that is no longer declared", func(t *testing.T) {
		glass := Holding(Stranger, Admin)
		glass.BreakGlass = true
		setup := In(desired.Enforce)
		setup.Entries = append(Baseline(), glass)
		s := New(t, setup)
		s.Declare(desired.DefaultSource, Baseline()...)
		s.Must(execute(s, oncall.Grant(grant(Stranger, View, time.Hour))))
		s.Pass(3 * time.Hour)
		s.Has(Stranger, "AmazonEKSClusterAdminPolicy (cluster)")
	})
	t.Run("on a bare entry that stops being declared meanwhile", func(t *testing.T) {
		setup := In(desired.Repair)
		setup.Entries = append(Baseline(), desired.Declaration{Entry: access.Entry{Principal: Stranger}})
		s := New(t, setup)
		s.Must(execute(s, oncall.Grant(grant(Stranger, View, time.Hour))))
		s.Declare(desired.DefaultSource, Baseline()...)
		s.Pass(2 * time.Hour)
		s.Has(Stranger, "entry without policies")
	})
	t.Run("on an entry of an AWS service", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Seed(Holding(Stranger, "AWSBackupFullAccessPolicyForBackup"))
		s.Must(execute(s, oncall.Grant(grant(Stranger, View, time.Hour))))
		s.Pass(3 * time.Hour)
		s.Has(Stranger, "AWSBackupFullAccessPolicyForBackup (cluster)")
	})
	t.Run("on an entry that a trusted writer has made, and stays for its time", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Enforce))
		s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Stranger}))
		s.Pass(2 * time.Minute)
		s.Must(execute(s, oncall.Grant(grant(Stranger, View, time.Hour))))
		s.Pass(30 * time.Minute)
		s.Has(Stranger, "AmazonEKSViewPolicy (cluster)")
	})
	t.Run("for a principal whom a trusted writer has deleted", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Repair))
		s.Must(s.Pipeline.Delete(s.Ctx, Dev))
		s.Pass(2 * time.Minute)
		s.Must(execute(s, oncall.Grant(grant(Dev, View, 10*time.Minute))))
		s.Pass(8 * time.Minute)
		s.Has(Dev, "AmazonEKSViewPolicy (cluster)")
		s.Pass(2 * time.Hour)
		s.Has(Dev, "no entry")
	})
}

func TestUndeclaredEntryIsDeletedSoonAfterItsGrantEnds(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Seed(Holding(Stranger, Edit))
	s.Must(execute(s, oncall.Grant(grant(Stranger, View, 15*time.Minute))))
	s.Pass(14 * time.Minute)
	s.Has(Stranger, "AmazonEKSEditPolicy (cluster); AmazonEKSViewPolicy (cluster)")
	s.Pass(12 * time.Minute)
	s.Has(Stranger, "no entry")
}

func TestGrantThatCannotExpireWarns(t *testing.T) {
	s := New(t, Setup{})
	s.Cluster.RemoveEntry(string(Platform))
	preview, err := s.Reconciler.Preview(s.Ctx, oncall.Grant(grant(Stranger, Admin, time.Hour)))
	if warnings := strings.Join(preview.Decision.Warnings, "\n"); err != nil || !strings.Contains(warnings, "not expire") {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestRefusedGrantIsWithdrawn(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Fail(gateway.Denied, "CreateAccessEntry")
	mentions(t, execute(s, oncall.Grant(grant(Stranger, View, time.Hour))), "AccessDenied")
	s.Heal()
	s.Pass(time.Minute)
	if title := s.Told("warning grant", "warning grant")[1].Title; !strings.HasPrefix(title, "did not complete") {
		t.Errorf("the second message is %q", title)
	}
	s.Quiet(plan.Clean)
}

func TestUndoEndsTheGrantThatItReverses(t *testing.T) {
	s := New(t, In(desired.Repair))
	preview, err := s.Reconciler.Preview(s.Ctx, oncall.Grant(grant(Dev, Admin, 8*time.Hour)))
	s.Must(err)
	done, err := s.Reconciler.Execute(s.Ctx, preview)
	s.Must(err, undo(s, done.Run))
	s.Pass(2 * time.Minute)
	s.Declare(desired.DefaultSource, Baseline()...)
	s.Pass(time.Hour)
	s.Has(Dev, devAsDeclared)
}

func TestAcceptedEntryDoesNotOutlastItsDeclaration(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Associate(s.Ctx, Dev, Admin), execute(s, oncall.Accept(Dev)))
	s.Declare(desired.DefaultSource, Baseline()[0])
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.Pass(10 * time.Minute)
	s.Has(Dev, "no entry")
}

func TestRevocationIsAuditedOnAnUnmanagedCluster(t *testing.T) {
	s := New(t, Setup{})
	other := access.ClusterARN(s.ClusterARN("other"))
	cluster := s.EKS.AddCluster(ekssim.Spec{ARN: string(other)})
	who := oncall
	who.Cluster = other
	s.Must(execute(s, who.Revoke(Stranger, false)))
	s.Pass(5 * time.Minute)
	s.Must(s.Rig.Console(other).Create(s.Ctx, access.Entry{Principal: Stranger}))
	s.TakeEvents()
	s.Pass(time.Hour)
	if _, exists := cluster.Entry(string(Stranger)); exists {
		t.Error("the revoked entry is still there")
	}
}

func TestRefusalSaysWhenIAMIsTheCause(t *testing.T) {
	s := New(t, Setup{Entries: append(Baseline(), Holding(Stranger, Admin))})
	s.Fail(gateway.Denied, "GetRole")
	mentions(t, execute(s, oncall.Revoke(Stranger, false)), "platform-admin could not be looked up")
}

func TestAcceptedStrangerDoesNotOutlastALaterDeclaration(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Seed(Holding(Stranger, Admin))
	s.Must(execute(s, oncall.Accept(Stranger)))
	s.Declare("team", Holding(Stranger, View))
	s.Declare("team")
	s.Must(s.Console.Delete(s.Ctx, Stranger))
	s.Pass(2 * time.Minute)
	s.Wrote()
}

func TestAcceptedEntryGivesWayToALaterApply(t *testing.T) {
	for name, eventsFirst := range map[string]bool{"whose events come before its push": true, "whose events come after its push": false} {
		t.Run(name, func(t *testing.T) {
			s := New(t, BesideTerraform(desired.Repair))
			s.Must(s.Console.Associate(s.Ctx, Dev, Admin), execute(s, oncall.Accept(Dev)))
			s.Pass(2 * time.Minute)
			s.Must(s.Pipeline.Delete(s.Ctx, Dev), s.Pipeline.Create(s.Ctx, access.Entry{Principal: Dev}), s.Pipeline.Associate(s.Ctx, Dev, View))
			var late []eventsim.Event
			if !eventsFirst {
				late = s.TakeEvents()
			}
			s.Pass(time.Minute)
			s.Declare(desired.DefaultSource, Holding(Platform, Admin), Holding(Dev, View))
			s.Pass(2 * time.Minute)
			s.Must(s.Deliver(s.Ctx, late...))
			s.Pass(10 * time.Minute)
			s.Wrote()
			state, err := s.Store.Load(s.Ctx, Prod)
			s.Must(err)
			if len(state.Controls.Overrides) > 0 {
				t.Errorf("still accepted: %v", state.Controls.Overrides)
			}
		})
	}
}

func TestGrantToAnIgnoredPrincipalExpires(t *testing.T) {
	s := New(t, Setup{
		Settings: desired.Settings{Mode: desired.Enforce, Ignore: access.Patterns{access.Pattern(Stranger)}},
		Entries:  append(Baseline(), Holding(Stranger, Admin)),
	})
	s.Must(s.Console.Delete(s.Ctx, Stranger), execute(s, oncall.Grant(grant(Stranger, Admin, 10*time.Minute))))
	s.Pass(12 * time.Minute)
	s.Has(Stranger, "no entry")
}

func TestUndoDoesNotReviveADeadEntry(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Seed(Holding(Stranger, Edit))
	s.Pass(5 * time.Second)
	s.IAM.Create(string(Stranger))
	// The run that deletes the entry does not even learn that it is dead.
	s.Fail(gateway.Throttled, "GetRole")
	s.Audit()
	s.Pass(7 * time.Minute)
	s.Wrote("DeleteAccessEntry stranger")
	run := s.Alerts()[0].Findings[0].Run
	mentions(t, undo(s, run), "IAM could not confirm")
	s.Heal()
	mentions(t, undo(s, run), "was recreated")
	s.Has(Stranger, "no entry")
}

func TestGrantMakesNoWorkingAdmin(t *testing.T) {
	second := Role("second-admin")
	for name, ignore := range map[string]access.Patterns{
		"of one whose deletion is held": nil, "of one who is ignored": {access.Pattern(second)},
	} {
		t.Run(name, func(t *testing.T) {
			setup := BesideTerraform(desired.Enforce)
			setup.Entries, setup.Settings.Ignore = append(Baseline(), Holding(second, Admin)), ignore
			s := New(t, setup)
			s.Must(s.Pipeline.Delete(s.Ctx, second))
			s.Pass(2 * time.Minute)
			s.Must(execute(s, oncall.Grant(grant(second, Admin, time.Hour))))
			refusedAsLastAdmin(t, execute(s, oncall.Revoke(Platform, false)))
		})
	}
}

func TestTrustedPersonsGrantEndsNoAccept(t *testing.T) {
	s := New(t, In(desired.Enforce))
	settings := desired.Settings{Mode: desired.Enforce, TrustedWriters: access.Patterns{access.Pattern(s.Operator.ARN)}}
	s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: Prod, Source: desired.DefaultSource, Settings: &settings, Entries: Baseline()}))
	s.Seed(Holding(Stranger, View))
	s.Must(execute(s, oncall.Accept(Stranger)))
	s.Pass(time.Minute)
	s.Must(execute(s, oncall.Grant(grant(Stranger, Edit, 5*time.Minute))))
	s.Pass(20 * time.Minute)
	s.Has(Stranger, "AmazonEKSViewPolicy (cluster)")
}

func TestAcceptEndsWithTheClustersOwnSources(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: "arn:aws:eks:*:*:cluster/*", Source: "fleet", Entries: Baseline()[:1]}))
	s.Seed(Holding(Stranger, Admin))
	s.Must(execute(s, oncall.Accept(Stranger)))
	s.Forget()
	s.Must(s.Console.Delete(s.Ctx, Stranger))
	s.Must(
		s.PushDocument(
			s.Ctx,
			desired.Document{Cluster: Prod, Source: desired.DefaultSource, Settings: &desired.Settings{Mode: desired.Repair}, Entries: Baseline()},
		),
	)
	s.Pass(15 * time.Minute)
	s.Wrote()
}
