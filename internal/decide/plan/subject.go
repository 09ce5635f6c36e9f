package plan

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// subject says what one principal should have. A revocation comes before everything, even an ignore
// pattern. Then come grants and their expiry, and then what is declared.
func (in Input) subject(p access.Principal, live drift.Live, run control.Run, lastPush *drift.Cause) ledger.Subject {
	declared, entry := in.Desired.Entries[p], live.Entry(p)
	s := ledger.Subject{
		Principal: p, Declared: declared, Pushed: in.Stored.PushedAt(in.Declared.Sources[p]),
		Editor: lastPush, Allowance: in.allowance(p, run.Now), Young: in.bornManaged(live.Records[p].Created, run.Now),
	}
	if author := in.Stored.Editor(p); author != "" {
		s.Editor = &drift.Cause{Kind: drift.PushCause, By: author}
	}
	if set, is := p.PermissionSet(); is && slices.Contains(in.rebound, set) {
		// The declaration has moved with the role. That needs no time to settle, and is nobody's push.
		s.Editor = new(drift.CausedBy(nil))
	}
	if revocation, revoked := in.Controls.Revocation(p); revoked {
		s.Ordered, s.Editor = toCases(guard.Revocation, nil, entry), nil
		if live.Records[p].Created.Before(revocation.At) {
			s.Editor = revocation.Cause()
		}
		return s
	}
	if ended, lapsed := in.lapsed[p]; lapsed {
		s.Editor = ended.Cause()
	}
	for _, grant := range in.Controls.GrantsOf(p) {
		if grant.Expired(run.Now) {
			s.Editor = grant.Cause()
		}
	}
	s.Granted = in.Controls.WithGrants(p, nil, run.Now)
	s.Compared, s.Want = in.Compares(p), s.Allowed
	if declared == nil && entry != nil && slices.ContainsFunc(in.Controls.GrantsOf(p), func(g control.Grant) bool { return !g.OwnsEntry }) {
		// A grant does not declare an entry that was there before the grant, nor make the entry's other policies extra.
		s.Want = nil
	}
	s.Ordered = toCases(guard.Expiry, in.AfterExpiry(p, entry, run.Now), entry)
	if s.Compared && run.Actor.IsStack() && in.onlyRestores(p, live, run.Now) {
		// An expiry that the stack cannot carry out must not hide lost access that the stack can give back.
		s.Ordered = access.Filter(s.Ordered, func(c guard.Case) bool { return entry.Scope(c.Policy).Covers(s.Want.Scope(c.Policy)) })
	}
	return s
}

// allowance returns the powerful access that a principal may have at a time.
func (in Input) allowance(p access.Principal, at time.Time) ledger.Allowance {
	if in.Controls.Revokes(p) {
		return ledger.Allowance{}
	}
	exempt := !in.Stored.Managed() || in.Desired.Settings.Ignore.Match(p)
	return ledger.Allowance{Exempt: exempt, Allowed: in.Controls.WithGrants(p, in.Desired.Entries[p], at)}
}

// lastPush returns the last push of any source, baselines included. It is nil for documents that nobody has pushed.
func (in Input) lastPush() *drift.Cause {
	if author := desired.Latest(in.Stored.Revisions()).Author; author != "" {
		return &drift.Cause{Kind: drift.PushCause, By: author}
	}
	return nil
}

// onlyRestores reports whether the stack may give a principal access back, and may take none away.
func (in Input) onlyRestores(p access.Principal, live drift.Live, now time.Time) bool {
	memory := in.Ledger.Of(p)
	return in.Stack.Settings.MaxMode == desired.Repair && in.Mode() != desired.Alert && len(in.Pauses(now)) == 0 &&
		memory.Hold == nil && live.Identities[p].Presence == drift.Present && !live.Recreated(p, memory.Binding)
}

// toCases returns the differences between two entries as cases for the guards.
func toCases(trigger guard.Trigger, want, live *access.Entry) []guard.Case {
	var cases []guard.Case
	for _, f := range drift.Differences(want, live) {
		cases = append(cases, guard.NewCase(f, trigger))
	}
	return cases
}
