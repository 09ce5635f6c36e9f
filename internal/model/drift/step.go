package drift

import (
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
)

// Step is one write to EKS.
type Step struct {
	Call      access.Call      `json:"call"`
	Principal access.Principal `json:"principal"`
	// Entry is what is created, or the username and groups that an update sends.
	Entry  *access.Entry `json:"entry,omitempty"`
	Policy access.Policy `json:"policy,omitempty"`
	Scope  access.Scope  `json:"scope,omitzero"`
	// Removes is set when the step takes any access away.
	Removes bool `json:"removes,omitempty"`
	// RemovesAdmin is set when it takes away or narrows cluster admin.
	RemovesAdmin bool `json:"removesAdmin,omitempty"`
}

// Apply returns the entry as the step leaves it.
func (s Step) Apply(e *access.Entry) *access.Entry {
	switch s.Call {
	case access.CreateEntry:
		return s.Entry
	case access.DeleteEntry:
		return nil
	case access.UpdateEntry:
		return e.WithIdentity(s.Entry.Username, s.Entry.Groups)
	case access.AssociatePolicy, access.DisassociatePolicy:
		return e.WithScope(s.Policy, s.Scope)
	case access.CreateCluster, access.UpdateCluster, access.DeleteCluster, access.AssociateProvider, access.DisassociateProvider:
	}
	return e
}

// Equal reports whether both steps are the same call.
func (s Step) Equal(other Step) bool {
	return s.Call == other.Call && s.Principal == other.Principal && s.Policy == other.Policy &&
		s.Scope.Equal(other.Scope) && s.Entry.Equal(other.Entry)
}

// String words the step as an order, without naming the principal.
func (s Step) String() string {
	switch s.Call {
	case access.CreateEntry:
		return "create the entry"
	case access.DeleteEntry:
		return "delete the entry"
	case access.UpdateEntry:
		return "set the username and groups"
	case access.DisassociatePolicy:
		return fmt.Sprintf("disassociate %s", s.Policy.Name())
	case access.AssociatePolicy:
		return fmt.Sprintf("associate %s (%s)", s.Policy.Name(), s.Scope)
	case access.CreateCluster, access.UpdateCluster, access.DeleteCluster, access.AssociateProvider, access.DisassociateProvider:
	}
	return string(s.Call)
}

// Steps returns the calls that turn one normal entry into another, additions before removals.
// A scope changes by associating again, so there is no gap. A type cannot change, so that
// takes a delete and a create.
func Steps(from, to *access.Entry) []Step {
	if from != nil && to != nil && from.Type != to.Type {
		return Replace(from, to)
	}
	var steps []Step
	add := func(step Step) {
		next := step.Apply(from)
		step.Removes, step.RemovesAdmin = !next.Covers(from), from.IsClusterAdmin() && !next.IsClusterAdmin()
		steps, from = append(steps, step), next
	}
	switch {
	case to == nil && from != nil:
		add(Step{Call: access.DeleteEntry, Principal: from.Principal})
	case to == nil:
	case from == nil:
		add(Step{Call: access.CreateEntry, Principal: to.Principal, Entry: to.Bare()})
	case !from.SameIdentity(to):
		add(Step{Call: access.UpdateEntry, Principal: to.Principal, Entry: to.Bare()})
	}
	for _, policy := range access.Set(slices.Concat(from.PolicyList(), to.PolicyList())) {
		switch scope := to.Scope(policy); {
		case scope.Equal(from.Scope(policy)):
		case scope.IsZero():
			add(Step{Call: access.DisassociatePolicy, Principal: to.Principal, Policy: policy})
		default:
			add(Step{Call: access.AssociatePolicy, Principal: to.Principal, Policy: policy, Scope: scope})
		}
	}
	return AdditionsFirst(steps)
}

// Replace returns the calls that delete an entry and create it anew.
func Replace(from, to *access.Entry) []Step { return append(Steps(from, nil), Steps(nil, to)...) }

// AdditionsFirst returns the steps that take nothing away, then the others, each in their order.
func AdditionsFirst(steps []Step) []Step {
	return slices.Concat(
		access.Filter(steps, func(s Step) bool { return !s.Removes }),
		access.Filter(steps, func(s Step) bool { return s.Removes }),
	)
}

// Fix returns the steps that end a finding. There are none where only a person can.
func (f Finding) Fix() []Step {
	switch f.Kind {
	case MissingEntry, UndeclaredEntry:
		return Steps(f.Live, f.Want)
	case MissingAssociation, ExtraAssociation, ScopeChanged:
		return Steps(f.Live, f.Live.WithScope(f.Policy, f.Want.Scope(f.Policy)))
	case IdentityChanged:
		return Steps(f.Live, f.Live.WithIdentity(f.Want.Username, f.Want.Groups))
	case TypeChanged, AuthenticationMode, PrincipalGone, PrincipalRecreated, NoAdmin,
		EndpointAccess, Logging, DeletionProtection, OIDCProvider, AWSAuthAccess, RBACAccess:
	}
	return nil
}

// Restore returns the steps that give back what a finding has lost, and take nothing away.
func (f Finding) Restore() []Step {
	switch f.Kind {
	case MissingEntry, MissingAssociation:
		return f.Fix()
	case ScopeChanged:
		return Steps(f.Live, f.Live.WithScope(f.Policy, f.Live.Scope(f.Policy).Union(f.Want.Scope(f.Policy))))
	case IdentityChanged:
		return Steps(f.Live, f.Live.WithIdentity(f.Live.Username, slices.Concat(f.Live.Groups, f.Want.Groups)))
	case UndeclaredEntry, ExtraAssociation, TypeChanged, AuthenticationMode, PrincipalGone, PrincipalRecreated, NoAdmin,
		EndpointAccess, Logging, DeletionProtection, OIDCProvider, AWSAuthAccess, RBACAccess:
	}
	return nil
}
