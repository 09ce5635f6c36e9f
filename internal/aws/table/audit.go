package table

import (
	"context"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Seen is a cluster as it was last read whole.
type Seen struct {
	At   time.Time  `json:"at"`
	Live drift.Live `json:"live"`
}

// seenRetention lets the last look at a cluster that nobody audits any more fade, parts and all.
const seenRetention = 30 * 24 * time.Hour

// SaveAudit stores the result of an attempt to read the cluster whole, and what it saw if it
// succeeded. A failed one leaves the last good look in place.
func (t *Tx) SaveAudit(audit plan.Audit, live drift.Live) {
	putValue(t, newItem(t.key(skAudit)), audit)
	if audit.State != plan.Unknown {
		putValue(t, newItem(t.key(skSeen)).expiring(audit.Started.Add(seenRetention)), Seen{At: audit.Started, Live: live})
	}
}

// ForgetSeen deletes the last look at a cluster that is gone, and ends the record of its access.
func (t *Tx) ForgetSeen() {
	t.delete(t.key(skSeen))
	t.endRecord()
}

// Seen returns the cluster as it was last read whole. Its time is zero if it never was.
func (s *Store) Seen(ctx context.Context, cluster access.ClusterARN) (Seen, error) {
	return load[Seen](ctx, s, keyOf(cluster, skSeen), map[string]string{})
}

// Progress is what an audit had read when its invocation's time ran out.
type Progress struct {
	Started time.Time                         `json:"started"`
	Records map[access.Principal]drift.Record `json:"records"`
}

// progressRetention is how long after its start an audit may still be continued.
const progressRetention = 3 * time.Hour

// SaveProgress stores an unfinished audit, for the next invocation to continue.
func (t *Tx) SaveProgress(progress Progress) {
	putValue(t, newItem(t.key(skProgress)).expiring(progress.Started.Add(progressRetention)), progress)
}

// Progress returns the unfinished audit that began after a time. Its own time is zero if there is none.
func (s *Store) Progress(ctx context.Context, cluster access.ClusterARN, after time.Time) (Progress, error) {
	progress, err := load[Progress](ctx, s, keyOf(cluster, skProgress), map[string]string{})
	if !progress.Started.After(after) {
		return Progress{}, err
	}
	return progress, err
}
