package plan_test

import (
	"fmt"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

// waitingOn returns a memory of one finding that nothing makes due.
func waitingOn(key drift.Key, trigger guard.Trigger) ledger.Memory {
	return ledger.Memory{Findings: []*ledger.OpenFinding{{Verdict: guard.Verdict{Finding: drift.Finding{Key: key}, Trigger: trigger}}}}
}

func TestToRead(t *testing.T) {
	doors := []drift.Watched{"doors"}
	updates := []access.Change{{ID: "a", Call: access.UpdateCluster, Update: "1"}, {ID: "b", Call: access.UpdateCluster}}
	deletion := event(stranger, access.DeleteEntry, webDev, "", noon)
	finding, noAdmin := drift.Key{Principal: webDev}, waitingOn(drift.Key{Kind: drift.NoAdmin}, guard.Drift)
	onlyWebDev := plan.Reads{Principals: principals{webDev}}
	for name, c := range map[string]struct {
		declared entries
		controls control.Controls
		ledger   ledger.Ledger
		events   plan.Events
		want     plan.Reads
	}{
		"nothing is read without a reason": {ledger: remembering(waitingOn(finding, guard.Drift)), controls: granting(grant(minute(1)))},
		"an event's principal is read":     {events: plan.Events{Changes: []access.Change{deletion}}, want: onlyWebDev},
		"a repeated event is not read for": {
			ledger: remembering(ledger.Memory{Recent: ledger.Recent{Events: []access.EventID{deletion.ID}}}),
			events: plan.Events{Changes: []access.Change{deletion}},
		},
		"a suspect is read":                     {events: plan.Events{Suspects: principals{webDev}}, want: onlyWebDev},
		"a recheck is read":                     {ledger: remembering(ledger.Memory{Recheck: noon}), want: onlyWebDev},
		"a new declaration is read":             {declared: entries{entry(webDev)}, want: onlyWebDev},
		"an expired grant is read":              {controls: granting(grant(noon)), want: onlyWebDev},
		"an expiry's finding says when to read": {controls: granting(grant(noon)), ledger: remembering(waitingOn(finding, guard.Expiry))},
		"a push or an order has every finding and every order read": {
			controls: revoking(oncall), ledger: remembering(waitingOn(finding, guard.Drift)), events: plan.Events{InputVersion: "2"},
			want: plan.Reads{Principals: principals{oncall, webDev}, Kinds: plan.KindReads{All: true}},
		},
		"an audit may ask for everything": {events: plan.Events{Audit: &plan.AuditReport{Whole: true}}, want: plan.Reads{Whole: true}},
		"an audit may ask for every admin": {
			events: plan.Events{Audit: &plan.AuditReport{Started: noon, Admins: true}}, want: plan.Reads{AllAdmins: true},
		},
		"an audit that was served may not": {
			ledger: ledger.Ledger{Cluster: ledger.ClusterMemory{Audited: noon}},
			events: plan.Events{Audit: &plan.AuditReport{Started: noon, Admins: true}},
		},
		"every admin is read while there is none": {
			ledger: ledger.Ledger{Principals: map[access.Principal]*ledger.Memory{"": &noAdmin}}, want: plan.Reads{AllAdmins: true},
		},
		"an update is asked about if it has an id": {
			events: plan.Events{Changes: updates}, want: plan.Reads{Updates: []access.UpdateID{"1"}, Kinds: plan.KindReads{Calls: updates}},
		},
		"an audit names the kinds that changed": {
			events: plan.Events{Audit: &plan.AuditReport{Kinds: doors}}, want: plan.Reads{Kinds: plan.KindReads{Due: doors}},
		},
		"a kind is read when it is due": {
			ledger: ledger.Ledger{Watches: map[drift.Watched]ledger.Watch{"doors": {Recheck: noon}, "later": {Recheck: minute(1)}, "quiet": {}}},
			want:   plan.Reads{Kinds: plan.KindReads{Due: doors}},
		},
		"a kind is read when an acceptance ends": {
			controls: control.Controls{Things: []control.ThingOverride{{Watched: "doors", Until: noon}, {Watched: "later", Until: minute(1)}}},
			want:     plan.Reads{Kinds: plan.KindReads{Due: doors}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "reads", input(own(enforce, c.declared...), c.controls, c.ledger).ToRead(c.events, noon), c.want)
		})
	}
}

func TestMoreThan200PrincipalsAreReadWhole(t *testing.T) {
	in := input(own(enforce), control.Controls{}, ledger.Ledger{})
	var suspects principals
	for i := range 201 {
		suspects = append(suspects, access.Principal(fmt.Sprint(webDev, i)))
	}
	unit.Equal(t, "200 are read whole", in.ToRead(plan.Events{Suspects: suspects[1:]}, noon).Whole, false)
	unit.Equal(t, "201 are read whole", in.ToRead(plan.Events{Suspects: suspects}, noon).Whole, true)
}

func TestNextRun(t *testing.T) {
	for name, c := range map[string]struct {
		until  time.Time
		ledger ledger.Ledger
		want   time.Time
	}{
		"a grant is looked at when it expires":        {minute(60), ledger.Ledger{}, minute(60)},
		"what the ledger needs earlier comes first":   {minute(60), remembering(ledger.Memory{Recheck: minute(1)}), minute(1)},
		"an expired grant is looked at in 30 seconds": {noon, ledger.Ledger{}, noon.Add(30 * time.Second)},
		"in an outage it waits for the retry":         {noon, ledger.Ledger{Outage: &ledger.Outage{Retry: minute(9)}}, minute(9)},
		"its finding says when to look again":         {noon, remembering(waitingOn(drift.Key{}, guard.Expiry)), never},
		"so does a revocation's finding":              {noon, remembering(waitingOn(drift.Key{}, guard.Revocation)), never},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "next run", input(own(enforce), granting(grant(c.until)), c.ledger).NextRun(noon), c.want)
		})
	}
}

func TestUnmanagedAndIdle(t *testing.T) {
	for name, c := range map[string]struct {
		in              plan.Input
		unmanaged, idle bool
	}{
		"a cluster without anything is idle": {input(unmanaged(), control.Controls{}, ledger.Ledger{}), true, true},
		"a pending alert keeps it from being idle": {
			input(unmanaged(), control.Controls{}, ledger.Ledger{PendingAlerts: []alert.Update{{}}}), true, false,
		},
		"an order about a principal needs runs": {input(unmanaged(), revoking(webDev), ledger.Ledger{}), false, false},
		"a baseline needs runs":                 {input(baseline(enforce), control.Controls{}, ledger.Ledger{}), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "unmanaged", c.in.Unmanaged(), c.unmanaged)
			unit.Equal(t, "idle", c.in.Idle(), c.idle)
		})
	}
}

func TestAWholeReadAccountsForTheDeclaredTheOrderedAndTheRemembered(t *testing.T) {
	in := input(own(enforce, entry(platformAdmin)), revoking(oncall), remembering(ledger.Memory{}))
	unit.Equal(t, "principals", in.Principals(), principals{oncall, platformAdmin, webDev})
}

func TestWhatElseTheGuardsNeedToKnow(t *testing.T) {
	const backup access.Policy = "arn:aws:eks::aws:cluster-access-policy/AWSBackupFullAccessPolicyForBackup"
	node := &access.Entry{Principal: webDev, Type: access.EC2Linux}
	ownedByAWS := read(entry(webDev))
	ownedByAWS.Owners = map[access.Principal]drift.Owner{webDev: {Name: "capability argo"}}
	type needs struct{ owners, admins, identity bool }
	for name, c := range map[string]struct {
		stored desired.Stored
		live   drift.Live
		want   needs
	}{
		"putting a policy back needs only IAM":   {own(enforce, entry(webDev, view)), read(entry(webDev)), needs{identity: true}},
		"a declared admin needs no other admins": {own(enforce, entry(webDev, admin)), read(entry(webDev, admin)), needs{identity: true}},
		"a missing entry needs the owners":       {own(enforce, entry(webDev)), noEntry(), needs{owners: true, identity: true}},
		"an extra policy needs the owners":       {own(enforce, entry(webDev)), read(entry(webDev, view)), needs{owners: true, identity: true}},
		"a node needs the owners":                {own(enforce, node), read(node), needs{owners: true, identity: true}},
		"a service's policy needs the owners": {
			own(enforce, entry(webDev, backup)), read(entry(webDev, backup)), needs{owners: true, identity: true},
		},
		"an undeclared admin needs everything": {own(enforce), read(entry(webDev, admin)), needs{true, true, true}},
		"IAM is not asked about nobody":        {own(enforce), noEntry(), needs{owners: true}},
		"IAM is not asked about AWS's own":     {own(enforce), ownedByAWS, needs{owners: true}},
		"IAM is not asked about the ignored":   {own(ignoresWebDev), read(entry(webDev)), needs{owners: true}},
		"IAM is asked about an ignored admin":  {own(ignoresWebDev), read(entry(webDev, admin)), needs{true, true, true}},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(c.stored, control.Controls{}, ledger.Ledger{})
			unit.Equal(t, "needs", needs{in.NeedsOwners(c.live), in.NeedsAdmins(c.live), in.NeedsIdentity(c.live, webDev)}, c.want)
		})
	}
}
