package plan_test

import (
	"testing"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestWhatCallsForAnAudit(t *testing.T) {
	call := func(call access.Call, p access.Principal) plan.Events {
		return plan.Events{Changes: []access.Change{event(stranger, call, p, "", noon)}}
	}
	for name, c := range map[string]struct {
		remembered ledger.ClusterMemory
		events     plan.Events
		want       bool
	}{
		"an event about one entry does not":        {events: call(access.DeleteEntry, webDev)},
		"an event that names no principal does":    {events: call(access.DeleteEntry, ""), want: true},
		"a new cluster does":                       {events: call(access.CreateCluster, ""), want: true},
		"the deletion of the cluster does not":     {events: call(access.DeleteCluster, "")},
		"the start of an update does not":          {events: call(access.UpdateCluster, "")},
		"the same authentication mode does not":    {remembered: ledger.ClusterMemory{AuthMode: access.AuthAPI}},
		"a change of the authentication mode does": {remembered: ledger.ClusterMemory{AuthMode: access.AuthAPIAndConfigMap}, want: true},
		"the end of an update does": {
			ledger.ClusterMemory{Following: []ledger.Followed{{Update: "1", Until: minute(60)}}},
			plan.Events{EndedUpdates: []access.UpdateID{"1"}}, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(own(enforce), control.Controls{}, ledger.Ledger{Cluster: c.remembered})
			unit.Equal(t, "needs an audit", plan.Decide(in, &c.events, read(), stackAt(noon)).NeedsAudit, c.want)
		})
	}
}

// In each case the last audit began ten minutes before noon, and failed.
func TestAnAuditsReport(t *testing.T) {
	for name, c := range map[string]struct {
		report plan.AuditReport
		outage string
	}{
		"a newer success ends the outage":          {plan.AuditReport{Started: noon}, ""},
		"a newer failure gives its reason":         {plan.AuditReport{Started: noon, Failure: &outage.Failure{Reason: "throttled"}}, "throttled"},
		"a report that is no newer is passed over": {plan.AuditReport{Started: minute(-10)}, "timed out"},
	} {
		t.Run(name, func(t *testing.T) {
			l := ledger.Ledger{Cluster: ledger.ClusterMemory{Audited: minute(-10)}}
			l.ReadFailed(prod, outage.Failure{Reason: "timed out", Whole: true}, minute(-10))
			next := plan.Decide(input(own(enforce), control.Controls{}, l), &plan.Events{Audit: &c.report}, drift.Live{}, stackAt(noon)).Ledger
			var reason string
			if next.Outage != nil {
				reason = next.Outage.Reason
			}
			unit.Equal(t, "outage", reason, c.outage)
			unit.Equal(t, "audited", next.Cluster.Audited, c.report.Started)
		})
	}
}

func TestAFailedReadLosesNoEventAndNoSuspect(t *testing.T) {
	events := plan.Events{Changes: []access.Change{event(stranger, access.DeleteEntry, webDev, "", noon)}, Suspects: principals{oncall}}
	next := plan.Decide(known(own(enforce), control.Controls{}), &events, drift.Live{}, stackAt(noon)).Ledger
	unit.Equal(t, "due", next.Due(minute(1)), principals{oncall, webDev})
	unit.Equal(t, "events", next.Of(webDev).Recent.Changes, events.Changes)
}
