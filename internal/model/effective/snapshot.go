// Package effective works out who can do what in a cluster. It follows an IAM principal through its access entry or its
// aws-auth mapping to a username and groups, and from those and its access policies to rules. It does no I/O.
package effective

import (
	"cmp"
	"fmt"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/plain"
)

// Part is one of the three things that are read to know a cluster's access.
type Part string

// The parts.
const (
	EntriesPart Part = "entries"
	RBACPart    Part = "rbac"
	AWSAuthPart Part = "aws-auth"
)

// Parts lists the parts.
func Parts() []Part { return []Part{EntriesPart, RBACPart, AWSAuthPart} }

// Snapshot is a cluster's access as far as it is known.
type Snapshot struct {
	Cluster access.ClusterARN
	// Created tells the cluster from an earlier one of the same name.
	Created time.Time
	// AuthMode is empty if the cluster could not be described.
	AuthMode access.AuthMode
	Content
	// Reads has an item for each part that was tried. After a failure, a part holds nothing, or what is known in spite of that.
	Reads map[Part]Read
}

// Read says when a part was read and, for an answer about the past, how closely the reads enclose that moment.
type Read struct {
	At      time.Time `json:"readAt,omitzero"`
	Failure string    `json:"failure,omitempty"`
	// SameUntil is a read after the moment that showed the same, as did all reads between. No two of them were further apart than Gap.
	SameUntil time.Time     `json:"sameUntil,omitzero"`
	Gap       time.Duration `json:"-"`
	// ChangedBy is the next read, if it showed something else.
	ChangedBy time.Time `json:"changedBy,omitzero"`
	// Updated is the last read of single entries that is laid over all this. Runs make such reads when an event arrives.
	Updated time.Time `json:"updatedAt,omitzero"`
	// File is set if the part came from a file, whose age is not known.
	File bool `json:"file,omitempty"`
}

// Exactness words how closely the reads of a part enclose a moment in the past.
func (r Read) Exactness() string {
	stamp := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	text := fmt.Sprintf("read whole at %s, and not since", stamp(r.At))
	switch {
	case !r.SameUntil.IsZero():
		text = fmt.Sprintf("the same in all whole reads from %s to %s, which lie at most %s apart",
			stamp(r.At), stamp(r.SameUntil), plain.Span(r.Gap))
	case !r.ChangedBy.IsZero():
		text = fmt.Sprintf("read whole at %s; the next such read, at %s, differs", stamp(r.At), stamp(r.ChangedBy))
	}
	if !r.Updated.IsZero() {
		text += "; single entries are as runs read them up to " + stamp(r.Updated)
	}
	return text
}

// Unreadable returns the snapshot of a cluster of which nothing could be learnt.
func Unreadable(cluster access.ClusterARN, err error) Snapshot {
	s := Snapshot{Cluster: cluster, Reads: map[Part]Read{}}
	for _, part := range Parts() {
		s.Reads[part] = Read{Failure: err.Error()}
	}
	return s
}

// Needs reports whether a part has any bearing on the cluster's access.
func (s Snapshot) Needs(part Part) bool { return part != AWSAuthPart || s.AuthMode != access.AuthAPI }

// Whole reports whether a part was read without a failure.
func (s Snapshot) Whole(part Part) bool { return s.Has(part) && s.Reads[part].Failure == "" }

// Unread lists the parts that matter, and that are not known for certain.
func (s Snapshot) Unread() []Part {
	return access.Filter(Parts(), func(part Part) bool { return s.Needs(part) && s.WhyUnread(part) != "" })
}

// WhyUnread says why a part is not known for certain. It is empty if the part is.
func (s Snapshot) WhyUnread(part Part) string {
	switch {
	case s.Reads[part].Failure != "":
		return s.Reads[part].Failure
	case !s.Has(part) && s.AuthMode == "" && s.Reads[EntriesPart].Failure != "":
		return "the entries were not read either"
	case !s.Has(part):
		return "no read is on record; run `eksdrift scan`, or deploy the stack with ReadKubernetes=on"
	case part == RBACPart && s.Reads[part].File && s.RBAC.isFragment():
		return "the file holds no " + access.Join(s.RBAC.MissingKinds()) + "; save all four kinds, from all namespaces"
	case part == AWSAuthPart && len(s.AWSAuth.Faults) > 0:
		return access.Join(s.AWSAuth.Faults) + "; what EKS makes of that is not known, so correct the ConfigMap"
	}
	return ""
}

// ReadAt returns the time of the oldest read that the snapshot rests on. It is zero if nothing was read.
func (s Snapshot) ReadAt() (oldest time.Time) {
	for part, read := range s.Reads {
		if s.Needs(part) && s.Has(part) {
			oldest = clock.Earliest(oldest, read.At)
		}
	}
	return oldest
}

// Take returns the snapshot with a part, and its read, as another snapshot has them.
func (s Snapshot) Take(part Part, from Snapshot) Snapshot {
	reads := map[Part]Read{}
	for _, p := range Parts() {
		source := s
		if p == part {
			source = from
		}
		if read, tried := source.Reads[p]; tried {
			reads[p] = read
		}
	}
	s.Content, s.Reads = s.With(part, from.Content), reads
	return s
}

// Over returns the snapshot with the parts that it could not read, or did not try to, from an older one of the same cluster.
// A part that failed stays unread.
func (s Snapshot) Over(older Snapshot) Snapshot {
	if !s.Created.IsZero() && !s.Created.Equal(older.Created) {
		return s
	}
	s.AuthMode = cmp.Or(s.AuthMode, older.AuthMode)
	for _, part := range Parts() {
		if failure := s.Reads[part].Failure; !s.Whole(part) && (older.Has(part) || failure == "") {
			s = s.Take(part, older)
			if read := s.Reads[part]; failure != "" {
				read.Failure = failure
				s.Reads[part] = read
			}
		}
	}
	return s
}
