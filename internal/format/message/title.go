package message

import (
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// title counts a message's findings, and names the first, which is the most severe.
func title(items []Item) string {
	if len(items) == 1 {
		return items[0].title()
	}
	byStatus := map[alert.Status]int{}
	for _, item := range items {
		byStatus[item.Status]++
	}
	var counts []string
	for _, status := range []alert.Status{alert.Open, alert.Repaired, alert.Resolved, alert.Noticed} {
		if n := byStatus[status]; n == len(items) {
			counts = append(counts, "all "+string(status))
		} else if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return fmt.Sprintf("%d findings: %s; %s", len(items), strings.Join(counts, ", "), items[0].title())
}

func (i Item) title() string {
	switch i.Status {
	case alert.Repaired:
		return i.repair()
	case alert.Resolved:
		return "resolved: " + i.about()
	case alert.Open, alert.Noticed:
	}
	return i.problem()
}

// about returns the finding's summary, preceded by its principal's name.
func (i Item) about() string {
	if i.Principal == "" {
		return i.Summary
	}
	return i.Principal.Name() + ": " + i.Summary
}

// problem returns the title of an open finding. Undeclared admin access and lockouts get their own wording, since they
// page.
func (i Item) problem() string {
	switch name := i.Principal.Name(); {
	case i.Status == alert.Noticed:
	case adminOnlyIn(i.Key, i.Before, i.Desired):
		return name + " has admin access that is not declared"
	case i.isPowerful():
		return name + " has powerful access that is not declared"
	case adminOnlyIn(i.Key, i.Desired, i.Before):
		return name + " lacks its declared admin access"
	case i.Kind == drift.MissingEntry && i.Desired.IsNode():
		return "the node role " + name + " has no access entry"
	}
	return i.about()
}

// repair says what eksdrift did.
func (i Item) repair() string {
	name, policy := i.Principal.Name(), i.Policy.Name()
	gave, reset := "restored", "restored"
	if i.Cause.Kind == drift.PushCause {
		gave, reset = "added", "set"
	}
	switch {
	case adminOnlyIn(i.Key, i.Before, i.Desired):
		return "removed admin access from " + name
	case adminOnlyIn(i.Key, i.Desired, i.Before):
		return fmt.Sprintf("%s admin access for %s", gave, name)
	case i.Kind == drift.MissingEntry && i.Desired.IsNode():
		return fmt.Sprintf("%s the access entry of the node role %s", gave, name)
	}
	switch i.Kind {
	case drift.MissingEntry:
		return fmt.Sprintf("%s the access entry of %s", gave, name)
	case drift.MissingAssociation:
		return fmt.Sprintf("%s %s for %s", gave, policy, name)
	case drift.ScopeChanged:
		return fmt.Sprintf("%s the scope of %s for %s", reset, policy, name)
	case drift.IdentityChanged:
		return fmt.Sprintf("%s the username and groups of %s", reset, name)
	case drift.ExtraAssociation:
		return fmt.Sprintf("removed %s from %s", policy, name)
	case drift.UndeclaredEntry:
		return "removed the access entry of " + name
	case drift.TypeChanged, drift.AuthenticationMode, drift.PrincipalGone, drift.PrincipalRecreated, drift.NoAdmin,
		drift.EndpointAccess, drift.Logging, drift.DeletionProtection, drift.OIDCProvider, drift.AWSAuthAccess, drift.RBACAccess:
	}
	return "repaired: " + i.about()
}

// isPowerful reports whether a finding is about powerful access that is not wanted.
func (i Item) isPowerful() bool {
	return slices.ContainsFunc(i.Before.PolicyList(), func(p access.Policy) bool {
		return i.Concerns(p) && p.Powerful(i.Before.Scope(p).Without(i.Desired.Scope(p)))
	})
}

// adminOnlyIn reports whether a finding is about cluster-wide admin access that one entry has
// and another lacks.
func adminOnlyIn(key drift.Key, has, lacks *access.Entry) bool {
	wholeEntry := key.Kind == drift.MissingEntry || key.Kind == drift.UndeclaredEntry
	return slices.ContainsFunc(has.PolicyList(), func(p access.Policy) bool {
		return (wholeEntry || p == key.Policy) && p.IsAdmin() && has.Scope(p).Cluster && !lacks.Scope(p).Cluster
	})
}

// done describes a write that was made.
func done(step drift.Step) string {
	switch step.Call {
	case access.CreateEntry:
		return "created the entry"
	case access.DeleteEntry:
		return "deleted the entry"
	case access.UpdateEntry:
		return "set the username and groups"
	case access.DisassociatePolicy:
		return fmt.Sprintf("disassociated %s", step.Policy.Name())
	case access.AssociatePolicy:
		return fmt.Sprintf("associated %s (%s)", step.Policy.Name(), step.Scope)
	case access.UpdateCluster, access.CreateCluster, access.DeleteCluster, access.AssociateProvider, access.DisassociateProvider:
	}
	return "called " + string(step.Call)
}
