package plan

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Judges reports whether a principal's entry is compared with desired state at all.
func (b Basis) Judges(p access.Principal) bool {
	return (b.Stored.Owned() || b.Declared.Entries[p] != nil) && !b.Desired.Settings.Ignore.Match(p)
}

// subject says what is wanted of one principal. Revocations come before everything, even an
// ignore pattern; then come grants and their expiry, and then what is declared.
func (b Basis) subject(p access.Principal, live drift.Live, caller Caller, now time.Time) ledger.Subject {
	declared, entry := b.Desired.Entries[p], live.Entry(p)
	s := ledger.Subject{Principal: p, Declared: declared, Named: b.Stored.PushedAt(b.Declared.Sources[p])}
	if _, revoked := b.Controls.Revocation(p); revoked {
		s.Mandated = mandated(guard.Revocation, nil, entry)
		return s
	}
	s.Granted = b.Controls.WithGrants(p, nil, now)
	s.Judged, s.Want = b.Judges(p), b.Controls.WithGrants(p, declared, now)
	if declared == nil && entry != nil && slices.ContainsFunc(b.Controls.GrantsOf(p), func(g control.Grant) bool { return !g.OwnsEntry }) {
		// A grant does not declare an entry that was there before, nor make the rest of it extra.
		s.Want = nil
	}
	s.Mandated = mandated(guard.Expiry, b.AfterExpiry(p, entry, now), entry)
	if s.Judged && caller.Person == "" && b.onlyRestores(p, live, now) {
		// An expiry that the stack cannot carry out must not hide lost access that it can give back.
		s.Mandated = slices.DeleteFunc(s.Mandated, func(c guard.Case) bool { return !entry.Scope(c.Policy).Covers(s.Want.Scope(c.Policy)) })
	}
	return s
}

// onlyRestores reports whether the stack may give a principal access back, and may take none away.
func (b Basis) onlyRestores(p access.Principal, live drift.Live, now time.Time) bool {
	memory := cmp.Or(b.Ledger.Principals[p], &ledger.Memory{})
	return b.Stack.MaxMode == desired.Repair && b.Desired.Settings.ModeOrDefault() != desired.Alert && len(b.Pauses(now)) == 0 &&
		memory.Hold == nil && live.Identities[p].Presence == drift.Present && !live.Recreated(p, memory.Binding)
}

func mandated(mandate guard.Mandate, want, live *access.Entry) []guard.Case {
	var cases []guard.Case
	for _, f := range drift.Differences(want, live) {
		cases = append(cases, guard.Case{Finding: f, Mandate: mandate})
	}
	return cases
}
