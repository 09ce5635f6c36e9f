package plan

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Idle reports whether there is nothing to do or to end on a cluster: no source, no order about
// a principal, and no problem still open.
func (b Basis) Idle() bool {
	return !b.Stored.Managed() && len(b.Controls.Principals()) == 0 && b.Ledger.Quiet()
}

// Concerned lists every principal that a whole read must account for, entry or not.
func (b Basis) Concerned() []access.Principal {
	return access.Set(slices.Concat(b.Desired.Principals(), b.Controls.Principals(), b.Ledger.Known()))
}

// Due lists the principals that the stack has to read now.
func (b Basis) Due(now time.Time) []access.Principal {
	due := b.Ledger.Due(b.Desired.Entries, now)
	for _, grant := range b.Controls.Grants {
		if grant.Expired(now) && !b.expiryStuck(grant.Principal) {
			due = append(due, grant.Principal)
		}
	}
	return access.Set(due)
}

// expiryStuck reports whether a principal's expiry has a finding, which then says when to look.
// A revocation's finding counts, since it takes the expiry's place.
func (b Basis) expiryStuck(p access.Principal) bool {
	memory := cmp.Or(b.Ledger.Principals[p], &ledger.Memory{})
	return slices.ContainsFunc(memory.Findings, func(r *ledger.Record) bool { return r.Mandate != "" })
}

// Wake returns when the stack next has to look at the cluster, or the zero time.
func (b Basis) Wake(now time.Time) time.Time {
	wake := b.Ledger.Wake()
	for _, grant := range b.Controls.Grants {
		switch {
		case !grant.Expired(now):
			wake = ledger.Earliest(wake, grant.Until)
		case b.Ledger.Outage == nil && !b.expiryStuck(grant.Principal):
			wake = ledger.Earliest(wake, now.Add(ledger.Lag))
		}
	}
	return wake
}

// NeedsOwners reports whether judging what was read takes knowing the cluster's node groups,
// Fargate profiles and capabilities. Putting a policy back on an ordinary declared entry, the
// commonest repair, does not.
func (b Basis) NeedsOwners(live drift.Live) bool {
	return slices.ContainsFunc(live.Principals(), func(p access.Principal) bool {
		declared, entry := b.Lasting(p), live.Entry(p)
		return declared == nil || entry == nil || entry.IsNode() || !declared.Covers(entry) ||
			slices.ContainsFunc(entry.PolicyList(), access.Policy.IsServices)
	})
}

// NeedsAdmins reports whether the guards must know the other admins to judge what was read.
func (b Basis) NeedsAdmins(live drift.Live) bool {
	return slices.ContainsFunc(live.Principals(), func(p access.Principal) bool {
		return live.Entry(p).IsClusterAdmin() && !b.Lasting(p).IsClusterAdmin()
	})
}

// NeedsIdentity reports whether IAM has to be asked about a principal that was read.
func (b Basis) NeedsIdentity(live drift.Live, p access.Principal) bool {
	entry := live.Entry(p)
	present := entry != nil || b.Desired.Entries[p] != nil || live.Implied(p) != nil || len(b.Controls.GrantsOf(p)) > 0
	return present && !live.OwnedByAWS(p) && (b.Judges(p) || entry.IsClusterAdmin())
}
