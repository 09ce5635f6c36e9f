package plan_test

import (
	"slices"
	"testing"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/unit"
)

// In each case a push or a forget drops web-dev.
func TestKeptAfter(t *testing.T) {
	drop := func(from desired.Stored, settings desired.Settings, left ...*access.Entry) desired.Change {
		return push(from, noon, document(settings, left...))
	}
	forget := func(from desired.Stored) desired.Change {
		return must(from.Apply(desired.Push{Forget: []desired.SourceName{desired.DefaultSource}, Time: noon}))
	}
	declared := own(enforce, entry(webDev, view))
	team, breakGlass := document(enforce, entry(webDev)), document(enforce, entry(webDev))
	team.Source, breakGlass.Entries[0].BreakGlass = "team", true

	for name, c := range map[string]struct {
		change   desired.Change
		controls control.Controls
		maxMode  desired.Mode
		// want is the reason for which web-dev keeps its access, if it does.
		want string
	}{
		"enforce takes the access away": {change: drop(declared, enforce)},
		"a pause does not keep it": {
			change: drop(declared, enforce), controls: control.Controls{Pauses: control.Pauses{{Until: minute(9)}}},
		},
		"a revoked principal has none to keep": {change: drop(declared, desired.Settings{}), controls: revoking(webDev)},
		"mode repair keeps it": {
			change: drop(declared, desired.Settings{Mode: desired.Repair}), want: "mode repair takes no access away",
		},
		"MaxMode keeps it": {
			change: drop(declared, enforce), maxMode: desired.Alert, want: "the stack's MaxMode caps mode enforce at alert, which writes nothing",
		},
		"another source keeps it":    {change: drop(push(declared, noon, team).Next, enforce), want: "still declared by source team"},
		"an ignore pattern keeps it": {change: drop(declared, ignoresWebDev), want: "it matches an ignore pattern"},
		"an acceptance from before it was declared keeps it": {
			change: drop(declared, enforce), controls: accepting(entry(webDev, edit)),
			want: "its live entry was accepted, which overrides the sources",
		},
		"an acceptance of a declared principal ends with the declaration": {
			change:   drop(declared, enforce),
			controls: control.Controls{Overrides: map[access.Principal]control.Override{webDev: {Entry: entry(webDev, edit), Declared: true}}},
		},
		"forgetting the last source keeps it": {change: forget(declared), want: "nothing is removed from an unmanaged cluster"},
		"being left with only baselines keeps it": {
			change: forget(drop(baseline(enforce, entry(oncall)), enforce, entry(webDev)).Next),
			want:   "a cluster with only baselines is judged on their principals alone",
		},
		"break-glass keeps it": {
			change: drop(push(unmanaged(), noon, breakGlass).Next, enforce), want: "a break-glass entry is never deleted automatically",
		},
		"the last admin keeps it":                         {change: drop(own(enforce, entry(webDev, admin)), enforce), want: guard.NoOtherAdmin},
		"an admin that the push declares takes its place": {change: drop(own(enforce, entry(webDev, admin)), enforce, entry(oncall, admin))},
	} {
		t.Run(name, func(t *testing.T) {
			var want []plan.Kept
			if c.want != "" {
				want = []plan.Kept{{Principal: webDev, Reason: c.want}}
			}
			got := plan.KeptAfter(c.change, c.controls, plan.Stack{Settings: plan.Settings{MaxMode: c.maxMode}}, ledger.Ledger{}, noon)
			unit.Equal(t, "kept", got, want)
		})
	}
}

func TestKeptAfterWarnsOfTheRemovalLimit(t *testing.T) {
	for name, c := range map[string]struct {
		dropped principals
		spent   int
		want    string
	}{
		"three dropped principals lose their access": {principals{oncall, pipeline, webDev}, 0, ""},
		"four pass maxRemovals of 3, and all keep theirs": {
			principals{stranger, oncall, pipeline, webDev}, 0,
			"unless the entries are deleted already, " +
				"removals would pass this cluster's maxRemovals of 3 an hour (4 due, 0 made or tried)",
		},
		"the last hour's removals count": {
			principals{oncall, webDev}, 2, "unless the entries are deleted already, " +
				"removals would pass this cluster's maxRemovals of 3 an hour (2 due, 2 made or tried)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var (
				declared entries
				want     []plan.Kept
			)
			for _, p := range c.dropped {
				declared = append(declared, entry(p, view))
				if c.want != "" {
					want = append(want, plan.Kept{Principal: p, Reason: c.want})
				}
			}
			stack := plan.Stack{Removals: slices.Repeat(guard.Removals{{Cluster: prod, At: minute(-1)}}, c.spent)}
			got := plan.KeptAfter(push(own(enforce, declared...), noon, document(enforce)), control.Controls{}, stack, ledger.Ledger{}, noon)
			unit.Equal(t, "kept", got, want)
		})
	}
}

// In each case web-dev's entry with the edit policy has been accepted.
func TestControlsAfter(t *testing.T) {
	for name, c := range map[string]struct {
		change desired.Change
		ends   bool
	}{
		"a push that agrees ends the acceptance": {push(own(enforce), noon, document(enforce, entry(webDev, edit))), true},
		"a push about others does not":           {push(own(enforce), noon, document(enforce, entry(oncall))), false},
		"forgetting the last source ends it":     {must(own(enforce).Apply(desired.Push{Forget: []desired.SourceName{"default"}})), true},
	} {
		t.Run(name, func(t *testing.T) {
			before := accepting(entry(webDev, edit))
			after, changed := plan.ControlsAfter(c.change, before)
			unit.Equal(t, "changed", changed, c.ends)
			unit.Equal(t, "ended", len(after.Overrides) == 0, c.ends)
			unit.Equal(t, "the given controls", before, accepting(entry(webDev, edit)))
		})
	}
}
