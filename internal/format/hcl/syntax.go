package hcl

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Quote returns a string literal in which nothing is interpolated, and all is printable.
func Quote(s string) string {
	var out strings.Builder
	for i, r := range s {
		switch {
		case r == '"', r == '\\':
			out.WriteString(`\` + string(r))
		case (r == '$' || r == '%') && strings.HasPrefix(s[i+1:], "{"):
			out.WriteString(string(r) + string(r))
		case (r == '$' || r == '%') && strings.HasPrefix(strings.TrimLeft(s[i:], "$%"), "{"):
			// Left bare, it would run together with the escape that follows.
			fmt.Fprintf(&out, `\u%04x`, r)
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return `"` + out.String() + `"`
}

var notInLabels = regexp.MustCompile(`[^\w-]`)

// label depends on nothing but the resource, so that it stays the same as others come and go.
// Where the name alone could stand for another principal, a digest of the ARN follows it.
func (r Resource) label() string {
	p, name := r.Principal, notInLabels.ReplaceAllString(r.Principal.Name(), "_")
	label := r.Cluster.Name() + "_" + name
	if p.Resource() != "role/"+name || p.Account() != r.Cluster.Account() {
		digest := sha256.Sum256([]byte(p))
		label += fmt.Sprintf("_%x", digest[:4])
	}
	if r.Policy != "" {
		label += "_" + string(r.Policy.Name())
	}
	if !unicode.IsLetter(rune(label[0])) {
		label = "_" + label
	}
	return notInLabels.ReplaceAllString(label, "_")
}

type attribute struct{ name, expression string }

func attributes(indent string, all ...attribute) string {
	width := 0
	for _, a := range all {
		width = max(width, len(a.name))
	}
	var out strings.Builder
	for _, a := range all {
		fmt.Fprintf(&out, "%s%-*s = %s\n", indent, width, a.name, a.expression)
	}
	return out.String()
}

func block(header, body string) string { return header + " {\n" + body + "}\n" }

func list(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = Quote(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
