package audit_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/schedule"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

// halfAudited returns a cluster whose audit has to go on in another invocation, and whose next
// scheduled one is far off.
func halfAudited(t *testing.T) *Scene {
	s := withEntries(t, 90)
	now := s.Clock.Now()
	s.Pass(schedule.NextSlot(Prod, time.Hour, now).Sub(now) + 2*time.Minute)
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Action == "DescribeAccessEntry" && c.Caller.Function == "audit" {
			return s.Clock.Sleep(s.Ctx, 10*time.Second)
		}
		return nil
	})
	s.Audit()
	s.Heal()
	return s
}

func TestPushDuringAContinuedAuditGetsItsOwn(t *testing.T) {
	s := halfAudited(t)
	s.IAM.Ensure(string(Role("new")))
	s.Declare("more", Holding(Role("new"), View))
	s.Pass(5 * time.Minute)
	if got := s.Status(); got.State != plan.Clean {
		t.Errorf("status says %s: %s", got.State, got.Reason)
	}
}

func TestSuccessorIsNotAuditedFromItsPredecessorsProgress(t *testing.T) {
	s := halfAudited(t)
	s.Pass(2 * time.Minute)
	s.Must(s.Console.DeleteCluster(s.Ctx))
	s.Pass(25 * time.Minute)
	s.Cluster = s.EKS.AddCluster(ekssim.Spec{ARN: string(Prod)})
	successor := Holding(Role("team-10"), Edit)
	s.Seed(successor)
	s.Audit()
	seen, err := s.Store.Seen(s.Ctx, Prod)
	s.Must(err)
	if !seen.Live.Entry(successor.Principal).Equal(successor.Normal()) {
		t.Errorf("team-10 is said to have %s", seen.Live.Entry(successor.Principal))
	}
}

func TestPushDuringTheAuditOfAnAbsentClusterKeepsItListed(t *testing.T) {
	s := New(t, Setup{})
	s.Must(s.Console.DeleteCluster(s.Ctx))
	s.Pass(25 * time.Minute)
	s.Once("DescribeCluster", func(*gateway.Call, func() error) error {
		return s.PushDocument(s.Ctx, desired.Document{Cluster: Prod, Source: "default", Entries: Baseline()})
	})
	s.Audit()
	if known, err := s.Store.Clusters(s.Ctx); err != nil || len(known) != 1 {
		t.Errorf("a cluster with a source is not listed: %v, %v", known, err)
	}
}
