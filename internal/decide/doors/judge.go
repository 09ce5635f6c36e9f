package doors

import (
	"cmp"
	"maps"
	"slices"

	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// How many ways and members a change lists. `who-can` lists them all.
const (
	keptWays    = 5
	keptMembers = 10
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
func (s State) After(read Read, rules Rules) (State, []past.Version) {
	s = s.For(read.Fresh.Created)
	next, known := s, read.Fresh
	var versions []past.Version
	next.Tracks, versions = s.Tracks.After(read.Fresh, read.By, read.Sighted)
	for _, part := range effective.Parts() {
		if !s.isNews(read.Fresh, part) {
			known.Content = known.With(part, effective.Content{})
			if read.Earlier.Created.Equal(s.Created) {
				known.Content = known.With(part, read.Earlier.Content)
			}
		}
	}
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
		mappings, changes := judgeAWSAuth(s.Mappings, known, rules)
		next.Mappings, next.Changes = mappings, next.replace(effective.AWSAuthPart, changes, s, rules)
	}
	return next, versions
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
		if known := earlier[c.Subject]; !c.Worse(known) {
			c.After, c.Seen = known.After, known.Seen
		}
		delete(earlier, c.Subject)
		changes = append(changes, c)
	}
	for _, c := range earlier {
		if gone := *c; rules.Managed && !rules.TakenUp(c.Key()) {
			gone.Gone = true
			changes = append(changes, gone)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return a.Subject.Compare(b.Subject) })
	return changes
}

// holding is the powerful access of one subject.
type holding struct {
	powers  []access.Power
	via     []effective.Via
	members []access.Principal
}

func (h holding) with(path effective.Path) holding {
	h.powers = access.Set(append(path.Powers(), h.powers...))
	h.via = append(h.via, path.Via)[:min(len(h.via)+1, keptWays)]
	return h
}

// judgeRBAC returns the next reference of RBAC, and the changes. It goes by subjects alone, so a binding can be renamed
// or replaced in silence, and none is trusted for its name.
func judgeRBAC(reference map[effective.Label][]access.Power, now effective.Snapshot, rules Rules) (
	next map[effective.Label][]access.Power, changes []Change,
) {
	holdings := map[effective.Subject]holding{}
	for _, path := range now.Paths(effective.Powerful) {
		switch {
		case path.Kind == effective.User, path.Kind == effective.Group:
			holdings[path.Subject] = holdings[path.Subject].with(path)
		case path.Kind == effective.IAM && path.Door != effective.PolicyDoor:
			h := holdings[path.Through()]
			h.members = append(h.members, access.Principal(path.Name))
			holdings[path.Through()] = h
		}
	}
	next = map[effective.Label][]access.Power{}
	for subject, h := range holdings {
		had := reference[subject.Label()]
		kept := h.powers
		if reference != nil && rules.Managed && !within(h.powers, had) {
			members := access.Set(h.members)
			changes = append(changes, Change{
				Subject: subject, Powers: h.powers, Had: had, Via: h.via, Members: members[:min(len(members), keptMembers)],
				Reserved: subject.IsReserved() && len(members) == 0,
			})
			kept = access.Filter(had, func(p access.Power) bool { return slices.Contains(h.powers, p) })
		}
		if len(kept) > 0 {
			next[subject.Label()] = kept
		}
	}
	return next, changes
}

// judgeAWSAuth returns the next reference of aws-auth, and the changes. A mapping has gained only what it would not give,
// under today's bindings, if it were still as in the reference. What a binding adds is thus told once, of the binding's subject.
func judgeAWSAuth(reference map[access.Principal]Mapping, now effective.Snapshot, rules Rules) (
	next map[access.Principal]Mapping, changes []Change,
) {
	auth := cmp.Or(now.AWSAuth, &effective.AWSAuth{})
	next = map[access.Principal]Mapping{}
	nodes, managed := map[access.Principal]bool{}, map[access.Principal]bool{}
	for p, inService := range auth.NodeRoles {
		managed[p.NameKey()] = inService
	}
	for _, id := range now.Identities() {
		key := id.Principal.NameKey()
		nodes[key] = nodes[key] || id.IsNode()
		if _, isManaged := managed[key]; id.Row != "" {
			next[key] = Mapping{Identity: id, Managed: isManaged || reference[key].Managed}
		}
	}
	if reference == nil || !rules.Managed {
		return next, nil
	}

	had, has := holdingsOf(now, reference), holdingsOf(now, next)
	for _, key := range access.Set(slices.Concat(slices.Collect(maps.Keys(reference)), slices.Collect(maps.Keys(next)))) {
		before, existed := reference[key]
		after, exists := next[key]
		p := cmp.Or(before.Principal, after.Principal)
		c := Change{Subject: effective.Subject{Kind: effective.IAM, Name: string(p)}}
		if !rules.Revoked(p) {
			c.Had = had[key].powers
		}
		_, accountKnown := reference[effective.EveryoneIn(p.Partition(), p.Account()).NameKey()]
		// Such a principal is listed only because a binding names it, and that is a change of RBAC.
		onlyNamed := !existed && after.ByAccount() && accountKnown
		if !within(has[key].powers, c.Had) && !onlyNamed {
			c.Powers, c.Via = has[key].powers, has[key].via
		}
		retired := before.Managed && auth.NodeRoles != nil && !managed[key]
		c.LostNodes = before.IsNode() && !nodes[key] && !retired && !rules.Revoked(p)
		changed := (c.Powers != nil || c.LostNodes) && (!rules.Ignored(p) || rules.Revoked(p))
		if exists {
			c.Mapping = &after
		}
		if changed {
			changes = append(changes, c)
		}
		switch {
		case existed && (changed || (!exists && len(auth.Faults) > 0)):
			// A faulty list hides its rows, and mending that list is no gain.
			next[key] = before
		case changed:
			delete(next, key)
		}
	}
	return next, changes
}

// holdingsOf returns the powerful access that some mappings give under a snapshot's bindings.
func holdingsOf(now effective.Snapshot, mappings map[access.Principal]Mapping) map[access.Principal]holding {
	var identities []effective.Identity
	for m := range maps.Values(mappings) {
		identities = append(identities, m.Identity)
	}
	holdings := map[access.Principal]holding{}
	for _, path := range now.PathsOf(identities, effective.Powerful) {
		key := access.Principal(path.Name).NameKey()
		holdings[key] = holdings[key].with(path)
	}
	return holdings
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
