// Package doors notices drift in aws-auth and RBAC, which nobody declares. The first read is the reference. The reference
// follows every later read, except where that shows a gain of powerful access or the loss of a node role's mapping. Those
// stay open until they are undone or accepted. Every JSON name here is part of the table's format.
package doors

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// State is where the record of a cluster's access stands, and how its doors differ from their reference. No method changes it.
type State struct {
	// Created is that of the cluster. Nothing here holds for a successor.
	Created time.Time   `json:"created,omitzero"`
	Tracks  past.Tracks `json:"tracks,omitempty"`
	// Holders is the reference of RBAC: the subjects with powerful access. Mappings is that of aws-auth: the mappings
	// in force, by the NameKey of their principal. Each is nil before the first read.
	Holders  map[effective.Label]access.Powers `json:"holders,omitzero"`
	Mappings map[access.Principal]Mapping      `json:"mappings,omitzero"`
	// Masked holds, by the same key, the rows that an entry masks. Faults is what the last read of aws-auth could not understand.
	Masked  map[access.Principal]string `json:"masked,omitempty"`
	Faults  []string                    `json:"faults,omitempty"`
	Changes []Change                    `json:"changes,omitempty"`
}

// Mapping is what aws-auth makes of a principal.
type Mapping struct {
	effective.Identity
	// Managed is set if EKS has kept the mapping for managed nodes, and so removes it along with them.
	Managed bool `json:"managed,omitempty"`
}

// Change is how one subject's access differs from the reference.
type Change struct {
	// Subject is an IAM principal for aws-auth, and for RBAC a user, a group, or a service account whose username a mapping gives.
	Subject effective.Subject `json:"subject"`
	// Powers is all that the subject holds, if that is more than it Had. It is empty if nothing was gained.
	Powers access.Powers `json:"powers,omitempty"`
	Had    access.Powers `json:"had,omitempty"`
	// Via holds the first few ways to those powers, and Members the first few IAM principals that are the user or in the group.
	Via     []effective.Via    `json:"via,omitempty"`
	Members []access.Principal `json:"members,omitempty"`
	// Mapping is the principal's mapping in force, or nil. LostNodes is set if that, or its entry, admits nodes no longer.
	Mapping   *Mapping `json:"mapping,omitempty"`
	LostNodes bool     `json:"lostNodes,omitempty"`
	// Reserved is set for a user of EKS's or Kubernetes's own, as whom no IAM principal can sign in. That is told, and not followed.
	Reserved bool `json:"reserved,omitempty"`
	// Gone is set if a later read does not show the change, and no run has taken the change up yet.
	Gone bool `json:"gone,omitempty"`
	// The change was made between these two reads.
	After time.Time `json:"after"`
	Seen  time.Time `json:"seen"`
	// AsOf is set if the change is in the entries, and the mapping is only known from an older read at that time.
	AsOf time.Time `json:"asOf,omitzero"`
}

// Key returns the key of the change's finding.
func (c Change) Key() drift.Key {
	if c.Part() == effective.AWSAuthPart {
		return drift.Key{Kind: drift.AWSAuthAccess, Name: c.Subject.Name}
	}
	return drift.Key{Kind: drift.RBACAccess, Name: string(c.Subject.Label())}
}

// Part returns the part that has changed.
func (c Change) Part() effective.Part {
	if c.Subject.Kind == effective.IAM {
		return effective.AWSAuthPart
	}
	return effective.RBACPart
}

// Worse reports whether the change is news to someone who knows of an earlier one, which may be nil.
func (c Change) Worse(earlier *Change) bool {
	return earlier == nil || !earlier.Powers.Cover(c.Powers) || (c.LostNodes && !earlier.LostNodes) || (earlier.Reserved && !c.Reserved)
}

// For returns the state as it holds for a cluster that was created at a time. A zero time is no news.
func (s State) For(created time.Time) State {
	if created.IsZero() || s.Created.Equal(created) {
		return s
	}
	if s.Created.IsZero() {
		s.Created = created
		return s
	}
	return State{Created: created}
}

// NeedsRun reports whether a run must be planned together with the state, which a read has made of an earlier one.
// An audit asks for a run itself, and that is enough for a first read, which has nothing to tell.
func (s State) NeedsRun(earlier State, by past.Reader) bool {
	first := (s.Holders == nil) != (earlier.Holders == nil) || (s.Mappings == nil) != (earlier.Mappings == nil)
	return (first && by == past.Person) || !slices.Equal(s.Faults, earlier.Faults) || !reflect.DeepEqual(s.Changes, earlier.Changes)
}

// Accept returns the state with some of its changes made part of the reference.
func (s State) Accept(changes []Change) State {
	s.Holders, s.Mappings = maps.Clone(s.Holders), maps.Clone(s.Mappings)
	for _, c := range changes {
		s.Changes = access.Filter(s.Changes, func(open Change) bool { return open.Subject != c.Subject })
		switch key := access.Principal(c.Subject.Name).NameKey(); {
		case c.Gone:
		case c.Part() == effective.RBACPart:
			s.Holders[c.Subject.Label()] = c.Powers
		case c.Mapping == nil:
			delete(s.Mappings, key)
		default:
			s.Mappings[key] = *c.Mapping
		}
	}
	return s
}

// Empowering returns the users and groups, known to be powerful, that an entry signs in as and another, which may be nil, does not.
func (s State) Empowering(entry, other *access.Entry) (subjects []effective.Subject) {
	if entry == nil || entry.SameIdentity(other) {
		return nil
	}
	powerful := slices.Collect(maps.Keys(s.Holders))
	for _, c := range s.Changes {
		if c.Part() == effective.RBACPart && !c.Gone {
			powerful = append(powerful, c.Subject.Label())
		}
	}
	for _, label := range access.Set(powerful) {
		if subject := label.Subject(); effective.OfEntry(entry).CanBe(subject) && (other == nil || !effective.OfEntry(other).CanBe(subject)) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// Admitting returns the row of aws-auth that admits a principal, or would without its entry, as far as the last read shows.
func (s State) Admitting(p access.Principal) (row string, found bool) {
	for _, c := range s.Changes {
		if c.Part() == effective.AWSAuthPart && p.SameName(access.Principal(c.Subject.Name)) && !c.Gone {
			return cmp.Or(c.Mapping, &Mapping{}).Row, c.Mapping != nil
		}
	}
	row = cmp.Or(s.Masked[p.NameKey()], s.Mappings[p.NameKey()].Row)
	return row, row != ""
}
