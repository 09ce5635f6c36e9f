package control_test

import (
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/unit"
)

func TestDropAgreed(t *testing.T) {
	for name, c := range map[string]struct {
		accepted    *access.Entry
		wasDeclared bool
		state       desired.State
		changed     bool
		want        *control.Override
	}{
		"an override ends when the sources agree":         {accepted: entry(webDev, edit), state: declare(entry(webDev, edit)), changed: true},
		"an accepted absence ends when the sources agree": {wasDeclared: true, state: declare(), changed: true},
		"an override ends when the sources drop its principal": {
			accepted: entry(webDev, edit), wasDeclared: true, state: declare(), changed: true,
		},
		"an override stays while the sources differ": {
			accepted: entry(webDev, edit), wasDeclared: true, state: declare(entry(webDev, view)),
			want: &control.Override{Entry: entry(webDev, edit), Declared: true},
		},
		"an override of a principal that was never declared stays": {
			accepted: entry(webDev, edit), state: declare(), want: &control.Override{Entry: entry(webDev, edit)},
		},
		"an override notes that its principal has come to be declared": {
			accepted: entry(webDev, edit), state: declare(entry(webDev, view)), changed: true,
			want: &control.Override{Entry: entry(webDev, edit), Declared: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var controls control.Controls
			controls.Accept(webDev, control.Override{Signature: control.Signature{}, Entry: c.accepted, Declared: c.wasDeclared})
			unit.Equal(t, "changed", controls.DropAgreed(c.state), c.changed)
			want := map[access.Principal]control.Override{}
			if c.want != nil {
				want[webDev] = *c.want
			}
			unit.Equal(t, "overrides", controls.Overrides, want)
		})
	}
}

func TestDropAgreedOnTheAuthenticationMode(t *testing.T) {
	for name, c := range map[string]struct {
		accepted, declared access.AuthMode
		ends               bool
	}{
		"it ends when the sources agree":        {access.AuthAPI, access.AuthAPI, true},
		"it ends when the sources ask for none": {access.AuthAPI, "", true},
		"it stays while the sources differ":     {access.AuthAPI, access.AuthAPIAndConfigMap, false},
	} {
		t.Run(name, func(t *testing.T) {
			controls := control.Controls{AuthMode: &control.ModeOverride{Mode: c.accepted}}
			unit.Equal(t, "changed", controls.DropAgreed(desired.State{Settings: desired.Settings{AuthenticationMode: c.declared}}), c.ends)
			unit.Equal(t, "ended", controls.AuthMode == nil, c.ends)
		})
	}
}

func TestDropUndeclaredKeepsOnlyTheOverridesOfDeclaredPrincipals(t *testing.T) {
	controls := control.Controls{Overrides: map[access.Principal]control.Override{webDev: {}, oncall: {}}}
	unit.Equal(t, "changed", controls.DropUndeclared(declare(entry(oncall))), true)
	unit.Equal(t, "left", controls.Principals(), []access.Principal{oncall})
	unit.Equal(t, "changed the second time", controls.DropUndeclared(declare(entry(oncall))), false)
}

func TestSupersede(t *testing.T) {
	trusted := access.Patterns{access.Pattern(pipeline)}.Match
	for name, c := range map[string]struct {
		writer, written access.Principal
		afterAccepting  time.Duration
		ends            bool
	}{
		"a trusted writer's later change ends the override":      {pipeline, webDev, time.Second, true},
		"the change that was accepted does not end the override": {pipeline, webDev, -time.Second, false},
		"a stranger's change does not end the override":          {oncall, webDev, time.Second, false},
		"a change to another entry does not end the override":    {pipeline, oncall, time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			var controls control.Controls
			controls.Accept(webDev, control.Override{Signature: control.Signature{At: noon}, Entry: entry(webDev), Declared: true})
			change := access.Change{Time: noon.Add(c.afterAccepting), Actor: access.Actor{Principal: c.writer}, Principal: c.written}
			unit.Equal(t, "changed", controls.Supersede([]access.Change{change}, desired.State{}, trusted), c.ends)
			unit.Equal(t, "ended", len(controls.Overrides) == 0, c.ends)
		})
	}
}

func TestAcceptedAccessIsLost(t *testing.T) {
	declared := entry(webDev).WithScope(edit, access.Namespaces("web"))
	wider := declared.WithScope(edit, access.Namespaces("web", "api"))
	grouped, renamed := declared.WithIdentity(declared.Username, []string{"ops"}), declared.WithIdentity("root", nil)
	for name, c := range map[string]struct {
		accepted, live *access.Entry
		want           bool
	}{
		"not while it is all there":            {wider, wider, false},
		"not if more is added":                 {wider, entry(webDev, edit), false},
		"not if only declared access is taken": {wider, declared.WithScope(edit, access.Namespaces("api")), false},
		"not if an absence was accepted":       {nil, declared, false},
		"not if less access was accepted":      {entry(webDev), nil, false},
		"with a namespace":                     {wider, declared, true},
		"with a group":                         {grouped, declared, true},
		"with a username":                      {renamed, declared, true},
		"with the entry":                       {wider, nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "lost", control.Override{Entry: c.accepted}.Lost(declared, c.live), c.want)
		})
	}
}

func TestWhichCallsOfAStrangerEndAnAcceptance(t *testing.T) {
	declared := desired.State{Entries: map[access.Principal]*access.Entry{webDev: entry(webDev)}}
	accepted := entry(webDev).WithScope(edit, access.Namespaces("web", "api"))
	associate := func(policy access.Policy, namespaces ...string) access.Change {
		return access.Change{Call: access.AssociatePolicy, Policy: policy, Scope: access.Namespaces(namespaces...)}
	}
	for name, c := range map[string]struct {
		call access.Change
		ends bool
	}{
		"deleting the entry":        {access.Change{Call: access.DeleteEntry}, true},
		"making the entry again":    {access.Change{Call: access.CreateEntry}, true},
		"taking the policy away":    {access.Change{Call: access.DisassociatePolicy, Policy: edit}, true},
		"narrowing the policy":      {associate(edit, "web"), true},
		"moving the policy":         {associate(edit, "web", "db"), true},
		"giving the policy again":   {associate(edit, "web", "api"), true},
		"not widening the policy":   {associate(edit, "web", "api", "db"), false},
		"not giving another policy": {associate(access.Policy("other"), "web"), false},
		"not taking another policy": {access.Change{Call: access.DisassociatePolicy, Policy: "other"}, false},
	} {
		var controls control.Controls
		controls.Accept(webDev, control.Override{Signature: control.Signature{At: noon}, Entry: accepted, Declared: true})
		c.call.Principal, c.call.Time = webDev, noon.Add(time.Second)
		unit.Equal(t, name, controls.Supersede([]access.Change{c.call}, declared, access.Patterns{}.Match), c.ends)
	}
}
