package drift

import (
	"fmt"
	"time"

	"eksdrift/internal/model/access"
)

// Presence is what IAM answered about a principal.
type Presence int

// The answers. The zero value is the safe one: nothing is known.
const (
	Unverified Presence = iota
	Present
	Gone
)

// Identity is a principal as IAM has it.
type Identity struct {
	Presence Presence
	ID       access.UniqueID
	Created  time.Time
	// Detail says why the principal is unverified, or what has taken a gone one's name.
	Detail string
}

// YoungerThan reports whether the principal is known to have been made after an entry. IAM and
// EKS round their times differently, so only whole seconds are compared.
func (i Identity) YoungerThan(entry time.Time) bool {
	return i.Presence == Present && !entry.IsZero() && i.Created.Unix() > entry.Unix()
}

// Binding remembers to which incarnation of a principal access was given. EKS keeps that id
// too, but never shows the id, and loses it with the entry.
type Binding struct {
	ID access.UniqueID `json:"id,omitempty"`
	// Entry is the creation time of the entry last seen bound to ID.
	Entry time.Time `json:"entry,omitzero"`
	// TrustedCreate is when a trusted writer last created the entry, and so approved any incarnation
	// that existed by then. IAM gives whole seconds, so an incarnation of the same second is not approved.
	TrustedCreate time.Time `json:"vouched,omitzero"`
}

// earlierID stands for an incarnation that was gone before its id could be learnt.
const earlierID access.UniqueID = "earlier"

// Dead reports whether a principal's entry is known to admit nobody: the principal is gone,
// or younger than the entry.
func (l Live) Dead(p access.Principal) bool {
	return l.Identities[p].Presence == Gone || l.Identities[p].YoungerThan(l.Records[p].Created)
}

// Recreated reports whether a principal is no longer the one to which access was given.
func (l Live) Recreated(p access.Principal, bound Binding) bool {
	identity := l.Identities[p]
	if identity.Presence != Present {
		return false
	}
	return l.Dead(p) || (bound.ID != "" && bound.ID != identity.ID && !identity.Created.Before(bound.TrustedCreate))
}

// Rebind returns what to remember of a principal after a read.
func (l Live) Rebind(p access.Principal, bound Binding) Binding {
	if bound.ID == "" && l.Entry(p) != nil && l.Dead(p) {
		// The entry is the only evidence of an earlier incarnation, and may be deleted.
		bound.ID = earlierID
	}
	if l.Identities[p].Presence != Present || l.Recreated(p, bound) {
		return bound
	}
	return Binding{ID: l.Identities[p].ID, Entry: l.Records[p].Created}
}

// compareIdentity finds the faults that only IAM shows.
func compareIdentity(want *access.Entry, live Live, p access.Principal, bound Binding) []Finding {
	finding := Finding{Key: Key{Principal: p}, Severity: Warning, Want: want, Live: live.Entry(p)}
	if want.IsClusterAdmin() || want.IsNode() {
		finding.Severity = Critical
	}
	switch identity := live.Identities[p]; {
	case identity.Presence == Gone:
		finding.Kind, finding.Detail = PrincipalGone, identity.Detail
	case live.Recreated(p, bound):
		finding.Kind = PrincipalRecreated
		finding.Detail = fmt.Sprintf("it was created at %s, with the id %s", identity.Created.UTC().Format(time.RFC3339), identity.ID)
	default:
		return nil
	}
	return []Finding{finding}
}
