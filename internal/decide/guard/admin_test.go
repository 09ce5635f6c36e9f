package guard_test

import (
	"testing"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestTheLastAdminStays(t *testing.T) {
	check(t, map[string]row{
		"the only admin stays although it is not declared": {
			live: entries{entry(webDev, admin)}, want: []string{"alert (last-admin)"}, reason: guard.NoOtherAdmin, severity: drift.Critical,
		},
		"the only admin outlasts a revocation": {
			live: entries{entry(webDev, admin)}, trigger: guard.Revocation, want: []string{"alert (last-admin)"},
		},
		"the only admin is not narrowed to a namespace": {
			declared: entries{entry(webDev).WithScope(admin, access.Namespaces("web"))}, live: entries{entry(webDev, admin)},
			want: []string{"alert (last-admin)"},
		},
		"two undeclared admins do not vouch for each other": {
			live: entries{entry(oncall, admin), entry(webDev, admin)}, want: []string{"alert (last-admin)", "alert (last-admin)"},
		},
		"other removals go ahead": {
			live: entries{entry(oncall, admin), entry(webDev, view)}, want: []string{"alert (last-admin)", "repair: delete the entry"},
		},
		"an admin goes while a declared one works": {
			declared: entries{entry(platformAdmin, admin)}, live: entries{entry(platformAdmin, admin), entry(webDev, admin)},
			want: []string{"repair: delete the entry"},
		},
		"an admin whom the same plan restores counts": {
			declared: entries{entry(platformAdmin, admin)}, live: entries{entry(webDev, admin)},
			want: []string{"repair: create the entry; associate AmazonEKSClusterAdminPolicy (cluster)", "repair: delete the entry"},
		},
		"an admin whose repair another guard stops does not count": {
			declared: entries{entry(platformAdmin, admin)}, live: entries{entry(webDev, admin)},
			given: func(s *guard.Situation) {
				s.Live.Identities[platformAdmin], s.Bindings[platformAdmin] = drift.Identity{Presence: drift.Gone}, drift.Binding{ID: "first"}
			},
			want: []string{"alert (dead-principal)", "alert (last-admin)"},
		},
		"an admin whom IAM could not be asked about is named": {
			declared: entries{entry(platformAdmin, admin)}, live: entries{entry(platformAdmin, admin), entry(webDev, admin)},
			given: func(s *guard.Situation) { s.Live.Identities[platformAdmin] = drift.Identity{Detail: "access denied"} },
			want:  []string{"alert (last-admin)"}, reason: "platform-admin could not be looked up there: access denied",
		},
	})
}

func TestWorkingAdmin(t *testing.T) {
	for name, c := range map[string]struct {
		given func(*guard.Situation)
		want  bool
	}{
		"a declared, live admin whom IAM confirms works": {nil, true},
		"a grant beside the declaration does no harm":    {func(s *guard.Situation) { s.Grants = []control.Grant{{Principal: oncall}} }, true},
		"an admin that is not declared does not count":   {func(s *guard.Situation) { s.Desired.Entries[oncall] = entry(oncall, view) }, false},
		"an admin without an entry does not count":       {func(s *guard.Situation) { s.Live.Records[oncall] = drift.Record{} }, false},
		"an unverified admin does not count":             {func(s *guard.Situation) { s.Live.Identities[oncall] = drift.Identity{} }, false},
		"a recreated admin does not count":               {func(s *guard.Situation) { s.Bindings[oncall] = drift.Binding{ID: "earlier"} }, false},
		"AWS's own admin does not count":                 {func(s *guard.Situation) { s.Live.Owners[oncall] = drift.Owner{Name: "argo"} }, false},
		"an admin whose access ends with a grant does not count": {
			func(s *guard.Situation) { s.Grants = []control.Grant{{Principal: oncall, SoleAccess: true}} }, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "works", situation(entries{entry(oncall, admin)}, entries{entry(oncall, admin)}, c.given).WorkingAdmin(oncall), c.want)
		})
	}
}
