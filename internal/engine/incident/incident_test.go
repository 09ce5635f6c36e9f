package incident_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/incident"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

const devAsDeclared = "username dev:{{SessionName}}; groups developers; AmazonEKSEditPolicy (namespaces dev-*, web)"

var oncall = order.Author{Cluster: Prod, By: "oncall", Reason: "incident"}

func execute(s *Scene, order order.Order) error {
	preview, err := s.Reconciler.Preview(s.Ctx, order)
	if err == nil {
		_, err = s.Reconciler.Execute(s.Ctx, preview)
	}
	return err
}

func grant(p access.Principal, policy access.PolicyName, d time.Duration, namespaces ...string) order.Grant {
	holding := Holding(p, policy, namespaces...)
	return order.Grant{Principal: p, Policy: policy.In("aws"), Scope: holding.Scope(policy.In("aws")), For: d}
}

func refusedAsLastAdmin(t *testing.T, err error) {
	const want = guard.LastAdmin
	t.Helper()
	if refused, ok := errors.AsType[*guard.RefusedError](err); !ok || refused.Guard != want {
		t.Fatalf("got %v, want a refusal by %s", err, want)
	}
}

func mentions(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func pause(s *Scene, by string, cluster access.ClusterARN, d time.Duration) {
	_, err := incident.Pauser{Store: s.Store, Clock: s.Clock}.Pause(s.Ctx, order.Author{Cluster: cluster, By: by}, d)
	s.Must(err)
}

func resume(s *Scene, by string, cluster access.ClusterARN, all bool) {
	_, _, err := incident.Pauser{Store: s.Store, Clock: s.Clock}.Resume(s.Ctx, order.Author{Cluster: cluster, By: by}, all)
	s.Must(err)
}

func TestPause(t *testing.T) {
	for name, cluster := range map[string]access.ClusterARN{"a cluster": Prod, "everything": ""} {
		t.Run("of "+name+" stops writes but not alerts, and stacks", func(t *testing.T) {
			s := New(t, In(desired.Repair))
			pause(s, "first", cluster, time.Hour)
			pause(s, "second", cluster, time.Hour)
			s.Pass(time.Minute)
			s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
			s.React()
			s.Told("info pause", "info pause", "warning open missing-association web-dev (paused)")
			resume(s, "first", cluster, false)
			resume(s, "first", cluster, false)
			s.Pass(10 * time.Minute)
			s.Wrote()
			resume(s, "first", cluster, true)
			s.Pass(3 * time.Minute)
			s.Wrote("AssociateAccessPolicy web-dev")
		})
		t.Run("of "+name+" is checked before each write, and expires", func(t *testing.T) {
			s := New(t, In(desired.Repair))
			s.Must(s.Console.Delete(s.Ctx, Dev))
			s.Once("CreateAccessEntry", func(_ *gateway.Call, serve func() error) error {
				s.Must(serve())
				pause(s, "pipeline", cluster, 20*time.Minute)
				return nil
			})
			s.Pass(15 * time.Minute)
			s.Wrote("CreateAccessEntry web-dev")
			s.Pass(10 * time.Minute)
			s.Has(Dev, devAsDeclared)
		})
	}
}

func TestGrant(t *testing.T) {
	t.Run("is given and taken away whatever the mode, pauses and limits", func(t *testing.T) {
		s := New(t, Setup{Settings: desired.Settings{Mode: desired.Alert, MaxRemovals: new(0)}})
		pause(s, "pipeline", "", 5*time.Hour)
		s.Must(execute(s, oncall.Grant(grant(Stranger, Admin, 2*time.Hour))))
		s.Wrote("CreateAccessEntry stranger", "AssociateAccessPolicy stranger")
		s.Pass(119 * time.Minute)
		s.Wrote()
		s.Alerts()
		s.Pass(2 * time.Minute)
		s.Wrote("DeleteAccessEntry stranger")
		s.Told("info repaired undeclared-entry stranger")
		s.Quiet(plan.Clean)
		if state, err := s.Store.Load(s.Ctx, Prod); err != nil || len(state.Controls.Grants) > 0 {
			t.Errorf("the grant is still stored: %v", err)
		}
	})
	t.Run("leaves declared access as it was, and overlapping grants their time", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Must(execute(s, oncall.Grant(grant(Dev, Edit, time.Hour))), execute(s, oncall.Grant(grant(Dev, Edit, 2*time.Hour, "payments"))))
		s.Pass(62 * time.Minute)
		s.Has(Dev, "username dev:{{SessionName}}; groups developers; AmazonEKSEditPolicy (namespaces dev-*, payments, web)")
		s.Pass(time.Hour)
		s.Has(Dev, devAsDeclared)
	})
	t.Run("leaves an ignored principal what it had", func(t *testing.T) {
		s := New(t, Setup{Settings: desired.Settings{Ignore: access.Patterns{access.Pattern(Stranger)}}})
		s.Seed(Holding(Stranger, View, "web"))
		s.Must(execute(s, oncall.Grant(grant(Stranger, View, time.Hour))))
		s.Pass(62 * time.Minute)
		s.Has(Stranger, "AmazonEKSViewPolicy (namespaces web)")
	})
	t.Run("is refused where the stack could not end it, unless someone will", func(t *testing.T) {
		s := New(t, Setup{MaxMode: desired.Repair})
		g := grant(Stranger, View, time.Hour)
		mentions(t, execute(s, oncall.Grant(g)), "--manual-expiry")
		g.ManualExpiry = true
		s.Must(execute(s, oncall.Grant(g)))
		s.Pass(3 * time.Hour)
		s.Told("warning grant", "critical open undeclared-entry stranger (max-mode)")
		s.Must(execute(s, oncall.EndGrants(Stranger)))
		s.Has(Stranger, "no entry")
		s.Pass(2 * time.Minute)
		s.Told("info grant", "info resolved undeclared-entry stranger")
	})
	t.Run("is refused without a heartbeat", func(t *testing.T) {
		s := New(t, Setup{})
		s.Must(s.Clock.Sleep(s.Ctx, 11*time.Minute))
		mentions(t, execute(s, oncall.Grant(grant(Stranger, View, time.Hour))), "has not run")
	})
	t.Run("does not expire while it is the last admin", func(t *testing.T) {
		s := New(t, In(desired.Alert))
		s.Must(execute(s, oncall.Grant(grant(Stranger, Admin, time.Hour))))
		s.Cluster.RemoveEntry(string(Platform))
		s.Pass(2 * time.Hour)
		s.Has(Stranger, "AmazonEKSClusterAdminPolicy (cluster)")
		s.Seed(Baseline()...)
		s.Pass(70 * time.Minute)
		s.Has(Stranger, "no entry")
	})
	t.Run("is no working admin for the guard", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Must(execute(s, oncall.Grant(grant(Stranger, Admin, time.Hour))))
		refusedAsLastAdmin(t, execute(s, oncall.Revoke(Platform, false)))
	})
	t.Run("expires though its command died after the write", func(t *testing.T) {
		s := New(t, In(desired.Alert))
		s.Once("AssociateAccessPolicy", CrashAfter)
		mentions(t, execute(s, oncall.Grant(grant(Stranger, Admin, time.Hour))), "stopped")
		s.Pass(62 * time.Minute)
		s.Has(Stranger, "no entry")
	})
	t.Run("succeeds only once a read shows it", func(t *testing.T) {
		s := New(t, Setup{Quirks: ekssim.Quirks{StaleReads: 10 * time.Second}})
		s.Must(execute(s, oncall.Grant(grant(Stranger, View, time.Hour))))
		s.EKS.SetQuirks(ekssim.Quirks{StaleReads: 10 * time.Minute})
		mentions(t, execute(s, oncall.Grant(grant(Dev, View, time.Hour))), "still reads as")
	})
}

func TestRevoke(t *testing.T) {
	t.Run("lasts through pushes and trusted writers, until it is lifted", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Repair))
		s.Must(execute(s, oncall.Revoke(Dev.WithoutPath(), false)))
		s.Wrote("DeleteAccessEntry web-dev")
		s.Declare("team", Holding(Dev, View))
		s.Pass(2 * time.Minute)
		s.Told("warning revoke", "info push")
		s.Quiet(plan.Clean)

		pause(s, "pipeline", Prod, 2*time.Minute)
		s.Must(s.Pipeline.Create(s.Ctx, access.Entry{Principal: Dev}))
		s.React()
		s.Wrote("DeleteAccessEntry web-dev")
		mentions(t, execute(s, oncall.Grant(grant(Dev, View, time.Hour))), "revoke --lift")

		s.Must(execute(s, oncall.Lift(Dev)))
		s.Pass(8 * time.Minute)
		s.Has(Dev, devAsDeclared+"; AmazonEKSViewPolicy (cluster)")
	})
	t.Run("pages where the stack cannot keep it", func(t *testing.T) {
		s := New(t, Setup{MaxMode: desired.Alert})
		s.Must(execute(s, oncall.Revoke(Dev, false)))
		s.Pass(2 * time.Minute)
		s.Must(s.Console.Create(s.Ctx, access.Entry{Principal: Dev}))
		s.React()
		s.Told("warning revoke", "critical open undeclared-entry web-dev (max-mode)")
	})
	t.Run("of the last admin takes force, and stores nothing without", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		refusedAsLastAdmin(t, execute(s, oncall.Revoke(Platform, false)))
		s.Quiet(plan.Clean)
		s.Must(execute(s, oncall.Revoke(Platform, true)))
		s.Has(Platform, "no entry")
	})
	t.Run("warns of aws-auth", func(t *testing.T) {
		for _, mode := range []string{ekssim.ConfigMap, ekssim.APIAndConfigMap} {
			s := New(t, Setup{Spec: ekssim.Spec{AuthenticationMode: mode}})
			preview, err := s.Reconciler.Preview(s.Ctx, oncall.Revoke(Dev, false))
			if err != nil || !strings.Contains(preview.Decision.Warnings[0], "aws-auth") {
				t.Errorf("in %s: %+v, %v", mode, preview.Decision, err)
			}
		}
	})
}

func TestAccept(t *testing.T) {
	t.Run("overrides the sources until they agree", func(t *testing.T) {
		s := New(t, In(desired.Repair))
		s.Must(s.Console.Associate(s.Ctx, Dev, View))
		s.React()
		s.Must(execute(s, oncall.Accept(Dev)))
		s.Pass(2 * time.Minute)
		s.Told("warning open extra-association web-dev (mode)", "info accept", "info resolved extra-association web-dev")
		s.Quiet(plan.Clean)

		s.Declare("team", Holding(Dev, View))
		s.Declare("team")
		if state := s.Plan().State; state != plan.Drift {
			t.Errorf("the override outlived the sources' agreement: %s", state)
		}
	})
	t.Run("refuses an entry that changed after it was shown", func(t *testing.T) {
		s := New(t, Setup{})
		s.Must(s.Console.Associate(s.Ctx, Dev, View))
		preview, err := s.Reconciler.Preview(s.Ctx, oncall.Accept(Dev))
		s.Must(err, s.Console.Associate(s.Ctx, Dev, Admin))
		_, err = s.Reconciler.Execute(s.Ctx, preview)
		mentions(t, err, "has changed")
	})
	t.Run("takes an authentication mode", func(t *testing.T) {
		s := New(t, Setup{Settings: desired.Settings{AuthenticationMode: access.AuthAPIAndConfigMap}})
		s.Pass(5 * time.Minute)
		s.Must(execute(s, oncall.AcceptAuthMode()))
		s.Pass(2 * time.Minute)
		s.Told("warning open authentication-mode (manual)", "info accept", "info resolved authentication-mode")
	})
}

func undo(s *Scene, run journal.RunID) error {
	records, err := s.Store.Writes(s.Ctx, Prod, run)
	s.Must(err)
	return execute(s, oncall.Undo(run, records))
}

func TestUndo(t *testing.T) {
	repaired := func(t *testing.T, edit func(*Scene) error) (*Scene, journal.RunID) {
		s := New(t, In(desired.Enforce))
		s.Must(edit(s))
		s.React()
		return s, s.Alerts()[0].Findings[0].Run
	}
	t.Run("reverses a run, and holds the result", func(t *testing.T) {
		s, run := repaired(t, func(s *Scene) error {
			return errors.Join(
				s.Console.Delete(s.Ctx, Dev),
				s.Console.Create(s.Ctx, access.Entry{Principal: Stranger, Groups: []string{"ops"}}),
				s.Console.Associate(s.Ctx, Stranger, View, "web"),
			)
		})
		s.Must(undo(s, run))
		s.Pass(2 * time.Hour)
		s.Has(Dev, "no entry")
		s.Has(Stranger, "groups ops; AmazonEKSViewPolicy (namespaces web)")
		s.Told(
			"warning undo",
			"warning open undeclared-entry stranger (desired-state-behind)",
			"warning open missing-entry web-dev (desired-state-behind)",
		)
	})
	t.Run("refuses a principal that has changed since", func(t *testing.T) {
		s, run := repaired(t, func(s *Scene) error { return s.Console.Disassociate(s.Ctx, Dev, Edit) })
		s.Must(s.Console.Associate(s.Ctx, Dev, View))
		mentions(t, undo(s, run), "has changed since")
	})
	t.Run("keeps the last admin", func(t *testing.T) {
		s, run := repaired(t, func(s *Scene) error { return s.Console.Delete(s.Ctx, Platform) })
		refusedAsLastAdmin(t, undo(s, run))
	})
	t.Run("gives nothing to a recreated principal", func(t *testing.T) {
		s, run := repaired(t, func(s *Scene) error { return s.Console.Create(s.Ctx, access.Entry{Principal: Stranger}) })
		s.Pass(time.Minute)
		s.IAM.Create(string(Stranger))
		mentions(t, undo(s, run), "recreated")
	})
}

func TestReplace(t *testing.T) {
	t.Run("binds the only admin's access to its recreated role", func(t *testing.T) {
		s := New(t, In(desired.Repair))
		s.IAM.Create(string(Platform))
		s.Must(execute(s, oncall.Replace(Platform)))
		s.Wrote("DeleteAccessEntry platform-admin", "CreateAccessEntry platform-admin", "AssociateAccessPolicy platform-admin")
		s.Pass(time.Minute)
		s.Told("warning replace")
		s.Quiet(plan.Clean)
	})
	t.Run("changes a type", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Seed(desired.Declaration{Entry: access.Entry{Principal: Role("node")}})
		s.Declare("nodes", desired.Declaration{Entry: access.Entry{Principal: Role("node"), Type: access.EC2Linux}})
		s.Pass(time.Minute)
		s.Told("info push", "warning open type-changed node (manual)")
		s.Must(execute(s, oncall.Replace(Role("node"))))
		s.Has(Role("node"), "type EC2_LINUX")
	})
	t.Run("keeps the last working admin", func(t *testing.T) {
		refusedAsLastAdmin(t, execute(New(t, In(desired.Enforce)), oncall.Replace(Platform)))
	})
	t.Run("once done, does not race a pipeline that replaces the entry too", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Repair))
		s.Must(execute(s, oncall.Replace(Dev)), s.Pipeline.Delete(s.Ctx, Dev))
		s.TakeEvents()
		s.Pass(4 * time.Minute)
		s.Has(Dev, "no entry")
	})
	t.Run("survives a crash between delete and create", func(t *testing.T) {
		s := New(t, BesideTerraform(desired.Repair))
		s.IAM.Create(string(Dev))
		s.Once("DeleteAccessEntry", CrashAfter)
		mentions(t, execute(s, oncall.Replace(Dev)), "stopped")
		s.TakeEvents()
		s.Pass(4 * time.Minute)
		s.Has(Dev, "no entry") // A pipeline could be replacing it too.
		s.Pass(5 * time.Minute)
		s.Has(Dev, devAsDeclared)
	})
}
