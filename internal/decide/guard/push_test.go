package guard_test

import (
	"fmt"
	"testing"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

func state(declared ...*access.Entry) desired.State { return situation(declared, nil, nil).Desired }

func TestCheckPush(t *testing.T) {
	own := desired.Stored{Cluster: prod, Documents: []desired.Document{{}}}
	for name, c := range map[string]struct {
		next          desired.Stored
		before, after desired.State
		// Of the principals that the push drops, live still have an entry and gone have none.
		live, gone int
		want       string
	}{
		"dropping the last admin is refused": {
			next: own, before: state(entry(oncall, admin)), after: state(entry(oncall, view)), want: "no cluster admin declared",
		},
		"one admin may take another's place": {
			next: own, before: state(entry(oncall, admin)), after: state(entry(platformAdmin, admin)),
		},
		"a cluster that declared no admin needs none": {next: own, before: state(entry(webDev))},
		"five live entries may be dropped":            {next: own, live: 5},
		"six live entries may not":                    {next: own, live: 6, gone: 2, want: "stop declaring 6 entries that are still live"},
		"entries that are gone do not count":          {next: own, live: 5, gone: 20},
		"forgetting the last source removes nothing":  {next: desired.Stored{Cluster: prod}, before: state(entry(oncall, admin)), live: 6},
		"a baseline is not checked by itself": {
			next: desired.Stored{Cluster: "arn:aws:eks:*:*:cluster/*", Documents: own.Documents}, before: state(entry(oncall, admin)), live: 6,
		},
	} {
		t.Run(name, func(t *testing.T) {
			change, live := desired.Change{Next: c.next, Before: c.before, After: c.after}, map[access.Principal]bool{}
			for i := range c.live + c.gone {
				p := access.Principal(fmt.Sprint(webDev, i))
				change.Entries, live[p] = append(change.Entries, desired.EntryChange{Principal: p, Before: entry(p)}), i < c.live
			}
			refuses(t, guard.CheckPush(change, func(p access.Principal) bool { return live[p] }), c.want)
		})
	}
}

func TestCheckGap(t *testing.T) {
	// changes returns a change to web-dev's declaration, under mode enforce.
	changes := func(before, after *access.Entry) desired.Change {
		return desired.Change{
			Before: state(before), After: state(after), Entries: []desired.EntryChange{{Principal: webDev, Before: before, After: after}},
		}
	}
	settings := func(before, after desired.Settings) desired.Change {
		return desired.Change{Before: desired.State{Settings: before}, After: desired.State{Settings: after}}
	}
	repair, enforce := desired.Settings{Mode: desired.Repair}, desired.Settings{Mode: desired.Enforce}
	lenient := desired.Settings{Mode: desired.Enforce, MaxRemovals: new(9)}
	for name, c := range map[string]struct {
		first, then     desired.Change
		startsEnforcing bool
		want            string
	}{
		"below enforce a gap does no harm": {first: settings(enforce, repair), then: settings(repair, enforce)},
		"enforce may not start before entries that follow": {
			settings(repair, enforce), changes(entry(webDev), entry(webDev, view)), true, "would start enforce before",
		},
		"enforce may not start before settings that follow": {settings(repair, enforce), settings(enforce, lenient), true, "would start enforce"},
		"enforce may start if nothing follows":              {settings(repair, enforce), settings(enforce, enforce), true, ""},
		"both may not change the settings": {
			settings(enforce, lenient), settings(lenient, enforce), false, "settings enforced before",
		},
		"the first may not take what the second gives back": {
			changes(entry(webDev, view), entry(webDev)), changes(entry(webDev), entry(webDev, view)),
			false, "would take access from " + string(webDev),
		},
		"the first may take what stays taken": {
			first: changes(entry(webDev, view), entry(webDev)), then: desired.Change{Before: state(entry(webDev)), After: state(entry(webDev))},
		},
		"the first may give access": {
			first: changes(entry(webDev), entry(webDev, view)), then: changes(entry(webDev, view), entry(webDev, edit)),
		},
	} {
		t.Run(name, func(t *testing.T) { refuses(t, guard.CheckGap(c.first, c.then, c.startsEnforcing), c.want) })
	}
}

func TestCheckWriters(t *testing.T) {
	for name, c := range map[string]struct {
		origin   desired.Origin
		settings desired.Settings
		want     string
	}{
		"Terraform in mode repair needs a trusted writer": {
			desired.FromTerraform, desired.Settings{Mode: desired.Repair}, "source platform comes from Terraform, and in mode repair",
		},
		"Terraform with a trusted writer passes": {
			desired.FromTerraform, desired.Settings{Mode: desired.Enforce, TrustedWriters: access.Patterns{"*"}}, "",
		},
		"Terraform in mode alert passes": {desired.FromTerraform, desired.Settings{}, ""},
		"any other source passes":        {"", desired.Settings{Mode: desired.Enforce}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			next := desired.Stored{Documents: []desired.Document{{Source: "default"}, {Source: "platform", Origin: c.origin}}}
			refuses(t, guard.CheckWriters(desired.Change{Next: next, After: desired.State{Settings: c.settings}}), c.want)
		})
	}
}
