package schedule_test

import (
	"fmt"
	"testing"
	"time"

	"eksdrift/internal/engine/schedule"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestAuditsAreSpreadOverTheirInterval(t *testing.T) {
	now := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	perTenMinutes := map[time.Duration]int{}
	for i := range 600 {
		cluster := access.ClusterARN(fmt.Sprintf("%s-%d", Prod, i))
		slot := schedule.NextSlot(cluster, time.Hour, now)
		if next := schedule.NextSlot(cluster, time.Hour, slot.Add(time.Minute)); !slot.After(now) || next.Sub(slot) != time.Hour {
			t.Fatalf("%s has its turns at %s and %s", cluster, slot, next)
		}
		perTenMinutes[(slot.Sub(now)-1).Truncate(10*time.Minute)]++
	}
	for from, n := range perTenMinutes {
		if len(perTenMinutes) != 6 || n < 70 || n > 130 {
			t.Errorf("%d of 600 turns fall in the ten minutes from %s", n, from)
		}
	}
}

func TestWorkThatCannotBeQueuedStaysDue(t *testing.T) {
	s := New(t, In(desired.Repair))
	s.Declare("team", Holding(Stranger, View))
	s.Fail(gateway.ServerError, "SendMessage")
	tick, err := s.Invoke(s.Ctx, "schedule", []byte("{}"))
	s.Must(err)
	if tick.Err == nil {
		t.Error("the tick did not report its failure")
	}
	s.Told("info push")
	s.Heal()
	s.Pass(time.Minute)
	s.Wrote("CreateAccessEntry stranger", "AssociateAccessPolicy stranger")
}
