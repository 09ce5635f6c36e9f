// Package past keeps the record of a cluster's access: when a read makes a new version of a part, and what the versions
// say of any moment. Every JSON name here is part of the table's format.
package past

import (
	"encoding/json"
	"maps"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/journal"
)

const (
	// renewal is how old a version gets before the next read stores it again, although nothing has changed.
	renewal = 30 * 24 * time.Hour
	// Retention is how long a version is kept. One that was in force at the start of history was stored up to a renewal before.
	Retention = journal.Retention + renewal
	// scanLife is how long a person's scan makes up for audits that fail.
	scanLife = 24 * time.Hour
)

// Tracks says, of each part that has been tried, which version is the newest and how its reads have gone.
type Tracks map[effective.Part]Track

// Track is one part's item in Tracks.
type Track struct {
	// Digest is empty, and Span zero, until the part has been read.
	Digest string `json:"digest,omitempty"`
	Span   Span   `json:"span,omitzero"`
	// Audited is set once an audit has read the part, and Failure while audits cannot.
	Audited bool     `json:"audited,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// Span is a run of reads that all showed the same. Gap is the longest time between two of them.
type Span struct {
	First time.Time     `json:"first"`
	Last  time.Time     `json:"last"`
	Gap   time.Duration `json:"gap,omitempty"`
}

// Failure is a run of audits that could not read a part. Reason is the latest one's.
type Failure struct {
	Reason string    `json:"reason"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
}

// Version is one part as it was first read at a time.
type Version struct {
	Part     effective.Part  `json:"part"`
	At       time.Time       `json:"at"`
	Digest   string          `json:"digest,omitempty"`
	Created  time.Time       `json:"created,omitzero"`
	AuthMode access.AuthMode `json:"authenticationMode,omitempty"`
	// Content is empty in the version that ends a record.
	effective.Content
	// Before is the span of the version before.
	Before Span `json:"before,omitzero"`
}

// Sighting is one entry, or its absence, as a run read it between two reads of all entries.
type Sighting struct {
	At        time.Time        `json:"at"`
	Principal access.Principal `json:"principal"`
	Entry     *access.Entry    `json:"entry"`
}

// Reader is who has read a cluster.
type Reader int

// The readers. That a person cannot read something says nothing of the cluster, and is not kept.
const (
	Audit Reader = iota
	Person
)

// After returns the tracks after a read, and the versions to store. sighted says that runs have seen entries since the
// entries' version, which then gets a successor in any case: a sighting must not outlast a later read of all entries.
func (t Tracks) After(read effective.Snapshot, by Reader, sighted bool) (next Tracks, versions []Version) {
	next = Tracks{}
	maps.Copy(next, t)
	for _, part := range effective.Parts() {
		attempt, tried := read.Reads[part]
		track := next[part]
		switch {
		case attempt.At.Before(track.Span.Last) && tried:
			// A slow read has been overtaken.
		case read.Whole(part):
			version := versionOf(read, part, track.Span)
			if version.Digest != track.Digest || attempt.At.Sub(track.Span.First) >= renewal || (sighted && part == effective.EntriesPart) {
				versions, track.Digest, track.Span = append(versions, version), version.Digest, Span{First: attempt.At, Last: attempt.At}
			}
			track.Span.Gap, track.Span.Last = max(track.Span.Gap, attempt.At.Sub(track.Span.Last)), attempt.At
			if by == Audit {
				track.Audited, track.Failure = true, nil
			}
		case by == Person:
		case tried:
			track.Failure = track.Failure.again(attempt)
		case read.AuthMode != "":
			// Audits do not read this part, or do so no longer.
			track.Audited, track.Failure = false, nil
		}
		next[part] = track
	}
	maps.DeleteFunc(next, func(_ effective.Part, track Track) bool { return track == Track{} })
	return next, versions
}

func versionOf(read effective.Snapshot, part effective.Part, before Span) Version {
	v := Version{Part: part, At: read.Reads[part].At, Created: read.Created, Content: read.Only(part), Before: before}
	if part == effective.EntriesPart {
		v.AuthMode = read.AuthMode
	}
	content, _ := json.Marshal(v.Content) // The parts hold nothing that cannot be encoded.
	v.Digest = access.Fingerprint(string(v.AuthMode), string(content))
	return v
}

func (f *Failure) again(attempt effective.Read) *Failure {
	next := &Failure{Reason: attempt.Failure, First: attempt.At, Last: attempt.At}
	if f != nil {
		next.First = f.First
	}
	return next
}

// End returns the versions that end the record of a cluster which is deleted, or no longer watched.
func (t Tracks) End(now time.Time) (versions []Version) {
	for _, part := range effective.Parts() {
		if span := t[part].Span; t[part].Digest != "" {
			versions = append(versions, Version{Part: part, At: now, Before: span})
		}
	}
	return versions
}

// Lost reports whether audits have read the part, and have now failed to at least twice in a row.
func (t Track) Lost() bool {
	return t.Audited && t.Failure != nil && t.Failure.Last.After(t.Failure.First)
}

// doubt says why the newest version cannot be taken for the part as it is at a moment. It is empty if it can.
func (t Track) doubt(at time.Time) string {
	if t.Failure == nil || at.Before(t.Failure.First) {
		return ""
	}
	if scanned := !t.Audited || t.Span.Last.After(t.Failure.First); scanned && at.Sub(t.Span.Last) < scanLife {
		return ""
	}
	return t.Failure.Reason
}
