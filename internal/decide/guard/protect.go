package guard

import (
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// protectEntries keeps eksdrift from writing to AWS's own entries, and from taking away what nodes,
// services and emergencies depend on.
func protectEntries(s Situation, c Case) Verdict {
	p, deletes := c.Principal, c.Kind == drift.UndeclaredEntry
	// An expiry takes only what the grant gave, so nothing else can depend on that.
	undeclared := s.Desired.Entries[p] == nil && c.Trigger != Expiry
	var reason string
	switch {
	case s.Live.OwnedByAWS(p):
		return c.stopped(Protected, "AWS manages this entry, so eksdrift never writes to it")
	case undeclared && s.Live.Implied(p) != nil:
		reason = s.Live.Owners[p].Name + " depends on this entry, so nothing is taken from it automatically"
	case s.Live.MayBeCapability(p) && ((undeclared && c.Trigger == Drift) || c.Live.HoldsServicePolicy()):
		reason = "it may be the role of a capability; allow eks:ListCapabilities and eks:DescribeCapability, so that eksdrift can tell"
	case undeclared && c.Trigger == Drift && s.ofDeclaredPermissionSet(p):
		reason = "it is the role of a declared permission set, and IAM has not shown that another has taken its place"
	case undeclared && s.Desired.BreakGlass[p] && !deletes:
		reason = "nothing is taken automatically from a break-glass entry that is no longer declared"
	case c.Live.IsNode() && c.Policy.IsServices():
		reason = "nodes may depend on this policy, so it is never taken away automatically"
	case deletes && c.Live.IsNode():
		reason = "a node entry is never deleted automatically, since machines may still use it"
	case deletes && s.Desired.BreakGlass[p]:
		reason = "a break-glass entry is never deleted automatically"
	case deletes && c.Trigger == Drift && drift.OnlyServicePolicies(c.Live):
		reason = "it holds only an AWS service's policy, so that service probably made it"
	case deletes && c.Trigger == Drift && slices.ContainsFunc(s.Grants, func(g control.Grant) bool { return g.Principal == p }):
		reason = "the entry is not deleted while the principal has a temporary grant"
	case deletes && c.Trigger == Drift && s.misspelt(p):
		reason = "the same IAM name is declared with another path or case; correct the declaration"
	default:
		return c.Verdict
	}
	return c.withoutRemovals(Protected, reason)
}

// ofDeclaredPermissionSet reports whether a principal may be the role that a declared permission set
// has now. The role that was last learnt from IAM can be out of date.
func (s Situation) ofDeclaredPermissionSet(p access.Principal) bool {
	set, ok := p.PermissionSet()
	return ok && p.Account() == s.Live.Cluster.ARN.Account() &&
		slices.Contains(s.Desired.PermissionSets, set) && s.Live.Identities[p].Presence != drift.Gone
}

// misspelt reports whether a declaration that names nothing in IAM probably means p.
func (s Situation) misspelt(p access.Principal) bool {
	if s.Live.Identities[p].Presence == drift.Gone {
		return false
	}
	name := p.NameKey()
	for declared := range s.Desired.Entries {
		if len(declared.Name()) == len(p.Name()) && declared.NameKey() == name {
			return true
		}
	}
	return false
}
