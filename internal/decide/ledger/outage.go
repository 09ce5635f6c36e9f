package ledger

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// ReadFailure is a read that did not succeed.
type ReadFailure struct {
	Reason string `json:"reason"`
	// Denied is set when waiting will not help.
	Denied bool `json:"denied,omitempty"`
	// Whole is set when it was a read of the whole cluster, which only another such read makes good.
	Whole bool `json:"whole,omitempty"`
	// Explained is set when on-call hears that the cluster's whole account cannot be read.
	Explained bool `json:"-"`
}

// Outage is a cluster that cannot be read, and whose state is therefore unknown.
type Outage struct {
	ReadFailure
	ID    ID        `json:"id"`
	Since time.Time `json:"since"`
	// Retry is set while the reconciler's own reads fail, which they last did when Tried.
	Retry time.Time `json:"retry,omitzero"`
	Tried time.Time `json:"tried,omitzero"`
	Told  bool      `json:"told,omitempty"`
	// Overdue holds the principals whose grants on-call has been paged about.
	Overdue []access.Principal `json:"overdue,omitempty"`
}

// Lasting reports whether there is an outage that will not soon pass.
func (o *Outage) Lasting(now time.Time) bool {
	return o != nil && (o.Denied || now.Sub(o.Since) >= Patience)
}

// ReadFailed notes a failed read. On-call hears of it once: at once if access was denied, and
// otherwise if it lasts.
func (l *Ledger) ReadFailed(cluster access.ClusterARN, failure ReadFailure, now time.Time) {
	key := drift.Key{Kind: KindUnreadable}
	if l.Outage == nil {
		l.Outage = &Outage{ID: newID(cluster, key, now), Since: now}
	}
	o := l.Outage
	if !failure.Whole {
		o.Tried, o.Retry = now, backOff(o.Since, now)
	}
	failure.Whole = failure.Whole || o.Whole
	o.ReadFailure = failure
	if o.Told || failure.Explained || !o.Lasting(now) {
		return
	}
	o.Told = true
	l.Owed = append(l.Owed, Update{
		ID: o.ID, Status: Open, Since: o.Since, Cause: Cause{Kind: Unknown}, Finding: drift.Finding{Key: key, Severity: drift.Warning},
		Reason: "its state is unknown until a read succeeds: " + failure.Reason,
	})
}

// ExpiryBlocked pages, once, about a grant that is due while an outage keeps it from being ended.
func (l *Ledger) ExpiryBlocked(p access.Principal, now time.Time) {
	o := l.Outage
	if !o.Lasting(now) || slices.Contains(o.Overdue, p) {
		return
	}
	o.Told, o.Overdue = true, append(o.Overdue, p)
	l.Owed = slices.DeleteFunc(l.Owed, func(u Update) bool { return u.ID == o.ID })
	l.Owed = append(l.Owed, Update{
		ID: o.ID, Status: Open, Since: o.Since, Cause: Cause{Kind: Unknown}, Mandate: guard.Expiry,
		Finding: drift.Finding{Key: drift.Key{Kind: KindUnreadable}, Severity: drift.Critical, Detail: "a temporary grant is overdue"},
		Reason:  fmt.Sprintf("the grants of %s are due and may still be in effect, so end them with `eksdrift grant --end`: %s", access.List(o.Overdue), o.Reason),
	})
}

// ReadSucceeded notes a read that got all it asked for.
func (l *Ledger) ReadSucceeded(whole bool) {
	if l.Outage == nil {
		return
	}
	if l.Outage.Retry = (time.Time{}); whole || !l.Outage.Whole {
		l.closeOutage("the cluster can be read again")
	}
}

// AuditSucceeded notes that an audit read the cluster whole. That says nothing of the
// reconciler's own reads, which use another role: if those were failing, the next one decides.
func (l *Ledger) AuditSucceeded() {
	if o := l.Outage; o != nil && !o.Retry.IsZero() {
		o.Whole = false
		return
	}
	l.ReadSucceeded(true)
}

func (l *Ledger) closeOutage(reason string) {
	if o := l.Outage; o != nil && o.Told {
		closes := drift.Warning
		if len(o.Overdue) > 0 {
			closes = drift.Critical
		}
		l.Owed = append(l.Owed, Update{
			ID: o.ID, Status: Resolved, Since: o.Since, Closes: closes, Cause: Cause{Kind: Unknown}, Reason: reason,
			Finding: drift.Finding{Key: drift.Key{Kind: KindUnreadable}, Severity: drift.Info},
		})
	}
	l.Outage = nil
}
