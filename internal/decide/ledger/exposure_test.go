package ledger_test

import (
	"slices"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

// unread ends a run that could not read web-dev.
func (w *world) unread() []alert.Update {
	w.PageExposures(prod, w.Now)
	return w.TakeAlerts()
}

// In each case web-dev is declared without policies, and the mode is alert. The first alerts are those of a run
// right after the case, and the later ones come that many minutes after noon, and not a minute sooner.
func TestWhenPowerfulAccessPages(t *testing.T) {
	const open, transient = "extra-association open critical", "transient-access noticed critical"
	gives := func(w *world, by access.Principal) { w.change(by, access.AssociatePolicy, admin, entry(admin)) }
	takes := func(w *world, by access.Principal) { w.change(by, access.DisassociatePolicy, admin, entry()) }
	appears := func(w *world) {
		w.live = entry(admin)
		w.read()
	}
	for name, c := range map[string]struct {
		happens func(*world)
		first   []string
		after   time.Duration
		later   []string
	}{
		"a stranger's at once":       {func(w *world) { gives(w, stranger) }, []string{open}, 60, nil},
		"a stranger's that has gone": {func(w *world) { gives(w, stranger); takes(w, stranger) }, []string{transient}, 60, nil},
		"one given twice": {
			func(w *world) { gives(w, stranger); w.wait(time.Second); gives(w, stranger) }, []string{open}, 60, nil,
		},
		"nobody's after settle":            {appears, nil, 5, []string{open}},
		"nobody's that has gone":           {func(w *world) { appears(w); w.live = entry() }, nil, 5, []string{transient}},
		"a writer's after 30 minutes":      {func(w *world) { gives(w, pipeline) }, nil, 30, []string{open}},
		"a writer's that has gone":         {func(w *world) { gives(w, pipeline); takes(w, pipeline) }, nil, 30, []string{transient}},
		"a writer's whose event is late":   {func(w *world) { appears(w); gives(w, pipeline) }, nil, 30, []string{open}},
		"a stranger's whose event is late": {func(w *world) { appears(w); gives(w, stranger) }, []string{open}, 60, nil},
		"a revoked writer's at once": {func(w *world) {
			gives(w, pipeline)
			w.Controls.Revoke(pipeline, control.Signature{})
			w.Settings.Settle = new(time.Duration(0))
		}, []string{open}, 60, nil},
		"an undo's after 30 minutes": {func(w *world) {
			w.live = entry(admin)
			w.Hold(webDev, "oncall", w.Now)
			w.Vouch(entry(), w.live, "oncall", w.Now)
		}, nil, 30, []string{open}},
		"what an undo found there after settle": {func(w *world) {
			w.live = entry(admin)
			w.Hold(webDev, "oncall", w.Now)
			w.Vouch(w.live, w.live, "oncall", w.Now)
		}, nil, 5, []string{open}},
		"what a push drops after settle": {func(w *world) {
			w.declared, w.live = entry(admin), entry(admin)
			w.read()
			w.declared = entry()
		}, []string{"extra-association open warning"}, 5, []string{open}},
		"what a push drops never, if it goes": {func(w *world) {
			w.declared, w.live = entry(admin), entry(admin)
			w.read()
			w.declared = entry()
			w.read()
			w.live = entry()
		}, nil, 60, nil},
		"never if a push declares it":    {func(w *world) { gives(w, pipeline); w.read(); w.declared = entry(admin) }, nil, 60, nil},
		"never for an ignored principal": {func(w *world) { w.ignored = true; gives(w, stranger) }, nil, 60, nil},
		"not for an event without a scope, if the read shows a harmless one": {func(w *world) {
			w.live = editor("web")
			w.deliver(event(stranger, access.AssociatePolicy, edit, w.Now))
		}, []string{"extra-association open warning"}, 60, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry())
			w.Settings.Mode = desired.Alert
			c.happens(w)
			alerts(t, w.tell(), c.first...)
			w.wait(minute(c.after - 1).Sub(w.Now))
			alerts(t, w.tell())
			w.wait(time.Minute)
			alerts(t, w.tell(), c.later...)
			w.wait(time.Hour)
			alerts(t, w.tell())
		})
	}
}

func TestAnExposureWakesARun(t *testing.T) {
	w := newWorld(entry())
	w.change(pipeline, access.AssociatePolicy, admin, entry(admin))
	w.live = entry()
	w.wait(time.Minute)
	w.read()
	unit.Equal(t, "next run", w.NextRun(), minute(30))
}

func TestAnEventPagesWithoutARead(t *testing.T) {
	w := newWorld(entry())
	w.change(stranger, access.AssociatePolicy, admin, entry(admin))
	alerts(t, w.unread(), "undeclared-access noticed critical")
	alerts(t, w.unread())
}

func TestALateEventPagesOnlyToNameAStranger(t *testing.T) {
	for by, want := range map[access.Principal][]string{stranger: {"extra-association open critical"}, pipeline: nil} {
		t.Run(by.Name(), func(t *testing.T) {
			w := newWorld(entry())
			w.Settings.Mode, w.live = desired.Alert, entry(admin)
			w.read()
			w.wait(5 * time.Minute)
			alerts(t, w.tell(), "extra-association open critical")
			late := event(by, access.AssociatePolicy, admin, minute(-1))
			late.Scope = access.ClusterScope()
			w.deliver(late)
			alerts(t, w.tell(), want...)
			unit.Equal(t, "cause", w.finding().Cause.Author(), string(by))
		})
	}
}

func TestAReadThatTrailsARemovalPagesNobody(t *testing.T) {
	w := newWorld(entry())
	w.change(stranger, access.AssociatePolicy, admin, entry(admin))
	w.Settings.Mode = desired.Alert
	alerts(t, w.tell(), "extra-association open critical")
	w.wait(time.Minute)
	w.live = entry()
	alerts(t, w.tell(), "extra-association resolved info, closes critical")
	w.wait(time.Second)
	w.live = entry(admin)
	alerts(t, w.tell())
	w.wait(time.Minute)
	w.live = entry()
	alerts(t, w.tell())
	w.wait(time.Hour)
	alerts(t, w.tell())
	w.Prune(w.Now.Add(25 * time.Hour))
	unit.Equal(t, "exposures a day later", len(w.Of(webDev).Exposures), 0)
}

func TestAFindingThatHasPagedDoesNotAgainWhenAnOlderBinaryDropsItsExposure(t *testing.T) {
	w := newWorld(entry())
	w.Settings.Mode = desired.Alert
	w.change(stranger, access.AssociatePolicy, admin, entry(admin))
	alerts(t, w.tell(), "extra-association open critical")
	w.Principals[webDev].Exposures = nil
	for range 2 {
		w.wait(time.Hour)
		alerts(t, w.tell())
	}
	unit.Equal(t, "cause", w.finding().Cause.Author(), string(stranger))
}

func TestOnlyAStrangersGiftIsAReversal(t *testing.T) {
	for policy, want := range map[access.Policy]bool{admin: true, view: false} {
		w := newWorld(entry())
		w.change(stranger, access.AssociatePolicy, policy, entry(policy))
		w.repair(journal.Applied)
		unit.Equal(t, "a reversal of "+string(policy.Name()), w.verdicts[0].Reversal, want)
	}
}

// In each case a stranger has given web-dev cluster admin, and the read of the run that serves the event does not show it.
func TestOnlyASureReadSaysThatAccessHasGone(t *testing.T) {
	const unsure, gone = "undeclared-access noticed critical", "transient-access noticed critical"
	for name, c := range map[string]struct {
		happens func(*world)
		want    string
	}{
		"a read that may trail the call does not": {func(*world) {}, unsure},
		"a read that is late enough does":         {func(w *world) { w.wait(30 * time.Second) }, gone},
		"a read after the entry's deletion does":  {func(w *world) { w.change(stranger, access.DeleteEntry, "", nil) }, gone},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(nil)
			w.change(stranger, access.AssociatePolicy, admin, entry(admin))
			w.live = nil
			c.happens(w)
			alerts(t, w.tell(), c.want)
		})
	}
}

func TestAccessThatShowsLatePagesOnce(t *testing.T) {
	w := newWorld(entry())
	w.change(stranger, access.AssociatePolicy, edit, entry(edit))
	w.live = entry()
	alerts(t, w.tell(), "undeclared-access noticed critical")
	w.wait(30 * time.Second)
	w.live = entry(edit)
	w.repair(journal.Applied)
	w.live = entry(edit)
	alerts(t, w.tell())
	w.wait(30 * time.Second)
	w.live = entry()
	alerts(t, w.tell(), "extra-association repaired warning")
}

func TestAPageNamesWhoGaveItsAccess(t *testing.T) {
	const adminView access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAdminViewPolicy"
	for name, c := range map[string]struct {
		page func(*world) []alert.Update
		want access.Principal
	}{
		"when the event comes late, to a run that cannot read": {func(w *world) []alert.Update {
			w.live = entry(admin)
			w.read()
			late := event(stranger, access.AssociatePolicy, admin, minute(-1))
			late.Scope = access.ClusterScope()
			w.deliver(late)
			return w.unread()
		}, stranger},
		"when one repair ends it together with access that has paged already": {func(w *world) []alert.Update {
			w.change(pipeline, access.AssociatePolicy, edit, entry(edit))
			w.change(stranger, access.AssociatePolicy, adminView, entry(edit, adminView))
			w.unread()
			w.wait(time.Minute)
			m := w.Principals[webDev]
			m.Hold, m.Recent = nil, ledger.Recent{}
			w.repair(journal.Applied)
			return w.tell()
		}, pipeline},
	} {
		t.Run(name, func(t *testing.T) {
			u := c.page(newWorld(nil))[0]
			named := slices.ContainsFunc(u.Causes, func(s drift.Share) bool { return s.Author() == string(c.want) })
			unit.Equal(t, "named", named || u.Cause.Author() == string(c.want), true)
		})
	}
}

func TestAPageIsOwedUntilItIsQueued(t *testing.T) {
	w := newWorld(entry())
	w.change(stranger, access.AssociatePolicy, admin, entry(admin))
	unit.Equal(t, "owed", w.OwesPage(), true)
	w.unread()
	unit.Equal(t, "owed afterwards", w.OwesPage(), false)
}

// In each case eksdrift has just taken a policy from web-dev. One read then shows the edit policy, and the next does not.
func TestOnlyTheRemovalOfTheSamePolicyExplainsARead(t *testing.T) {
	for taken, want := range map[access.Policy][]string{edit: nil, view: {"transient-access noticed critical"}} {
		t.Run(string(taken.Name()), func(t *testing.T) {
			w := newWorld(entry())
			w.RecordWrite(prod, w.Run, drift.Step{Call: access.DisassociatePolicy, Principal: webDev, Policy: taken},
				journal.Outcome{Effect: journal.Applied})
			w.wait(time.Second)
			w.live = entry(edit)
			alerts(t, w.tell())
			w.wait(5 * time.Minute)
			w.live = entry()
			alerts(t, w.tell(), want...)
		})
	}
}

// In each case web-dev is revoked, and one read shows it with the edit policy.
func TestAnOrderExplainsOnlyAccessThatWasThere(t *testing.T) {
	for name, c := range map[string]struct {
		before *access.Entry
		want   drift.CauseKind
	}{
		"access that the last read showed": {entry(edit), drift.OrderCause},
		"access that has come since":       {entry(), drift.CausedBy(nil).Kind},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(nil)
			w.ignored, w.live = true, c.before
			w.read()
			w.Live.Records[webDev] = drift.Record{Entry: entry(edit)}
			w.Observe(w.Reading, ledger.Subject{
				Principal: webDev, Editor: &drift.Cause{Kind: drift.OrderCause, By: "oncall"},
				Ordered: []guard.Case{guard.NewCase(drift.Differences(nil, entry(edit))[0], guard.Revocation)},
			})
			unit.Equal(t, "cause", w.Of(webDev).Exposures[0].Cause.Kind, c.want)
		})
	}
}

// In each case a stranger's gift has paged on its event alone, and the stranger makes the same call again before any read.
func TestAccessThatIsGivenAgainPagesIfItHadGone(t *testing.T) {
	const again = "undeclared-access noticed critical"
	taken := drift.Step{Call: access.DisassociatePolicy, Principal: webDev, Policy: edit}
	for name, c := range map[string]struct {
		between func(*world)
		want    []string
	}{
		"nothing came between": {func(*world) {}, nil},
		"eksdrift took it away": {
			func(w *world) { w.RecordWrite(prod, w.Run, taken, journal.Outcome{Effect: journal.Applied}) }, []string{again},
		},
		"an event says that it went": {func(w *world) { w.change(oncall, access.DeleteEntry, "", nil) }, []string{again}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry())
			w.change(stranger, access.AssociatePolicy, edit, entry(edit))
			alerts(t, w.unread(), again)
			w.wait(time.Second)
			c.between(w)
			w.wait(time.Second)
			w.change(stranger, access.AssociatePolicy, edit, entry(edit))
			alerts(t, w.unread(), c.want...)
		})
	}
}

func TestAnEarlierRepairsMessageIsNoPageForLaterAccess(t *testing.T) {
	w := newWorld(nil)
	w.change(stranger, access.CreateEntry, "", entry())
	w.repair(journal.Applied)
	w.wait(time.Second)
	w.live, w.created = entry(admin), w.Now
	w.tell()
	w.live = nil
	w.wait(desired.DefaultSettle)
	alerts(t, w.tell(), "transient-access noticed critical", "undeclared-entry repaired warning")
}

func TestAccessThatComesBackKeepsAWritersTimeOnlyIfAWriterGaveIt(t *testing.T) {
	for name, c := range map[string]struct {
		comesBack func(*world)
		pages     bool
	}{
		"with the writer's event": {func(w *world) { w.change(pipeline, access.AssociatePolicy, admin, entry(admin)) }, false},
		"with no event":           {func(w *world) { w.live = entry(admin) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(entry())
			w.change(pipeline, access.AssociatePolicy, admin, entry(admin))
			w.tell()
			w.wait(time.Minute)
			w.change(pipeline, access.DisassociatePolicy, admin, entry())
			w.tell()
			w.wait(time.Minute)
			c.comesBack(w)
			w.tell()
			w.wait(desired.DefaultSettle)
			unit.Equal(t, "paged", slices.ContainsFunc(w.tell(), func(u alert.Update) bool { return u.Severity == drift.Critical }), c.pages)
		})
	}
}

func TestAccessThatAPushDropsDoesNotWaitWithAHeldFinding(t *testing.T) {
	w := newWorld(editor("kube-system"))
	w.change(pipeline, access.AssociatePolicy, edit, editor("kube-system", "web"))
	w.tell()
	w.wait(time.Minute)
	w.declared = editor("web")
	alerts(t, w.tell())
	w.wait(desired.DefaultSettle)
	alerts(t, w.tell(), "scope-changed open critical")
}
