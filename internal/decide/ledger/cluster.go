package ledger

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

const (
	// creationTime bounds how long EKS takes to create a cluster, for a cluster that is first seen when active.
	creationTime = 20 * time.Minute
	// An update is followed for followLimit, or for followUnnamed if its event did not give its id.
	followLimit   = 3 * time.Hour
	followUnnamed = 10 * time.Minute
)

// ClusterMemory is what is remembered of a cluster itself.
type ClusterMemory struct {
	// Created tells this cluster from an earlier one of the same name.
	Created  time.Time       `json:"created,omitzero"`
	Active   time.Time       `json:"active,omitzero"`
	AuthMode access.AuthMode `json:"authenticationMode,omitempty"`
	// Following holds the asynchronous updates that have not been seen to end.
	Following []Followed `json:"following,omitempty"`
	// Updated is the newest update's event, as the first release stored it. Timelines hold such events now.
	Updated *access.Change `json:"updated,omitempty"`
	// Deleted is the newest deletion's event.
	Deleted *access.Change `json:"deleted,omitempty"`
	// Running is a time at which a read found the cluster running. It is kept no older than the last push.
	Running time.Time `json:"running,omitzero"`
	// Missing is since when EKS has said that there is no such cluster.
	Missing time.Time `json:"missing,omitzero"`
	// Retired is when a cluster of this name was last found deleted. Reset keeps that time.
	Retired time.Time `json:"retired,omitzero"`
	// Audited is when the last audit began whose suspects have been read.
	Audited time.Time `json:"audited,omitzero"`
	// Surveyed is set once a cluster with only baselines has been read whole. Powerful access that is found later is new.
	Surveyed bool `json:"surveyed,omitempty"`
	// InputVersion names the desired state and controls on which the findings' verdicts rest.
	InputVersion string    `json:"orders,omitempty"`
	EventPath    EventPath `json:"hearing,omitzero"`
}

// Followed is an update of the cluster that may still be under way.
type Followed struct {
	// Update is empty if the event did not give the id.
	Update access.UpdateID `json:"update,omitempty"`
	Until  time.Time       `json:"until"`
}

func (c *ClusterMemory) recordEvent(change access.Change, now time.Time) {
	if change.Call == access.DeleteCluster && change.Time.After(c.Retired) {
		c.Deleted = &change
	}
	if !change.Call.StartsUpdate() {
		return
	}
	followed := Followed{Update: change.Update, Until: now.Add(followLimit)}
	if change.Update == "" {
		followed.Until = now.Add(followUnnamed)
	}
	c.Following = keepLast(c.Following, followed, keptChanges)
}

// Unfollow stops following the updates that have ended or timed out, and reports whether there were any.
func (c *ClusterMemory) Unfollow(ended []access.UpdateID, now time.Time) bool {
	before := len(c.Following)
	c.Following = access.Filter(c.Following, func(f Followed) bool { return !slices.Contains(ended, f.Update) && !now.After(f.Until) })
	return len(c.Following) < before
}

// Existed reports whether the cluster is known to have been there. If not, its absence means only
// that desired state was pushed ahead of its creation.
func (c *ClusterMemory) Existed() bool { return !c.Created.IsZero() || c.Deleted != nil }

// deletion returns the event of this cluster's deletion, or nil. An older event is of a predecessor.
func (c *ClusterMemory) deletion() *access.Change {
	if c.Deleted != nil && c.Deleted.Time.Add(timing.EventPrecision).After(c.Created) {
		return c.Deleted
	}
	return nil
}

// NotFound notes that EKS knows no such cluster, and reports whether that is to be believed.
// One such answer may be a fault of EKS's, so it takes the deletion's event, or the same answer for some minutes.
func (c *ClusterMemory) NotFound(now time.Time) (confirmed bool) {
	c.Missing = clock.Earliest(c.Missing, now)
	return c.deletion() != nil || now.Sub(c.Missing) >= timing.Patience
}

// LastAlive returns the last time at which a cluster that is now gone is known to have been there. Sources that were
// pushed until then are retired, and later ones are meant for a successor. audited is when an audit last read the cluster.
func (c *ClusterMemory) LastAlive(audited time.Time) time.Time {
	if deleted := c.deletion(); deleted != nil {
		return deleted.Time.Add(timing.EventPrecision)
	}
	return slices.MaxFunc([]time.Time{c.Created, c.Running, audited}, time.Time.Compare)
}

// Replaced reports whether a cluster is another than the one remembered under its name.
func (c *ClusterMemory) Replaced(live drift.Cluster) bool {
	return !c.Created.IsZero() && !c.Created.Equal(live.Created)
}

// graceEnds returns when a new cluster may be written to. A push after the cluster's creation ends the grace.
func (c *ClusterMemory) graceEnds(pushed time.Time) time.Time {
	if pushed.After(c.Created) {
		return time.Time{}
	}
	return c.Active.Add(timing.NewClusterGrace)
}

// ObserveCluster remembers the cluster itself, and is Observe for the finding that it has no admin.
func (l *Ledger) ObserveCluster(r Reading, findings []drift.Finding) []guard.Case {
	live, c, m := r.Live.Cluster, &l.Cluster, l.edit(theCluster)
	c.Created, c.Missing = live.Created, time.Time{}
	if !live.Running() {
		m.Recheck = r.Now.Add(timing.Patience)
		return nil
	}
	if c.Running.Before(r.Pushed) {
		c.Running = r.Now
	}
	if c.Active.IsZero() {
		c.Active = clock.Earliest(r.Now, live.Created.Add(creationTime))
	}
	if len(c.Following) > 0 {
		m.Recheck = r.Now.Add(timing.Lag)
	} else if !r.Now.Before(m.Recheck) {
		m.Recheck = time.Time{}
	}
	// An authentication mode never goes back, so a read that says it has is stale.
	if c.AuthMode.StepsTo(live.AuthMode) >= 0 {
		c.AuthMode = live.AuthMode
	}
	c.Updated = nil
	cases := make([]guard.Case, len(findings))
	for i, found := range findings {
		f, _ := l.open(r, found)
		cases[i] = l.schedule(r, guard.NewCase(found, guard.Drift), f, facts{})
	}
	l.closeOthers(r, theCluster, cases)
	return cases
}

// Forget ends every problem of a cluster, and keeps only the alerts that say so.
func (l *Ledger) Forget(reason string) {
	for _, f := range l.Findings() {
		l.abandon(f, reason)
	}
	for _, p := range l.Known() {
		l.endFight(p, reason)
	}
	for _, kind := range slices.Sorted(maps.Keys(l.Watches)) {
		if gap := l.Watches[kind].Gap; gap != nil {
			l.queueAlerts(gap.End(gapSubject(kind), reason)...)
		}
	}
	l.endOutage(reason)
	l.Reset()
}

// Reset forgets a cluster without an alert. Pending alerts stay, and so does what was learnt of
// desired state, which may come back.
func (l *Ledger) Reset() {
	*l = Ledger{PendingAlerts: l.PendingAlerts, Learnt: l.Learnt, Cluster: ClusterMemory{Retired: l.Cluster.Retired}}
}

// Retire forgets a cluster that was deleted, and tells on-call. kept names the sources that stay for a successor.
func (l *Ledger) Retire(cluster access.ClusterARN, kept []desired.Revision, now time.Time) {
	key, cause := drift.Key{Kind: alert.KindDeleted}, drift.CausedBy(l.Cluster.Deleted)
	l.pageLost(cluster, now)
	l.Forget("the cluster was deleted")
	l.Cluster.Retired = now
	reason := "its sources are retired and its findings closed; `eksdrift rollback` can bring a source back"
	if len(kept) > 0 {
		reason += "; the sources pushed since it was last known to exist stay for its successor, in mode alert unless they bring settings"
	}
	l.queueAlerts(alert.Update{
		ID: alert.NewID(cluster, key, now), Status: alert.Noticed, Since: now, Cause: cause,
		Finding: drift.Finding{Key: key, Severity: drift.Info}, Reason: reason,
	})
}
