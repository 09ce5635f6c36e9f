package guard_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestDelays(t *testing.T) {
	alertMode := func(s *guard.Situation) { s.Desired.Settings.Mode = desired.Alert }
	check(t, map[string]row{
		"a delay stops the write and says until when": {
			declared: entries{entry(webDev)}, delay: &guard.Delay{Action: guard.Wait, Guard: guard.Fight, Reason: "backing off", Until: noon},
			want: []string{"wait (fight)"}, reason: "backing off", until: noon,
		},
		"no guard alerts on what may be the pipeline's own work": {
			declared: entries{entry(webDev)}, given: alertMode, delay: &guard.Delay{Action: guard.Hold, Guard: guard.Held, BeforeGuards: true},
			want: []string{"hold (held)"},
		},
		"any other delay does not hide a guard's alert": {
			declared: entries{entry(webDev)}, given: alertMode, delay: &guard.Delay{Action: guard.Wait, Guard: guard.Fight},
			want: []string{"alert (mode)"},
		},
	})
}

func TestManualRepairs(t *testing.T) {
	for name, c := range map[string]struct {
		kind   drift.Kind
		reason string
	}{
		"a changed type takes a replacement":        {drift.TypeChanged, "deleting and creating the entry, which takes `reconcile --replace`"},
		"a recreated principal takes a replacement": {drift.PrincipalRecreated, "a new grant, which takes `reconcile --replace`"},
		"a principal that is gone takes a person":   {drift.PrincipalGone, "bring the principal back or stop declaring it"},
		"the authentication mode is never changed":  {drift.AuthenticationMode, "never changes the authentication mode"},
		"no admin is chosen automatically":          {drift.NoAdmin, "only a person can choose an admin"},
	} {
		t.Run(name, func(t *testing.T) {
			v := guard.Decide(situation(nil, nil, nil), []guard.Case{guard.NewCase(drift.Finding{Key: drift.Key{Kind: c.kind}}, guard.Drift)})[0]
			unit.Equal(t, "verdict", brief(v), "alert (manual)")
			unit.Contains(t, v.Reason, c.reason)
		})
	}
}

func TestAccessGoesOnlyToThePrincipalThatItWasDeclaredFor(t *testing.T) {
	iam := func(identity drift.Identity, bound drift.Binding) func(*guard.Situation) {
		return func(s *guard.Situation) { s.Live.Identities[webDev], s.Bindings[webDev] = identity, bound }
	}
	check(t, map[string]row{
		"a principal that is gone is given nothing": {
			declared: entries{entry(webDev)}, given: iam(drift.Identity{Presence: drift.Gone}, drift.Binding{}),
			want: []string{"alert (dead-principal)"}, reason: "does not exist in IAM",
		},
		"a principal that is gone can still lose access": {
			live: entries{entry(webDev)}, given: iam(drift.Identity{Presence: drift.Gone}, drift.Binding{}),
			want: []string{"repair: delete the entry"},
		},
		"a recreated principal is given nothing": {
			declared: entries{entry(webDev)}, given: iam(drift.Identity{Presence: drift.Present, ID: "second"}, drift.Binding{ID: "first"}),
			want: []string{"alert (dead-principal)"}, reason: "was recreated",
		},
		"a new entry waits for IAM, which is asked again in two minutes": {
			declared: entries{entry(webDev)}, given: iam(drift.Identity{Detail: "throttled"}, drift.Binding{ID: "first"}),
			want: []string{"alert (unverified-principal)"}, reason: "not recreated: throttled", until: noon.Add(2 * time.Minute),
		},
		"the entry that was bound is repaired without IAM": {
			declared: entries{entry(webDev, view)}, live: entries{entry(webDev)},
			given: iam(drift.Identity{}, drift.Binding{ID: "first", Entry: noon.Add(-time.Hour)}),
			want:  []string{"repair: associate AmazonEKSViewPolicy (cluster)"},
		},
		"an entry that was made anew is not repaired without IAM": {
			declared: entries{entry(webDev, view)}, live: entries{entry(webDev)},
			given: iam(drift.Identity{}, drift.Binding{ID: "first", Entry: noon.Add(-48 * time.Hour)}),
			want:  []string{"alert (unverified-principal)"}, until: noon.Add(2 * time.Minute),
		},
		"a principal that was never bound needs no word from IAM": {
			declared: entries{entry(webDev)}, given: iam(drift.Identity{}, drift.Binding{}), want: []string{"repair: create the entry"},
		},
	})
}

func TestModes(t *testing.T) {
	modes := func(mode, maxMode desired.Mode) func(*guard.Situation) {
		return func(s *guard.Situation) { s.Desired.Settings.Mode, s.MaxMode = mode, maxMode }
	}
	check(t, map[string]row{
		"the default mode is alert, which writes nothing": {
			declared: entries{entry(webDev)}, given: modes("", desired.Enforce), want: []string{"alert (mode)"}, reason: "mode alert writes nothing",
		},
		"repair gives access back": {
			declared: entries{entry(webDev)}, given: modes(desired.Repair, desired.Enforce), want: []string{"repair: create the entry"},
		},
		"repair takes no access away": {
			live: entries{entry(webDev)}, given: modes(desired.Repair, desired.Enforce),
			want: []string{"alert (mode)"}, reason: "mode repair takes no access away", severity: drift.Warning,
		},
		"repair adds a lost namespace back and leaves the gained one": {
			declared: entries{editor("web")}, live: entries{editor("api")}, given: modes(desired.Repair, desired.Enforce),
			want:   []string{"repair (mode): associate AmazonEKSEditPolicy (namespaces api, web)"},
			reason: "what was lost is added back, but mode repair takes no access away",
		},
		"enforce sets the declared scope": {
			declared: entries{editor("web")}, live: entries{editor("api")}, want: []string{"repair: associate AmazonEKSEditPolicy (namespaces web)"},
		},
		"MaxMode caps the mode, and is named for it": {
			live: entries{entry(webDev)}, given: modes(desired.Enforce, desired.Repair),
			want: []string{"alert (max-mode)"}, reason: "MaxMode caps mode enforce at repair",
		},
		"without a stack there is no cap": {
			live: entries{entry(webDev)}, given: modes(desired.Enforce, ""), want: []string{"repair: delete the entry"},
		},
		"a revocation passes the cluster's mode": {
			live: entries{entry(webDev)}, trigger: guard.Revocation, given: modes(desired.Alert, desired.Enforce),
			want: []string{"repair: delete the entry"},
		},
		"an expiry that MaxMode forbids is critical": {
			live: entries{entry(webDev)}, trigger: guard.Expiry, given: modes(desired.Enforce, desired.Repair),
			want: []string{"alert (max-mode)"}, reason: "has expired, but the stack's MaxMode is repair", severity: drift.Critical,
		},
		"a person carries out an expiry whatever MaxMode is": {
			live: entries{entry(webDev)}, trigger: guard.Expiry,
			given: func(s *guard.Situation) { s.Actor, s.MaxMode = control.Person("oncall"), desired.Alert },
			want:  []string{"repair: delete the entry"},
		},
	})
}

func TestABaselineDoesNotMaskAWSAuth(t *testing.T) {
	baseline := func(mode access.AuthMode, actor control.Actor) func(*guard.Situation) {
		return func(s *guard.Situation) {
			s.Desired.BaselineOnly[webDev], s.Live.Cluster.AuthMode, s.Actor = true, mode, actor
		}
	}
	check(t, map[string]row{
		"a lesser entry is not created beside aws-auth": {
			declared: entries{entry(webDev, view)}, given: baseline(access.AuthAPIAndConfigMap, control.Stack()),
			want: []string{"alert (masks-aws-auth)"},
		},
		"a cluster admin is created": {
			declared: entries{entry(webDev, admin)}, given: baseline(access.AuthAPIAndConfigMap, control.Stack()),
			want: []string{"repair: create the entry; associate AmazonEKSClusterAdminPolicy (cluster)"},
		},
		"an existing entry is repaired": {
			declared: entries{entry(webDev, view)}, live: entries{entry(webDev)}, given: baseline(access.AuthAPIAndConfigMap, control.Stack()),
			want: []string{"repair: associate AmazonEKSViewPolicy (cluster)"},
		},
		"a person may create the entry": {
			declared: entries{entry(webDev)}, given: baseline(access.AuthAPIAndConfigMap, control.Person("oncall")),
			want: []string{"repair: create the entry"},
		},
		"in mode API there is nothing to mask": {
			declared: entries{entry(webDev)}, given: baseline(access.AuthAPI, control.Stack()), want: []string{"repair: create the entry"},
		},
		"the cluster's own source may create the entry": {
			declared: entries{entry(webDev)}, given: func(s *guard.Situation) { s.Live.Cluster.AuthMode = access.AuthAPIAndConfigMap },
			want: []string{"repair: create the entry"},
		},
	})
}

func TestPauses(t *testing.T) {
	paused := func(pauses ...control.Pause) func(*guard.Situation) {
		return func(s *guard.Situation) { s.Pauses = pauses }
	}
	check(t, map[string]row{
		"a pause stops a repair, which is looked at again in two minutes": {
			declared: entries{entry(webDev)}, given: paused(pause("oncall", "upgrade", time.Hour)),
			want: []string{"alert (paused)"}, reason: "oncall paused writes until 2026-03-02T13:00:00Z: upgrade", until: noon.Add(2 * time.Minute),
		},
		"the last pause to expire is named, and the first sets the next look": {
			declared: entries{entry(webDev)}, given: paused(pause("ci", "apply", time.Minute), pause("oncall", "", time.Hour)),
			want: []string{"alert (paused)"}, reason: "oncall paused writes until 2026-03-02T13:00:00Z", until: noon.Add(time.Minute),
		},
		"a revocation passes a pause": {
			live: entries{entry(webDev)}, trigger: guard.Revocation, given: paused(pause("oncall", "", time.Hour)),
			want: []string{"repair: delete the entry"},
		},
		"an expiry passes a pause": {
			live: entries{entry(webDev)}, trigger: guard.Expiry, given: paused(pause("oncall", "", time.Hour)),
			want: []string{"repair: delete the entry"},
		},
	})
}
