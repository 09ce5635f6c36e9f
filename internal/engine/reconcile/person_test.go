package reconcile_test

import (
	"testing"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestAFailedRepairIsNotListedAsRepaired(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.TakeEvents()
	shown, err := s.Reconciler.Plan(s.Ctx, Prod, control.Person(s.Name))
	s.Must(err)
	tried := false
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Action == "CreateAccessEntry" {
			tried = true
		}
		if c.Service == "eks" && tried {
			return gateway.ServerError(c)
		}
		return nil
	})
	result, err := s.Reconciler.Run(s.Ctx, shown, control.Person(s.Name))
	s.Heal()
	if err == nil || result.State != plan.Unknown || len(result.Repaired) > 0 {
		t.Errorf("got %s with %v repaired and error %v; want unknown, nothing repaired and an error", result.State, result.Repaired, err)
	}
	if want := (drift.Key{Kind: drift.MissingEntry, Principal: Dev}); len(result.Findings) != 1 || result.Findings[0].Key != want {
		t.Errorf("the findings that remain are %+v, want only %v", result.Findings, want)
	}
}

func TestAnEntryThatIsCreatedWithoutItsPoliciesIsNotListedAsRepaired(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.TakeEvents()
	shown := s.Plan()
	s.Fail(gateway.ServerError, "AssociateAccessPolicy")
	result, err := s.Reconciler.Run(s.Ctx, shown, control.Person(s.Name))
	s.Heal()
	s.Must(err)
	if len(result.Repaired) > 0 || len(result.Findings) != 1 || result.Findings[0].Kind != drift.MissingAssociation {
		t.Errorf("repaired %+v and left %+v; want nothing repaired and the association left", result.Repaired, result.Findings)
	}
}

func TestAPersonsRunCountsAChangeWhoseEventNeverCame(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.TakeEvents()
	_, err := s.Reconciler.Run(s.Ctx, s.Plan(), control.Person(s.Name))
	s.Must(err)
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	if missed := state.Ledger.Cluster.EventPath.Missed; len(missed) != 1 {
		t.Errorf("events were missed at %v, want once", missed)
	}
}
