package control_test

import (
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/sim/unit"
)

// editGrant gives web-dev the edit policy in a namespace, until some time after noon.
func editGrant(namespace string, left time.Duration) control.Grant {
	return control.Grant{Principal: webDev, Policy: edit, Scope: access.Namespaces(namespace), Until: noon.Add(left)}
}

func owning(g control.Grant) control.Grant {
	g.OwnsEntry = true
	return g
}

func withPrior(g control.Grant, namespace string) control.Grant {
	g.Prior = access.Namespaces(namespace)
	return g
}

func TestAGrantExpiresAtItsTime(t *testing.T) {
	unit.Equal(t, "expired a moment before", editGrant("web", time.Nanosecond).Expired(noon), false)
	unit.Equal(t, "expired at its time", editGrant("web", 0).Expired(noon), true)
}

func TestAddGrant(t *testing.T) {
	for name, c := range map[string]struct {
		earlier        []control.Grant
		declared, live *access.Entry
		owns           bool
		prior          access.Scope
	}{
		"a grant without a live entry owns the entry":  {owns: true},
		"a grant on an existing entry does not own it": {live: entry(webDev, view)},
		"declared access is not remembered as prior":   {declared: editor("api"), live: editor("api")},
		"undeclared access is remembered as prior":     {live: editor("api"), prior: access.Namespaces("api")},
		"an overlapping grant does not take the earlier grant's access for prior": {
			earlier: []control.Grant{owning(editGrant("api", time.Hour))}, live: editor("api"), owns: true,
		},
		"an overlapping grant keeps the earlier record of prior access": {
			earlier: []control.Grant{withPrior(editGrant("api", time.Hour), "jobs")}, live: editor("api", "jobs"), prior: access.Namespaces("jobs"),
		},
		"a grant of another policy passes on only who owns the entry": {
			earlier: []control.Grant{{Principal: webDev, Policy: view, OwnsEntry: true, Prior: access.Namespaces("jobs")}},
			live:    entry(webDev, view), owns: true,
		},
		"another principal's grant passes nothing on": {
			earlier: []control.Grant{{Principal: oncall, Policy: edit, OwnsEntry: true}}, live: entry(webDev),
		},
	} {
		t.Run(name, func(t *testing.T) {
			controls := control.Controls{Grants: c.earlier}
			controls.AddGrant(editGrant("web", time.Hour), c.declared, c.live)
			want := editGrant("web", time.Hour)
			want.OwnsEntry, want.Prior = c.owns, c.prior
			unit.Equal(t, "added", controls.Grants[len(c.earlier):], []control.Grant{want})
		})
	}
}

func TestWithGrants(t *testing.T) {
	for name, c := range map[string]struct {
		grants      []control.Grant
		entry, want *access.Entry
	}{
		"a grant makes an entry where there is none": {[]control.Grant{editGrant("web", time.Hour)}, nil, editor("web")},
		"grants unite with the entry's own scope": {
			[]control.Grant{editGrant("web", time.Hour), editGrant("api", time.Hour)}, editor("jobs"), editor("api", "jobs", "web"),
		},
		"an expired grant gives nothing":          {[]control.Grant{editGrant("web", 0)}, nil, nil},
		"another principal's grant gives nothing": {[]control.Grant{{Principal: oncall, Policy: edit, Until: noon.Add(time.Hour)}}, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "entry", control.Controls{Grants: c.grants}.WithGrants(webDev, c.entry, noon), c.want)
		})
	}
}

func TestAfterExpiry(t *testing.T) {
	for name, c := range map[string]struct {
		grants               []control.Grant
		declared, live, want *access.Entry
	}{
		"a grant in force loses nothing":       {grants: []control.Grant{editGrant("web", time.Hour)}, live: editor("web"), want: editor("web")},
		"an entry that is gone stays gone":     {grants: []control.Grant{editGrant("web", 0)}, declared: editor("api")},
		"an entry that the grant made goes":    {grants: []control.Grant{owning(editGrant("web", 0))}, live: editor("web")},
		"an entry that was there before stays": {grants: []control.Grant{editGrant("web", 0)}, live: editor("web"), want: entry(webDev)},
		"declared access stays": {
			grants: []control.Grant{editGrant("web", 0)}, declared: editor("api"), live: editor("api", "web"), want: editor("api"),
		},
		"prior access stays": {
			grants: []control.Grant{withPrior(editGrant("web", 0), "api")}, live: editor("api", "web"), want: editor("api"),
		},
		"another grant's access stays": {
			grants: []control.Grant{owning(editGrant("web", 0)), owning(editGrant("api", time.Hour))},
			live:   editor("api", "web"), want: editor("api"),
		},
		"an entry that the grant made stays once it is declared": {
			grants: []control.Grant{owning(editGrant("web", 0))}, declared: entry(webDev), live: editor("web"), want: entry(webDev),
		},
		"an entry that has been given another policy since stays": {
			grants: []control.Grant{owning(editGrant("web", 0))},
			live:   editor("web").WithScope(view, access.ClusterScope()), want: entry(webDev, view),
		},
		"an expiry gives no lost access back": {
			grants: []control.Grant{editGrant("web", 0)}, declared: editor("api"), live: editor("web"), want: entry(webDev),
		},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "entry", control.Controls{Grants: c.grants}.AfterExpiry(webDev, c.declared, c.live, noon), c.want)
		})
	}
}

func TestEndGrants(t *testing.T) {
	for name, c := range map[string]struct {
		grant control.Grant
		found bool
		until time.Time
	}{
		"a grant in force expires now":           {editGrant("web", time.Hour), true, noon},
		"an expired grant keeps its time":        {editGrant("web", -time.Hour), true, noon.Add(-time.Hour)},
		"another principal's grant is not ended": {control.Grant{Principal: oncall, Until: noon.Add(time.Hour)}, false, noon.Add(time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			controls := control.Controls{Grants: []control.Grant{c.grant}}
			unit.Equal(t, "found", controls.EndGrants(webDev, noon), c.found)
			unit.Equal(t, "until", controls.Grants[0].Until, c.until)
		})
	}
}

func TestEndGrantsBeyond(t *testing.T) {
	for name, c := range map[string]struct {
		grant control.Grant
		entry *access.Entry
		ended bool
		until time.Time
	}{
		"a grant that gives more than the entry has ends": {editGrant("web", time.Hour), editor("api"), true, noon},
		"every grant gives more than no entry":            {editGrant("web", time.Hour), nil, true, noon},
		"a grant that the entry covers goes on":           {editGrant("web", time.Hour), editor("web"), false, noon.Add(time.Hour)},
		"an expired grant is not ended again":             {editGrant("web", -time.Hour), nil, false, noon.Add(-time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			controls := control.Controls{Grants: []control.Grant{c.grant}}
			unit.Equal(t, "ended", controls.EndGrantsBeyond(webDev, c.entry, noon), c.ended)
			unit.Equal(t, "until", controls.Grants[0].Until, c.until)
		})
	}
}
