package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

// call is a write to web-dev's entry, with the entry that it leaves.
type call struct {
	call   access.Call
	policy access.Policy
	leaves *access.Entry
}

// held returns a world in which the pipeline made a call at noon, and a read 30 seconds later froze the hold.
func held(declared *access.Entry, c call) *world {
	w := newWorld(declared)
	w.change(pipeline, c.call, c.policy, c.leaves)
	w.wait(30 * time.Second)
	w.read()
	return w
}

func TestAStrangersEditIsRepairedWithoutUndoingTheHeldChange(t *testing.T) {
	for name, c := range map[string]struct {
		declared           *access.Entry
		pipeline, stranger call
		want               []string
	}{
		"a held policy stays while another comes back": {
			entry(view), call{access.AssociatePolicy, edit, entry(view, edit)}, call{access.DisassociatePolicy, view, entry(edit)},
			[]string{"missing-association repair: associate AmazonEKSViewPolicy (cluster)", "extra-association hold (held)"},
		},
		"a policy that the stranger has changed is no longer held": {
			editor("web"), call{access.AssociatePolicy, edit, editor("api")}, call{access.AssociatePolicy, edit, entry(edit)},
			[]string{"scope-changed repair: associate AmazonEKSEditPolicy (namespaces web)"},
		},
		"held groups stay while a policy goes": {
			entry(), call{access.UpdateEntry, "", inGroups(entry(), "developers")},
			call{access.AssociatePolicy, edit, inGroups(entry(edit), "developers")},
			[]string{"extra-association repair: disassociate AmazonEKSEditPolicy", "identity-changed hold (held)"},
		},
		"groups that the stranger has changed are no longer held": {
			entry(), call{access.UpdateEntry, "", inGroups(entry(), "developers")}, call{access.UpdateEntry, "", inGroups(entry(), "auditors")},
			[]string{"identity-changed repair: set the username and groups"},
		},
		"a held entry stays while a policy goes": {
			nil, call{access.CreateEntry, "", entry(view)}, call{access.AssociatePolicy, edit, entry(view, edit)},
			[]string{"extra-association repair: disassociate AmazonEKSEditPolicy", "undeclared-entry hold (held)"},
		},
		"an entry that the stranger has made anew is no longer held": {
			nil, call{access.CreateEntry, "", entry(view)}, call{access.CreateEntry, "", entry(view)},
			[]string{"undeclared-entry repair: delete the entry"},
		},
		"a deleted entry comes back without what the pipeline took away": {
			entry(view, edit), call{access.DisassociatePolicy, edit, entry(view)}, call{access.DeleteEntry, "", nil},
			[]string{"missing-entry repair: create the entry; associate AmazonEKSViewPolicy (cluster)"},
		},
		"an entry that the pipeline deleted gets nothing back when a stranger makes it again": {
			inGroups(entry(view), "developers"), call{access.DeleteEntry, "", nil}, call{access.CreateEntry, "", entry(edit)},
			[]string{
				"extra-association repair: disassociate AmazonEKSEditPolicy", "identity-changed hold (held)", "missing-association hold (held)",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := held(c.declared, c.pipeline)
			w.wait(time.Minute)
			w.change(stranger, c.stranger.call, c.stranger.policy, c.stranger.leaves)
			verdicts(t, w.read(), c.want...)
		})
	}
}

// In each case the pipeline has taken the declared view policy away.
func TestWhatEndsAHold(t *testing.T) {
	const stays, repaired = "missing-association hold (held)", "missing-association repair: associate AmazonEKSViewPolicy (cluster)"
	for name, c := range map[string]struct {
		then func(*world)
		want []string
		ends bool
	}{
		"time does not end it": {func(w *world) { w.wait(29 * time.Minute) }, []string{stays}, false},
		"after 30 minutes it alerts and goes on": {
			func(w *world) { w.wait(30 * time.Minute) }, []string{"missing-association alert (desired-state-behind)"}, false,
		},
		"a later push ends it, even one that changes nothing": {func(w *world) { w.pushed = w.Now }, []string{repaired}, true},
		"an earlier push does not end it":                     {func(w *world) { w.pushed = minute(-1) }, []string{stays}, false},
		"agreement with desired state ends it":                {func(w *world) { w.live = entry(view) }, nil, true},
		"ignoring the principal ends it":                      {func(w *world) { w.ignored = true }, nil, true},
		"a person does not pass it unasked":                   {func(w *world) { w.Actor = control.Person("oncall") }, []string{stays}, false},
		"a person may ask to repair what is held": {
			func(w *world) { w.Actor = control.Person("oncall"); w.Actor.RepairsHeld = true }, []string{repaired}, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := held(entry(view), call{access.DisassociatePolicy, view, entry()})
			c.then(w)
			verdicts(t, w.read(), c.want...)
			unit.Equal(t, "ended", w.Of(webDev).Hold == nil, c.ends)
		})
	}
}

func TestAPushEndsAHoldWhoseEventCameAfterThePush(t *testing.T) {
	w := newWorld(entry(view))
	w.live, w.pushed = entry(), minute(-1)
	w.RecordEvents([]access.Change{event(pipeline, access.DisassociatePolicy, view, minute(-2))}, trusted, noon)
	verdicts(t, w.read(), "missing-association repair: associate AmazonEKSViewPolicy (cluster)")
}

func TestAHoldFollowsTheEntryUntilReadsCannotLag(t *testing.T) {
	w := newWorld(entry(view))
	w.change(pipeline, access.DeleteEntry, "", entry(view))
	verdicts(t, w.read())
	unit.Equal(t, "a deletion is held on the lagging read", w.Of(webDev).Hold.OfDeletion(), false)
	w.wait(30 * time.Second)
	w.live = nil
	verdicts(t, w.read(), "missing-entry hold (held)")
	unit.Equal(t, "a deletion is held", w.Of(webDev).Hold.OfDeletion(), true)
}

func TestAStrangerWhoActsBeforeTheFirstRead(t *testing.T) {
	for name, c := range map[string]struct {
		declared           *access.Entry
		pipeline, stranger call
		want               []string
	}{
		"leaves nothing to hold of an entry that the pipeline made": {
			nil, call{access.CreateEntry, "", entry()}, call{access.CreateEntry, "", entry(edit)},
			[]string{"undeclared-entry repair: delete the entry"},
		},
		"does not hide that the pipeline deleted the entry": {
			entry(view), call{access.DeleteEntry, "", nil}, call{access.CreateEntry, "", entry()}, []string{"missing-association hold (held)"},
		},
		"does not get a policy into the hold": {
			nil, call{access.CreateEntry, "", entry()}, call{access.AssociatePolicy, edit, entry(edit)},
			[]string{"extra-association repair: disassociate AmazonEKSEditPolicy", "undeclared-entry hold (held)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(c.declared)
			w.change(pipeline, c.pipeline.call, c.pipeline.policy, c.pipeline.leaves)
			w.wait(time.Second)
			w.change(stranger, c.stranger.call, c.stranger.policy, c.stranger.leaves)
			verdicts(t, w.read(), c.want...)
		})
	}
}

func TestAChangeOfTypeIsHeld(t *testing.T) {
	w := held(entry(), call{access.CreateEntry, "", &access.Entry{Principal: webDev, Type: access.EC2Linux}})
	verdicts(t, w.read(), "type-changed hold (held)")
}

func TestAGrantDuringAHoldIsNoStrangersEdit(t *testing.T) {
	w := held(nil, call{access.CreateEntry, "", entry(view)})
	w.granted, w.live = entry(edit), entry(view, edit)
	verdicts(t, w.read(), "undeclared-entry hold (held)")
}

func TestAHoldCoversAChangeInIAMFor30Minutes(t *testing.T) {
	w := held(entry(), call{access.DeleteEntry, "", nil})
	w.identity = drift.Identity{Presence: drift.Gone}
	verdicts(t, w.read(), "missing-entry hold (held)", "principal-gone hold (held)")
	w.wait(30 * time.Minute)
	verdicts(t, w.read(), "principal-gone alert (manual)", "missing-entry alert (desired-state-behind)")
}

func TestHoldsListsTheHoldsThatMatter(t *testing.T) {
	w := newWorld(entry(view))
	w.change(pipeline, access.AssociatePolicy, view, entry(view))
	w.read()
	unit.Equal(t, "holds of a call that made no difference", len(w.Holds()), 0)

	w.Hold(webDev, "oncall", noon)
	unit.Equal(t, "an order's hold before any read", w.Holds(), map[access.Principal]*ledger.Hold{
		webDev: {Cause: drift.Cause{Kind: drift.OrderCause, By: "oncall"}, Made: noon, Began: noon},
	})
	w.wait(30 * time.Second)
	w.live = entry()
	verdicts(t, w.read(), "missing-association hold (held)")
	unit.Equal(t, "what is held", w.Holds()[webDev].Entry, entry())
}
