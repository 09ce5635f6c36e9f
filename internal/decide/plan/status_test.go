package plan_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestAnAuditsSummary(t *testing.T) {
	earlier := plan.Audit{Started: minute(-60), Succeeded: minute(-120)}
	t.Run("a failed audit keeps the time of the last success", func(t *testing.T) {
		got := plan.Without(prod, plan.Unknown, "timed out").Audit(earlier, noon)
		unit.Equal(t, "audit", asJSON(got), asJSON(plan.Audit{Started: noon, Succeeded: minute(-120), State: plan.Unknown, Reason: "timed out"}))
	})
	t.Run("a successful one keeps 20 notes and 20 admins", func(t *testing.T) {
		long := plan.Plan{State: plan.Drift, AuthMode: access.AuthAPI, Notes: make([]drift.Note, 21), Admins: make(principals, 21)}
		unit.Equal(t, "audit", long.Audit(earlier, noon), plan.Audit{
			Started: noon, Succeeded: noon, State: plan.Drift, AuthMode: access.AuthAPI, Notes: make([]drift.Note, 20), Admins: make(principals, 20),
		})
	})
}

// In each case web-dev is declared, and the source was pushed two hours before noon.
func TestLastKnownStatus(t *testing.T) {
	clean := plan.Audit{Started: minute(-10), State: plan.Clean}
	suspects := plan.Audit{Started: minute(-10), State: plan.Drift, HasSuspects: true}
	partial := plan.Plan{State: plan.Unknown, StateIfRead: plan.Clean, Reason: "gates could not be read"}.Audit(clean, minute(-10))
	partial.HasSuspects = true
	for name, c := range map[string]struct {
		audit  plan.Audit
		since  func(*plan.Input)
		state  plan.State
		reason string
	}{
		"a recent clean audit is clean":           {clean, nil, plan.Clean, ""},
		"a cluster without a source is unmanaged": {clean, func(in *plan.Input) { in.Stored = unmanaged() }, plan.Unmanaged, ""},
		"without an audit nothing is known":       {plan.Audit{}, nil, plan.Unknown, "not yet audited"},
		"a failed audit gives its reason": {
			plan.Audit{Started: noon, State: plan.Unknown, Reason: "timed out"}, nil, plan.Unknown, "timed out",
		},
		"a cluster with only aws-auth is not covered": {plan.Audit{Started: noon, State: plan.NotCovered}, nil, plan.NotCovered, ""},
		"a read that has failed since makes it unknown": {
			clean, func(in *plan.Input) { in.Ledger.ReadFailed(prod, outage.Failure{Reason: "throttled"}, noon) }, plan.Unknown, "throttled",
		},
		"a finding that has opened since is drift": {
			clean, func(in *plan.Input) { in.Ledger = plan.Decide(*in, nil, noEntry(), stackAt(noon)).Ledger }, plan.Drift, "",
		},
		"suspects that no run has read are drift": {suspects, nil, plan.Drift, ""},
		"suspects that a run has cleared are not": {
			suspects, func(in *plan.Input) { in.Ledger.Cluster.Audited = minute(-10) }, plan.Clean, "",
		},
		"a declared kind that the audit could not read makes it unknown": {partial, nil, plan.Unknown, "gates could not be read"},
		"until a run has read that kind": {
			partial, func(in *plan.Input) { in.Ledger.Cluster.Audited = minute(-10) }, plan.Clean, "",
		},
		"an audit counts for two intervals and 15 minutes": {
			plan.Audit{Started: minute(-45)}, func(in *plan.Input) { in.Stack.Settings.AuditInterval = 15 * time.Minute }, plan.Clean, "",
		},
		"an older audit does not": {
			plan.Audit{Started: minute(-46)}, func(in *plan.Input) { in.Stack.Settings.AuditInterval = 15 * time.Minute },
			plan.Unknown, "not audited since 2026-03-02T11:14:00Z",
		},
		"without a stack the interval is an hour": {
			plan.Audit{Started: minute(-136)}, nil, plan.Unknown, "not audited since 2026-03-02T09:44:00Z",
		},
		"an audit from before the push does not count": {plan.Audit{Started: minute(-135)}, nil, plan.Unknown, "not audited since the last push"},
		"an undo that no run has judged makes it unknown": {
			clean, func(in *plan.Input) { in.Ledger.Hold(webDev, "oncall", noon) }, plan.Unknown, "not judged since the last undo",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := known(own(enforce, entry(webDev)), control.Controls{})
			if c.since != nil {
				c.since(&in)
			}
			status := in.LastKnownStatus(c.audit, noon)
			unit.Equal(t, "state", status.State, c.state)
			unit.Equal(t, "reason", status.Reason, c.reason)
		})
	}
}

// In each case web-dev is declared with the view policy, and a run at noon came to one verdict.
func TestAVerdictThatHasBeenOvertakenSaysSo(t *testing.T) {
	stored := func(mode desired.Mode) desired.Stored { return own(desired.Settings{Mode: mode}, entry(webDev, view)) }
	lost, gained := entry(webDev), entry(webDev, view, edit)
	pausedUntil := func(until time.Time) control.Controls {
		return control.Controls{Pauses: control.Pauses{{Until: until}}}
	}
	for name, c := range map[string]struct {
		mode     desired.Mode
		controls control.Controls
		live     *access.Entry
		// then is the desired state ten minutes later.
		then   desired.Stored
		want   []string
		reason string
	}{
		"a verdict stands while nothing changes": {
			mode: desired.Alert, live: lost, then: stored(desired.Alert), want: []string{"web-dev missing-association alert (mode)"},
		},
		"a new declaration overtakes it": {
			mode: desired.Alert, live: lost, then: own(desired.Settings{}, entry(webDev, edit)),
			want: []string{"web-dev missing-association wait"}, reason: "what is desired of this principal has changed",
		},
		"mode repair overtakes lost access": {
			mode: desired.Alert, live: lost, then: stored(desired.Repair),
			want: []string{"web-dev missing-association wait"}, reason: "the mode is now repair",
		},
		"mode repair does not overtake gained access": {
			mode: desired.Alert, live: gained, then: stored(desired.Repair), want: []string{"web-dev extra-association alert (mode)"},
		},
		"mode enforce overtakes gained access": {
			mode: desired.Repair, live: gained, then: stored(desired.Enforce),
			want: []string{"web-dev extra-association wait"}, reason: "the mode is now enforce",
		},
		"the end of a pause overtakes it": {
			desired.Enforce, pausedUntil(minute(10)), lost, stored(desired.Enforce),
			[]string{"web-dev missing-association wait"}, "the pause has ended",
		},
		"a pause that goes on does not": {
			desired.Enforce, pausedUntil(minute(11)), lost, stored(desired.Enforce), []string{"web-dev missing-association alert (paused)"}, "",
		},
		"drift is not shown once the cluster is unmanaged": {mode: desired.Alert, live: lost, then: unmanaged()},
		"a revocation is shown all the same": {
			desired.Alert, revoking(webDev), lost, unmanaged(), []string{"web-dev undeclared-entry repair for revocation"}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := plan.Decide(known(stored(c.mode), c.controls), nil, read(c.live), control.Run{Actor: control.Person("oncall"), Now: noon})
			findings := input(c.then, c.controls, d.Ledger).LastKnownStatus(plan.Audit{}, minute(10)).Findings
			unit.Equal(t, "findings", brief(findings), c.want)
			if len(findings) > 0 && !strings.HasPrefix(findings[0].Reason, c.reason) {
				t.Errorf("the reason %q does not begin with %q", findings[0].Reason, c.reason)
			}
		})
	}
}
