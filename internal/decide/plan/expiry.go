package plan

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// Disowned reports whether what is declared for a principal is no reason for it to have anything:
// it is ignored, or the deletion of its entry is held.
func (b Basis) Disowned(p access.Principal) bool {
	return b.Ledger.HoldsAbsence(p) || b.Desired.Settings.Ignore.Match(p)
}

// Lasting returns the access that a principal is to keep when its grants are over: what is
// declared, unless it was disowned when each of them was made, and still is.
func (b Basis) Lasting(p access.Principal) *access.Entry {
	if b.Disowned(p) && !slices.ContainsFunc(b.Controls.GrantsOf(p), func(g control.Grant) bool { return !g.Alone }) {
		return nil
	}
	return b.Desired.Entries[p]
}

// AfterExpiry returns a live entry without what expired grants gave it. A break-glass entry is
// emptied where another would be deleted: the guards would refuse that, and the grant would last.
func (b Basis) AfterExpiry(p access.Principal, live *access.Entry, now time.Time) *access.Entry {
	left := b.Controls.AfterExpiry(p, b.Lasting(p), live, now)
	if left == nil && b.Desired.BreakGlass[p] {
		return live.Bare()
	}
	return left
}

// Lapsed reports whether a grant can be forgotten: it expired long enough ago for reads to be
// current, and a read shows that its access is gone.
func (b Basis) Lapsed(grant control.Grant, live drift.Live, now time.Time) bool {
	p := grant.Principal
	return grant.Expired(now.Add(-ledger.Lag)) && live.Read(p) &&
		b.AfterExpiry(p, live.Entry(p), now).Equal(live.Entry(p))
}

// Overdue lists the principals that a read has missed, and whose expired grants have neither
// been seen to be gone nor been reported.
func (b Basis) Overdue(live drift.Live, now time.Time) []access.Principal {
	var overdue []access.Principal
	for _, grant := range b.Controls.Grants {
		p := grant.Principal
		memory := cmp.Or(b.Ledger.Principals[p], &ledger.Memory{})
		seen := memory.Recent.Seen
		gone := seen != nil && !seen.At.Before(grant.Until) && b.AfterExpiry(p, seen.Entry, now).Equal(seen.Entry)
		told := slices.ContainsFunc(memory.Findings, func(r *ledger.Record) bool { return r.Mandate != "" && r.Told != nil })
		if grant.Expired(now) && !live.Read(p) && !gone && !told {
			overdue = append(overdue, p)
		}
	}
	return access.Set(overdue)
}
