package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const (
	// grace is how long a new cluster is left to whoever is setting it up.
	grace = time.Hour
	// creation bounds how long EKS takes to create a cluster, for one first seen when active.
	creation = 20 * time.Minute
	// An update is followed for followLimit; for followBlind if its event did not name it.
	followLimit = 3 * time.Hour
	followBlind = 10 * time.Minute
)

// ClusterMemory is what is remembered of a cluster itself.
type ClusterMemory struct {
	// Created tells this cluster from an earlier one of the same name.
	Created  time.Time       `json:"created,omitzero"`
	Active   time.Time       `json:"active,omitzero"`
	AuthMode access.AuthMode `json:"authenticationMode,omitempty"`
	// Following holds the asynchronous updates that have not been seen to end.
	Following []Followed `json:"following,omitempty"`
	// Updated and Deleted are the newest such calls that were heard of.
	Updated *access.Change `json:"updated,omitempty"`
	Deleted *access.Change `json:"deleted,omitempty"`
	// Retired is when a cluster of this name was last found deleted. It outlasts all else.
	Retired time.Time `json:"retired,omitzero"`
	// Audited is when the last audit began whose suspects have been looked at.
	Audited time.Time `json:"audited,omitzero"`
	// Orders sums up the desired state and controls that the findings were last judged by.
	Orders  string  `json:"orders,omitempty"`
	Hearing Hearing `json:"hearing,omitzero"`
}

// Followed is an update of the cluster that may still be under way.
type Followed struct {
	// Update is empty if the event did not say.
	Update access.UpdateID `json:"update,omitempty"`
	Until  time.Time       `json:"until"`
}

func (c *ClusterMemory) hear(change access.Change, now time.Time) {
	switch change.Call {
	case access.UpdateCluster:
		followed := Followed{Update: change.Update, Until: now.Add(followLimit)}
		if change.Update == "" {
			followed.Until = now.Add(followBlind)
		}
		c.Following = keepLast(c.Following, followed, keptChanges)
		if c.Updated == nil || !change.Time.Before(c.Updated.Time) {
			c.Updated = &change
		}
	case access.DeleteCluster:
		if change.Time.After(c.Retired) {
			c.Deleted = &change
		}
	default:
	}
}

// Unfollow stops following the updates that have ended, and reports whether there were any.
func (c *ClusterMemory) Unfollow(ended []access.UpdateID, now time.Time) bool {
	before := len(c.Following)
	c.Following = slices.DeleteFunc(c.Following, func(f Followed) bool { return slices.Contains(ended, f.Update) || now.After(f.Until) })
	return len(c.Following) < before
}

// Existed reports whether the cluster is known to have been there, so that its absence now
// means deletion and not a push made ahead of time.
func (c *ClusterMemory) Existed() bool { return !c.Created.IsZero() || c.Deleted != nil }

// Ended returns until when pushes were meant for a cluster that is now found gone. Of one that
// is known only from the event of its deletion, that event may be old.
func (c *ClusterMemory) Ended(now time.Time) time.Time {
	if c.Created.IsZero() && c.Deleted != nil {
		return c.Deleted.Time.Add(eventPrecision)
	}
	return now
}

// Replaced reports whether a cluster is another than the one remembered under its name.
func (c *ClusterMemory) Replaced(live drift.Cluster) bool {
	return !c.Created.IsZero() && !c.Created.Equal(live.Created)
}

// graceEnd returns when a new cluster may be written to; the zero time if it has been pushed to.
func (c *ClusterMemory) graceEnd(pushed time.Time) time.Time {
	if pushed.After(c.Created) {
		return time.Time{}
	}
	return c.Active.Add(grace)
}

// ObserveCluster is Observe for the cluster as a whole, and comes first. Findings are the ones
// that concern no principal.
func (l *Ledger) ObserveCluster(r Reading, findings []drift.Finding) []guard.Case {
	live, c, m := r.Live.Cluster, &l.Cluster, l.memory(theCluster)
	if c.Created = live.Created; !live.Running() {
		m.Recheck = r.Now.Add(Patience)
		return nil
	}
	if c.Active.IsZero() {
		c.Active = slices.MinFunc([]time.Time{r.Now, live.Created.Add(creation)}, time.Time.Compare)
	}
	if len(c.Following) > 0 {
		m.Recheck = r.Now.Add(Lag)
	} else if !r.Now.Before(m.Recheck) {
		m.Recheck = time.Time{}
	}
	// A mode never goes back, so a read that says it has is stale.
	if c.AuthMode != "" && c.AuthMode.StepsTo(live.AuthMode) < 0 {
		return nil
	}
	cause := l.noticeMode(r, slices.ContainsFunc(findings, func(f drift.Finding) bool { return f.Kind == drift.AuthenticationMode }))

	cases := make([]guard.Case, len(findings))
	for i, f := range findings {
		cases[i] = guard.Case{Finding: f}
		record := l.open(r, cases[i], false)
		if cause != nil && f.Kind == drift.AuthenticationMode {
			record.Ready, record.Cause, record.Told = r.Now, *cause, nil
		}
		l.addDelays(r, &cases[i], record)
	}
	l.closeOthers(r, theCluster, cases)
	return cases
}

// noticeMode returns the cause of a change of authentication mode, if there was one. On-call
// hears of every such change: through its finding, or else through a notice.
func (l *Ledger) noticeMode(r Reading, hasFinding bool) *Cause {
	c, live := &l.Cluster, r.Live.Cluster
	before := c.AuthMode
	c.AuthMode = live.AuthMode
	if before == "" || before == live.AuthMode || !r.Managed {
		return nil
	}
	cause := Cause{Kind: Unknown}
	if c.Updated != nil && r.Now.Sub(c.Updated.Time) < followLimit {
		cause = Cause{Kind: Event, Change: c.Updated}
	}
	c.Updated = nil
	if !hasFinding {
		key := drift.Key{Kind: drift.AuthenticationMode}
		l.Owed = append(l.Owed, Update{
			ID: newID(live.ARN, key, r.Now), Status: Noticed, Since: r.Now, Cause: cause,
			Reason:  "the change cannot be taken back, and eksdrift never changes the mode by itself",
			Finding: drift.Finding{Key: key, Severity: drift.Warning, WantMode: before, LiveMode: live.AuthMode},
		})
	}
	return &cause
}

// Forget ends every problem of a cluster, and remembers only that on-call is owed the news.
func (l *Ledger) Forget(reason string) {
	for _, record := range l.Records() {
		record.Attempt = nil
		l.close(record, record.Live, reason)
	}
	for _, p := range l.Known() {
		if l.Principals[p].Fight != nil {
			l.closeFight(p, reason)
		}
	}
	l.closeOutage(reason)
	l.Reset()
}

// Reset forgets a cluster without a word. What on-call is owed stays, and so does what was
// learnt of its desired state, which may come back.
func (l *Ledger) Reset() {
	*l = Ledger{Owed: l.Owed, Learnt: l.Learnt, Cluster: ClusterMemory{Retired: l.Cluster.Retired}}
}

// Retire forgets a cluster that was deleted.
func (l *Ledger) Retire(cluster access.ClusterARN, now time.Time) {
	key, cause := drift.Key{Kind: KindDeleted}, Cause{Kind: Unknown}
	if l.Cluster.Deleted != nil {
		cause = Cause{Kind: Event, Change: l.Cluster.Deleted}
	}
	l.Forget("the cluster was deleted")
	l.Cluster.Retired = now
	l.Owed = append(l.Owed, Update{
		ID: newID(cluster, key, now), Status: Noticed, Since: now, Cause: cause, Finding: drift.Finding{Key: key, Severity: drift.Info},
		Reason: "its sources are retired and its findings closed; `eksdrift rollback` can bring a source back",
	})
}
