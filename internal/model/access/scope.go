package access

import (
	"slices"
	"strings"
)

// Scope is where a policy applies. The zero Scope is nowhere, which is how an absent
// association reads: a lost namespace list can never turn into the whole cluster.
type Scope struct {
	Cluster bool `json:"cluster,omitempty"`
	// Namespaces is sorted and compared literally, wildcards included.
	Namespaces []string `json:"namespaces,omitempty"`
}

// ClusterScope is the whole cluster.
func ClusterScope() Scope { return Scope{Cluster: true} }

// ScopeIn returns the scope of one namespace or, as Kubernetes takes an empty name, that of the whole cluster.
func ScopeIn(namespace string) Scope {
	if namespace == "" {
		return ClusterScope()
	}
	return Namespaces(namespace)
}

// Namespaces returns the scope of those namespaces.
func Namespaces(names ...string) Scope { return Scope{Namespaces: Set(names)} }

// IsZero reports whether the scope covers nothing.
func (s Scope) IsZero() bool { return !s.Cluster && len(s.Namespaces) == 0 }

// Equal reports whether both scopes are the same.
func (s Scope) Equal(other Scope) bool { return s.Covers(other) && other.Covers(s) }

// Covers reports whether s includes all of other.
func (s Scope) Covers(other Scope) bool {
	return s.Cluster || (!other.Cluster && Subset(other.Namespaces, s.Namespaces))
}

// Reaches reports whether the scope applies in a namespace. A * in a listed namespace stands for any text.
func (s Scope) Reaches(namespace string) bool {
	return s.Cluster || slices.ContainsFunc(s.Namespaces, func(listed string) bool { return Pattern(listed).Match(namespace) })
}

// Union returns the smallest scope that covers both.
func (s Scope) Union(other Scope) Scope {
	if s.Cluster || other.Cluster {
		return ClusterScope()
	}
	return Namespaces(slices.Concat(s.Namespaces, other.Namespaces)...)
}

// Intersect returns the largest scope that both cover.
func (s Scope) Intersect(other Scope) Scope {
	switch {
	case s.Cluster:
		return other
	case other.Cluster:
		return s
	}
	shared := Filter(s.Namespaces, func(namespace string) bool { return slices.Contains(other.Namespaces, namespace) })
	return Namespaces(shared...)
}

// Without returns what is left of the scope when another is taken from it. Of the whole cluster, only the whole cluster takes anything.
func (s Scope) Without(other Scope) Scope {
	switch {
	case other.Cluster:
		return Scope{}
	case s.Cluster:
		return s
	}
	return Namespaces(Filter(s.Namespaces, func(namespace string) bool { return !slices.Contains(other.Namespaces, namespace) })...)
}

func (s Scope) String() string {
	switch {
	case s.Cluster:
		return "cluster"
	case s.IsZero():
		return "none"
	}
	return "namespaces " + strings.Join(s.Namespaces, ", ")
}
