package access

import (
	_ "embed"
	"encoding/json"
	"slices"
	"sync"
)

// systemNamespace holds the cluster's own credentials, and aws-auth.
const systemNamespace = "kube-system"

// rule is a Kubernetes RBAC rule.
type rule struct {
	APIGroups []string `json:"apiGroups"`
	Resources []string `json:"resources"`
	Verbs     []string `json:"verbs"`
}

// powers are the rights that expose a cluster's Secrets or lead to cluster admin, if they reach kube-system.
// A rule that allows any one combination in a row has that power.
var powers = []rule{
	{[]string{""}, []string{"secrets"}, []string{"get", "list", "watch"}},
	{[]string{""}, []string{"configmaps"}, []string{"create", "update", "patch"}},
	{[]string{""}, []string{"pods"}, []string{"create"}},
	{[]string{"rbac.authorization.k8s.io"}, []string{"roles", "clusterroles"}, []string{"bind", "escalate"}},
	{[]string{""}, []string{"users", "groups", "serviceaccounts"}, []string{"impersonate"}},
}

// overlaps reports whether the rule allows something that another rule, which has no wildcard, allows too.
func (r rule) overlaps(other rule) bool {
	share := func(mine, theirs []string) bool {
		return slices.ContainsFunc(mine, func(value string) bool { return value == "*" || slices.Contains(theirs, value) })
	}
	return share(r.APIGroups, other.APIGroups) && share(r.Resources, other.Resources) && share(r.Verbs, other.Verbs)
}

// policyRules holds the rules that the Amazon EKS User Guide lists under "Review access policy permissions".
// A policy that is not in the file has unknown rules, which is not the same as none.
//
//go:embed policy_rules.json
var policyRules []byte

// hasPower says, of each policy whose rules are known, whether the rules have any of the powers.
var hasPower = sync.OnceValue(func() map[PolicyName]bool {
	var policies map[PolicyName][]rule
	if err := json.Unmarshal(policyRules, &policies); err != nil {
		panic(err) // The file is compiled in, and a test reads it.
	}
	found := map[PolicyName]bool{}
	for name, rules := range policies {
		found[name] = slices.ContainsFunc(rules, func(r rule) bool { return slices.ContainsFunc(powers, r.overlaps) })
	}
	return found
})

// Powerful reports whether the policy, at a scope, can read the Secrets of kube-system or leads to cluster admin.
// A policy with unknown rules counts on the whole cluster, unless it is one that AWS services give to their own roles.
func (p Policy) Powerful(scope Scope) bool { return p.powerful(scope, !p.IsServices()) }

// PowerfulFrom is Powerful where it is known who associated the policy. A service's policy is no excuse for a person.
func (p Policy) PowerfulFrom(giver Actor, scope Scope) bool {
	return p.powerful(scope, !p.IsServices() || !giver.IsAWS())
}

// HasKnownRules reports whether AWS has published the policy's rules.
func (p Policy) HasKnownRules() bool {
	_, known := hasPower()[p.Name()]
	return known
}

func (p Policy) powerful(scope Scope, assumeWorst bool) bool {
	if power, known := hasPower()[p.Name()]; known {
		return power && scope.Reaches(systemNamespace)
	}
	return assumeWorst && scope.Cluster
}

// Powerful reports whether the entry holds any policy at a scope that makes the policy powerful.
func (e *Entry) Powerful() bool {
	return slices.ContainsFunc(e.PolicyList(), func(p Policy) bool { return p.Powerful(e.Scope(p)) })
}
