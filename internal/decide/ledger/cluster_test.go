package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

// described returns a read at noon of an old, active and managed cluster.
func described() ledger.Reading {
	cluster := drift.Cluster{ARN: prod, Status: drift.Active, AuthMode: access.AuthAPI, Created: minute(-600)}
	return ledger.Reading{Run: control.Run{Actor: control.Stack(), Now: noon}, Live: drift.Live{Cluster: cluster}, Managed: true}
}

func onCluster(call access.Call, update access.UpdateID, at time.Time) []access.Change {
	change := event(stranger, call, "", at)
	change.Principal, change.Update = "", update
	return []access.Change{change}
}

func TestAnUpdateIsFollowedUntilItEndsOrTimesOut(t *testing.T) {
	for name, c := range map[string]struct {
		update access.UpdateID
		ended  []access.UpdateID
		after  time.Duration
		stops  bool
	}{
		"an update is followed for three hours":               {"1", []access.UpdateID{"2"}, 3 * time.Hour, false},
		"it is not followed any longer":                       {"1", nil, 3*time.Hour + time.Second, true},
		"it is not followed once it has ended":                {"1", []access.UpdateID{"1"}, 0, true},
		"an update without an id is followed for ten minutes": {"", nil, 10 * time.Minute, false},
		"such an update is not followed any longer":           {"", nil, 10*time.Minute + time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			var l ledger.Ledger
			l.RecordEvents(onCluster(access.UpdateCluster, c.update, noon), nil, noon)
			unit.Equal(t, "stopped", l.Cluster.Unfollow(c.ended, noon.Add(c.after)), c.stops)
			unit.Equal(t, "nothing is followed", len(l.Cluster.Following) == 0, c.stops)
		})
	}
}

func TestWhatIsKnownOfAClusterThatIsFoundGone(t *testing.T) {
	for name, c := range map[string]struct {
		memory    ledger.ClusterMemory
		events    []access.Change
		existed   bool
		lastAlive time.Time
	}{
		"a cluster that was never seen may be yet to come": {ledger.ClusterMemory{}, nil, false, noon},
		"a cluster went when its event says": {
			ledger.ClusterMemory{Created: minute(-600)}, onCluster(access.DeleteCluster, "", minute(-30)), true, minute(-30).Add(time.Second),
		},
		"without an event, it was there when it was last read": {
			ledger.ClusterMemory{Created: minute(-600), Running: minute(10)}, nil, true, minute(10),
		},
		"a predecessor's event says nothing": {
			ledger.ClusterMemory{Created: minute(-20)}, onCluster(access.DeleteCluster, "", minute(-30)), true, noon,
		},
		"a cluster that is known only from its deletion went then": {
			ledger.ClusterMemory{}, onCluster(access.DeleteCluster, "", minute(-30)), true, minute(-30).Add(time.Second),
		},
		"a late event of a deletion that was dealt with means nothing": {
			ledger.ClusterMemory{Retired: minute(-10)}, onCluster(access.DeleteCluster, "", minute(-30)), false, noon,
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := ledger.Ledger{Cluster: c.memory}
			l.RecordEvents(c.events, nil, noon)
			unit.Equal(t, "existed", l.Cluster.Existed(), c.existed)
			unit.Equal(t, "last alive, if audited at noon", l.Cluster.LastAlive(noon), c.lastAlive)
		})
	}
}

func TestThatAClusterIsNotFoundIsBelievedOnlyWithMoreEvidence(t *testing.T) {
	l := ledger.Ledger{Cluster: ledger.ClusterMemory{Created: minute(-600)}}
	unit.Equal(t, "at first", l.Cluster.NotFound(noon), false)
	unit.Equal(t, "after four minutes", l.Cluster.NotFound(minute(4)), false)
	unit.Equal(t, "after five minutes", l.Cluster.NotFound(minute(5)), true)
	l.ObserveCluster(described(), nil)
	unit.Equal(t, "after a read that found the cluster", l.Cluster.NotFound(minute(6)), false)
	l.RecordEvents(onCluster(access.DeleteCluster, "", minute(6)), nil, minute(6))
	unit.Equal(t, "with the deletion's event", l.Cluster.NotFound(minute(6)), true)
}

func TestAClusterIsKnownByItsCreationTime(t *testing.T) {
	var l ledger.Ledger
	r := described()
	unit.Equal(t, "replaced before any read", l.Cluster.Replaced(r.Live.Cluster), false)
	l.ObserveCluster(r, nil)
	unit.Equal(t, "replaced by itself", l.Cluster.Replaced(r.Live.Cluster), false)
	unit.Equal(t, "replaced by a younger one", l.Cluster.Replaced(drift.Cluster{Created: noon}), true)
}

func TestWhenTheClusterItselfIsReadAgain(t *testing.T) {
	for name, c := range map[string]struct {
		status    drift.Status
		following []ledger.Followed
		want      time.Time
	}{
		"a cluster that is being created is read in five minutes": {drift.Creating, nil, minute(5)},
		"an update is looked at every 30 seconds":                 {drift.Updating, []ledger.Followed{{}}, noon.Add(30 * time.Second)},
		"an active cluster needs no other read":                   {drift.Active, nil, never},
	} {
		t.Run(name, func(t *testing.T) {
			l, r := ledger.Ledger{Cluster: ledger.ClusterMemory{Following: c.following}}, described()
			l.Suspect([]access.Principal{""}, noon)
			r.Live.Cluster.Status = c.status
			l.ObserveCluster(r, nil)
			unit.Equal(t, "next run", l.NextRun(), c.want)
		})
	}
}

// In each case a stranger has taken the view policy away, which is no powerful access.
func TestANewClusterGetsNoWriteUntilAnHourAfterItBecameActive(t *testing.T) {
	for name, c := range map[string]struct {
		created, pushed, until time.Time
	}{
		"a young cluster became active when it was first seen so":  {minute(-10), never, minute(60)},
		"an older one became active 20 minutes after its creation": {minute(-50), never, minute(30)},
		"a cluster of 80 minutes has no grace left":                {minute(-80), never, never},
		"a push after the creation ends the grace":                 {minute(-10), minute(-1), never},
		"a push ahead of the creation does not":                    {minute(-10), minute(-11), minute(60)},
	} {
		t.Run(name, func(t *testing.T) {
			w, r := robbed(), described()
			r.Live.Cluster.Created, w.Pushed = c.created, c.pushed
			w.ObserveCluster(r, nil)
			w.read()
			unit.Equal(t, "left alone until", w.finding().Until, c.until)
		})
	}
}

func TestNoAdminEndsOnlyOnAReadOfEveryAdmin(t *testing.T) {
	var l ledger.Ledger
	r := described()
	l.ObserveCluster(r, []drift.Finding{{Key: drift.Key{Kind: drift.NoAdmin}}})
	l.ObserveCluster(r, nil)
	unit.Equal(t, "findings after a partial read", len(l.Findings()), 1)
	r.Live.AllAdmins = true
	l.ObserveCluster(r, nil)
	unit.Equal(t, "findings after a read of every admin", len(l.Findings()), 0)
}

func TestRetireEndsEveryProblemAndKeepsWhatWasLearnt(t *testing.T) {
	w := fighting(entry())
	w.wait(time.Minute)
	w.change(stranger, access.AssociatePolicy, edit, editor("web"))
	w.ReadFailed(prod, outage.Failure{Denied: true}, w.Now)
	alerts(t, w.tell(), "cluster-unreadable open warning", "extra-association open warning")
	w.Learnt = desired.Learnt{Yielded: []access.Principal{oncall}}
	w.RecordEvents(onCluster(access.DeleteCluster, "", minute(4)), nil, minute(5))

	w.Retire(prod, nil, minute(5))
	updates := w.TakeAlerts()
	alerts(t, updates, "extra-association resolved info, closes warning", "fight resolved info, closes critical",
		"cluster-unreadable resolved info, closes warning", "cluster-deleted noticed info")
	unit.Equal(t, "who deleted it", updates[3].Cause.Author(), string(stranger))
	unit.Equal(t, "ledger", w.Ledger, ledger.Ledger{
		Cluster: ledger.ClusterMemory{Retired: minute(5)}, Learnt: desired.Learnt{Yielded: []access.Principal{oncall}},
	})
}

func TestRetireTellsOfAWriteThatNoReadHasShown(t *testing.T) {
	for _, effect := range []journal.Effect{journal.Applied, journal.Unconfirmed} {
		t.Run(string(effect), func(t *testing.T) {
			w := newWorld(entry())
			w.change(stranger, access.AssociatePolicy, view, entry(view))
			w.repair(effect)
			w.Retire(prod, nil, minute(5))
			updates := w.TakeAlerts()
			alerts(t, updates, "extra-association resolved info", "cluster-deleted noticed info")
			unit.Equal(t, "run", updates[0].Run, w.ID)
		})
	}
}
