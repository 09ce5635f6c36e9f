package plan

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
)

// wholeAbove is how many principals make it cheaper to read all of a cluster than to read each of them.
const wholeAbove = 200

// Reads is what one of the stack's runs has to read.
type Reads struct {
	Principals []access.Principal
	// AllAdmins adds everyone who holds the cluster admin policy, and Whole adds everyone.
	AllAdmins, Whole bool
	// Updates are the cluster's asynchronous updates that may have ended.
	Updates []access.UpdateID
	Kinds   KindReads
}

// ToRead returns what a run has to read: what the events are about, and whatever else is due.
func (in Input) ToRead(events Events, now time.Time) Reads {
	reads := Reads{Principals: slices.Clone(events.Suspects)}
	for _, change := range in.Ledger.NewEvents(events.Changes) {
		if change.Principal != "" {
			reads.Principals = append(reads.Principals, change.Principal)
		}
	}
	if audit := events.Audit; audit != nil {
		reads.Whole, reads.AllAdmins = audit.Whole, audit.Admins && audit.Started.After(in.Ledger.Cluster.Audited)
	}
	reads.Kinds = in.kindsToRead(events, now)
	in.Ledger = in.Ledger.Clone()
	in.record(&in.Ledger, events, now)
	reads.Principals = access.Set(slices.Concat(reads.Principals, in.due(now)))
	reads.Whole = reads.Whole || len(reads.Principals) > wholeAbove
	reads.AllAdmins = reads.AllAdmins || in.Ledger.Of("").Finding(drift.Key{Kind: drift.NoAdmin}) != nil
	for _, followed := range in.Ledger.Cluster.Following {
		if followed.Update != "" {
			reads.Updates = append(reads.Updates, followed.Update)
		}
	}
	return reads
}

// due lists the principals whose time to be read has come, whose declaration has changed, or whose grant or acceptance has expired.
func (in Input) due(now time.Time) []access.Principal {
	due := slices.Concat(in.Ledger.Due(now), in.Ledger.Redeclared(in.Desired.Entries))
	for _, grant := range in.Controls.Grants {
		if grant.Expired(now) && !in.expiryHasFinding(grant.Principal) {
			due = append(due, grant.Principal)
		}
	}
	for p, override := range in.Controls.Overrides {
		if override.Expired(now) {
			due = append(due, p)
		}
	}
	return access.Set(due)
}

// expiryHasFinding reports whether a principal's expiry has a finding, which then says when to read again.
// A revocation's finding counts, since it takes the place of the expiry's.
func (in Input) expiryHasFinding(p access.Principal) bool {
	return slices.ContainsFunc(in.Ledger.Of(p).Findings, func(f *ledger.OpenFinding) bool { return f.Trigger != guard.Drift })
}

// NextRun returns when the stack next has to look at the cluster, or the zero time.
func (in Input) NextRun(now time.Time) time.Time {
	next := in.Ledger.NextRun()
	for _, grant := range in.Controls.Grants {
		switch {
		case !grant.Expired(now):
			next = clock.Earliest(next, grant.Until)
		case in.Ledger.Outage == nil && !in.expiryHasFinding(grant.Principal):
			next = clock.Earliest(next, now.Add(timing.Lag))
		}
	}
	for _, override := range in.Controls.Overrides {
		if !override.Expired(now) || in.Ledger.Outage == nil {
			next = clock.Earliest(next, override.Until)
		}
	}
	for _, override := range in.Controls.Things {
		if !override.Expired(now) {
			next = clock.Earliest(next, override.Until)
		}
	}
	return next
}

// Unmanaged reports whether a cluster has neither a source nor an order about a principal.
func (in Input) Unmanaged() bool { return !in.Stored.Managed() && len(in.Controls.Principals()) == 0 }

// Idle reports whether a cluster is unmanaged, and has no problem left to end.
func (in Input) Idle() bool { return in.Unmanaged() && in.Ledger.Quiet() }

// Principals lists every principal that a whole read must account for, whether it has an entry or not.
func (in Input) Principals() []access.Principal {
	return access.Set(slices.Concat(in.Desired.Principals(), in.Controls.Principals(), in.Ledger.Known()))
}

// NeedsOwners reports whether the guards must know the cluster's node groups, Fargate profiles and
// capabilities. They need not for the commonest repair, which puts a policy back on a declared entry.
func (in Input) NeedsOwners(live drift.Live) bool {
	return slices.ContainsFunc(live.Principals(), func(p access.Principal) bool {
		declared, entry := in.PermanentAccess(p), live.Entry(p)
		return declared == nil || entry == nil || entry.IsNode() || !declared.Covers(entry) || in.isAccepted(p) ||
			entry.HoldsServicePolicy()
	})
}

// NeedsAdmins reports whether the guards must know the other admins, because one that was read may lose cluster admin.
func (in Input) NeedsAdmins(live drift.Live) bool {
	return slices.ContainsFunc(live.Principals(), func(p access.Principal) bool {
		return live.Entry(p).IsClusterAdmin() && (in.isAccepted(p) || !in.PermanentAccess(p).IsClusterAdmin())
	})
}

// NeedsIdentity reports whether IAM has to be asked about a principal that was read.
func (in Input) NeedsIdentity(live drift.Live, p access.Principal) bool {
	entry := live.Entry(p)
	hasOrNeedsEntry := entry != nil || in.Desired.Entries[p] != nil || in.isAccepted(p) ||
		live.Implied(p) != nil || len(in.Controls.GrantsOf(p)) > 0
	return hasOrNeedsEntry && !live.OwnedByAWS(p) && (in.Compares(p) || entry.IsClusterAdmin())
}
