package textfile

import "strings"

// Nearest returns the known word that word most likely misspells, if one is close.
func Nearest[T ~string](word T, known []T) (T, bool) {
	// Slips grow with length, but long names differ in few letters.
	const mostSlips = 3
	var best T
	written := squash(string(word))
	limit := min(mostSlips, max(1, len(written)/2))
	for _, candidate := range known {
		meant := squash(string(candidate))
		if len(written) > len(meant)+limit {
			continue
		}
		if d := distance(written, meant); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best, best != ""
}

// squash removes what differs between camelCase, snake_case and kebab-case.
func squash(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(s), "_", ""), "-", "")
}

// distance is the Levenshtein distance between two strings of bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal, row[j+1] = row[j+1], min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
