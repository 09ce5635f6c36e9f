package campaign

import (
	"slices"
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
)

// rights is an entry as a sorted set of single facts, such as "group=developers" or
// "AmazonEKSViewPolicy=web". Cluster scope is "*" and every namespace, so merging is union and
// having more access is having more facts. No entry has no facts.
type rights []string

const (
	standardEntry = "type=" + ekssim.Standard
	clusterAdmin  = string(access.ClusterAdminPolicy) + "=*"
)

// String leaves out the namespaces that cluster scope implies.
func (r rights) String() string {
	short := slices.DeleteFunc(slices.Clone(r), func(fact string) bool {
		name, value, _ := strings.Cut(fact, "=")
		return value != "*" && r.has(name+"=*")
	})
	return "[" + strings.NewReplacer("AmazonEKS", "", "Policy", "").Replace(strings.Join(short, " ")) + "]"
}

func (r rights) with(more ...string) rights { return access.Set(slices.Concat(r, more)) }

func (r rights) without(other rights) rights {
	return slices.DeleteFunc(slices.Clone(r), other.has)
}

func (r rights) has(fact string) bool { return slices.Contains(r, fact) }

func (r rights) covers(other rights) bool { return len(other.without(r)) == 0 }

// powerful returns the facts that can read every Secret or lead to cluster admin. This table is the campaign's
// own. Of the policies that it plays with, only AmazonEKSViewPolicy has neither power.
func (r rights) powerful() rights {
	return slices.DeleteFunc(slices.Clone(r), func(fact string) bool {
		policy, namespace, _ := strings.Cut(fact, "=")
		return !slices.Contains(powerfulPolicies(), access.PolicyName(policy)) || (namespace != "*" && namespace != kubeSystem)
	})
}

func powerfulPolicies() []access.PolicyName {
	return []access.PolicyName{access.ClusterAdminPolicy, adminPolicy, adminViewPolicy, editPolicy}
}

// about returns the facts with one of some names.
func (r rights) about(names ...string) rights {
	return slices.DeleteFunc(slices.Clone(r), func(fact string) bool {
		name, _, _ := strings.Cut(fact, "=")
		return !slices.Contains(names, name)
	})
}

func facts(name string, values ...string) rights {
	var r rights
	for _, value := range values {
		r = append(r, name+"="+value)
	}
	return r
}

func policyFacts(policy string, namespaces []string) rights {
	if len(namespaces) == 0 {
		namespaces = append(allNamespaces(), "*")
	}
	return facts(gateway.LastSegment(policy), namespaces...)
}

func rightsOf(e *ekssim.Entry) rights {
	if e == nil {
		return nil
	}
	r := facts("type", e.Type)
	if e.Type != ekssim.Standard {
		return r
	}
	r = r.with(facts("group", e.Groups...)...)
	if e.Username != "" && !strings.HasPrefix(e.Username, "arn:") {
		// EKS's default is an ARN, and no move chooses one.
		r = r.with("username=" + e.Username)
	}
	for _, association := range e.Policies {
		r = r.with(policyFacts(association.Policy, association.Namespaces)...)
	}
	return r
}

// rightsIn is rightsOf for an entry that the table stores.
func rightsIn(e *access.Entry) rights {
	if e == nil {
		return nil
	}
	entry := ekssim.Entry{Type: ekssim.Standard, Username: e.Username, Groups: e.Groups}
	if e.Type != "" {
		entry.Type = string(e.Type)
	}
	for policy, scope := range e.Policies {
		entry.Policies = append(entry.Policies, ekssim.Association{Policy: string(policy), Namespaces: scope.Namespaces})
	}
	return rightsOf(&entry)
}
