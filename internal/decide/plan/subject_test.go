package plan_test

import (
	"testing"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestWhatAPrincipalShouldHave(t *testing.T) {
	owning := grant(minute(60))
	owning.OwnsEntry = true
	for name, c := range map[string]struct {
		stored   desired.Stored
		controls control.Controls
		live     drift.Live
		want     []string
	}{
		"an ignored principal is not compared": {own(ignoresWebDev, entry(webDev, view)), control.Controls{}, read(entry(webDev, edit)), nil},
		"an accepted entry is no drift": {
			own(enforce, entry(webDev, view)), accepting(entry(webDev, edit)), read(entry(webDev, edit)), nil,
		},
		"a revocation comes before a declaration": {
			own(enforce, entry(webDev)), revoking(webDev), read(entry(webDev)), []string{"web-dev undeclared-entry repair for revocation"},
		},
		"a revocation comes before an ignore pattern": {
			own(ignoresWebDev), revoking(webDev), read(entry(webDev)), []string{"web-dev undeclared-entry repair for revocation"},
		},
		"a revoked principal's entry is not missed": {own(enforce, entry(webDev)), revoking(webDev), noEntry(), nil},
		"granted access is no drift": {
			own(enforce, entry(webDev, view)), granting(grant(minute(60))), read(entry(webDev, view, edit)), nil,
		},
		"granted access that is lost comes back": {
			own(enforce, entry(webDev)), granting(grant(minute(60))), read(entry(webDev)), []string{"web-dev missing-association repair"},
		},
		"an entry that a grant made is no drift": {own(enforce), granting(owning), read(entry(webDev, edit)), nil},
		"a grant does not declare an entry that was there before": {
			own(enforce), granting(grant(minute(60))), read(entry(webDev, view, edit)), []string{"web-dev undeclared-entry alert (protected)"},
		},
		"an expired grant is taken away, once": {
			own(enforce, entry(webDev)), granting(grant(noon)), read(entry(webDev, edit)), []string{"web-dev extra-association repair for expiry"},
		},
		"a grant expires on an unmanaged cluster too": {
			unmanaged(), granting(grant(noon)), read(entry(webDev, view, edit)), []string{"web-dev extra-association repair for expiry"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := plan.Decide(known(c.stored, c.controls), nil, c.live, control.Run{Actor: control.Person("oncall"), Now: noon})
			unit.Equal(t, "findings", brief(d.Findings), c.want)
		})
	}
}

// In each case the edit policy is declared in web and lost there, and its grant in api has expired.
func TestAnExpiryThatTheStackCannotCarryOut(t *testing.T) {
	editor := func(namespace string) *access.Entry {
		return entry(webDev).WithScope(edit, access.Namespaces(namespace))
	}
	const blocked = "web-dev extra-association alert (max-mode) for expiry"
	for name, c := range map[string]struct {
		maxMode desired.Mode
		pauses  control.Pauses
		want    []string
	}{
		"does not hide lost access that the stack can give back": {desired.Repair, nil, []string{"web-dev scope-changed repair (max-mode)"}},
		"is reported if the stack may write nothing": {
			desired.Alert, nil, []string{blocked, "web-dev scope-changed alert (max-mode)"},
		},
		"is reported during a pause": {
			desired.Repair, control.Pauses{{Until: minute(60)}}, []string{blocked, "web-dev scope-changed alert (paused)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			expired := control.Grant{Principal: webDev, Policy: edit, Scope: access.Namespaces("api"), Until: noon}
			in := known(own(enforce, editor("web")), control.Controls{Grants: []control.Grant{expired}, Pauses: c.pauses})
			in.Stack.Settings.MaxMode = c.maxMode
			events := &plan.Events{Changes: []access.Change{event(stranger, access.AssociatePolicy, webDev, edit, noon)}}
			unit.Equal(t, "findings", brief(plan.Decide(in, events, read(editor("api")), stackAt(noon)).Findings), c.want)
		})
	}
}

func TestAnExpiryIsReportedWhereNoAccessMayBeGivenBack(t *testing.T) {
	for name, identity := range map[string]drift.Identity{
		"the principal is unverified": {},
		"the principal was recreated": {Presence: drift.Present, ID: "second"},
	} {
		t.Run(name, func(t *testing.T) {
			expired := control.Grant{Principal: webDev, Policy: edit, Scope: access.Namespaces("api"), Until: noon}
			in := known(own(enforce, entry(webDev).WithScope(edit, access.Namespaces("web"))), granting(expired))
			in.Stack.Settings.MaxMode = desired.Repair
			live := read(entry(webDev).WithScope(edit, access.Namespaces("api")))
			live.Identities[webDev] = identity
			findings := brief(plan.Decide(in, nil, live, stackAt(noon)).Findings)
			unit.Equal(t, "the first finding", findings[0], "web-dev extra-association alert (max-mode) for expiry")
		})
	}
}
