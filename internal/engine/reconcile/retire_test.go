package reconcile_test

import (
	"slices"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestDeletedCluster(t *testing.T) {
	for name, quirks := range map[string]ekssim.Quirks{"not found": {}, "client error": {NoClusterIsClientError: true}} {
		t.Run("is retired when EKS says "+name, func(t *testing.T) {
			s := New(t, Setup{Quirks: quirks})
			s.Must(s.Console.Delete(s.Ctx, Dev))
			s.React()
			s.Alerts()
			s.Must(s.Console.DeleteCluster(s.Ctx))
			s.Pass(15 * time.Minute)
			s.Told("info resolved missing-entry web-dev", "info noticed cluster-deleted")
			if clusters, err := s.Store.Clusters(s.Ctx); err != nil || len(clusters) > 0 {
				t.Errorf("still listed: %v, %v", clusters, err)
			}
			s.Gateway.ResetCounts()
			s.Pass(2 * time.Hour)
			const discoveries = 2
			if calls := s.Gateway.Count(gateway.Tally{Service: "eks"}) - discoveries; calls > 0 {
				t.Errorf("%d more EKS calls", calls)
			}
		})
	}
	t.Run("does not pass its access on to a namesake", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		s.Cluster = s.EKS.AddCluster(ekssim.Spec{ARN: string(Prod), Created: s.Clock.Now(), Creator: string(Stranger)})
		s.Pass(3 * time.Hour)
		s.Wrote()
		s.Told("info noticed cluster-deleted")
	})
	t.Run("takes no source along that was pushed before its event came", func(t *testing.T) {
		s := New(t, In(desired.Repair))
		s.Forget()
		s.Must(s.Console.DeleteCluster(s.Ctx))
		late := s.TakeEvents()
		s.Pass(20 * time.Minute)
		s.Declare(desired.DefaultSource, Baseline()...)
		s.Must(s.Deliver(s.Ctx, late...))
		s.Pass(2 * time.Minute)
		state, err := s.Store.Load(s.Ctx, Prod)
		s.Must(err)
		if !state.Stored.HasOwnSource() {
			t.Error("the source that was pushed for its successor is gone")
		}
	})
	t.Run("ends its fights", func(t *testing.T) {
		s := New(t, In(desired.Repair))
		for range 3 {
			s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
			s.Pass(time.Minute)
		}
		s.Alerts()
		s.Must(s.Console.DeleteCluster(s.Ctx))
		s.Pass(15 * time.Minute)
		s.Told("info resolved fight web-dev", "info noticed cluster-deleted")
	})
	t.Run("is not retired again by a repeated event", func(t *testing.T) {
		s := New(t, In(desired.Repair))
		s.Must(s.Console.DeleteCluster(s.Ctx))
		events := s.TakeEvents()
		s.Must(s.Deliver(s.Ctx, events...))
		s.Pass(15 * time.Minute)
		s.Told("info noticed cluster-deleted")
		s.Must(s.Deliver(s.Ctx, events...))
		s.Declare(desired.DefaultSource, Baseline()...)
		s.Pass(time.Minute)
		s.Must(s.Deliver(s.Ctx, events...))
		s.Pass(2 * time.Minute)
		s.Told("warning push")
		state, err := s.Store.Load(s.Ctx, Prod)
		s.Must(err)
		if !state.Stored.HasOwnSource() {
			t.Error("the source that was pushed for its successor is gone")
		}
	})
}

func TestAForgottenClusterThatIsRebuiltUnseenIsStillAudited(t *testing.T) {
	s := New(t, In(desired.Alert))
	s.Seed(Holding(Stranger, View))
	s.Pass(20 * time.Minute)
	s.Forget()
	s.Pass(10 * time.Minute)
	s.Cluster = s.EKS.AddCluster(ekssim.Spec{ARN: string(Prod), Created: s.Clock.Now(), Creator: string(Stranger)})
	s.Pass(3 * time.Hour)
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	if state.Audit.State != plan.Unmanaged {
		t.Errorf("the audit says %s: %s", state.Audit.State, state.Audit.Reason)
	}
}

func TestWhoDeletedAClusterReachesHistoryThoughItsFirstWriteFails(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.DeleteCluster(s.Ctx))
	events := s.TakeEvents()
	s.EKS.RemoveCluster(string(Prod))
	failHistory(s)
	s.Must(s.Deliver(s.Ctx, events...))
	s.React()
	s.Heal()
	s.Pass(20 * time.Minute)
	history, err := s.Store.History(s.Ctx, Prod, time.Time{})
	s.Must(err)
	if !slices.ContainsFunc(history, func(r journal.Record) bool { return r.Change != nil && r.Change.Call == access.DeleteCluster }) {
		t.Errorf("history lacks the deletion: %+v", history)
	}
}
