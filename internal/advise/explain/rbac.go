package explain

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// snapshot returns the facts in the form from which effective access is worked out.
func (f Facts) snapshot() effective.Snapshot {
	s := f.Live.Access(f.Live.Cluster.ARN, time.Time{}, nil)
	s.RBAC = f.RBAC
	if f.AWSAuth != nil {
		s.AWSAuth = f.AWSAuth.Effective()
	}
	return s
}

// identityOf returns what the principal of an answer signs in as, if it can sign in.
func (f Facts) identityOf(a Answer) (_ effective.Identity, signsIn bool) {
	switch {
	case !slices.Contains([]Cause{"", NoPolicies, NoGroups}, a.Cause):
	case a.Entry != nil:
		return effective.OfEntry(a.Entry), true
	default:
		s := f.snapshot()
		// An entry that was left by an earlier principal of this name masks nothing.
		s.Entries = nil
		for _, id := range s.IdentitiesOf(a.Principal) {
			return id, true
		}
	}
	return effective.Identity{}, false
}

// ownBindings returns the bindings of some identities, without the harmless ones that everyone has who signs in.
func ownBindings(s effective.Snapshot, identities []effective.Identity) (bindings []effective.Via) {
	for _, path := range s.PathsOf(identities, effective.All) {
		if path.Door != effective.PolicyDoor && !path.IsEveryones() {
			bindings = append(bindings, path.Via)
		}
	}
	return bindings
}

// withBindings returns the answer of a principal that can sign in, now that RBAC is known.
func (f Facts) withBindings(a Answer, id effective.Identity) Answer {
	a.Bindings = ownBindings(f.snapshot(), []effective.Identity{id})
	admitted := "its entry"
	if id.Row != "" {
		admitted = id.Row + " of aws-auth"
	}
	switch {
	case len(a.Policies) > 0, id.IsNode(), slices.Contains(id.Groups, effective.Masters):
	case len(a.Bindings) > 0:
		a.Cause, a.Summary, a.Fix = "", admitted+" admits it, and RBAC gives it access", nil
	case a.Cause == "":
		a.Cause, a.Summary = NoBindings, admitted+" lets it sign in, but no binding names its groups or its username, so requests are forbidden"
		a.Fix = &Fix{Advice: "Bind a role to one of its groups (" + access.Join(id.Groups) + "), or give the principal an entry with a policy."}
	}
	return a
}
