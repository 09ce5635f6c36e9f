package access

import (
	"slices"
	"strings"
)

// Filter returns the values that pass a test, in a new slice.
func Filter[T any](values []T, keep func(T) bool) []T {
	var kept []T
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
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
func List[T ~string](values []T) string { return Join(Set(values)) }

// Join is List for values whose order is to be kept.
func Join[T ~string](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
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
