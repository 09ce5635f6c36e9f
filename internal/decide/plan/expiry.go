package plan

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// DeclarationSuspended reports whether a principal's declaration is no reason for it to have any
// access: the principal is ignored, or the deletion of its entry is held.
func (in Input) DeclarationSuspended(p access.Principal) bool {
	return in.Ledger.Of(p).Hold.OfDeletion() || in.Desired.Settings.Ignore.Match(p)
}

// PermanentAccess returns what a principal is to keep when its grants are over. That is what is
// declared, unless the declaration was suspended when each grant was made, and still is.
func (in Input) PermanentAccess(p access.Principal) *access.Entry {
	if in.DeclarationSuspended(p) && !slices.ContainsFunc(in.Controls.GrantsOf(p), func(g control.Grant) bool { return !g.SoleAccess }) {
		return nil
	}
	return in.Desired.Entries[p]
}

// AfterExpiry returns a live entry without what expired grants gave it. A break-glass entry is emptied
// and not deleted, since the guards would refuse the deletion and the grant would then last.
func (in Input) AfterExpiry(p access.Principal, live *access.Entry, now time.Time) *access.Entry {
	left := in.Controls.AfterExpiry(p, in.PermanentAccess(p), live, now)
	if left == nil && in.Desired.BreakGlass[p] {
		return live.Bare()
	}
	return left
}

// TidyControls returns the controls without the grants that are over and the overrides that have lapsed or that the
// sources agree with. A grant is over once a read, made late enough not to lag, shows that its access is gone.
func (in Input) TidyControls(live drift.Live, now time.Time) (controls control.Controls, changed bool) {
	in = in.WithoutLapsed(live, now)
	controls = in.Controls.Clone()
	controls.Grants = access.Filter(controls.Grants, func(g control.Grant) bool {
		entry := live.Entry(g.Principal)
		return !g.Expired(now.Add(-timing.Lag)) || !live.Read(g.Principal) || !in.AfterExpiry(g.Principal, entry, now).Equal(entry)
	})
	endedThings := controls.DropEndedThings(live.Surveys, now)
	changed = controls.DropAgreed(in.Declared) || endedThings || len(controls.Grants) < len(in.Controls.Grants) || len(in.lapsed) > 0
	return controls, changed
}

// YieldToDeclarations returns the controls in which a grant is no longer a principal's sole access if a guard blocks
// its expiry, and all that the expiry would take away is declared. Declared access is never overdue.
func (in Input) YieldToDeclarations() (controls control.Controls, changed bool) {
	controls = in.Controls.Clone()
	for i, g := range controls.Grants {
		declared := in.Desired.Entries[g.Principal]
		blocked := func(f *ledger.OpenFinding) bool {
			return f.Trigger == guard.Expiry && f.State() == ledger.Blocked && declared.Scope(g.Policy).Covers(f.Live.Scope(g.Policy))
		}
		if g.SoleAccess && declared != nil && slices.ContainsFunc(in.Ledger.Of(g.Principal).Findings, blocked) {
			controls.Grants[i].SoleAccess, changed = false, true
		}
	}
	return controls, changed
}

// Overdue lists the principals whose expired grants a failed read has kept in effect, as far as anyone
// knows, and of whom on-call has not been told.
func (in Input) Overdue(live drift.Live, now time.Time) []access.Principal {
	expired := access.Filter(in.Controls.Grants, func(g control.Grant) bool { return g.Expired(now) })
	if len(expired) == 0 {
		return nil // This spares most clusters a digest of every declaration.
	}
	var overdue []access.Principal
	due := in.due(now)
	for _, grant := range expired {
		p, memory := grant.Principal, in.Ledger.Of(grant.Principal)
		// A run that reached the entries has tried to read only those that were due.
		missed := !live.Read(p) && (!live.Cluster.HasEntries() || slices.Contains(due, p))
		seen := memory.Recent.Seen
		gone := seen != nil && !seen.At.Before(grant.Until) && in.AfterExpiry(p, seen.Entry, now).Equal(seen.Entry)
		told := slices.ContainsFunc(memory.Findings, func(f *ledger.OpenFinding) bool { return f.Trigger != guard.Drift && f.Told != nil })
		if missed && !gone && !told {
			overdue = append(overdue, p)
		}
	}
	return access.Set(overdue)
}
