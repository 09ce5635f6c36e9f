package textfile

import (
	"fmt"
	"strings"

	"eksdrift/internal/model/plain"
)

// Name is Text for a name that may be nearly any text, such as a Kubernetes username. A typo in
// a name would show only as a binding that never matches, so the likely typos get a warning.
func (r *Report) Name(n *Node, what string) string {
	name := r.Text(n, what)
	switch {
	case Folded(name):
		r.Warn(n.Line, fmt.Sprintf("%q is read as one name", name), "if it is several, line their dashes up under their key")
	case name != strings.TrimSpace(name), name != plain.Text(name):
		r.Warn(n.Line, fmt.Sprintf("%q has an invisible character, or a space at one end", name), "type it again, unless that is meant")
	}
	return name
}

// ListedName is Name for an item of a list, where a comma may have been meant to separate two names.
func (r *Report) ListedName(n *Node, what string) string {
	name := r.Name(n, what)
	// An LDAP name, such as CN=ops,OU=groups, has commas of its own.
	if strings.Contains(name, ",") && !strings.Contains(name, "=") {
		r.Warn(n.Line, fmt.Sprintf("%q is read as one name", name), "if it is several, make each an item of the list")
	}
	return name
}

// Folded reports whether text looks like what YAML makes of an item that is indented too far:
// a part of the value above it.
func Folded(text string) bool { return strings.Contains(text, " - ") }
