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
		want          string
	}{
		"dropping the last admin is refused": {
			next: own, before: state(entry(oncall, admin)), after: state(entry(oncall, view)), want: "no cluster admin declared",
		},
		"one admin may take another's place": {
			next: own, before: state(entry(oncall, admin)), after: state(entry(platformAdmin, admin)),
		},
		"a cluster that declared no admin needs none": {next: own, before: state(entry(webDev))},
		"forgetting the last source removes nothing":  {next: desired.Stored{Cluster: prod}, before: state(entry(oncall, admin))},
		"a baseline is not checked by itself": {
			next: desired.Stored{Cluster: "arn:aws:eks:*:*:cluster/*", Documents: own.Documents}, before: state(entry(oncall, admin)),
		},
	} {
		t.Run(name, func(t *testing.T) {
			refuses(t, guard.CheckPush(desired.Change{Next: c.next, Before: c.before, After: c.after}), c.want)
		})
	}
}

func TestWhatAPushMayDrop(t *testing.T) {
	member := func(i int) access.Principal { return access.Principal(fmt.Sprint(webDev, i)) }
	drops := func(next desired.Stored, n int, forgotten ...desired.SourceName) desired.Change {
		change := desired.Change{Next: next, Forgotten: forgotten}
		for i := range n {
			change.Entries = append(change.Entries, desired.EntryChange{Principal: member(i), Before: entry(member(i))})
		}
		return change
	}
	own := func(cluster access.ClusterARN) desired.Stored {
		return desired.Stored{Cluster: cluster, Documents: []desired.Document{{}}}
	}
	baseline := own("arn:aws:eks:*:*:cluster/*")
	covered := desired.Stored{Cluster: prod, Baselines: []desired.Stored{baseline}}
	type changes = []desired.Change
	for name, c := range map[string]struct {
		changes changes
		want    string
	}{
		"five entries may be dropped": {changes: changes{drops(own(prod), 5)}},
		"six may not":                 {changes{drops(own(prod), 6)}, string(prod) + ": this would stop declaring 6 entries that are still live"},
		"clusters count together": {
			changes{drops(own(prod), 2), drops(own(prod+"-b"), 2), drops(own(prod+"-c"), 2), drops(own(prod+"-d"), 0)},
			string(prod) + " and 2 other clusters: this would stop declaring 6",
		},
		"a principal counts once on a cluster":        {changes: changes{drops(own(prod), 5), drops(own(prod), 5)}},
		"one that a later change declares is kept":    {changes: changes{drops(own(prod), 6), {Next: own(prod), After: state(entry(member(0)))}}},
		"a baseline does not count by itself":         {changes: changes{drops(baseline, 6)}},
		"a cluster with only baselines counts":        {changes{drops(covered, 6)}, "6 entries"},
		"a cluster that is left unmanaged does not":   {changes: changes{drops(desired.Stored{Cluster: prod}, 6)}},
		"forgetting a cluster's last source does not": {changes: changes{drops(covered, 6, "default")}},
		"forgetting another source counts":            {changes{drops(own(prod), 6, "team")}, "6 entries"},
	} {
		t.Run(name, func(t *testing.T) { refuses(t, guard.DroppedBy(c.changes).Check(), c.want) })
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
