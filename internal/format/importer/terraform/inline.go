package terraform

import (
	"slices"

	"eksdrift/internal/model/access"
)

// inlinePolicy is a policy that an awscc_eks_access_entry holds itself. Each is read as an association with the entry's address.
type inlinePolicy struct {
	Policy access.Policy `json:"policy_arn"`
	Scope  blocks[scope] `json:"access_scope"`
}

// associations returns the values of an entry's inline policies.
func (a *attributes) associations(entry *Values) (all []*Values) {
	if a == nil {
		return nil
	}
	for _, held := range a.Policies {
		all = append(all, entry.association(held.Policy, scopeOf(held.Scope)))
	}
	return all
}

// association returns the values of an association with an entry.
func (v Values) association(policy access.Policy, scope access.Scope) *Values {
	return &Values{
		Cluster: v.Cluster, ClusterARN: v.ClusterARN, Region: v.Region, Principal: v.Principal, Origin: v.Origin, Policy: policy, Scope: scope,
		Unknown: access.Filter(v.Unknown, func(a Attribute) bool { return a == ClusterName || a == PrincipalARN }),
	}
}

// inlineChanges returns what the change to an entry does to its inline policies.
func (r planReader) inlineChanges(item located[resourceChange], entry Change) (changes []Change) {
	before, after := item.value.Change.Before.associations(entry.Before), r.plannedPolicies(item, entry)
	add := func(from, to *Values, actions ...Action) {
		c := entry
		c.Kind, c.Before, c.After, c.Actions, c.Importing = AssociationKind, from, to, actions, false
		changes = append(changes, c)
	}
	replaced := entry.Does(Create) || entry.Does(Delete)
	for _, to := range after {
		at := slices.IndexFunc(before, func(from *Values) bool { return from.Policy == to.Policy })
		switch {
		case at < 0:
			add(nil, to, Create)
			continue
		case replaced || !before[at].Scope.Equal(to.Scope) || !to.Knows(AccessScope):
			add(before[at], to, entry.Actions...)
		default:
			add(before[at], to, NoOp)
		}
		before = slices.Delete(before, at, at+1)
	}
	mayStay := slices.ContainsFunc(after, func(to *Values) bool { return !to.Knows(PolicyARN) })
	for _, from := range before {
		if mayStay {
			add(from, entry.After.association(from.Policy, from.Scope), NoOp)
		} else if !entry.Does(Forget) {
			add(from, nil, Delete)
		}
	}
	return changes
}

// plannedPolicies returns the inline policies that an entry is to have, with what is unknown of each.
func (r planReader) plannedPolicies(item located[resourceChange], entry Change) []*Values {
	const path = "access_policies"
	planned := item.value.Change
	all := planned.After.associations(entry.After)
	switch _, unknown := planned.Unknown.find(path); {
	case !unknown || entry.After == nil:
		return all
	case len(all) > 0:
	case !r.isDefault(item.Address, path):
		all = []*Values{entry.After.association("", access.Scope{})}
	case entry.Does(Update):
		// The provider leaves alone what the configuration does not set.
		return planned.Before.associations(entry.After)
	}
	for _, v := range all {
		if v.Policy == "" {
			v.Unknown = append(v.Unknown, PolicyARN)
		}
		if v.Scope.IsZero() || slices.Contains(v.Scope.Namespaces, "") {
			v.Unknown = append(v.Unknown, AccessScope)
			v.Scope.Namespaces = access.Filter(v.Scope.Namespaces, func(name string) bool { return name != "" })
		}
	}
	return all
}
