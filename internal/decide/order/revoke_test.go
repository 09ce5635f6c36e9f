package order_test

import (
	"errors"
	"testing"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestRevoke(t *testing.T) {
	const iamRemains = "its IAM rights remain"
	revoke, deleted := oncall.Revoke(webDev, false), []string{"delete the entry"}
	check(t, map[string]row{
		"it deletes a declared entry, even while paused": {
			order: revoke, declared: entry(webDev), live: entry(webDev), given: paused, steps: deleted, severity: drift.Warning,
			warnings: []string{"source team still declares it", iamRemains},
		},
		"it finds the entry under another path and case": {
			order: revoke, live: entry("arn:aws:iam::111122223333:role/teams/Web-Dev"), steps: deleted, severity: drift.Warning,
			warnings: []string{iamRemains},
		},
		"it is refused for AWS's own role, even without an entry": {
			order: oncall.Revoke(webDev, true), given: ownedByAWS, refusal: "AWS manages",
		},
		"it is refused for the last admin": {
			order: revoke, live: entry(webDev, admin), given: noOtherAdmin, refusal: guard.NoOtherAdmin,
		},
		"--force passes the last admin": {
			order: oncall.Revoke(webDev, true), live: entry(webDev, admin), given: noOtherAdmin, steps: deleted, severity: drift.Warning,
			warnings: []string{iamRemains},
		},
		"it says that a trusted writer is no longer trusted": {
			order: revoke, live: entry(webDev), steps: deleted, severity: drift.Warning, warnings: []string{"is not trusted", iamRemains},
			given: func(f *order.Facts) { f.Declared.Settings.TrustedWriters = access.Patterns{access.Pattern(webDev)} },
		},
		"it warns of a node": {
			order: revoke, live: node(), steps: deleted, severity: drift.Warning, warnings: []string{"machines lose the cluster", iamRemains},
		},
		"it warns of a break-glass entry": {
			order: revoke, live: entry(webDev), given: func(f *order.Facts) { f.Declared.BreakGlass = map[access.Principal]bool{webDev: true} },
			steps: deleted, severity: drift.Warning, warnings: []string{"break-glass", iamRemains},
		},
		"it warns when no entry has the name": {order: revoke, severity: drift.Warning, warnings: []string{"no entry has this name", iamRemains}},
		"it warns when the stack could not delete the entry again": {
			order: revoke, live: entry(webDev), given: func(f *order.Facts) { f.Stack.Settings.MaxMode = desired.Alert },
			steps: deleted, severity: drift.Warning, warnings: []string{"will not be deleted by itself", iamRemains},
		},
		"on a cluster without entries it warns only of aws-auth": {
			order: revoke, given: func(f *order.Facts) { f.Live.Cluster.AuthMode = access.AuthConfigMap },
			severity: drift.Warning, warnings: []string{"aws-auth may still admit", iamRemains},
		},
	})
	t.Run("it is recorded with its author, and reads every spelling", func(t *testing.T) {
		d := decide(t, revoke, facts(nil, entry(webDev), nil))
		unit.Equal(t, "revocations", d.Controls.Revocations, map[access.Principal]control.Signature{webDev: signature})
		unit.Equal(t, "withdrawn if EKS refuses", d.Tentative, false)
		unit.Equal(t, "any spelling", revoke.AnySpelling, true)
	})
}

func TestLift(t *testing.T) {
	t.Run("it ends the revocation, and leaves the writes to the next run", func(t *testing.T) {
		d := decide(t, oncall.Lift(webDev), facts(entry(webDev), nil, revoked))
		unit.Equal(t, "revocations", len(d.Controls.Revocations), 0)
		unit.Equal(t, "steps", d.Steps, nil)
		unit.Equal(t, "summary", d.Summary, "lifted the revocation of web-dev")
	})
	t.Run("it is refused where nothing is revoked", func(t *testing.T) {
		if _, err := oncall.Lift(webDev).Decide(facts(nil, nil, nil)); !errors.Is(err, order.ErrNotRevoked) {
			t.Errorf("got %v", err)
		}
	})
}
