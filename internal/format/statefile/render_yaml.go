package statefile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"eksdrift/internal/model/access"
)

// yamlWriter lays documents out as a person would write them. The YAML library would quote
// every ARN inside brackets and leave direction overrides unescaped.
type yamlWriter struct{ strings.Builder }

// field writes a line, unless its value is empty.
func (w *yamlWriter) field(key, value string) {
	if value != "" {
		fmt.Fprintf(w, "%s: %s\n", key, value)
	}
}

func (w *yamlWriter) document(doc writtenDocument) {
	w.field("apiVersion", doc.APIVersion)
	w.field("cluster", scalar(doc.Cluster))
	w.field("source", scalar(doc.Source))
	w.field("origin", scalar(doc.Origin))
	if doc.Settings != nil {
		w.settings(*doc.Settings)
	}
	if len(doc.Entries) == 0 {
		w.field("entries", "[]")
		return
	}
	w.WriteString("entries:\n")
	w.entries(doc.Entries)
}

func (w *yamlWriter) settings(s writtenSettings) {
	var body yamlWriter
	body.field("  mode", scalar(s.Mode))
	body.field("  authenticationMode", scalar(s.AuthenticationMode))
	body.patterns("  trustedWriters", s.TrustedWriters)
	body.patterns("  ignore", s.Ignore)
	body.field("  settle", s.Settle)
	if s.MaxRemovals != nil {
		body.field("  maxRemovals", strconv.Itoa(*s.MaxRemovals))
	}
	if body.Len() == 0 {
		// Without the braces it would be null, which keeps the stored settings.
		w.field("settings", "{}")
		return
	}
	w.WriteString("settings:\n" + body.String())
}

// patterns gives each of several ARNs its own line.
func (w *yamlWriter) patterns(key string, patterns []access.Pattern) {
	if len(patterns) <= 1 {
		w.field(key, flowList(patterns))
		return
	}
	fmt.Fprintf(w, "%s:\n", key)
	for _, pattern := range patterns {
		fmt.Fprintf(w, "    - %s\n", scalar(pattern))
	}
}

func (w *yamlWriter) entries(entries []writtenEntry) {
	for _, e := range entries {
		w.field("  - principal", scalar(e.Principal))
		w.field("  - ssoPermissionSet", scalar(e.PermissionSet))
		w.field("    type", scalar(e.Type))
		if e.BreakGlass {
			w.field("    breakGlass", "true")
		}
		w.field("    username", scalar(e.Username))
		w.field("    groups", flowList(e.Groups))
		if len(e.Policies) > 0 {
			w.WriteString("    policies:\n")
		}
		for _, policy := range e.Policies {
			scope := "scope: " + policy.Scope
			if policy.Scope == "" {
				scope = "namespaces: " + flowList(policy.Namespaces)
			}
			fmt.Fprintf(w, "      - {name: %s, %s}\n", scalar(policy.Name), scope)
		}
	}
}

var (
	bareScalar = regexp.MustCompile(`^[A-Za-z][\w./@+=-]*(:+[\w./@+=-]+)*$`)
	// Other tools read these as booleans or null.
	yamlKeyword = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// scalar quotes text unless every YAML reader takes it for a string, inside brackets too.
// Go's escapes are all YAML's as well.
func scalar[T ~string](text T) string {
	s := string(text)
	if s == "" || (bareScalar.MatchString(s) && !yamlKeyword.MatchString(s)) {
		return s
	}
	return strconv.Quote(s)
}

func flowList[T ~string](items []T) string {
	if len(items) == 0 {
		return ""
	}
	spelt := make([]string, len(items))
	for i, item := range items {
		if spelt[i] = scalar(item); item == "" {
			spelt[i] = `""`
		}
	}
	return "[" + strings.Join(spelt, ", ") + "]"
}
