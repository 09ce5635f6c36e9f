package audit_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/schedule"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func withEntries(t *testing.T, n int) *Scene {
	setup := In(desired.Repair)
	setup.Entries = Baseline()
	for i := len(setup.Entries); i < n; i++ {
		setup.Entries = append(setup.Entries, Holding(Role(fmt.Sprint("team-", i)), View))
	}
	return New(t, setup)
}

// justAudited sets a scene in which the next audit is most of an hour away.
func justAudited(t *testing.T, setup Setup) *Scene {
	s := New(t, setup)
	now := s.Clock.Now()
	s.Pass(schedule.NextSlot(Prod, time.Hour, now).Sub(now) + 2*time.Minute)
	return s
}

func sweep(s *Scene) {
	body := fmt.Sprintf(`{"version":1,"cluster":%q,"sweep":true}`, Prod)
	invocation, err := s.Invoke(s.Ctx, "audit", fmt.Appendf(nil, `{"Records":[{"messageId":"sweep","body":%q}]}`, body))
	s.Must(err, invocation.Err)
	s.React()
}

func TestSweep(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Scene)
		told   string
	}{
		"a stranger":      {func(s *Scene) { s.Seed(Holding(Stranger, View)) }, "warning open undeclared-entry stranger (mode)"},
		"a deleted entry": {func(s *Scene) { s.Cluster.RemoveEntry(string(Dev)) }, "warning repaired missing-entry web-dev"},
		"a new admin": {func(s *Scene) {
			s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
			s.TakeEvents()
		}, "critical open extra-association web-dev (mode)"},
	} {
		t.Run("finds "+name+" between audits, and then leaves it be", func(t *testing.T) {
			s := justAudited(t, In(desired.Repair))
			c.change(s)
			s.Gateway.ResetCounts()
			s.Pass(12 * time.Minute)
			s.Told(c.told)
			if reads := s.Gateway.Count(gateway.Tally{Function: "audit", Action: "DescribeAccessEntry"}); reads > 0 {
				t.Fatal("an audit found it, not a sweep")
			}
			s.Pass(2 * time.Minute)
			s.Gateway.ResetCounts()
			sweep(s)
			if calls := s.Gateway.Count(gateway.Tally{Function: "reconcile"}); calls > 0 {
				t.Errorf("the next sweep started another run: %v", s.Gateway.Counts())
			}
		})
	}
	t.Run("of 100 entries takes three calls", func(t *testing.T) {
		s := withEntries(t, 100)
		s.Gateway.ResetCounts()
		sweep(s)
		if calls := s.Gateway.Count(gateway.Tally{Service: "eks"}); calls != 3 {
			t.Errorf("%d calls: %v", calls, s.Gateway.Counts())
		}
	})
	t.Run("never calls a cluster clean", func(t *testing.T) {
		s := New(t, Setup{})
		s.Fail(gateway.Denied, "DescribeAccessEntry")
		s.Audit()
		sweep(s)
		if state := s.Status().State; state != plan.Unknown {
			t.Errorf("the state is %s", state)
		}
	})
	t.Run("that is denied makes the cluster unknown, with one alert", func(t *testing.T) {
		s := justAudited(t, Setup{})
		s.Fail(gateway.Denied, "ListAccessEntries")
		s.Pass(7 * time.Minute)
		s.Told("warning open cluster-unreadable")
		s.Pass(3 * time.Hour)
		s.Told()
	})
}

func TestAuditIsPaced(t *testing.T) {
	s := withEntries(t, 100)
	before := s.Clock.Now()
	s.Audit()
	if passed := s.Clock.Now().Sub(before); passed < 20*time.Second {
		t.Errorf("200 calls came within %s of the simulated clock", passed)
	}
}

func TestAuditOutlastsThrottling(t *testing.T) {
	s := withEntries(t, 10)
	var throttled atomic.Int32
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Action == "DescribeAccessEntry" && strings.HasSuffix(c.Request.URL.Path, Dev.Name()) && throttled.Add(1) <= 5 {
			return gateway.Throttled(c)
		}
		return nil
	})
	s.Audit()
	if state := s.Status().State; state != plan.Clean || throttled.Load() != 6 {
		t.Errorf("the state is %s, after %d attempts to read one entry", state, throttled.Load())
	}
}

// The function's deadline is on the machine's clock, for which synctest stands in.
func TestAuditThatHangsStoresWhatItHas(t *testing.T) {
	for name, c := range map[string]struct {
		answered int32
		want     plan.State
	}{
		"and goes on if it got somewhere": {answered: 5, want: plan.Clean},
		"and is unknown if it did not":    {answered: 0, want: plan.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := withEntries(t, 10)
				var reads atomic.Int32
				s.Gateway.SetHook(func(call *gateway.Call, _ func() error) error {
					if call.Action == "DescribeAccessEntry" && reads.Add(1) > c.answered {
						<-call.Request.Context().Done()
						return gateway.ErrConnectionLost
					}
					return nil
				})
				before := s.Clock.Now()
				s.Audit()
				s.Heal()
				s.Pass(time.Minute)
				state, err := s.Store.Load(s.Ctx, Prod)
				s.Must(err)
				if state.Audit.State != c.want || !state.Audit.Started.After(before) {
					t.Errorf("the audit is %+v", state.Audit)
				}
			})
		})
	}
}

func TestLongAuditContinues(t *testing.T) {
	s := withEntries(t, 100)
	s.Gateway.ResetCounts()
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Action == "DescribeAccessEntry" && c.Caller.Function == "audit" {
			return s.Clock.Sleep(s.Ctx, 10*time.Second)
		}
		return nil
	})
	before := s.Clock.Now()
	s.Audit()
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	if state.Audit.Started.After(before) {
		t.Fatalf("an unfinished audit was stored: %+v", state.Audit)
	}

	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.React()
	s.Wrote("AssociateAccessPolicy web-dev")

	const inFlight = 4 // Those reads are lost when time runs out.
	s.Pass(time.Minute)
	state, err = s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	reads := s.Gateway.Count(gateway.Tally{Function: "audit", Action: "DescribeAccessEntry"})
	if !state.Audit.Succeeded.After(before) || reads > 101+inFlight {
		t.Errorf("after %d reads of 101 entries, the audit is %+v", reads, state.Audit)
	}
}
