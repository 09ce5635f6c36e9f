package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

func TestAFindingKeepsItsIDAndItsTimeUntilItSettles(t *testing.T) {
	w := newWorld(entry(view))
	w.live = entry()
	verdicts(t, w.read(), "missing-association wait (settle)")
	id := w.finding().ID
	w.wait(4 * time.Minute)
	verdicts(t, w.read(), "missing-association wait (settle)")
	unit.Equal(t, "until", w.finding().Until, minute(5))
	w.wait(time.Minute)
	verdicts(t, w.read(), "missing-association repair: associate AmazonEKSViewPolicy (cluster)")
	unit.Equal(t, "id", w.finding().ID, id)
	unit.Equal(t, "occurrence", w.finding().Occurrence, guard.Occurrence(id))
	unit.Equal(t, "since", w.finding().Since, noon)
}

func TestAnotherEditStartsSettleAgain(t *testing.T) {
	for name, c := range map[string]struct {
		then  *access.Entry
		until time.Time
	}{
		"an edit of the same part does":    {editor("jobs"), minute(9)},
		"an edit of another part does not": {editor("api").WithScope(view, access.ClusterScope()), minute(5)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(editor("web"))
			w.live = editor("api")
			w.read()
			w.wait(4 * time.Minute)
			w.live = c.then
			w.read()
			unit.Equal(t, "until", w.Of(webDev).Finding(drift.Key{Kind: drift.ScopeChanged, Principal: webDev, Policy: edit}).Until, c.until)
		})
	}
}

// In each case the view policy is missing at noon, and a stranger's call of ten minutes ago took it away.
func TestAnOldCallExplainsAFindingOnlyIfNothingCameBetween(t *testing.T) {
	for name, c := range map[string]struct {
		between func(*world)
		want    drift.CauseKind
	}{
		"a late event explains the finding":          {func(*world) {}, drift.EventCause},
		"it does not if the entry was made since":    {func(w *world) { w.created = minute(-5) }, drift.UnknownCause},
		"it does not if eksdrift has written since":  {func(w *world) { w.Principals[webDev].Recent.Written = minute(-5) }, drift.UnknownCause},
		"it does not if a later read had the policy": {func(w *world) { w.EndOrder(webDev, entry(view), minute(-5)) }, drift.UnknownCause},
		"it does if that read may have lagged": {
			func(w *world) { w.EndOrder(webDev, entry(view), minute(-10).Add(30*time.Second)) }, drift.EventCause,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry(view))
			c.between(w)
			w.RecordEvents([]access.Change{event(stranger, access.DisassociatePolicy, view, minute(-10))}, trusted, noon)
			w.live = entry()
			w.read()
			unit.Equal(t, "cause", w.finding().Cause.Kind, c.want)
		})
	}
}

func TestAnEventIsKeptForALaggingRead(t *testing.T) {
	w := newWorld(entry(view))
	w.change(stranger, access.DisassociatePolicy, view, entry(view))
	verdicts(t, w.read())
	w.wait(30 * time.Second)
	w.live = entry()
	w.read()
	unit.Equal(t, "who is named", w.finding().Cause.Author(), string(stranger))
}

func TestAnEventIsForgottenAfterItsRecheck(t *testing.T) {
	w := newWorld(entry(view))
	w.change(stranger, access.DisassociatePolicy, view, entry(view))
	w.wait(30 * time.Second)
	w.read()
	unit.Equal(t, "events", len(w.Of(webDev).Recent.Changes), 0)
	unit.Equal(t, "recheck", w.Of(webDev).Recheck, never)
	unit.Equal(t, "last read", w.Of(webDev).Recent.Seen, &ledger.Sighting{Entry: entry(view), At: w.Now})
}

// In each case eksdrift has created the missing entry, and was cut short before it associated the policy.
func TestTheRestOfAnInterruptedCreation(t *testing.T) {
	for name, c := range map[string]struct {
		writers access.Patterns
		live    *access.Entry
		want    []string
	}{
		"the missing policy does not wait": {writers, entry(), []string{"missing-association repair: associate AmazonEKSViewPolicy (cluster)"}},
		"without trusted writers no difference waits": {
			nil, inGroups(entry(view), "auditors"), []string{"identity-changed repair: set the username and groups"},
		},
		"beside trusted writers any other difference may be theirs": {
			writers, inGroups(entry(view), "auditors"), []string{"identity-changed wait (settle)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry(view))
			w.Settings.TrustedWriters = c.writers
			w.change(stranger, access.DeleteEntry, "", nil)
			w.repair(journal.Applied)
			w.wait(time.Minute)
			w.live = c.live
			verdicts(t, w.read(), c.want...)
		})
	}
	t.Run("a policy that was written is not written again while reads lag", func(t *testing.T) {
		w := newWorld(entry(view))
		w.change(stranger, access.DeleteEntry, "", nil)
		w.repair(journal.Applied, journal.Applied)
		w.live = entry()
		verdicts(t, w.read(), "missing-association wait (settle)")
		unit.Equal(t, "until", w.finding().Until, noon.Add(30*time.Second))
	})
}

// In each case on-call has been told that web-dev does not exist in IAM.
func TestAFindingEndsOnlyOnAReadThatCouldShowIt(t *testing.T) {
	for name, c := range map[string]struct {
		then   func(*world)
		reason string
	}{
		"it ends when IAM has the principal": {
			func(w *world) { w.identity = drift.Identity{Presence: drift.Present, ID: "first"} }, "no longer found",
		},
		"it stays while IAM cannot be asked":    {func(w *world) { w.identity = drift.Identity{} }, ""},
		"it ends when the cluster is unmanaged": {func(w *world) { w.identity, w.Managed = drift.Identity{}, false }, "no longer managed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry())
			w.identity, w.Settings.Settle = drift.Identity{Presence: drift.Gone}, new(time.Duration(0))
			alerts(t, w.tell(), "principal-gone open warning")
			c.then(w)
			updates := w.tell()
			if c.reason == "" {
				alerts(t, updates)
				unit.Equal(t, "kind", w.finding().Kind, drift.PrincipalGone)
				return
			}
			alerts(t, updates, "principal-gone resolved info, closes warning")
			unit.Contains(t, updates[0].Reason, c.reason)
		})
	}
}

func TestAPrincipalIsBoundOnlyWhileItIsWanted(t *testing.T) {
	w := newWorld(entry())
	unit.Equal(t, "bound", w.Bindings()[webDev], drift.Binding{ID: "first", Entry: minute(-600)})
	w.identity.ID, w.Settings = "second", desired.Settings{Mode: desired.Enforce, Settle: new(time.Duration(0))}
	verdicts(t, w.read(), "principal-recreated alert (manual)")
	unit.Equal(t, "bound after it was recreated", w.Bindings()[webDev].ID, "first")
	w.declared, w.live = nil, nil
	w.read()
	unit.Equal(t, "bound after it was dropped", w.Bindings()[webDev], drift.Binding{})
}

func TestAnEntryThatSomeoneElseHasBegunIsNotFinishedAtOnce(t *testing.T) {
	w := newWorld(entry(view))
	w.live = nil
	verdicts(t, w.read(), "missing-entry wait (settle)")
	w.live = entry()
	verdicts(t, w.read(), "missing-association wait (settle)")
}

func TestAFindingAboutTheEntryEndsWithoutIAM(t *testing.T) {
	w := robbed()
	w.read()
	w.live, w.identity = entry(view), drift.Identity{}
	w.read()
	unit.Equal(t, "open findings", len(w.Findings()), 0)
}
