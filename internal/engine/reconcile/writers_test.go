package reconcile_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestTrustedWriter(t *testing.T) {
	const devWithoutEdit = "username dev:{{SessionName}}; groups developers"
	enforcing := BesideTerraform(desired.Enforce)

	t.Run("an apply and then a push page nobody", func(t *testing.T) {
		s := New(t, enforcing)
		s.Must(
			s.Pipeline.Delete(s.Ctx, Dev),
			s.Pipeline.Create(s.Ctx, access.Entry{Principal: Stranger}),
			s.Pipeline.Associate(s.Ctx, Stranger, View),
		)
		s.Pass(10 * time.Minute)
		s.Declare(desired.DefaultSource, Baseline()[0], Holding(Stranger, View))
		s.Pass(time.Hour)
		s.Told("info push")
		s.Quiet(plan.Clean)
	})
	t.Run("an apply without a push is reported after 30 minutes, and still held", func(t *testing.T) {
		s := New(t, enforcing)
		s.Must(s.Pipeline.Disassociate(s.Ctx, Dev, Edit))
		s.Pass(29 * time.Minute)
		s.Told()
		s.Pass(2 * time.Minute)
		s.Told("warning open missing-association web-dev (desired-state-behind)")
		s.Quiet(plan.Drift)
	})
	t.Run("a push of a source naming the principal ends the hold, and no other push does", func(t *testing.T) {
		s := New(t, enforcing)
		s.Must(s.Pipeline.Disassociate(s.Ctx, Dev, Edit))
		s.Pass(2 * time.Minute)
		s.Declare("other")
		s.Pass(10 * time.Minute)
		s.Wrote()
		s.Declare(desired.DefaultSource, Baseline()...)
		s.Pass(time.Minute)
		s.Wrote("AssociateAccessPolicy web-dev")
	})
	t.Run("a replacement is not raced when an audit comes before its events", func(t *testing.T) {
		s := New(t, enforcing)
		s.Must(s.Pipeline.Delete(s.Ctx, Dev))
		late := s.TakeEvents()
		s.Audit()
		s.Pass(4 * time.Minute)
		s.Must(s.Deliver(s.Ctx, late...))
		s.Pass(10 * time.Minute)
		s.Must(s.Pipeline.Create(s.Ctx, Baseline()[1].Entry), s.Pipeline.Associate(s.Ctx, Dev, Edit, "dev-*", "web"))
		s.Quiet(plan.Clean)
	})
	t.Run("a replacement is not raced because of a stranger's old event", func(t *testing.T) {
		s := New(t, enforcing)
		s.Must(s.Console.Delete(s.Ctx, Dev))
		old := s.TakeEvents()
		s.Audit()
		s.Pass(7 * time.Minute)
		s.Wrote("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
		s.Must(s.Pipeline.Delete(s.Ctx, Dev))
		s.TakeEvents()
		s.Must(s.Deliver(s.Ctx, old...))
		s.Pass(4 * time.Minute)
		s.Wrote()
	})
	t.Run("a new entry is not blamed on a stranger's edit of an earlier one", func(t *testing.T) {
		s := New(t, enforcing)
		s.Seed(Holding(Stranger, View))
		s.Must(s.Console.Update(s.Ctx, Stranger, "", "operators"))
		s.Cluster.RemoveEntry(string(Stranger))
		s.Pass(15 * time.Second)
		s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Stranger}))
		s.TakeEvents()
		s.Pass(4 * time.Minute)
		s.Wrote()
	})
	t.Run("a push before the apply waits before it creates", func(t *testing.T) {
		s := New(t, enforcing)
		s.Declare("team", Holding(Stranger, View))
		s.Pass(4 * time.Minute)
		s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Stranger}), s.Pipeline.Associate(s.Ctx, Stranger, View))
		s.Told("info push")
		s.Quiet(plan.Clean)
	})
	t.Run("a push that drops a principal does not delete the entry that the writer has just made", func(t *testing.T) {
		s := New(t, enforcing)
		s.Cluster.RemoveEntry(string(Dev))
		s.Declare(desired.DefaultSource, Baseline()[0])
		s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Dev}))
		s.TakeEvents()
		s.Pass(4 * time.Minute)
		s.Wrote()
	})
	t.Run("a stranger's later edit is repaired, and the writer's change kept", func(t *testing.T) {
		s := New(t, enforcing)
		s.Must(s.Pipeline.Disassociate(s.Ctx, Dev, Edit))
		s.Pass(2 * time.Minute)
		s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
		s.React()
		s.Has(Dev, devWithoutEdit)
		s.Must(s.Console.Delete(s.Ctx, Dev))
		s.Pass(10 * time.Minute)
		s.Has(Dev, devWithoutEdit)
	})
	t.Run("a stranger's edit is not held when the writer's event is read after it", func(t *testing.T) {
		s := New(t, enforcing)
		s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Stranger}))
		writers := s.TakeEvents()
		s.Pass(time.Minute)
		s.Must(s.Console.Associate(s.Ctx, Stranger, Admin))
		strangers := s.TakeEvents()
		s.Must(s.Deliver(s.Ctx, writers...))
		s.Pass(2 * time.Minute)
		s.Must(s.Deliver(s.Ctx, strangers...))
		s.React()
		s.Has(Stranger, "entry without policies")
	})
	t.Run("a stranger's edit whose event is lost is not held", func(t *testing.T) {
		s := New(t, enforcing)
		s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Stranger}))
		s.Pass(2 * time.Minute)
		s.Must(s.Console.Associate(s.Ctx, Stranger, Admin))
		s.TakeEvents()
		s.Audit()
		s.Pass(6 * time.Minute)
		s.Has(Stranger, "entry without policies")
	})
	t.Run("a session merely named like the writer is not trusted", func(t *testing.T) {
		s := New(t, enforcing)
		impostor := s.Editor(Prod, gateway.Caller{ARN: string(Role("developer")), Session: "terraform", UserAgent: "Terraform/1.15.5"})
		s.Must(impostor.Disassociate(s.Ctx, Dev, Edit))
		s.React()
		s.Wrote("AssociateAccessPolicy web-dev")
	})
}

func TestChangeByAnAWSServiceWaitsForSettle(t *testing.T) {
	s := New(t, In(desired.Enforce))
	backup := s.Editor(Prod, gateway.Caller{ARN: string(Stranger), Session: "job", InvokedBy: "backup.amazonaws.com"})
	s.Must(backup.Create(s.Ctx, access.Entry{Principal: Stranger}))
	s.Pass(time.Minute)
	s.Must(backup.Associate(s.Ctx, Stranger, "AWSBackupFullAccessPolicyForBackup"))
	s.Pass(10 * time.Minute)
	s.Wrote()
}

func TestHeldWriterIsNotBlamedForARecreatedRole(t *testing.T) {
	s := New(t, BesideTerraform(desired.Enforce))
	s.Must(s.Pipeline.Associate(s.Ctx, Dev, View))
	s.Pass(35 * time.Minute)
	s.Told("warning open extra-association web-dev (desired-state-behind)")
	s.IAM.Create(string(Dev))
	s.Audit()
	s.Pass(7 * time.Minute)
	if cause := s.Told("warning open principal-recreated web-dev (manual)")[0].Findings[0].Cause; cause.Change != nil {
		t.Errorf("it is blamed on %s", cause.Change.Actor)
	}
}
