package report

import (
	"slices"
	"strings"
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
)

// Origin is what accounts for an entry, or for one of its policies.
type Origin struct {
	Kind OriginKind `json:"kind"`
	// Detail names the sources, the owner, or who gave the order.
	Detail Text `json:"detail,omitempty"`
	// Until is a grant's expiry.
	Until time.Time `json:"until,omitzero"`
}

// part is an entry's identity or one of its policies, and all that differs in accounting for them.
type part struct {
	// within reports whether a wanted entry, which may be nil, gives this part.
	within func(want *access.Entry) bool
	// grants are those that give it.
	grants []control.Grant
	// automatic is set if EKS may have put it on an entry that it made.
	automatic bool
	// excess words the way in which it goes beyond a declaration.
	excess Text
}

func (r Reading) originOfEntry(live *access.Entry, now time.Time) Origin {
	identity := part{automatic: true, within: func(want *access.Entry) bool {
		return want != nil && want.Type == live.Type && want.Username == live.Username && access.Subset(live.Groups, want.Groups)
	}}
	if r.Basis.Desired.Entries[live.Principal] != nil {
		identity.excess = "type, username or groups differ"
	} else if identity.within((&access.Entry{Principal: live.Principal}).Normal()) {
		identity.grants = slices.DeleteFunc(r.Basis.Controls.GrantsOf(live.Principal), func(g control.Grant) bool { return !g.OwnsEntry })
	}
	return r.origin(live.Principal, identity, now)
}

func (r Reading) originOfPolicy(live *access.Entry, policy access.Policy, now time.Time) Origin {
	p, held := live.Principal, live.Scope(policy)
	holding := part{
		within:    func(want *access.Entry) bool { return want.Scope(policy).Covers(held) },
		automatic: policy.IsServices() || p.IsServiceLinked() || (r.Seen.OwnedByAWS(p) && !policy.IsAdmin()),
	}
	allowed := r.Basis.Desired.Entries[p].Scope(policy)
	grants := slices.DeleteFunc(r.Basis.Controls.GrantsOf(p), func(g control.Grant) bool { return g.Policy != policy })
	// Expired grants count only for what those in force do not explain.
	for _, expired := range []bool{false, true} {
		some := slices.DeleteFunc(slices.Clone(grants), func(g control.Grant) bool { return g.Expired(now) != expired })
		for _, grant := range some {
			allowed = allowed.Union(grant.Scope)
		}
		if holding.grants == nil && len(some) > 0 && allowed.Covers(held) {
			holding.grants = some
		}
	}
	if !allowed.IsZero() {
		holding.excess = Text("beyond " + allowed.String())
	}
	return r.origin(p, holding, now)
}

// origin takes the explanations in their order of precedence.
func (r Reading) origin(p access.Principal, part part, now time.Time) Origin {
	b := r.Basis
	revocation, revoked := b.Controls.Revocation(p)
	override, overridden := b.Controls.Overrides[p]
	owner, owned := r.Seen.Owners[p]
	switch {
	case revoked:
		return Origin{Kind: Revoked, Detail: Text("by " + revocation.By)}
	case part.within(b.Desired.Entries[p]) && part.within(b.Declared.Entries[p]):
		return Origin{Kind: Declared, Detail: join(b.Declared.Sources[p])}
	case overridden && part.within(override.Entry):
		return Origin{Kind: Accepted, Detail: Text("by " + override.By)}
	case len(part.grants) > 0:
		last := slices.MaxFunc(part.grants, func(a, b control.Grant) int { return a.Until.Compare(b.Until) })
		origin := Origin{Kind: Granted, Detail: Text("by " + last.By), Until: last.Until.UTC()}
		if last.Expired(now) {
			origin.Kind = Expired
		}
		return origin
	case part.automatic && r.Seen.OwnedByAWS(p):
		return Origin{Kind: AWS, Detail: Text(owner.Name)}
	case part.automatic && owned:
		return Origin{Kind: Implied, Detail: Text(owner.Name)}
	case b.Desired.Settings.Ignore.Match(p):
		return Origin{Kind: Ignored}
	case !b.Judges(p):
		return Origin{Kind: Unmanaged}
	}
	return Origin{Kind: Undeclared, Detail: part.excess}
}

func join[T ~string](values []T) Text {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = string(value)
	}
	return Text(strings.Join(parts, ", "))
}
