package doors

import (
	"slices"

	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// Rules are what desired state and the ledger add to a judgement.
type Rules struct {
	// Managed is false for a cluster without sources, whose reference follows every read.
	Managed          bool
	Ignored, Revoked func(access.Principal) bool
	// TakenUp reports whether a run has seen the change with a key.
	TakenUp func(drift.Key) bool
}

// Read is a read that is to be judged.
type Read struct {
	// Fresh is what was read just now. Earlier may hold the parts that it lacks, as they were last read.
	Fresh, Earlier effective.Snapshot
	By             past.Reader
	// Sighted is as past.Tracks.After takes it.
	Sighted bool
}

// After returns the state after a read, and the versions that the read adds to the record.
func (s State) After(read Read, rules Rules) (next State, versions []past.Version) {
	if successor := s.For(read.Fresh.Created); len(successor.Tracks) == 0 {
		// A predecessor, if there was one, had gone by the time that this cluster was created.
		versions = s.Tracks.End(successor.Created)
	}
	s = s.For(read.Fresh.Created)
	tracks, added := s.Tracks.After(read.Fresh, read.By, read.Sighted)
	next, versions = s, append(versions, added...)
	next.Tracks = tracks
	known := s.known(read)
	if known.AuthMode == "" {
		return next, versions
	}

	if known.RBAC != nil {
		holders, changes := judgeRBAC(s.Holders, known, rules)
		next.Holders, next.Changes = holders, next.replace(effective.RBACPart, changes, s, rules)
	}
	// What a mapping gives depends on the other two parts.
	hasMappings := known.AWSAuth != nil || (s.Mappings != nil && !known.Needs(effective.AWSAuthPart))
	if hasMappings && known.Entries != nil && (known.RBAC != nil || s.Holders == nil) {
		mappings, changes := judgeAWSAuth(s, known, rules)
		next.Mappings, next.Masked, next.Faults = mappings, masked(known), faults(known)
		next.Changes = next.replace(effective.AWSAuthPart, changes, s, rules)
	}
	return next, versions
}

// known returns a read with the earlier parts in place of those of which it brings no news.
func (s State) known(read Read) effective.Snapshot {
	known, earlier := read.Fresh, read.Earlier.Content
	if !read.Earlier.Created.Equal(s.Created) {
		earlier = effective.Content{}
	}
	for _, part := range effective.Parts() {
		if !s.isNews(read.Fresh, part) {
			known.Content = known.With(part, earlier)
		}
	}
	return known
}

// replace returns the state's changes with those of one part replaced, and dated. A change that has gone before any run
// has seen it stays, since on-call would otherwise never hear of it.
func (s State) replace(part effective.Part, found []Change, before State, rules Rules) []Change {
	earlier := map[effective.Subject]*Change{}
	for i, c := range before.Changes {
		if c.Part() == part {
			earlier[c.Subject] = &before.Changes[i]
		}
	}
	changes := access.Filter(s.Changes, func(c Change) bool { return c.Part() != part })
	for _, c := range found {
		c.After, c.Seen = before.Tracks[part].Span.Last, s.Tracks[part].Span.Last
		switch known, readAgain := earlier[c.Subject], c.Seen.After(c.After); {
		case !c.Worse(known):
			c.After, c.Seen = known.After, known.Seen
			if !readAgain {
				c.AsOf = known.AsOf
			}
		case !readAgain:
			c.After, c.Seen, c.AsOf = before.Tracks[effective.EntriesPart].Span.Last, s.Tracks[effective.EntriesPart].Span.Last, c.Seen
		}
		delete(earlier, c.Subject)
		changes = append(changes, c)
	}
	for _, c := range earlier {
		switch left := *c; {
		case !rules.Managed:
		case part == effective.AWSAuthPart && len(s.Faults) > 0 && c.Powers != nil:
			// A list that cannot be understood does not show that the mapping has gone.
			changes = append(changes, left)
		case !rules.TakenUp(c.Key()):
			left.Gone = true
			changes = append(changes, left)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return a.Subject.Compare(b.Subject) })
	return changes
}

// NeedsEarlier reports whether a read can be judged only together with parts that were read before.
func (s State) NeedsEarlier(fresh effective.Snapshot) bool {
	recorded := func(part effective.Part) bool { return s.Tracks[part].Digest != "" }
	involved := func(part effective.Part) bool {
		return part != effective.EntriesPart && (recorded(part) || fresh.Whole(part))
	}
	lacking := func(part effective.Part) bool { return recorded(part) && fresh.Needs(part) && !s.isNews(fresh, part) }
	return slices.ContainsFunc(effective.Parts(), involved) && slices.ContainsFunc(effective.Parts(), lacking)
}

// isNews reports whether a read has all of a part, and is no older than the record.
func (s State) isNews(fresh effective.Snapshot, part effective.Part) bool {
	return fresh.Whole(part) && !fresh.Reads[part].At.Before(s.Tracks[part].Span.Last)
}
