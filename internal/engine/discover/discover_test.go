package discover_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/orgsim"
)

func TestNamesakesAreEachRepairedInTheirPlaceWhileAnAccountDeniesAccess(t *testing.T) {
	f := newFleet(t, listing(blue, green, locked))
	f.join("enforce", hub, blue, green)
	var clusters []access.ClusterARN
	for _, account := range []string{hub, blue, green} {
		clusters = append(clusters, f.prod(account, home), f.prod(account, far))
	}
	denied := []access.ClusterARN{f.prod(locked, home), f.prod(locked, far)}
	f.declare(slices.Concat(clusters, denied)...)
	f.pass(10 * time.Minute)
	opened := f.told("open account-unreadable " + locked)
	f.are(plan.Unknown, denied...)

	for i, c := range clusters {
		// No time passes, so only the event can have caused the repair.
		// Each edit is another person's, since one person's would be summarized.
		account := string(c.Account())
		person := gateway.Caller{ARN: "arn:aws:iam::" + account + ":role/developer", Session: account + string(c.Region())}
		f.lockOut(f.Editor(c, person), c)
		f.told("repaired missing-association " + string(c.Account()) + " " + string(c.Region()))
		if writes := len(f.EKS.Writes()); !f.asDeclared(c) || writes != 2*(i+1) {
			t.Fatalf("%s: as declared: %t, after %d writes in all", c, f.asDeclared(c), writes)
		}
	}
	f.pass(70 * time.Minute)
	f.told()
	f.are(plan.Clean, clusters...)

	f.join("enforce", locked)
	f.pass(35 * time.Minute)
	if closed := f.told("resolved account-unreadable " + locked); closed[0].ID != opened[0].ID {
		t.Errorf("%s was opened, and %s closed", opened[0].ID, closed[0].ID)
	}
	f.are(plan.Clean, denied...)
}

func TestAnAccountThatBreaksBetweenRoundsAlertsOnce(t *testing.T) {
	f := newFleet(t, listing(blue))
	f.join("enforce", blue)
	clusters := []access.ClusterARN{f.prod(blue, home), f.prod(blue, far)}
	f.declare(clusters...)
	f.pass(10 * time.Minute)
	f.failInBlue(gateway.Denied)
	f.pass(20 * time.Minute)
	f.told("open account-unreadable " + blue)
	f.are(plan.Unknown, clusters...)
	f.knows(clusters...)
}

func TestAClusterAlertsByItselfIfOnlyReconcileIsShutOut(t *testing.T) {
	f := newFleet(t, listing(blue))
	_, err := f.AddMember(blue, home, map[string]string{"HubReconcileRoleArn": f.RoleARN("another")})
	f.must(err)
	f.declare(f.prod(blue, home))
	f.pass(90 * time.Minute)
	f.told("open cluster-unreadable " + blue + " " + home)
}

func TestAnAccountWithNoKnownClusterAlertsAndIsClosedWhenItLeaves(t *testing.T) {
	f := newFleet(t, map[string]string{"OrganizationId": orgsim.ID})
	f.Organization.Set("ACTIVE", hub, blue, locked)
	f.Organization.Set("SUSPENDED", green)
	f.join("alert", blue)
	found := []access.ClusterARN{f.prod(hub, far), f.prod(blue, home)}
	f.pass(20 * time.Minute)
	f.knows(found...)
	f.are(plan.Unmanaged, found...)
	f.told("open account-unreadable " + locked)

	f.Organization.Set("CLOSED", locked)
	f.pass(time.Hour)
	f.told("resolved account-unreadable " + locked)
}

func TestKnownAccountsAreStillListedWhenTheOrganisationCannotBe(t *testing.T) {
	f := newFleet(t, map[string]string{"OrganizationId": orgsim.ID})
	f.Organization.Set("ACTIVE", hub, blue)
	f.join("alert", blue)
	f.pass(3 * time.Minute)
	f.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Service == "organizations" {
			return gateway.Denied(c)
		}
		return nil
	})
	c := f.prod(blue, far)
	f.pass(65 * time.Minute)
	f.knows(c)
	f.told("open account-unreadable")
	f.Gateway.SetHook(nil)
	f.pass(20 * time.Minute)
	f.told("resolved account-unreadable")
}

func TestAStackWithoutMembersFindsItsOwnClustersAndAssumesNothing(t *testing.T) {
	f := newFleet(t, map[string]string{"Regions": ""})
	own := f.prod(hub, home)
	f.prod(hub, far)
	f.pass(20 * time.Minute)
	f.knows(own)
	if calls := f.Gateway.Count(gateway.Tally{Service: "sts"}); calls > 0 {
		t.Errorf("STS was called %d times", calls)
	}
}

func TestARoleIsAssumedOnceAndADenialIsRemembered(t *testing.T) {
	f := newFleet(t, listing(blue))
	f.join("alert", blue)
	c := f.prod(blue, far)
	f.declare(c, f.prod(blue, home))
	f.pass(10 * time.Minute)
	assumed := func(function string) int {
		return f.Gateway.Count(gateway.Tally{Action: "AssumeRole", Function: function})
	}
	if assumed("audit") != 1 || assumed("reconcile") != 1 {
		t.Errorf("got the calls %v, want one AssumeRole from each function", f.Gateway.Counts())
	}

	// There is no write role.
	f.must(f.Console(c).Delete(t.Context(), role(blue, "admin")))
	f.lockOut(f.Console(c), c)
	if assumed("reconcile") != 2 {
		t.Errorf("reconcile has asked STS %d times, want once more", assumed("reconcile"))
	}
	alerts, err := f.NewAlerts()
	f.must(err)
	if email := alerts[len(alerts)-1].Email; !strings.Contains(email, "AssumeRole") {
		t.Errorf("the alert does not say what was denied:\n%s", email)
	}
	f.pass(10 * time.Minute)
	f.are(plan.Drift, c)
}

func TestIntakeDropsOnlyTheStacksOwnSessionOfTheWriteRole(t *testing.T) {
	f := newFleet(t, listing(blue))
	f.join("enforce", blue)
	c := f.prod(blue, far)
	f.declare(c)
	f.pass(5 * time.Minute)
	f.Gateway.ResetCounts()
	f.lockOut(f.Editor(c, gateway.Caller{ARN: string(role(blue, "eksdrift-write")), Session: "cli-oncall"}), c)
	if queued := f.Gateway.Count(gateway.Tally{Function: "intake"}); queued != 1 || !f.asDeclared(c) {
		t.Errorf("intake queued %d events, want the operator's and not the repair's", queued)
	}
}

func TestTheBusTakesNoEventsFromAStranger(t *testing.T) {
	for name, parameters := range map[string]map[string]string{"list": listing(blue), "organisation": {"OrganizationId": orgsim.ID}} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, parameters)
			f.Organization.Set("ACTIVE", hub, blue)
			f.join("alert", blue, green)
			for account, want := range map[string]int{blue: 1, green: 0} {
				c := f.prod(account, far)
				f.must(f.Console(c).Delete(t.Context(), role(c.Account(), "dev")))
				if got := len(f.TakeEvents()); got != want {
					t.Errorf("%d events of %s arrived, want %d", got, account, want)
				}
			}
		})
	}
}

// The member template is in a region that the hub's Regions leave out.
func TestBaselineDoesNotWriteInAnUnwatchedRegion(t *testing.T) {
	f := newFleet(t, map[string]string{"MemberAccounts": blue, "Regions": home, "DigestHour": "off"})
	f.join("enforce", blue)
	c := f.prod(blue, far)
	f.must(f.Push(t.Context(), `apiVersion: eksdrift/v1
cluster: "arn:aws:eks:*:*:cluster/prod*"
settings: {mode: enforce}
entries:
  - {principal: "arn:aws:iam::{account}:role/dev", policies: [{name: AmazonEKSViewPolicy, scope: cluster}]}
`))
	f.pass(20 * time.Minute)
	f.knows()
	f.must(f.Console(c).Associate(t.Context(), role(blue, "admin"), edit))
	f.pass(70 * time.Minute)
	for _, w := range f.EKS.Writes()[1:] {
		t.Errorf("in a region that is not watched: %s %s", w.Action, w.Principal)
	}
}
