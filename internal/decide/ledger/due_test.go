package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestWhenAPrincipalIsReadNext(t *testing.T) {
	finding := func(action guard.Action, until time.Time, told *ledger.Told) []*ledger.OpenFinding {
		return []*ledger.OpenFinding{{Verdict: guard.Verdict{Action: action, Until: until}, Since: minute(-9), Told: told}}
	}
	for name, c := range map[string]struct {
		memory ledger.Memory
		next   time.Time
		due    bool
	}{
		"nothing is due of a quiet principal": {ledger.Memory{}, never, false},
		"a recheck is due at its time":        {ledger.Memory{Recheck: noon}, noon, true},
		"the earliest time counts": {
			ledger.Memory{Recheck: minute(7), Findings: finding(guard.Wait, minute(5), nil)}, minute(5), false,
		},
		"a fight is looked at when it may end":      {ledger.Memory{Fight: &ledger.Fight{Next: minute(10)}}, minute(70), false},
		"a repair that was not made is due":         {ledger.Memory{Findings: finding(guard.Repair, never, nil)}, minute(-9), true},
		"an alert that was not told is due":         {ledger.Memory{Findings: finding(guard.Alert, never, nil)}, minute(-9), true},
		"an alert that was told waits for a person": {ledger.Memory{Findings: finding(guard.Alert, never, &ledger.Told{})}, never, false},
	} {
		t.Run(name, func(t *testing.T) {
			l := remembering(c.memory)
			unit.Equal(t, "next run", l.NextRun(), c.next)
			unit.Equal(t, "due at noon", len(l.Due(noon)) == 1, c.due)
		})
	}
}

func TestNextRun(t *testing.T) {
	for name, c := range map[string]struct {
		recheck time.Time
		outage  *ledger.Outage
		pending []alert.Update
		want    time.Time
	}{
		"what was due at a failed read waits for the retry": {minute(-1), &ledger.Outage{Tried: noon, Retry: minute(30)}, nil, minute(30)},
		"what falls due later does not wait":                {minute(1), &ledger.Outage{Tried: noon, Retry: minute(30)}, nil, minute(1)},
		"once a read has succeeded, nothing waits":          {minute(-1), &ledger.Outage{Tried: noon, Whole: true}, nil, minute(-1)},
		"a pending alert is due at once":                    {minute(1), nil, []alert.Update{{Since: minute(-5)}}, minute(-5)},
	} {
		t.Run(name, func(t *testing.T) {
			l := remembering(ledger.Memory{Recheck: c.recheck})
			l.Outage, l.PendingAlerts = c.outage, c.pending
			unit.Equal(t, "next run", l.NextRun(), c.want)
		})
	}
}

func TestASuspectIsDueUnlessARecheckIsComing(t *testing.T) {
	var l ledger.Ledger
	l.Recheck(oncall, noon)
	l.Suspect([]access.Principal{"", oncall, webDev}, noon)
	unit.Equal(t, "due at once", l.Due(noon), []access.Principal{webDev})
	unit.Equal(t, "due in 30 seconds", l.Due(noon.Add(30*time.Second)), []access.Principal{oncall, webDev})
}

func TestRedeclared(t *testing.T) {
	type declarations = map[access.Principal]*access.Entry
	for name, c := range map[string]struct {
		now  declarations
		want []access.Principal
	}{
		"the same declaration is no change":  {declarations{webDev: entry(view)}, nil},
		"a changed declaration is listed":    {declarations{webDev: entry(edit)}, []access.Principal{webDev}},
		"a new and a dropped one are listed": {declarations{oncall: {Principal: oncall}}, []access.Principal{oncall, webDev}},
	} {
		t.Run(name, func(t *testing.T) { unit.Equal(t, "redeclared", newWorld(entry(view)).Redeclared(c.now), c.want) })
	}
}

func TestPostponeEndsFightsAndLeavesNothingDue(t *testing.T) {
	w := fighting(entry())
	w.round(time.Minute)
	w.Postpone()
	alerts(t, w.TakeAlerts(), "fight resolved info, closes critical")
	unit.Equal(t, "next run", w.NextRun(), never)
	unit.Equal(t, "the finding that stays open", w.finding().Kind, drift.MissingEntry)
}

// In each case on-call knows that mode alert leaves the view policy missing, and then a dry run is made.
func TestNeedRun(t *testing.T) {
	for name, c := range map[string]struct {
		then               func(*world)
		principal, cluster bool
	}{
		"a finding that was told needs no run": {then: func(*world) {}},
		"a repair needs a run":                 {then: func(w *world) { w.Settings.Mode = desired.Repair }, principal: true},
		"the end of a finding needs a run":     {then: func(w *world) { w.live = entry(view) }, principal: true},
		"another edit needs a run":             {then: func(w *world) { w.live = inGroups(entry(), "auditors") }, principal: true},
		"another live entry behind the same verdict needs a run": {
			then: func(w *world) { w.live = entry("arn:aws:eks::aws:cluster-access-policy/AmazonEKSHybridPolicy") }, principal: true,
		},
		"a new declaration needs a run":         {then: func(w *world) { w.declared = entry(view, edit); w.live = entry(edit) }, principal: true},
		"a new authentication mode needs a run": {then: func(w *world) { w.Cluster.AuthMode = access.AuthAPI }, cluster: true},
		"a new cluster needs a run":             {then: func(w *world) { w.Cluster.Created = noon }, cluster: true},
		"something learnt needs a run":          {then: func(w *world) { w.Learnt.Yielded = []access.Principal{oncall} }, cluster: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := robbed()
			w.Settings.Mode = desired.Alert
			w.tell()
			stored := w.Clone()
			w.wait(time.Hour)
			c.then(w)
			w.read()
			principals, cluster := stored.NeedRun(w.Ledger)
			unit.Equal(t, "web-dev needs a run", len(principals) == 1, c.principal)
			unit.Equal(t, "the cluster needs a run", cluster, c.cluster)
		})
	}
}

// In each case the stored ledger has the same verdict as the dry run.
func TestWhatARunLeftUndoneNeedsAnother(t *testing.T) {
	for name, mode := range map[string]desired.Mode{"an unmade repair": desired.Repair, "an untold alert": desired.Alert} {
		t.Run(name, func(t *testing.T) {
			w := robbed()
			w.Settings.Mode = mode
			w.read()
			principals, _ := w.NeedRun(w.Clone())
			unit.Equal(t, "principals", principals, []access.Principal{webDev})
		})
	}
}

func TestWhatIsOnlyToBeRememberedNeedsARun(t *testing.T) {
	for name, next := range map[string]ledger.Memory{"a binding": {Binding: drift.Binding{ID: "first"}}, "a hold": {Hold: &ledger.Hold{}}} {
		t.Run(name, func(t *testing.T) {
			principals, _ := new(ledger.Ledger).NeedRun(remembering(next))
			unit.Equal(t, "principals", principals, []access.Principal{webDev})
		})
	}
}

func TestAReadThatWaitsForTheRetryHidesNoPage(t *testing.T) {
	l := remembering(ledger.Memory{Recheck: minute(-1), Exposures: []ledger.Exposure{{Due: minute(10)}}})
	l.Outage = &ledger.Outage{Tried: noon, Retry: minute(30)}
	unit.Equal(t, "next run", l.NextRun(), minute(10))
}
