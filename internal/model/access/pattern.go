package access

import (
	"regexp"
	"slices"
	"strings"
)

// Pattern is an ARN in which * stands for any run of characters, slashes included.
type Pattern string

// A pattern that can match nothing would silently leave a principal unprotected.
var principalPatternForm = regexp.MustCompile(`^arn:[a-z*-]+:iam:\*?:(\d{12}|[\d*]*\*\d*):(role/|user/|[a-z]*\*|root$)[\x21-\x7e]*$`)

// ParsePrincipalPattern checks a pattern over the ARNs of roles and users.
func ParsePrincipalPattern(s string) (Pattern, error) {
	if !strings.Contains(s, "*") {
		p, err := ParsePrincipal(s)
		return Pattern(p), err
	}
	if err := CheckPlaceholder(s); err != nil {
		return "", err
	}
	if !principalPatternForm.MatchString(s) {
		return "", Invalid("write a pattern such as arn:aws:iam::111122223333:role/teleport-*", "%q cannot match an IAM role or user", s)
	}
	return Pattern(s), nil
}

// Match reports whether the whole of an ARN fits the pattern.
func (p Pattern) Match(arn string) bool {
	parts := strings.Split(string(p), "*")
	rest, ok := strings.CutPrefix(arn, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, rest, ok = strings.Cut(rest, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// MatchesEveryRole reports whether the pattern fits any role at all of the accounts that it covers.
func (p Pattern) MatchesEveryRole() bool {
	// Only a * can match this name, which no role can have.
	return Pattern(field(string(p), fieldResource)).Match("role/\x00")
}

// Patterns is a list of patterns over principals.
type Patterns []Pattern

// Match reports whether any pattern fits the principal, spelt with its path or without.
func (ps Patterns) Match(p Principal) bool {
	for _, pattern := range ps {
		if pattern.Match(string(p)) || pattern.Match(string(p.WithoutPath())) {
			return true
		}
	}
	return false
}

// Beyond returns the patterns that fit some principal whom none of the others fits.
func (ps Patterns) Beyond(others Patterns) Patterns {
	// Where a pattern is taken for an ARN, only a * of the other can match its own.
	return Filter(ps, func(p Pattern) bool {
		return !slices.ContainsFunc(others, func(other Pattern) bool { return other.Match(string(p)) })
	})
}
