package reconcile_test

import (
	"testing"
	"time"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestReadThatShowsHalfARepairRepeatsNoWrite(t *testing.T) {
	const lag = 5 * time.Second
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Delete(s.Ctx, Dev))
	late := s.TakeEvents()
	s.Pass(time.Minute)
	s.EKS.SetQuirks(ekssim.Quirks{StaleReads: lag})
	// By the time of reading back, the entry shows and its policy does not.
	s.Once("AssociateAccessPolicy", func(*gateway.Call, func() error) error { return s.Clock.Sleep(s.Ctx, lag) })
	s.Must(s.Deliver(s.Ctx, late...))
	s.Pass(2 * time.Minute)
	s.Wrote("CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
	s.Told("warning repaired missing-entry web-dev")
	s.Quiet(plan.Clean)
}

func TestFindingThatReturnsWithinARunHasANewID(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Delete(s.Ctx, Dev))
	// The entry is back when the run first reads back, and gone when it does so again.
	s.Once("CreateAccessEntry", func(_ *gateway.Call, serve func() error) error {
		s.Once("AssociateAccessPolicy", func(c *gateway.Call, _ func() error) error {
			s.Once("AssociateAccessPolicy", func(*gateway.Call, func() error) error {
				s.Cluster.RemoveEntry(string(Dev))
				return nil
			})
			return gateway.Denied(c)
		})
		return serve()
	})
	s.Pass(10 * time.Minute)
	alerts := s.Told("warning repaired missing-entry web-dev", "warning repaired missing-entry web-dev")
	if id := alerts[0].Findings[0].ID; id == alerts[1].Findings[0].ID {
		t.Errorf("both have the id %s", id)
	}
	s.Wrote("CreateAccessEntry web-dev", "CreateAccessEntry web-dev", "AssociateAccessPolicy web-dev")
	s.Quiet(plan.Clean)
}

func TestReadThatLacksARunsOwnWriteLeadsToNoOther(t *testing.T) {
	const lag = 5 * time.Second
	s := New(t, In(desired.Repair))
	s.EKS.SetQuirks(ekssim.Quirks{StaleReads: lag})
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit), s.Clock.Sleep(s.Ctx, lag), s.Console.Update(s.Ctx, Dev, "dev:{{SessionName}}"))
	// The run first sees only the lost policy. Reading back, it sees the lost group, and not its own write.
	s.Once("AssociateAccessPolicy", func(*gateway.Call, func() error) error { return s.Clock.Sleep(s.Ctx, lag) })
	s.React()
	s.Wrote("AssociateAccessPolicy web-dev")
	s.Pass(2 * time.Minute)
	s.Wrote("UpdateAccessEntry web-dev")
	s.Told("warning repaired missing-association web-dev", "warning repaired identity-changed web-dev")
	s.Quiet(plan.Clean)
}

func TestLateReportOfAFailedAuditIsNoNews(t *testing.T) {
	s := New(t, In(desired.Repair))
	failed := plan.AuditReport{Started: s.Clock.Now(), Failure: &outage.Failure{Reason: "denied", Denied: true, Whole: true}}
	s.Audit()
	s.Must(s.Reconciler.Serve(s.Ctx, queue.Request{Cluster: Prod, Audit: &failed}))
	s.Pass(2 * time.Minute)
	s.Quiet(plan.Clean)
}

func TestDeletionBeforeARepairIsNotTakenForThePipelines(t *testing.T) {
	s := New(t, BesideTerraform(desired.Repair))
	// All of this happens within a second, which is as fine as events tell the time.
	s.Must(s.Console.Delete(s.Ctx, Dev), s.Console.Create(s.Ctx, *Baseline()[1].Bare()))
	s.React()
	s.Wrote("AssociateAccessPolicy web-dev")
	s.Must(s.Pipeline.Delete(s.Ctx, Dev))
	s.TakeEvents()
	s.Pass(3 * time.Minute)
	s.Wrote()
}
