package access

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// SystemNamespace holds the cluster's own credentials, and aws-auth.
const SystemNamespace = "kube-system"

// Right is something that exposes a cluster's Secrets or leads to cluster admin. Its value is stored.
type Right string

// DoEverything is the right of a cluster admin, which includes all others.
const DoEverything Right = "admin"

// rights says what gives each of the others, if it reaches kube-system: any one of the verbs on any one of the resources.
var rights = []struct {
	right            Right
	words, group     string
	resources, verbs []string
	// only is the one object that matters, if a rule names its objects.
	only string
}{
	{"secrets", "read Secrets", "", []string{"secrets"}, []string{"get", "list", "watch"}, ""},
	{"configmaps", "write ConfigMaps", "", []string{"configmaps"}, []string{"create", "update", "patch"}, "aws-auth"},
	{"pods", "create pods", "", []string{"pods"}, []string{"create"}, ""},
	{"escalate", "bind or escalate roles", rbacv1.GroupName, []string{"roles", "clusterroles"}, []string{"bind", "escalate"}, ""},
	{"impersonate", "impersonate others", "", []string{"users", "groups", "serviceaccounts"}, []string{"impersonate"}, ""},
}

// Power is a right, and how far it reaches.
type Power struct {
	Right Right `json:"right"`
	// Everywhere is set if it holds beyond kube-system, on the whole cluster. Name is set if it is over one object only.
	Everywhere bool   `json:"everywhere,omitempty"`
	Name       string `json:"name,omitempty"`
}

func (p Power) covers(other Power) bool {
	return p.Right == DoEverything || (p.Right == other.Right && (p.Everywhere || !other.Everywhere) && (p.Name == "" || p.Name == other.Name))
}

// Powers is a sorted set in which no power covers another. Access is powerful if it has any.
type Powers []Power

// Powers returns the powers that the rules give at a scope.
func (rules Rules) Powers(scope Scope) (powers Powers) {
	if !scope.Reaches(SystemNamespace) {
		return nil
	}
	if all, _ := rules.Allow(Everything); all && scope.Cluster {
		return Powers{{Right: DoEverything}}
	}
	for _, row := range rights {
		for _, resource := range row.resources {
			for _, verb := range row.verbs {
				allowed, names := rules.Allow(Request{Verb: verb, Group: row.group, Resource: resource, Name: row.only})
				if allowed {
					names = []string{""}
				}
				for _, name := range names {
					powers = append(powers, Power{row.right, scope.Cluster, name})
				}
			}
		}
	}
	return powers.Union(nil)
}

func (ps Powers) has(p Power) bool {
	return slices.ContainsFunc(ps, func(held Power) bool { return held.covers(p) })
}

// Cover reports whether the powers include all of some others.
func (ps Powers) Cover(others Powers) bool { return len(Filter(others, ps.has)) == len(others) }

// Union returns the powers that either set has.
func (ps Powers) Union(others Powers) Powers {
	all := slices.Concat(ps, others)
	slices.SortFunc(all, func(a, b Power) int {
		return cmp.Or(cmp.Compare(a.Right, b.Right), cmp.Compare(a.place(), b.place()), cmp.Compare(a.Name, b.Name))
	})
	all = slices.Compact(all)
	return Filter(all, func(p Power) bool {
		return !slices.ContainsFunc(all, func(other Power) bool { return other != p && other.covers(p) })
	})
}

// Intersect returns the powers of either set that the other covers.
func (ps Powers) Intersect(others Powers) Powers {
	return Powers(Filter(ps, others.has)).Union(Filter(others, ps.has))
}

func (p Power) place() string {
	if p.Everywhere {
		return "everywhere"
	}
	return "in " + SystemNamespace
}

// String says what someone with the powers can do, as in "read Secrets and create pods in kube-system".
func (ps Powers) String() string {
	if ps.has(Power{Right: DoEverything}) {
		return "do everything"
	}
	var clauses []string
	for _, place := range []Power{{Everywhere: true}, {}} {
		var deeds []string
		for _, row := range rights {
			var names []string
			for _, p := range Filter(ps, func(p Power) bool { return p.Right == row.right && p.Everywhere == place.Everywhere }) {
				names = append(names, p.Name)
			}
			if len(names) > 0 {
				deeds = append(deeds, strings.TrimSuffix(row.words+" named "+strings.Join(names, " or "), " named "))
			}
		}
		if len(deeds) > 0 {
			clauses = append(clauses, strings.Join(deeds, " and ")+" "+place.place())
		}
	}
	return strings.Join(clauses, ", and ")
}
