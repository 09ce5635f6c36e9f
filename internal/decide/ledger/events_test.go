package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/unit"
)

func TestOwnRepeatedAndRecordedEventsAreToldApart(t *testing.T) {
	at := func(n time.Duration) access.Change { return event(stranger, access.UpdateEntry, "", minute(n)) }
	own, recorded, older, newer := at(1), at(2), at(3), at(4)
	l := remembering(ledger.Memory{Recent: ledger.Recent{Requests: []access.RequestID{own.Request}, Events: []access.EventID{recorded.ID}}})
	batch := []access.Change{newer, own, older, newer, recorded}
	unit.Equal(t, "others' events", l.OthersEvents(batch), []access.Change{recorded, older, newer})
	unit.Equal(t, "new events", l.NewEvents(batch), []access.Change{older, newer})
}

// The events of a case arrive one by one, in the order given.
func TestTheNewestEventWins(t *testing.T) {
	byPipeline := func(n time.Duration) access.Change { return event(pipeline, access.AssociatePolicy, view, minute(n)) }
	byStranger := func(n time.Duration) access.Change { return event(stranger, access.AssociatePolicy, edit, minute(n)) }
	samePart := func(n time.Duration) access.Change { return event(stranger, access.AssociatePolicy, view, minute(n)) }
	for name, c := range map[string]struct {
		events      []access.Change
		heldFrom    time.Time
		overwritten []access.Policy
		untrusted   int
	}{
		"a stranger's call is kept as evidence":                    {[]access.Change{byStranger(1)}, never, nil, 1},
		"a repeated event counts once":                             {[]access.Change{byStranger(1), byStranger(1)}, never, nil, 1},
		"a trusted call begins a hold":                             {[]access.Change{byPipeline(1)}, minute(1), nil, 0},
		"a trusted call overtakes a stranger's":                    {[]access.Change{samePart(1), byPipeline(2)}, minute(2), nil, 0},
		"it does so if the stranger's event is late":               {[]access.Change{byPipeline(2), samePart(1)}, minute(2), nil, 0},
		"a trusted call overtakes a stranger's of the same second": {[]access.Change{samePart(1), byPipeline(1)}, minute(1), nil, 0},
		"a trusted call takes over no other part": {
			[]access.Change{byStranger(1), byPipeline(2)}, minute(2), []access.Policy{edit}, 1,
		},
		"it does not if the stranger's event is late": {
			[]access.Change{byPipeline(2), byStranger(1)}, minute(2), []access.Policy{edit}, 1,
		},
		"a stranger's later call opens the hold": {
			[]access.Change{byPipeline(1), byStranger(2)}, minute(1), []access.Policy{edit}, 1,
		},
		"it does so if the trusted event is late": {
			[]access.Change{byStranger(2), byPipeline(1)}, minute(1), []access.Policy{edit}, 1,
		},
		"an older trusted call changes nothing": {[]access.Change{byPipeline(2), byPipeline(1)}, minute(2), nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var (
				l    ledger.Ledger
				hold ledger.Hold
			)
			for _, change := range c.events {
				l.RecordEvents([]access.Change{change}, trusted, minute(5))
			}
			if m := l.Of(webDev); m.Hold != nil {
				hold = *m.Hold
			}
			unit.Equal(t, "held from", hold.Made, c.heldFrom)
			unit.Equal(t, "overwritten", hold.Overwritten.Policies, c.overwritten)
			unit.Equal(t, "untrusted calls", len(l.Of(webDev).Recent.Changes), c.untrusted)
		})
	}
}

func TestALateTrustedEventDoesNotHoldAStrangersLaterEdit(t *testing.T) {
	w := newWorld(entry())
	w.change(stranger, access.AssociatePolicy, edit, entry(edit))
	w.read()
	w.RecordEvents([]access.Change{event(pipeline, access.UpdateEntry, "", minute(-1))}, trusted, noon)
	verdicts(t, w.read(), "extra-association repair: disassociate AmazonEKSEditPolicy")
}

func TestAnyEventProvesThePathButOnlyOthersCallForARead(t *testing.T) {
	change := event(stranger, access.UpdateEntry, "", minute(-1))
	for name, c := range map[string]struct {
		own     []access.RequestID
		recheck time.Time
	}{
		"another's event is followed by a read in 30 seconds": {nil, noon.Add(30 * time.Second)},
		"the event of eksdrift's own call is not":             {[]access.RequestID{change.Request}, never},
	} {
		t.Run(name, func(t *testing.T) {
			l := remembering(ledger.Memory{Recent: ledger.Recent{Requests: c.own}})
			l.Cluster.EventPath.Missed = []time.Time{minute(-30)}
			l.RecordEvents([]access.Change{change}, trusted, noon)
			unit.Equal(t, "recheck", l.Of(webDev).Recheck, c.recheck)
			unit.Equal(t, "event path", l.Cluster.EventPath, ledger.EventPath{LastEvent: noon})
		})
	}
}

func TestOnlyATrustedCreateApprovesAnIncarnation(t *testing.T) {
	var l ledger.Ledger
	l.RecordEvents([]access.Change{
		event(pipeline, access.CreateEntry, "", minute(1)), event(pipeline, access.UpdateEntry, "", minute(2)),
		event(stranger, access.CreateEntry, "", minute(3)),
	}, trusted, minute(5))
	unit.Equal(t, "approved until", l.Of(webDev).Binding.TrustedCreate, minute(1))
}

func TestAFloodOfEventsKeepsOnlyTheNewest(t *testing.T) {
	var l ledger.Ledger
	for n := range time.Duration(50) {
		l.RecordEvents([]access.Change{event(stranger, access.UpdateEntry, "", minute(n))}, trusted, minute(n))
	}
	recent := l.Of(webDev).Recent
	unit.Equal(t, "ids", len(recent.Events), 32)
	unit.Equal(t, "calls", len(recent.Changes), 8)
	unit.Equal(t, "the oldest call", recent.Changes[0].Time, minute(42))
}
