package plain

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that word most likely misspells, if one is close.
func Nearest[T ~string](word T, known []T) (T, bool) {
	// A longer word may have more typos, up to a limit, since long names can differ in only a few letters.
	const maxEdits = 3
	var best T
	written := foldCase(string(word))
	limit := min(maxEdits, max(1, len(written)/2))
	for _, candidate := range known {
		meant := foldCase(string(candidate))
		if len(written) > len(meant)+limit {
			continue // Measuring an enormous key against every candidate would be slow.
		}
		if d := levenshtein.ComputeDistance(written, meant); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best, best != ""
}

// foldCase removes what differs between camelCase, snake_case and kebab-case.
func foldCase(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(s), "_", ""), "-", "")
}
