package discover_test

import (
	"sync/atomic"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/sim/gateway"
)

func TestSecondRegionThatBreaksIsTold(t *testing.T) {
	f := newFleet(t, map[string]string{"MemberAccounts": blue, "DigestHour": "off"})
	f.join("enforce", blue)
	c := f.prod(blue, home)
	f.declare(c)
	deny := func(everywhere bool) {
		f.failInBlue(func(c *gateway.Call) error {
			if everywhere || c.Region == far {
				return gateway.Denied(c)
			}
			return nil
		})
	}
	deny(false) // An SCP shuts a region in which the account has no cluster.
	f.pass(30 * time.Minute)
	f.told("open account-unreadable " + blue)
	f.are(plan.Clean, c)

	deny(true)
	f.pass(70 * time.Minute)
	f.are(plan.Unknown, c)
	f.told("open account-unreadable " + blue)
}

func TestAccountThatFailsWithoutDenyingAlertsOnce(t *testing.T) {
	f := newFleet(t, map[string]string{"MemberAccounts": blue, "DigestHour": "off"})
	f.join("enforce", blue)
	f.declare(f.prod(blue, home), f.prod(blue, far))
	f.pass(10 * time.Minute)
	f.failInBlue(gateway.Throttled)
	f.pass(80 * time.Minute)
	f.told("open account-unreadable " + blue)
}

func TestRegionThatComesToDenyIsTold(t *testing.T) {
	type faults map[string]func(*gateway.Call) error
	for name, stages := range map[string][]faults{
		"when it alone was throttled":  {{home: gateway.Throttled}, {home: gateway.Denied}},
		"when another denied at first": {{far: gateway.Denied, home: gateway.Throttled}, {far: gateway.Denied, home: gateway.Denied}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, map[string]string{"MemberAccounts": blue, "DigestHour": "off"})
			f.join("enforce", blue)
			f.declare(f.prod(blue, home))
			pass := func(stage faults) {
				f.failInBlue(func(c *gateway.Call) error {
					if fault := stage[c.Region]; fault != nil {
						return fault(c)
					}
					return nil
				})
				f.pass(70 * time.Minute)
			}
			f.pass(20 * time.Minute)
			for _, stage := range stages {
				pass(stage)
				f.told("open account-unreadable " + blue)
			}
			// To waver between the two is no news.
			for _, stage := range stages {
				pass(stage)
				f.told()
			}
		})
	}
}

func TestClusterAlertsSoonAfterItsAccountsOutageHasPassed(t *testing.T) {
	f := newFleet(t, map[string]string{"MemberAccounts": blue, "DigestHour": "off"})
	f.join("enforce", blue)
	c := f.prod(blue, home)
	f.declare(c)
	f.pass(20 * time.Minute)
	var throttled atomic.Bool
	f.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		switch {
		case c.Caller.Function == "":
		case c.Action == "ListAccessEntries":
			return gateway.ServerError(c)
		case c.Action == "ListClusters" && c.Caller.Account() == blue && throttled.Load():
			return gateway.Throttled(c)
		}
		return nil
	})
	for left, failed := time.Hour, false; left > 0 && !failed; left -= time.Minute {
		f.pass(time.Minute)
		state, err := f.Store.Load(t.Context(), c)
		f.must(err)
		failed = state.Ledger.Outage != nil
	}
	// The account cannot be listed just when the second audit would have the cluster alert.
	f.pass(4 * time.Minute)
	throttled.Store(true)
	f.pass(3 * time.Minute)
	throttled.Store(false)
	f.told()

	f.pass(15 * time.Minute)
	f.told("open cluster-unreadable " + blue + " " + home)
}

// failInBlue asks fault about every call that the stack makes in that account.
func (f *fleet) failInBlue(fault func(*gateway.Call) error) {
	f.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Caller.Account() == blue && c.Caller.Function != "" {
			return fault(c)
		}
		return nil
	})
}
