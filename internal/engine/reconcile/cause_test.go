package reconcile_test

import (
	"bytes"
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestAnUnrelatedPushDoesNotHideAnAdminWhoseEventWasLost(t *testing.T) {
	s := New(t, In(desired.Enforce))
	s.Must(s.Console.Associate(s.Ctx, Dev, Admin))
	s.TakeEvents()
	entries := Baseline()
	entries[1].Groups = append(entries[1].Groups, "more")
	s.Declare(desired.DefaultSource, entries...)
	s.Pass(time.Hour)
	s.Told("info push", "info repaired identity-changed web-dev", "critical repaired extra-association web-dev")
}

func TestHistoryOfAnEventThatCannotBeStoredDelaysNoRepairAndIsNotLost(t *testing.T) {
	s := New(t, In(desired.Repair))
	failHistory(s)
	since := s.Clock.Now()
	s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
	s.Pass(time.Minute)
	s.Wrote("AssociateAccessPolicy web-dev")
	s.Heal()
	s.Pass(5 * time.Minute)
	history, err := s.Store.History(s.Ctx, Prod, since.Add(-time.Second))
	s.Must(err)
	if changes := access.Filter(history, func(r journal.Record) bool { return r.Change != nil }); len(changes) != 1 {
		t.Errorf("history has %d changes, want 1", len(changes))
	}
}

// failHistory makes DynamoDB fail the records of history that are written outside a transaction.
func failHistory(s *Scene) {
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Action == "PutItem" && bytes.Contains(c.Body, []byte("LOG#")) {
			return gateway.ServerError(c)
		}
		return nil
	})
}
