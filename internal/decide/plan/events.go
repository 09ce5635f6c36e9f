package plan

import (
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Events is what the stack has learnt of a cluster since its last run, other than by reading the entries.
type Events struct {
	Changes []access.Change
	// Suspects are the principals in which an audit or a sweep has found a change.
	Suspects []access.Principal
	Glimpses []ledger.Glimpse
	Audit    *AuditReport
	// EndedUpdates are the cluster's asynchronous updates that EKS says have ended, and FailedUpdates those of them that failed.
	EndedUpdates, FailedUpdates []access.UpdateID
	// InputVersion changes with every push and every order.
	InputVersion string
}

// AuditReport is what an audit tells the reconciler besides its suspects.
type AuditReport struct {
	Started time.Time `json:"started"`
	// Failure is nil if the cluster was read whole.
	Failure *outage.Failure `json:"failure,omitempty"`
	// Admins asks for a read of every admin, to confirm that there is none.
	Admins bool `json:"admins,omitempty"`
	// Whole asks for a read of everything, in place of more suspects than a message holds.
	Whole bool `json:"whole,omitempty"`
	// Kinds are those besides entries in which the audit found a change.
	Kinds []drift.Watched `json:"kinds,omitempty"`
}

// completeAudit reports whether there are events, and a read has taken in all that an audit among them found.
func (e *Events) completeAudit(live drift.Live) bool {
	return e != nil && e.Audit != nil && e.Audit.Failure == nil && live.Cluster.HasEntries() &&
		len(access.Filter(e.Suspects, live.Read)) == len(e.Suspects)
}

// recordGlimpses enters what audits have glimpsed in a ledger that has taken in the run's own read.
func (in Input) recordGlimpses(next *ledger.Ledger, events *Events, live drift.Live, now time.Time) {
	if events == nil {
		return
	}
	for _, g := range events.Glimpses {
		next.RecordGlimpse(g, in.allowance(g.Principal, g.At), live, in.Desired.Settings.SettleOrDefault(), now)
	}
}

// record enters events in a ledger, and reports whether they call for an audit.
func (in Input) record(next *ledger.Ledger, events Events, now time.Time) (needsAudit bool) {
	changes := next.NewEvents(events.Changes)
	needsAudit = slices.ContainsFunc(changes, func(c access.Change) bool {
		// Either the cluster is new, or the event does not say whose entry has changed.
		return c.Principal == "" && !c.Call.StartsUpdate() && c.Call != access.DeleteCluster
	})
	next.RecordEvents(events.Changes, in.Trusts, now)
	for _, c := range changes {
		next.RecordGift(c, in.allowance(c.Principal, c.Time), in.Trusts(c.Actor.Principal), in.Desired.Settings.SettleOrDefault(), now)
	}
	if audit := events.Audit; audit != nil && audit.Started.After(next.Cluster.Audited) {
		next.Cluster.Audited = audit.Started
		if audit.Failure != nil {
			next.ReadFailed(in.Stored.Cluster, *audit.Failure, now)
		} else {
			next.AuditSucceeded()
		}
	}
	next.Suspect(events.Suspects, now)
	if next.Cluster.InputVersion != events.InputVersion {
		// A mode, a pause or a push can change any verdict.
		next.Cluster.InputVersion = events.InputVersion
		next.Suspect(in.Controls.Principals(), now)
		for _, f := range next.Findings() {
			next.Suspect([]access.Principal{f.Principal}, now)
		}
	}
	return next.Cluster.Unfollow(events.EndedUpdates, now) || needsAudit
}
