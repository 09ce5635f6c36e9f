package plan_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/unit"
)

type sightings = map[access.Principal]ledger.Sighting

// In each case an audit at noon saw web-dev with the view policy, and a run read web-dev at another time.
func TestLastRead(t *testing.T) {
	for name, c := range map[string]struct {
		entry *access.Entry
		at    time.Time
		want  sightings
	}{
		"a later run wins":                   {entry(webDev, edit), minute(1), sightings{webDev: {Entry: entry(webDev, edit), At: minute(1)}}},
		"an earlier run does not":            {entry(webDev, edit), minute(-1), sightings{webDev: {Entry: entry(webDev, view), At: noon}}},
		"an entry that has gone is left out": {nil, minute(1), sightings{}},
	} {
		t.Run(name, func(t *testing.T) {
			l := remembering(ledger.Memory{Recent: ledger.Recent{Seen: &ledger.Sighting{Entry: c.entry, At: c.at}}})
			unit.Equal(t, "last read", input(own(enforce), control.Controls{}, l).LastRead(whole(entry(webDev, view)), noon), c.want)
		})
	}
}

func TestSweep(t *testing.T) {
	const serviceLinked access.Principal = "arn:aws:iam::111122223333:role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"
	justWebDev := principals{webDev}
	for name, c := range map[string]struct {
		settings             desired.Settings
		controls             control.Controls
		known                *access.Entry
		listed, admins, want principals
	}{
		"an entry that is as it was is no suspect": {known: entry(webDev, view), listed: justWebDev},
		"an admin who still is one is no suspect":  {known: entry(webDev, admin), listed: justWebDev, admins: justWebDev},
		"the admin policy in a namespace is listed too": {
			known: entry(webDev).WithScope(admin, access.Namespaces("web")), listed: justWebDev, admins: justWebDev,
		},
		"an entry that came is a suspect":         {listed: justWebDev, want: justWebDev},
		"an entry that went is a suspect":         {known: entry(webDev), want: justWebDev},
		"a new admin is a suspect":                {known: entry(webDev), listed: justWebDev, admins: justWebDev, want: justWebDev},
		"a former admin is a suspect":             {known: entry(webDev, admin), listed: justWebDev, want: justWebDev},
		"a service-linked role is no suspect":     {listed: principals{serviceLinked}},
		"an ignored principal is no suspect":      {settings: ignoresWebDev, listed: justWebDev},
		"a revoked one is, even if it is ignored": {settings: ignoresWebDev, controls: revoking(webDev), listed: justWebDev, want: justWebDev},
	} {
		t.Run(name, func(t *testing.T) {
			before := sightings{}
			if c.known != nil {
				before[webDev] = ledger.Sighting{Entry: c.known}
			}
			unit.Equal(t, "suspects", input(own(c.settings), c.controls, ledger.Ledger{}).Sweep(before, c.listed, c.admins), c.want)
		})
	}
}
