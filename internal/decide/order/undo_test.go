package order_test

import (
	"slices"
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

// wrote returns the journal of a run that turned one entry into another an hour before noon. Without
// an effect, the run died before it could record one.
func wrote(from, to *access.Entry, effect journal.Effect) []journal.Record {
	var records []journal.Record
	for _, step := range drift.Steps(from, to) {
		write := &journal.Written{Step: step, Before: from, After: step.Apply(from), Created: yesterday}
		if effect != "" {
			write.Outcome = &journal.Outcome{Effect: effect}
		}
		records, from = append(records, journal.Record{Time: noon.Add(-time.Hour), Write: write}), write.After
	}
	return records
}

func TestUndo(t *testing.T) {
	const foreign access.Principal = "arn:aws:iam::444455556666:role/auditor"
	const givesView, takesView = "associate AmazonEKSViewPolicy (cluster)", "disassociate AmazonEKSViewPolicy"
	undo := func(from, to *access.Entry) order.Order { return oncall.Undo("1", wrote(from, to, journal.Applied)) }
	bare, viewer := entry(webDev), entry(webDev, view)
	unverified := func(f *order.Facts) { f.Live.Identities[webDev] = drift.Identity{Detail: "throttled"} }

	check(t, map[string]row{
		"a deleted entry comes back": {order: undo(viewer, nil), steps: []string{"create the entry", givesView}, severity: drift.Warning},
		"an entry that two writes made goes with one": {
			order: undo(nil, viewer), live: viewer, steps: []string{"delete the entry"}, severity: drift.Warning,
		},
		"it is not bound by MaxMode": {
			order: undo(bare, viewer), live: viewer, given: func(f *order.Facts) { f.Stack.Settings.MaxMode = desired.Alert },
			steps: []string{takesView}, severity: drift.Warning,
		},
		"giving cluster admin back is critical": {
			order: undo(entry(webDev, admin), bare), live: bare,
			steps: []string{"associate AmazonEKSClusterAdminPolicy (cluster)"}, severity: drift.Critical,
		},
		"additions come before removals": {
			order: oncall.Undo("1", slices.Concat(
				wrote(entry(platformAdmin, admin), entry(platformAdmin, admin, view), journal.Applied),
				wrote(viewer, bare, journal.Applied),
			)),
			live: bare,
			given: func(f *order.Facts) {
				f.Live.Records[platformAdmin] = drift.Record{Entry: entry(platformAdmin, admin, view)}
			},
			steps: []string{givesView, takesView}, severity: drift.Warning,
		},
		"a change of type keeps its delete before its create": {
			order: undo(bare, node()), live: node(), steps: []string{"delete the entry", "create the entry"}, severity: drift.Warning,
		},
		"it warns when nodes lose their entry": {
			order: undo(nil, node()), live: node(), steps: []string{"delete the entry"},
			severity: drift.Warning, warnings: []string{"is a node role"},
		},
		"it warns when it ends a grant": {
			order: undo(bare, entry(webDev, edit)), live: entry(webDev, edit), given: grantedEdit,
			steps: []string{"disassociate AmazonEKSEditPolicy"}, severity: drift.Warning,
			warnings: []string{"this ends the grant to " + string(webDev)},
		},

		"a run that died is undone as far as it got": {
			order: oncall.Undo("1", wrote(nil, viewer, "")), live: bare, steps: []string{"delete the entry"}, severity: drift.Warning,
		},
		"so is a run whose writes were not confirmed": {
			order: oncall.Undo("1", wrote(nil, viewer, journal.Unconfirmed)), live: bare,
			steps: []string{"delete the entry"}, severity: drift.Warning,
		},
		"an unconfirmed write that did not happen leaves nothing to undo": {
			order: oncall.Undo("1", wrote(bare, viewer, journal.Unconfirmed)), live: bare, refusal: "run 1 left nothing to undo",
		},
		"a refused write leaves nothing to undo": {
			order: oncall.Undo("1", wrote(bare, viewer, journal.Refused)), live: viewer, refusal: "run 1 left nothing to undo",
		},
		"a second undo has nothing to undo": {order: undo(bare, viewer), live: bare, refusal: "run 1 left nothing to undo"},

		"it is refused after another change": {
			order: undo(bare, viewer), live: entry(webDev, view, edit), refusal: "has changed since run 1",
		},
		"it is refused if a confirmed write was reversed": {order: undo(nil, viewer), live: bare, refusal: "has changed since run 1"},
		"it is refused while paused":                      {order: undo(bare, viewer), live: viewer, given: paused, refusal: "paused writes"},
		"it gives a revoked principal nothing":            {order: undo(viewer, nil), given: revoked, refusal: "was revoked by"},
		"it may delete a revoked principal's entry": {
			order: undo(nil, bare), live: bare, given: revoked, steps: []string{"delete the entry"}, severity: drift.Warning,
		},
		"it gives a recreated principal nothing": {order: undo(viewer, nil), given: recreated, refusal: "was recreated in IAM"},
		"it may take access from a recreated principal": {
			order: undo(bare, viewer), live: viewer, given: recreated, steps: []string{takesView}, severity: drift.Warning,
		},
		"it is refused on a rebuilt cluster": {
			order: undo(viewer, nil), given: func(f *order.Facts) { f.Live.Cluster.Created = noon }, refusal: "an earlier cluster of this name",
		},
		"no entry comes back without IAM's word": {order: undo(viewer, nil), given: unverified, refusal: "had the entry (throttled)"},
		"the same entry gets a policy back without IAM's word": {
			order: undo(viewer, bare), live: bare, given: unverified, steps: []string{givesView}, severity: drift.Warning,
		},
		"another account's principal comes back unchecked": {
			order: undo(entry(foreign), nil), steps: []string{"create the entry"}, severity: drift.Warning,
		},
	})
}

func TestAnUndoEndsTheGrantThatItReverses(t *testing.T) {
	undo := oncall.Undo("1", wrote(entry(webDev), entry(webDev, edit), journal.Applied))
	unit.Equal(t, "principals to read", undo.Principals, []access.Principal{webDev})
	unit.Equal(t, "the grant lasts until", decide(t, undo, facts(nil, entry(webDev, edit), grantedEdit)).Controls.Grants[0].Until, noon)
}
