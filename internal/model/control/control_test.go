package control_test

import (
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/sim/unit"
)

func TestChangingACloneLeavesTheControlsAlone(t *testing.T) {
	build := func() control.Controls {
		return control.Controls{
			Pauses:      control.Pauses{{Until: noon}},
			Grants:      []control.Grant{{Principal: webDev, Until: noon.Add(time.Hour)}},
			Revocations: map[access.Principal]control.Signature{oncall: {By: "platform-admin"}},
			Overrides:   map[access.Principal]control.Override{webDev: {Entry: entry(webDev)}},
			AuthMode:    &control.ModeOverride{Mode: access.AuthAPI},
		}
	}
	controls := build()
	clone := controls.Clone()
	unit.Equal(t, "the clone", clone, build())
	clone.Pauses[0].Until = noon.Add(time.Hour)
	clone.Revoke(webDev, control.Signature{At: noon})
	clone.Lift(oncall)
	clone.DropAgreed(declare())
	unit.Equal(t, "the original", controls, build())
}

func TestRevokeEndsGrantsAndOverridesUnderEverySpelling(t *testing.T) {
	later := noon.Add(time.Hour)
	controls := control.Controls{
		Grants:    []control.Grant{{Principal: webDevPath, Until: later}, {Principal: oncall, Until: later}},
		Overrides: map[access.Principal]control.Override{webDevPath: {}, oncall: {}},
	}
	signature := control.Signature{By: "platform-admin", Reason: "leaked credentials", At: noon}
	controls.Revoke(webDev, signature)
	unit.Equal(t, "controls", controls, control.Controls{
		Grants:      []control.Grant{{Principal: webDevPath, Until: noon}, {Principal: oncall, Until: later}},
		Overrides:   map[access.Principal]control.Override{oncall: {}},
		Revocations: map[access.Principal]control.Signature{webDev: signature},
	})
}

func TestARevocationIsFoundAndLiftedByName(t *testing.T) {
	for name, c := range map[string]struct {
		asked access.Principal
		by    string
	}{
		"the same ARN is revoked":                         {webDev, "platform-admin"},
		"another path and case is revoked too":            {webDevPath, "platform-admin"},
		"another role is not revoked":                     {oncall, ""},
		"a user of the same name is not revoked":          {"arn:aws:iam::111122223333:user/web-dev", ""},
		"the same name in another account is not revoked": {"arn:aws:iam::444455556666:role/web-dev", ""},
	} {
		t.Run(name, func(t *testing.T) {
			controls := control.Controls{Revocations: map[access.Principal]control.Signature{webDev: {By: "platform-admin"}}}
			signature, revoked := controls.Revocation(c.asked)
			unit.Equal(t, "revoked", revoked, c.by != "")
			unit.Equal(t, "revoked by", signature.By, c.by)
			unit.Equal(t, "lifted", controls.Lift(c.asked), c.by != "")
			unit.Equal(t, "the revocation remains", len(controls.Revocations) == 1, c.by == "")
		})
	}
}

func TestPrincipalsListsEveryoneNamedOnceAndSorted(t *testing.T) {
	controls := control.Controls{
		Grants:      []control.Grant{{Principal: webDev}, {Principal: webDev}},
		Revocations: map[access.Principal]control.Signature{pipeline: {}},
		Overrides:   map[access.Principal]control.Override{oncall: {}},
	}
	unit.Equal(t, "principals", controls.Principals(), []access.Principal{oncall, pipeline, webDev})
}

func TestApplyTo(t *testing.T) {
	type overrides = map[access.Principal]control.Override
	type revocations = map[access.Principal]control.Signature
	for name, c := range map[string]struct {
		declared []*access.Entry
		controls control.Controls
		want     []*access.Entry
	}{
		"an accepted entry replaces the declared one": {
			[]*access.Entry{entry(webDev, view)},
			control.Controls{Overrides: overrides{webDev: {Entry: entry(webDev, edit)}}},
			[]*access.Entry{entry(webDev, edit)},
		},
		"an accepted absence undeclares the principal": {
			[]*access.Entry{entry(webDev, view)}, control.Controls{Overrides: overrides{webDev: {}}}, nil,
		},
		"a revocation undeclares any spelling, and nobody else": {
			[]*access.Entry{entry(webDevPath), entry(oncall)},
			control.Controls{Revocations: revocations{webDev: {}}}, []*access.Entry{entry(oncall)},
		},
		"a revocation wins over an acceptance": {
			nil, control.Controls{Overrides: overrides{webDev: {Entry: entry(webDev)}}, Revocations: revocations{webDev: {}}}, nil,
		},
		"a grant declares nothing": {
			nil, control.Controls{Grants: []control.Grant{{Principal: oncall, Policy: edit, Scope: access.ClusterScope()}}}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := declare(c.declared...)
			unit.Equal(t, "desired", c.controls.ApplyTo(state), declare(c.want...))
			unit.Equal(t, "the given state", state, declare(c.declared...))
		})
	}
	t.Run("an accepted authentication mode replaces the declared one", func(t *testing.T) {
		state := declare()
		state.Settings.AuthenticationMode = access.AuthAPIAndConfigMap
		controls := control.Controls{AuthMode: &control.ModeOverride{Mode: access.AuthAPI}}
		unit.Equal(t, "mode", controls.ApplyTo(state).Settings.AuthenticationMode, access.AuthAPI)
	})
}

func TestOfTwoRevocationsOfOneNameTheLatestCounts(t *testing.T) {
	first := control.Signature{By: "oncall", At: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
	second := control.Signature{By: "platform-admin", At: first.At.Add(time.Minute)}
	var c control.Controls
	c.Revoke("arn:aws:iam::111122223333:role/web-dev", first)
	c.Revoke("arn:aws:iam::111122223333:role/team/Web-Dev", second)
	for range 20 {
		if got, _ := c.Revocation("arn:aws:iam::111122223333:role/web-dev"); got != second {
			t.Fatalf("got %+v, want %+v", got, second)
		}
	}
}
