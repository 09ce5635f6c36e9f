package access

import (
	_ "embed"
	"encoding/json"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
)

// SystemNamespace holds the cluster's own credentials, and aws-auth.
const SystemNamespace = "kube-system"

// Power is a right that exposes a cluster's Secrets or leads to cluster admin. Its value is stored.
type Power string

// The powers.
const (
	DoEverything    Power = "admin"
	ReadSecrets     Power = "secrets"
	WriteConfigMaps Power = "configmaps"
	CreatePods      Power = "pods"
	Escalate        Power = "escalate"
	Impersonate     Power = "impersonate"
)

// powerRules says what gives each power, if it reaches kube-system: any one of the verbs on any one of the resources.
var powerRules = []struct {
	power            Power
	words, group     string
	resources, verbs []string
	// only is the one object that matters, if a rule names its objects.
	only string
}{
	{ReadSecrets, "read Secrets", "", []string{"secrets"}, []string{"get", "list", "watch"}, ""},
	{WriteConfigMaps, "write ConfigMaps", "", []string{"configmaps"}, []string{"create", "update", "patch"}, "aws-auth"},
	{CreatePods, "create pods", "", []string{"pods"}, []string{"create"}, ""},
	{Escalate, "bind or escalate roles", rbacv1.GroupName, []string{"roles", "clusterroles"}, []string{"bind", "escalate"}, ""},
	{Impersonate, "impersonate", "", []string{"users", "groups", "serviceaccounts"}, []string{"impersonate"}, ""},
}

// Powers returns the powers that the rules give at a scope, sorted. Access is powerful if there are any.
func (rules Rules) Powers(scope Scope) (powers []Power) {
	if !scope.Reaches(SystemNamespace) {
		return nil
	}
	if all, _ := rules.Allow(Everything); all && scope.Cluster {
		powers = append(powers, DoEverything)
	}
	for _, row := range powerRules {
		for _, resource := range row.resources {
			for _, verb := range row.verbs {
				if allowed, some := rules.Allow(Request{Verb: verb, Group: row.group, Resource: resource, Name: row.only}); allowed || some != nil {
					powers = append(powers, row.power)
				}
			}
		}
	}
	return Set(powers)
}

// PowerWords says what someone with some powers can do, as in "read Secrets, create pods in kube-system".
func PowerWords(powers []Power) string {
	if slices.Contains(powers, DoEverything) {
		return "do everything"
	}
	var words []string
	for _, row := range powerRules {
		if slices.Contains(powers, row.power) {
			words = append(words, row.words)
		}
	}
	return Join(words) + " in " + SystemNamespace
}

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
