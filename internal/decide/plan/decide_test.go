package plan_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

func TestTheStateOfACluster(t *testing.T) {
	theAdmin := entry(platformAdmin, admin)
	described := func(change func(*drift.Cluster)) drift.Live {
		live := read()
		change(&live.Cluster)
		return live
	}
	for name, c := range map[string]struct {
		stored   desired.Stored
		live     drift.Live
		state    plan.State
		reason   string
		findings []string
	}{
		"a whole read without findings is clean": {own(enforce, theAdmin), whole(theAdmin), plan.Clean, "", nil},
		"a whole read with a finding is drift": {
			own(enforce, theAdmin), whole(theAdmin, entry(webDev)), plan.Drift, "", []string{"web-dev undeclared-entry wait (settle)"},
		},
		"a partial read is never clean": {own(enforce, theAdmin), read(theAdmin), plan.Unknown, "the cluster was not read whole", nil},
		"a failed read is unknown":      {own(enforce, theAdmin), drift.Live{}, plan.Unknown, "the cluster could not be read", nil},
		"a cluster that is not running is unknown": {
			own(enforce), described(func(c *drift.Cluster) { c.Status = drift.Failed }), plan.Unknown, "the cluster's status is FAILED", nil,
		},
		"a rebuilt cluster is not judged by the old one's ledger": {
			own(enforce), described(func(c *drift.Cluster) { c.Created = noon }), plan.Unknown, "the cluster was deleted and created anew", nil,
		},
		"a cluster with only aws-auth is not covered": {
			own(enforce), described(func(c *drift.Cluster) { c.AuthMode = access.AuthConfigMap }), plan.NotCovered, "", nil,
		},
		"a cluster without a source is unmanaged, whoever has access": {unmanaged(), whole(entry(webDev)), plan.Unmanaged, "", nil},
		"a cluster with its own source needs an admin": {
			own(enforce), whole(), plan.Drift, "", []string{"no-admin wait (settle)"},
		},
		"a baseline's principals are compared": {
			baseline(enforce, entry(oncall, view)), whole(entry(oncall)), plan.Drift, "", []string{"oncall missing-association wait (settle)"},
		},
		"a baseline answers only for its own principals": {
			baseline(enforce, entry(oncall)), whole(entry(oncall), entry(webDev)), plan.Clean, "", nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := plan.Decide(known(c.stored, control.Controls{}), nil, c.live, stackAt(noon))
			unit.Equal(t, "cluster", d.Cluster, prod)
			unit.Equal(t, "state", d.State, c.state)
			unit.Equal(t, "reason", d.Reason, c.reason)
			unit.Equal(t, "findings", brief(d.Findings), c.findings)
		})
	}
}

func TestAPlanIsSortedAndWritesAdditionsFirst(t *testing.T) {
	in := known(own(enforce, entry(platformAdmin, admin), entry(webDev, view)), control.Controls{})
	d := plan.Decide(in, nil, whole(entry(webDev), entry(platformAdmin, admin), entry(stranger)), control.Run{Actor: control.Person("oncall")})
	unit.Equal(t, "findings", brief(d.Findings), []string{"contractor undeclared-entry repair", "web-dev missing-association repair"})
	unit.Equal(t, "steps", d.Steps(), []drift.Step{
		{Call: access.AssociatePolicy, Principal: webDev, Policy: view, Scope: access.ClusterScope()},
		{Call: access.DeleteEntry, Principal: stranger, Removes: true},
	})
	unit.Equal(t, "mode", d.Mode, desired.Enforce)
	unit.Equal(t, "admins", d.Admins, principals{platformAdmin})
	unit.Equal(t, "note", d.Notes[0].Kind, drift.SingleAdmin)
}

func TestAnUnrelatedPushDoesNotTakeTheBlameForClusterAdmin(t *testing.T) {
	for name, c := range map[string]struct {
		changes []access.Change
		cause   drift.CauseKind
		named   string
	}{
		"the stranger is named if the event came": {
			[]access.Change{event(stranger, access.AssociatePolicy, webDev, admin, minute(-2))}, drift.EventCause, string(stranger),
		},
		"nobody is named if the event was lost": {nil, drift.UnknownCause, ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := known(own(desired.Settings{}, entry(webDev, view)), control.Controls{})
			withGroup := entry(webDev, view).WithIdentity("", []string{"developers"})
			in = input(push(in.Stored, minute(-1), document(desired.Settings{}, withGroup)).Next, in.Controls, in.Ledger)

			// The second run comes when a change of unknown cause has settled.
			live := read(entry(webDev, view, admin))
			in.Ledger = plan.Decide(in, &plan.Events{Changes: c.changes}, live, stackAt(noon)).Ledger
			in.Ledger = plan.Decide(in, &plan.Events{}, live, stackAt(minute(5))).Ledger

			type told struct {
				kind     drift.Kind
				severity drift.Severity
				cause    drift.CauseKind
				named    string
			}
			var got []told
			for _, u := range in.Ledger.TakeAlerts() {
				got = append(got, told{u.Kind, u.Severity, u.Cause.Kind, u.Cause.Author()})
			}
			unit.Equal(t, "alerts", got, []told{
				{drift.ExtraAssociation, drift.Critical, c.cause, c.named},
				{drift.IdentityChanged, drift.Warning, drift.PushCause, "platform-admin"},
			})
		})
	}
}

func TestAClusterThatIsNotRunningHasNothingDue(t *testing.T) {
	in := input(own(enforce), control.Controls{}, remembering(ledger.Memory{Recheck: noon}))
	live := read()
	live.Cluster.Status = drift.Failed
	d := plan.Decide(in, nil, live, stackAt(noon))
	unit.Equal(t, "due", d.Ledger.Due(minute(600)), nil)
}

func TestOnlyARunThatARequestStartedCountsMissedEvents(t *testing.T) {
	in := known(own(enforce, entry(webDev)), control.Controls{})
	missed := func(events *plan.Events) []time.Time {
		return plan.Decide(in, events, noEntry(), stackAt(noon)).Ledger.Cluster.EventPath.Missed
	}
	unit.Equal(t, "missed by the stack", missed(&plan.Events{}), []time.Time{noon})
	unit.Equal(t, "missed without a request", missed(nil), nil)
}

// busy returns a run with a hold, a fight, an unconfirmed attempt, an outage, pending alerts and every kind of control.
func busy() (plan.Input, *plan.Events, drift.Live) {
	const auditor access.Principal = "arn:aws:iam::111122223333:role/auditor"
	settings := desired.Settings{Mode: desired.Enforce, TrustedWriters: access.Patterns{access.Pattern(pipeline)}}
	in := known(own(settings, entry(platformAdmin, admin), entry(oncall, view), entry(webDev, view), entry(auditor, view)), control.Controls{})
	earlier := stackAt(minute(-1))
	d := plan.Decide(in, &plan.Events{Changes: []access.Change{
		event(pipeline, access.AssociatePolicy, webDev, edit, minute(-1)),
		event(stranger, access.DisassociatePolicy, oncall, view, minute(-1)),
		event(stranger, access.DisassociatePolicy, auditor, view, minute(-1)),
		{ID: "update", Call: access.UpdateCluster, Update: "1", Time: minute(-1)},
	}}, read(entry(webDev, view, edit), entry(oncall), entry(auditor)), earlier)

	l := d.Ledger
	l.Principals[oncall].Recent.Repairs = []time.Time{minute(-20), minute(-10)}
	l.BeginRepairs(earlier, access.Filter(d.Findings, func(v guard.Verdict) bool { return v.Action == guard.Repair }))
	l.RecordWrite(prod, earlier, d.Steps()[0], journal.Outcome{Effect: journal.Unconfirmed})
	l.RecordWrite(prod, earlier, d.Steps()[1], journal.Outcome{Effect: journal.Applied})
	l.ReadFailed(prod, outage.Failure{Reason: "access denied", Denied: true}, minute(-1))

	controls := revoking(stranger)
	controls.Grants = []control.Grant{{Principal: platformAdmin, Policy: edit, Scope: access.ClusterScope(), Until: minute(-1)}}
	controls.Overrides = accepting(entry(pipeline, view)).Overrides
	controls.Pauses = control.Pauses{{Until: minute(-1)}, {Until: minute(-2)}}
	in = input(in.Stored, controls, l)
	in.Stack.Removals = guard.Removals{{Cluster: prod, At: minute(-90)}, {Cluster: prod, At: minute(-1)}}

	events := &plan.Events{
		Changes: []access.Change{
			event(stranger, access.DisassociatePolicy, oncall, view, noon),
			event(stranger, access.DisassociatePolicy, webDev, view, noon.Add(-time.Second)),
		},
		Suspects: principals{webDev, auditor}, EndedUpdates: []access.UpdateID{"1"}, InputVersion: "2",
		Audit: &plan.AuditReport{Started: noon, Failure: &outage.Failure{Reason: "timed out", Whole: true}},
	}
	return in, events, whole(
		entry(platformAdmin, admin, edit), entry(oncall), entry(webDev, edit), entry(auditor, view), entry(stranger), entry(pipeline, view),
	)
}

func TestDecideChangesNothingThatItIsGivenAndIsRepeatable(t *testing.T) {
	in, events, live := busy()
	if l := in.Ledger; l.Of(webDev).Hold == nil || l.Of(oncall).Fight == nil || l.Findings()[0].Attempt == nil || l.Outage == nil {
		t.Fatalf("the input lacks a hold, a fight, an attempt or an outage: %s", asJSON(l))
	}
	given := func() string { return asJSON(in, events, live, live.Identities) }
	before := given()

	first := plan.Decide(in, events, live, stackAt(noon))
	unit.Equal(t, "findings", brief(first.Findings), []string{
		"contractor undeclared-entry repair for revocation",
		"oncall missing-association wait (fight)",
		"platform-admin extra-association repair for expiry",
		"web-dev extra-association hold (held)",
		"web-dev missing-association repair",
	})
	unit.Equal(t, "what Decide was given", given(), before)

	decided := asJSON(first)
	// Maps are walked in another order each time.
	for range 10 {
		unit.Equal(t, "the same decision again", asJSON(plan.Decide(in, events, live, stackAt(noon))), decided)
	}

	first.Ledger.BeginRepairs(stackAt(noon), first.Findings[:1])
	first.Ledger.TakeAlerts()
	first.Ledger.Retire(prod, nil, noon)
	unit.Equal(t, "what Decide was given, after its ledger was used", given(), before)
}

func TestNoOtherQuestionChangesTheInput(t *testing.T) {
	in, events, live := busy()
	before := asJSON(in, events)
	in.ToRead(*events, noon)
	in.TidyControls(read(entry(platformAdmin, admin)), noon)
	in.LastKnownStatus(plan.Audit{}, noon)
	in.LastRead(live, noon)
	in.Overdue(drift.Live{}, noon)
	in.Pauses(minute(-5))
	must(in.WithRoles(map[access.PermissionSet]access.Principal{"OnCall": oncall}))
	unit.Equal(t, "the input", asJSON(in, events), before)
}
