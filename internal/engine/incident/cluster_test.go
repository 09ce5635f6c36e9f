package incident_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

// rebuild replaces the cluster with another of its name, and makes no event.
func rebuild(s *Scene) {
	s.Cluster = s.EKS.AddCluster(ekssim.Spec{ARN: string(Prod), Created: s.Clock.Now(), Creator: string(Platform)})
}

func TestGrantOnARebuiltClusterExpires(t *testing.T) {
	s := New(t, In(desired.Enforce))
	rebuild(s)
	s.Pass(time.Minute)
	s.Must(execute(s, oncall.Grant(grant(Stranger, Edit, time.Hour))))
	s.Pass(70 * time.Minute)
	s.Told("info noticed cluster-deleted", "critical grant", "info repaired undeclared-entry stranger")
	s.Has(Stranger, "no entry")
}

func TestUndoDoesNotReachANamesake(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}), s.Console.Associate(s.Ctx, Stranger, Admin))
	s.Pass(2 * time.Minute)
	run := s.Alerts()[0].Findings[0].Run
	rebuild(s)
	mentions(t, undo(s, run), "an earlier cluster of this name")
	s.Has(Stranger, "no entry")
}

func TestGrantOnAClusterThatTheStackCannotRead(t *testing.T) {
	blind := func(s *Scene) {
		s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
			if c.Caller.Function != "" && c.Action == "ListNodegroups" {
				return gateway.Denied(c)
			}
			return nil
		})
		s.Audit()
		s.Pass(2 * time.Minute)
		s.Alerts()
	}
	t.Run("is refused where the cluster is unmanaged", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Forget()
		blind(s)
		mentions(t, execute(s, oncall.Grant(grant(Stranger, Admin, time.Hour))), "the stack cannot read the cluster")
	})
	t.Run("does not page once a person has ended it", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Must(execute(s, oncall.Grant(grant(Stranger, Admin, time.Hour))))
		blind(s)
		s.Must(execute(s, oncall.EndGrants(Stranger)))
		s.Pass(10 * time.Minute)
		s.Told("info grant")
	})
	t.Run("pages where the cluster has failed", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Must(execute(s, oncall.Grant(grant(Stranger, Admin, 20*time.Minute))))
		s.Pass(time.Minute)
		s.Cluster.SetStatus("FAILED")
		s.Audit()
		s.Pass(30 * time.Minute)
		s.Told("critical grant", "warning open cluster-unreadable", "critical open cluster-unreadable")
	})
	t.Run("is refused", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		blind(s)
		mentions(t, execute(s, oncall.Grant(grant(Stranger, Admin, time.Hour))), "the stack cannot read the cluster")
	})
	t.Run("pages once when it is due, and ends when the cluster can be read", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Must(execute(s, oncall.Grant(grant(Stranger, Admin, 30*time.Minute))))
		s.Pass(2 * time.Minute)
		s.Told("critical grant")
		blind(s)
		s.Pass(25 * time.Minute)
		s.Told()
		s.Pass(time.Hour)
		reason := s.Told("critical open cluster-unreadable")[0].Findings[0].Reason
		if !strings.HasPrefix(reason, "the grants of "+string(Stranger)+" are due") {
			t.Errorf("the reason is %q", reason)
		}
		s.Heal()
		s.Pass(time.Hour)
		s.Has(Stranger, "no entry")
		s.Told("info repaired undeclared-entry stranger", "info resolved cluster-unreadable")
	})
}

func TestGrantThatEndsOnTimePagesNobodyDuringAnOutage(t *testing.T) {
	for name, denied := range map[string]func(*gateway.Call) bool{
		"of audits": func(c *gateway.Call) bool { return c.Caller.Function == "audit" && c.Action == "ListAccessEntries" },
		"of another entry": func(c *gateway.Call) bool {
			return c.Caller.Function != "" && c.Action == "DescribeAccessEntry" && strings.HasSuffix(c.Request.URL.Path, Dev.Name())
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, In(desired.Enforce))
			s.Must(execute(s, oncall.Grant(grant(Stranger, View, 20*time.Minute))))
			s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
				if denied(c) {
					return gateway.Denied(c)
				}
				return nil
			})
			s.Audit()
			s.Pass(10 * time.Minute)
			s.Alerts()
			s.EKS.SetQuirks(ekssim.Quirks{StaleReads: 10 * time.Second})
			for before, left := len(s.EKS.Writes()), 15*time.Minute; len(s.EKS.Writes()) == before && left > 0; left -= 5 * time.Second {
				s.Pass(5 * time.Second)
			}
			s.Has(Stranger, "no entry")

			// A run about someone else comes before the removal has been read back.
			s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
			s.React()
			for _, a := range s.Alerts() {
				if a.Severity == drift.Critical {
					t.Errorf("on-call was paged: %s", a.Title)
				}
			}
		})
	}
}

func TestAcceptDoesNotKeepAnUnwatchedClusterListed(t *testing.T) {
	const far = access.ClusterARN("arn:aws:eks:us-east-1:111122223333:cluster/far")
	s := New(t, Setup{})
	s.EKS.AddCluster(ekssim.Spec{ARN: string(far), Creator: string(Platform)}).
		PutEntry(ekssim.Entry{Principal: string(Stranger), Policies: []ekssim.Association{ekssim.Policy(string(Edit))}})
	who := oncall
	who.Cluster = far
	s.Must(
		s.PushDocument(
			s.Ctx,
			desired.Document{Cluster: "arn:aws:eks:*:*:cluster/far*", Source: "fleet", Entries: []desired.Declaration{Holding(Stranger, View)}},
		),
		s.PushDocument(s.Ctx, desired.Document{Cluster: far, Source: desired.DefaultSource, Entries: Baseline()[:1]}),
		execute(s, who.Accept(Stranger)),
	)
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Caller.Function != "" && c.Region == string(far.Region()) {
			return gateway.Denied(c)
		}
		return nil
	})
	s.Pass(10 * time.Minute)
	s.Commit(push.Request{Cluster: far, ForgetAll: true})
	s.Pass(70 * time.Minute)
	if known, err := s.Store.Clusters(s.Ctx); err != nil || slices.Contains(known, far) {
		t.Errorf("the table lists %v, %v", known, err)
	}
}
