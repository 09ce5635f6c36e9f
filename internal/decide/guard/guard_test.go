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

func TestARepairThatNothingForbidsSaysWhyItIsMade(t *testing.T) {
	check(t, map[string]row{
		"lost access is given back": {
			declared: entries{entry(webDev, view)},
			want:     []string{"repair: create the entry; associate AmazonEKSViewPolicy (cluster)"},
			reason:   "mode enforce gives declared access back",
		},
		"undeclared access is taken away": {
			live: entries{entry(webDev)}, want: []string{"repair: delete the entry"}, reason: "mode enforce takes away what is not declared",
		},
		"a revoked principal's entry is deleted": {
			live: entries{entry(webDev)}, trigger: guard.Revocation,
			want: []string{"repair: delete the entry"}, reason: "the principal is revoked", severity: drift.Warning,
		},
		"an expired grant's entry is deleted": {
			live: entries{entry(webDev)}, trigger: guard.Expiry, want: []string{"repair: delete the entry"}, reason: "a temporary grant has expired",
		},
		"a node group's entry is made although nothing declares it": {
			wanted: &access.Entry{Principal: workers, Type: access.EC2Linux},
			given: func(s *guard.Situation) {
				s.Live.Records[workers], s.Live.Owners[workers] = drift.Record{}, drift.Owner{Name: "node group blue", NodeType: access.EC2Linux}
			},
			want: []string{"repair: create the entry"}, reason: "node group blue needs this entry",
		},
	})
}

// In each case two neighbours in the list of guards would both stop the repair, and the earlier one gives the reason.
func TestTheOrderOfTheGuards(t *testing.T) {
	node := &access.Entry{Principal: webDev, Type: access.EC2Linux}
	ownedByAWS := func(s *guard.Situation) { s.Live.Owners[webDev] = drift.Owner{Name: "capability argo"} }
	gone := func(s *guard.Situation) { s.Live.Identities[webDev] = drift.Identity{Presence: drift.Gone} }
	paused := func(s *guard.Situation) { s.Pauses = control.Pauses{pause("oncall", "", time.Minute)} }
	masking := func(s *guard.Situation) {
		s.Desired.BaselineOnly[webDev], s.Live.Cluster.AuthMode = true, access.AuthAPIAndConfigMap
	}
	alertMode := func(s *guard.Situation) { s.Desired.Settings.Mode = desired.Alert }
	both := func(a, b func(*guard.Situation)) func(*guard.Situation) {
		return func(s *guard.Situation) { a(s); b(s) }
	}
	check(t, map[string]row{
		"the wait for a cause comes before manual repairs": {
			declared: entries{entry(webDev)}, live: entries{node},
			delay: &guard.Delay{Action: guard.Wait, Guard: guard.Settling, BeforeGuards: true}, want: []string{"wait (settle)"},
		},
		"manual repairs come before protection": {
			declared: entries{entry(webDev)}, live: entries{node}, given: ownedByAWS, want: []string{"alert (manual)"},
		},
		"protection comes before identity": {
			declared: entries{entry(webDev)}, given: both(ownedByAWS, gone), want: []string{"alert (protected)"},
		},
		"identity comes before the mode": {
			declared: entries{entry(webDev)}, given: both(gone, alertMode), want: []string{"alert (dead-principal)"},
		},
		"the mode comes before aws-auth": {declared: entries{entry(webDev)}, given: both(alertMode, masking), want: []string{"alert (mode)"}},
		"aws-auth comes before a pause": {
			declared: entries{entry(webDev)}, given: both(masking, paused), want: []string{"alert (masks-aws-auth)"},
		},
		"a pause comes before the other delays": {
			declared: entries{entry(webDev)}, given: paused, delay: &guard.Delay{Action: guard.Wait, Guard: guard.Fight},
			want: []string{"alert (paused)"}, until: noon.Add(time.Minute),
		},
		"the other delays come before the last admin": {
			live: entries{entry(webDev, admin)}, delay: &guard.Delay{Action: guard.Alert, Guard: guard.WriteFailed},
			want: []string{"alert (write-failed)"},
		},
		"the last admin comes before the removal limit": {
			live: entries{entry(webDev, admin)}, given: func(s *guard.Situation) { s.Desired.Settings.MaxRemovals = new(0) },
			want: []string{"alert (last-admin)"},
		},
	})
}

func TestDecideLeavesItsCasesAlone(t *testing.T) {
	build := func() []guard.Case {
		return []guard.Case{guard.NewCase(drift.Differences(nil, entry(webDev, admin))[0], guard.Revocation)}
	}
	cases := build()
	guard.Decide(situation(nil, entries{entry(webDev, admin)}, nil), cases)
	unit.Equal(t, "cases", cases, build())
}
