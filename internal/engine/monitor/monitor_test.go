package monitor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	. "eksdrift/internal/sim/scene"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheDigestComesOnceADayAtItsHour(t *testing.T) {
	r, err := rig.New(t.Context(), sandbox.Options{InMemory: true, Parameters: map[string]string{"DigestHour": "10"}})
	must(t, err)
	r.EKS.AddCluster(ekssim.Spec{ARN: string(Prod)})
	after := func(d time.Duration, want int) {
		t.Helper()
		must(t, r.Advance(t.Context(), d))
		alerts, err := r.NewAlerts()
		must(t, err)
		if len(alerts) != want || (want > 0 && (alerts[0].Type != alert.Digest || !strings.Contains(alerts[0].Email, "1 unmanaged"))) {
			t.Fatalf("at %s on-call has %+v, want %d digests", r.Clock.Now(), alerts, want)
		}
	}
	after(59*time.Minute, 0)
	after(3*time.Minute, 1)
	repeat, err := r.Invoke(
		t.Context(),
		"audit",
		fmt.Appendf(nil, `{"Records":[{"messageId":"again","body":%q}]}`, `{"version":1,"health":true}`),
	)
	must(t, err, repeat.Err)
	after(20*time.Minute, 0)
	must(t, r.Clock.Sleep(t.Context(), 23*time.Hour))
	after(30*time.Minute, 0)
	after(10*time.Minute, 1)
}

func TestChangesWithoutEventsAreReportedOnceUntilAnEventComes(t *testing.T) {
	s := New(t, In(desired.Repair))
	lose := func() {
		s.Cluster.RemoveEntry(string(Dev))
		s.Pass(40 * time.Minute)
	}
	const repaired = "warning repaired missing-entry web-dev"
	lose()
	lose()
	s.Told(repaired, repaired)
	lose()
	opening := s.Told(repaired, "warning open no-events")[1]
	if !strings.Contains(opening.Email, "eksdrift doctor") || opening.Account != Prod.Account() {
		t.Errorf("the alert lacks the fix or the account:\n%s", opening.Email)
	}
	lose()
	s.Told(repaired)
	s.Must(s.Console.Delete(s.Ctx, Dev))
	s.Pass(20 * time.Minute)
	if end := s.Told(repaired, "info resolved no-events")[1]; end.Findings[0].ID != opening.Findings[0].ID {
		t.Error("the end has another id than the opening")
	}
}

func TestWhatAPushBringsToLightIsNoLostEvent(t *testing.T) {
	s := New(t, In(desired.Alert))
	s.Seed(Holding(Stranger, View))
	s.Declare("team", Holding(Role("team"), View))
	s.Pass(70 * time.Minute)
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	if len(state.Ledger.Findings()) < 2 || len(state.Ledger.Cluster.EventPath.Missed) > 0 {
		t.Errorf("%d findings, of which missed events at %v", len(state.Ledger.Findings()), state.Ledger.Cluster.EventPath.Missed)
	}
}
