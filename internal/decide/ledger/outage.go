package ledger

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Outage is a cluster that cannot be read, and whose state is therefore unknown.
type Outage struct {
	outage.Outage
	// Denied is that of the latest failure, and Whole is set once any failure had it.
	Denied bool `json:"denied,omitempty"`
	Whole  bool `json:"whole,omitempty"`
	// Tried is when the reconciler's own read last failed. Retry is set while those reads keep failing.
	Tried time.Time `json:"tried,omitzero"`
	Retry time.Time `json:"retry,omitzero"`
	// Overdue holds the principals whose grants on-call has been paged about.
	Overdue []access.Principal `json:"overdue,omitempty"`
}

var unreadable = outage.Subject{Kind: alert.KindUnreadable}

// Lasting reports whether there is an outage, and it will not pass soon.
func (o *Outage) Lasting(now time.Time) bool { return o != nil && o.Outage.Lasting(o.Denied, now) }

// ReadFailed notes a failed read, and tells on-call once the outage is lasting.
func (l *Ledger) ReadFailed(cluster access.ClusterARN, failure outage.Failure, now time.Time) {
	if l.Outage == nil {
		l.Outage = &Outage{Outage: outage.Outage{ID: alert.NewID(cluster, drift.Key{Kind: unreadable.Kind}, now), Since: now}}
	}
	o := l.Outage
	o.Reason, o.Denied, o.Whole = failure.Reason, failure.Denied, o.Whole || failure.Whole
	if !failure.Whole {
		o.Tried, o.Retry = now, timing.BackOff(o.Since, now)
	}
	if !o.Told && !failure.AccountAlerts && o.Lasting(now) {
		l.queueAlerts(o.Tell(unreadable, "its state is unknown until a read succeeds: "+failure.Reason))
	}
}

// ExpiryBlocked pages, once, about a grant that is due while a lasting outage keeps it from being ended.
func (l *Ledger) ExpiryBlocked(p access.Principal, now time.Time) {
	o := l.Outage
	if !o.Lasting(now) || slices.Contains(o.Overdue, p) {
		return
	}
	o.Overdue = append(o.Overdue, p)
	u := o.Tell(unreadable, fmt.Sprintf("the grants of %s are due and may still be in effect, so end them with `eksdrift grant --end`: %s",
		access.List(o.Overdue), o.Reason))
	u.Trigger, u.Severity, u.Detail = guard.Expiry, drift.Critical, "a temporary grant is overdue"
	l.PendingAlerts = append(access.Filter(l.PendingAlerts, func(pending alert.Update) bool { return pending.ID != o.ID }), u)
}

// ReadSucceeded notes a read that got all that it asked for. It reports whether an audit is worth making at once:
// the reconciler's reads have just recovered, and the outage lasts only because an audit had failed too.
func (l *Ledger) ReadSucceeded(whole bool) (needsAudit bool) {
	o := l.Outage
	if o == nil {
		return false
	}
	recovered := !o.Retry.IsZero()
	o.Retry = time.Time{}
	if whole || !o.Whole {
		l.endOutage("the cluster can be read again")
		return false
	}
	return recovered
}

// AuditSucceeded notes that an audit read the cluster whole. The reconciler reads with another role,
// so if the reconciler's reads were failing, the outage lasts until the next of those succeeds.
func (l *Ledger) AuditSucceeded() {
	if o := l.Outage; o != nil && !o.Retry.IsZero() {
		o.Whole = false
		return
	}
	l.ReadSucceeded(true)
}

func (l *Ledger) endOutage(reason string) {
	if l.Outage == nil {
		return
	}
	for _, u := range l.Outage.End(unreadable, reason) {
		if len(l.Outage.Overdue) > 0 {
			u.Closes = drift.Critical
		}
		l.queueAlerts(u)
	}
	l.Outage = nil
}
