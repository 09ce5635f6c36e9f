package health_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestALongSectionLeavesRoomForTheOthers(t *testing.T) {
	c := in("eu-west-1", 0)
	c.Findings = make([]guard.Verdict, 3000)
	c.Holds = map[access.Principal]*ledger.Hold{"arn:aws:iam::111122223333:role/web-dev": {}}
	lines := health.Fleet{Clusters: []health.Cluster{c}}.Digest(nil).Lines
	if text := fmt.Sprint(lines); len(lines) > 60 || !strings.Contains(text, "and 2950 more") || !strings.Contains(text, "web-dev") {
		t.Errorf("got %q", lines)
	}
}

func TestParseHour(t *testing.T) {
	for text, want := range map[string]health.Hour{"0": 0, "23": 23, "off": health.Never} {
		if got, err := health.ParseHour(text); got != want || err != nil {
			t.Errorf("%q: got %d and %v, want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"24", "-1", "7am"} {
		if _, err := health.ParseHour(text); err == nil {
			t.Errorf("%q is taken for an hour", text)
		}
	}
}

func TestTakeDigest(t *testing.T) {
	for name, c := range map[string]struct {
		last time.Time
		hour health.Hour
		want bool
	}{
		"a digest is made at its hour":        {minute(-15), 12, true},
		"it is not made before its hour":      {minute(-15), 13, false},
		"it is not made twice in a day":       {minute(-300), 7, false},
		"a missed hour is made up for":        {minute(-3000), 13, true},
		"a new stack waits for the next hour": {time.Time{}, 7, false},
		"off makes none":                      {minute(-3000), health.Never, false},
	} {
		t.Run(name, func(t *testing.T) {
			memory := health.Memory{Digested: c.last}
			unit.Equal(t, "made", memory.TakeDigest(c.hour, noon()), c.want)
			unit.Equal(t, "made again a minute later", memory.TakeDigest(c.hour, minute(1)), false)
		})
	}
}

func TestTheDigestOfAnEmptyFleetHasNoSections(t *testing.T) {
	unit.Equal(t, "digest", health.Fleet{}.Digest(nil), health.Digest{
		Title: "daily digest: 0 open, 0 of 0 managed clusters clean", Lines: []string{"Clusters: none"},
	})
}

func TestTheDigestListsAllThatIsOpenOrInForce(t *testing.T) {
	const view access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
	other := func(name access.ClusterARN, state plan.State, reason string) health.Cluster {
		return health.Cluster{Plan: plan.Without(prod+name, state, reason)}
	}
	by := control.Signature{By: "ops"}
	busy := other("", plan.Drift, "")
	busy.Findings = []guard.Verdict{
		{Finding: drift.Finding{Key: drift.Key{Kind: drift.MissingEntry, Principal: webDev}, Severity: drift.Warning}, Guard: guard.Paused},
		{Finding: drift.Finding{Key: drift.Key{Kind: drift.NoAdmin}, Severity: drift.Critical}},
	}
	busy.Fights = map[access.Principal]*ledger.Fight{webDev: {Since: minute(-30)}}
	busy.Holds = map[access.Principal]*ledger.Hold{webDev: {Cause: drift.Cause{By: "terraform-ci"}, Made: minute(-10)}}
	busy.Controls = control.Controls{
		Pauses: control.Pauses{{Signature: by, Until: noon()}, {Signature: by, Until: minute(5)}},
		Grants: []control.Grant{
			{Signature: by, Principal: webDev, Policy: view, Scope: access.ClusterScope(), Until: minute(60)},
			{Signature: by, Principal: webDev, Policy: view, Scope: access.ClusterScope(), Until: noon()},
		},
		Revocations: map[access.Principal]control.Signature{webDev: {By: "oncall", Reason: "leaked credentials"}},
		Overrides: map[access.Principal]control.Override{
			webDev: {Signature: by}, webDev + "-2": {Signature: by, Until: minute(90)}, webDev + "-3": {Signature: by, Until: noon()},
		},
		AuthMode: &control.ModeOverride{Signature: by, Mode: access.AuthAPI},
	}
	fleet := health.Fleet{
		Now: noon(), Pauses: control.Pauses{{Signature: by, Until: minute(30)}},
		Unlisted: []health.Gap{{Account: "444455556666", Reason: "denied"}},
		Clusters: []health.Cluster{
			busy, other("-a", plan.Unknown, "timed out"), other("-b", plan.NotCovered, ""),
			other("-c", plan.Unmanaged, ""), other("-d", plan.Clean, ""),
		},
	}
	digest := fleet.Digest([]health.BrokenPath{{Since: minute(-60)}})
	unit.Equal(t, "title", digest.Title, "daily digest: 3 open, 1 of 4 managed clusters clean, and there may be more")
	unit.Equal(t, "text", strings.Join(digest.Lines, "\n"), `Clusters: 1 clean, 1 drift, 1 unknown, 1 not covered, 1 unmanaged

Not fully watched (4)
- account 444455556666 is not listed: denied
- no events from any account or region, reported 2026-03-02 11:00Z
- prod-a (111122223333, eu-west-1) is unknown: timed out
- prod-b (111122223333, eu-west-1) uses only aws-auth

Open findings (2)
- critical, prod (111122223333, eu-west-1): no working access entry holds cluster admin
- warning, prod (111122223333, eu-west-1): web-dev: the access entry is missing (paused)

Fights with another writer (1)
- prod (111122223333, eu-west-1): web-dev, since 2026-03-02 11:30Z

Pauses (2)
- every cluster: until 2026-03-02 12:30Z, by ops
- prod (111122223333, eu-west-1): until 2026-03-02 12:05Z, by ops

Grants (2)
- prod (111122223333, eu-west-1): AmazonEKSViewPolicy (cluster) for web-dev, until 2026-03-02 13:00Z, by ops
- prod (111122223333, eu-west-1): AmazonEKSViewPolicy (cluster) for web-dev, expired 2026-03-02 12:00Z and not yet seen to be gone, by ops

Revocations (1)
- prod (111122223333, eu-west-1): web-dev, by oncall: leaked credentials

Held until desired state is pushed (1)
- prod (111122223333, eu-west-1): web-dev, as terraform-ci left it at 2026-03-02 11:50Z

Accepted until desired state agrees (4)
- prod (111122223333, eu-west-1): web-dev, by ops
- prod (111122223333, eu-west-1): web-dev-2, ends 2026-03-02 13:30Z, by ops
- prod (111122223333, eu-west-1): web-dev-3, ended 2026-03-02 12:00Z, by ops
- prod (111122223333, eu-west-1): authentication mode API, by ops`)
}
