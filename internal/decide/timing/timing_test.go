package timing_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestBackOff(t *testing.T) {
	for name, c := range map[string]struct{ failingFor, want time.Duration }{
		"the first retry is after 30 seconds":                    {0, 30 * time.Second},
		"retries stay that quick for five minutes":               {5*time.Minute - time.Second, 30 * time.Second},
		"from then on the wait is as long as the failure lasted": {5 * time.Minute, 5 * time.Minute},
		"the wait is never more than an hour":                    {9 * time.Hour, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "wait", timing.BackOff(noon.Add(-c.failingFor), noon).Sub(noon), c.want)
		})
	}
}

// Every case is about a missing view policy, which is no powerful access.
func TestDelay(t *testing.T) {
	writer := timing.Attribution{Author: timing.TrustedWriter, Cause: drift.Cause{By: "terraform-ci"}}
	for name, c := range map[string]struct {
		facts timing.Case
		when  timing.Timing
		// want.Reason is a part of the reason.
		want guard.Delay
	}{
		"a young hold is quiet, and is looked at again after 30 minutes": {
			timing.Case{Attribution: writer, HeldSince: minute(-29)}, timing.Timing{Wait: timing.ForPush},
			guard.Delay{Action: guard.Hold, Guard: guard.Held, Until: minute(1), BeforeGuards: true, Reason: "terraform-ci made this change"},
		},
		"a hold of 30 minutes alerts that desired state is behind": {
			timing.Case{Attribution: writer, HeldSince: minute(-30)}, timing.Timing{Wait: timing.ForPush},
			guard.Delay{Action: guard.Alert, Guard: guard.Behind, BeforeGuards: true, Reason: "desired state is behind: terraform-ci"},
		},
		"a new cluster waits ahead of the guards": {
			timing.Case{}, timing.Timing{Wait: timing.ForNewCluster, Until: minute(40)},
			guard.Delay{Action: guard.Wait, Guard: guard.NewCluster, Until: minute(40), BeforeGuards: true, Reason: "the cluster is new"},
		},
		"settle waits ahead of the guards": {
			timing.Case{}, timing.Timing{Wait: timing.ForSettle, Until: minute(5)},
			guard.Delay{Action: guard.Wait, Guard: guard.Settling, Until: minute(5), BeforeGuards: true, Reason: "not yet lasted `settle`"},
		},
		"IAM is waited for ahead of the guards": {
			timing.Case{}, timing.Timing{Wait: timing.ForIAM, Until: minute(1)},
			guard.Delay{Action: guard.Wait, Guard: guard.Settling, Until: minute(1), BeforeGuards: true, Reason: "IAM may not show it yet"},
		},
		"a young failure waits quietly": {
			timing.Case{Failure: &timing.Failure{Since: minute(-4), Reason: "throttled"}}, timing.Timing{Wait: timing.ForRetry, Until: minute(1)},
			guard.Delay{Action: guard.Wait, Guard: guard.WriteFailed, Until: minute(1), Reason: "throttled"},
		},
		"a failure of five minutes alerts, and is still retried": {
			timing.Case{Failure: &timing.Failure{Since: minute(-5), Reason: "throttled"}}, timing.Timing{Wait: timing.ForRetry, Until: minute(5)},
			guard.Delay{Action: guard.Alert, Guard: guard.WriteFailed, Until: minute(5), Reason: "throttled"},
		},
		"a lagging read waits quietly": {
			timing.Case{}, timing.Timing{Wait: timing.ForReadBack, Until: minute(1)},
			guard.Delay{Action: guard.Wait, Guard: guard.Settling, Until: minute(1), Reason: "EKS does not show that yet"},
		},
		"a fight says when the next repair is": {
			timing.Case{FoughtOver: true}, timing.Timing{Wait: timing.ForFight, Until: minute(10)},
			guard.Delay{Action: guard.Wait, Guard: guard.Fight, Until: minute(10), Reason: "waits until 2026-03-02T12:10:00Z"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := *timing.Delay(atNoon(c.facts), c.when)
			if strings.Contains(got.Reason, c.want.Reason) {
				got.Reason = c.want.Reason
			}
			unit.Equal(t, "delay", got, c.want)
		})
	}
	t.Run("a repair that need not wait has no delay", func(t *testing.T) {
		unit.Equal(t, "delay", timing.Delay(atNoon(timing.Case{}), timing.Timing{}), nil)
	})
}
