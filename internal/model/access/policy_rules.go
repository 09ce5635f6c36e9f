package access

import (
	_ "embed"
	"encoding/json"
	"slices"
	"sync"
)

// policyFile holds the rules that the Amazon EKS User Guide lists under "Review access policy permissions".
// A policy that is not in the file has unknown rules, which is not the same as none.
//
//go:embed policy_rules.json
var policyFile []byte

type knownPolicy struct {
	rules    Rules
	powerful bool
}

var policyRules = sync.OnceValue(func() map[PolicyName]knownPolicy {
	var policies map[PolicyName]Rules
	if err := json.Unmarshal(policyFile, &policies); err != nil {
		panic(err) // The file is compiled in, and a test reads it.
	}
	known := map[PolicyName]knownPolicy{}
	for name, rules := range policies {
		known[name] = knownPolicy{rules, len(rules.Powers(ClusterScope())) > 0}
	}
	return known
})

// Rules returns what the policy allows, or nil if AWS has not published that. The rules must not be changed.
func (p Policy) Rules() Rules { return policyRules()[p.Name()].rules }

// HasKnownRules reports whether AWS has published the policy's rules.
func (p Policy) HasKnownRules() bool { return p.Rules() != nil }

// Powerful reports whether the policy, at a scope, can read the Secrets of kube-system or leads to cluster admin.
// A policy with unknown rules counts on the whole cluster, unless it is one that AWS services give to their own roles.
func (p Policy) Powerful(scope Scope) bool { return p.powerful(scope, !p.IsServices()) }

// PowerfulFrom is Powerful where it is known who associated the policy. A service's policy is no excuse for a person.
func (p Policy) PowerfulFrom(giver Actor, scope Scope) bool {
	return p.powerful(scope, !p.IsServices() || !giver.IsAWS())
}

// PowerfulWhenDeclared is Powerful for a policy that a person declares. Of the services' policies, only the one that every
// Auto Mode node needs is excused.
func (p Policy) PowerfulWhenDeclared(scope Scope) bool {
	return p.powerful(scope, p.Name() != AutoNodePolicy)
}

func (p Policy) powerful(scope Scope, assumeWorst bool) bool {
	if policy, known := policyRules()[p.Name()]; known {
		return policy.powerful && scope.Reaches(SystemNamespace)
	}
	return assumeWorst && scope.Cluster
}

// Powerful reports whether the entry holds any policy at a scope that makes the policy powerful.
func (e *Entry) Powerful() bool {
	return slices.ContainsFunc(e.PolicyList(), func(p Policy) bool { return p.Powerful(e.Scope(p)) })
}
