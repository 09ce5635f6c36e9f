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
	var shared []string
	for _, namespace := range s.Namespaces {
		if slices.Contains(other.Namespaces, namespace) {
			shared = append(shared, namespace)
		}
	}
	return Namespaces(shared...)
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

// Set returns the values sorted and without repeats; nil if there are none.
func Set[T ~string](values []T) []T {
	if len(values) == 0 {
		return nil
	}
	set := slices.Clone(values)
	slices.Sort(set)
	return slices.Compact(set)
}

// List writes values as people do: sorted, with commas between them.
func List[T ~string](values []T) string {
	var texts []string
	for _, value := range Set(values) {
		texts = append(texts, string(value))
	}
	return strings.Join(texts, ", ")
}

// Subset reports whether every value of part is in whole.
func Subset(part, whole []string) bool {
	if !slices.IsSorted(whole) {
		whole = Set(whole)
	}
	return !slices.ContainsFunc(part, func(v string) bool {
		_, found := slices.BinarySearch(whole, v)
		return !found
	})
}
