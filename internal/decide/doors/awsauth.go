package doors

import (
	"cmp"
	"maps"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// judgeAWSAuth returns the next reference of aws-auth, and the changes. A mapping has gained only what it would not give,
// under today's bindings, if it were still as in the reference. What a binding adds is thus told once, of the binding's subject.
func judgeAWSAuth(s State, now effective.Snapshot, rules Rules) (next map[access.Principal]Mapping, changes []Change) {
	reference, nodeRoles := s.Mappings, cmp.Or(now.AWSAuth, &effective.AWSAuth{}).NodeRoles
	next = map[access.Principal]Mapping{}
	nodes, inService := map[access.Principal]bool{}, map[access.Principal]bool{}
	for p, serving := range nodeRoles {
		inService[p.NameKey()] = serving
	}
	for _, id := range now.Identities() {
		key := id.Principal.NameKey()
		nodes[key] = nodes[key] || id.IsNode()
		if _, isManaged := inService[key]; id.Row != "" {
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
		if !c.Had.Cover(has[key].powers) && (existed || !s.newlyNamed(after)) {
			c.Powers, c.Via = has[key].powers, has[key].via
		}
		nodeType, _ := access.NodeTypeOf(before.Username, before.Groups)
		retired := before.Managed && nodeRoles != nil && !inService[key] && (nodeType != access.FargateLinux || !now.AWSAuth.FargateUnknown)
		c.LostNodes = before.IsNode() && !nodes[key] && !retired && !rules.Revoked(p)
		if exists {
			c.Mapping = &after
		}
		changed := (c.Powers != nil || c.LostNodes) && (!rules.Ignored(p) || rules.Revoked(p))
		if changed {
			changes = append(changes, c)
		}
		switch {
		case existed && (changed || (!exists && len(faults(now)) > 0)):
			// A faulty list hides its rows, and mending that list is no gain.
			next[key] = before
		case changed:
			delete(next, key)
		}
	}
	return next, changes
}

// newlyNamed reports whether a principal that mapAccounts has admitted all along is listed only because a binding has come
// to name it. That is a change of RBAC.
func (s State) newlyNamed(m Mapping) bool {
	_, accountKnown := s.Mappings[effective.EveryoneIn(m.Principal.Partition(), m.Principal.Account()).NameKey()]
	_, wasMasked := s.Masked[m.Principal.NameKey()]
	return m.ByAccount() && accountKnown && !wasMasked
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

func masked(now effective.Snapshot) map[access.Principal]string {
	rows := map[access.Principal]string{}
	for _, id := range now.Masked() {
		rows[id.Principal.NameKey()] = id.Row
	}
	return rows
}

func faults(now effective.Snapshot) []string {
	if now.AWSAuth == nil || !now.Needs(effective.AWSAuthPart) {
		return nil
	}
	return now.AWSAuth.Faults
}
