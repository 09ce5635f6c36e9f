package report

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
)

// OriginKind says what accounts for some access.
type OriginKind string

// The origins.
const (
	Declared   OriginKind = "declared"
	Undeclared OriginKind = "undeclared"
	Ignored    OriginKind = "ignored"
	// Implied is the entry that managed nodes need.
	Implied OriginKind = "implied"
	AWS     OriginKind = "aws"
	Granted OriginKind = "granted"
	// Expired and Revoked are access that should be gone, and was still there when last read.
	Expired  OriginKind = "expired"
	Revoked  OriginKind = "revoked"
	Accepted OriginKind = "accepted"
	// Unmanaged is access that no desired state is compared with.
	Unmanaged OriginKind = "unmanaged"
	// NotRecorded is all access in a report about the past.
	NotRecorded OriginKind = "not-recorded"
)

// Origin is what accounts for an entry, or for one of its policies.
type Origin struct {
	Kind OriginKind `json:"kind"`
	// Detail names the sources, the owner, or who gave the order.
	Detail Text `json:"detail,omitempty"`
	// By is the short name of who gave the order.
	By Text `json:"by,omitempty"`
	// Until is when a grant or an acceptance ends. An acceptance may have no such time.
	Until time.Time `json:"until,omitzero"`
}

// accessPart is an entry's identity or one of its policies, with what is needed to find its origin.
type accessPart struct {
	// within reports whether a wanted entry, which may be nil, gives this part.
	within func(want *access.Entry) bool
	// grants are the grants that give this part.
	grants []control.Grant
	// automatic is set if EKS may have put this part on an entry that EKS made.
	automatic bool
	// excess says how this part goes beyond a declaration.
	excess Text
}

func (r Reading) originOfEntry(live *access.Entry, now time.Time) Origin {
	identity := accessPart{automatic: true, within: func(want *access.Entry) bool {
		return want != nil && want.Type == live.Type && want.Username == live.Username && access.Subset(live.Groups, want.Groups)
	}}
	if r.Input.Desired.Entries[live.Principal] != nil {
		identity.excess = "type, username or groups differ"
	} else if identity.within((&access.Entry{Principal: live.Principal}).Normal()) {
		identity.grants = access.Filter(r.Input.Controls.GrantsOf(live.Principal), func(g control.Grant) bool { return g.OwnsEntry })
	}
	return r.origin(live.Principal, identity, now)
}

func (r Reading) originOfPolicy(live *access.Entry, policy access.Policy, now time.Time) Origin {
	p, held := live.Principal, live.Scope(policy)
	association := accessPart{
		within:    func(want *access.Entry) bool { return want.Scope(policy).Covers(held) },
		automatic: policy.IsServices() || p.IsServiceLinked() || (r.Seen.OwnedByAWS(p) && !policy.IsAdmin()),
	}
	allowed := r.Input.Desired.Entries[p].Scope(policy)
	// Expired grants count only for what those in force do not explain.
	for _, expired := range []bool{false, true} {
		var some []control.Grant
		for _, g := range r.Input.Controls.GrantsOf(p) {
			if g.Policy == policy && g.Expired(now) == expired {
				some, allowed = append(some, g), allowed.Union(g.Scope)
			}
		}
		if association.grants == nil && len(some) > 0 && allowed.Covers(held) {
			association.grants = some
		}
	}
	if !allowed.IsZero() {
		association.excess = Text("beyond " + allowed.String())
	}
	return r.origin(p, association, now)
}

// origin returns the first explanation that fits, in order of precedence.
func (r Reading) origin(p access.Principal, part accessPart, now time.Time) Origin {
	input := r.Input
	revocation, revoked := input.Controls.Revocation(p)
	override, overridden := input.Controls.Overrides[p]
	owner, owned := r.Seen.Owners[p]
	switch {
	case r.past:
		return Origin{Kind: NotRecorded}
	case revoked:
		return ordered(Revoked, revocation)
	case part.within(input.Desired.Entries[p]) && part.within(input.Declared.Entries[p]):
		return Origin{Kind: Declared, Detail: Text(access.Join(input.Declared.Sources[p]))}
	case overridden && part.within(override.Entry):
		return ordered(Accepted, override.Signature).endingAt(override.Until, now)
	case len(part.grants) > 0:
		last := slices.MaxFunc(part.grants, func(a, b control.Grant) int { return a.Until.Compare(b.Until) })
		return ordered(Granted, last.Signature).endingAt(last.Until, now)
	case part.automatic && r.Seen.OwnedByAWS(p):
		return Origin{Kind: AWS, Detail: Text(owner.Name)}
	case part.automatic && owned:
		return Origin{Kind: Implied, Detail: Text(owner.Name)}
	case input.Desired.Settings.Ignore.Match(p):
		return Origin{Kind: Ignored}
	case !input.Compares(p):
		return Origin{Kind: Unmanaged}
	}
	return Origin{Kind: Undeclared, Detail: part.excess}
}

func ordered(kind OriginKind, order control.Signature) Origin {
	return Origin{Kind: kind, Detail: Text("by " + order.By), By: nameOf(order.By)}
}

// endingAt returns the origin with the end of its order. An order whose time is up accounts for nothing.
func (o Origin) endingAt(until, now time.Time) Origin {
	o.Until = until.UTC()
	if !until.IsZero() && !until.After(now) {
		o.Kind = Expired
	}
	return o
}
