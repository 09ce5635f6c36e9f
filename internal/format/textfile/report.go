package textfile

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// Report gathers the problems of one file while its nodes are read. Its readers note a node
// of the wrong kind and return a zero value, so that one pass finds every problem.
type Report struct {
	File string

	problems Problems
	// seen holds a hash of each problem, since most of a great many are only counted.
	seen   map[uint64]bool
	errors int
	// head is the start of the file's text.
	head []byte
}

// Error notes a problem that makes the file unusable.
func (r *Report) Error(line int, cause, fix string) {
	r.errors++
	r.add(Problem{Line: line, Severity: Error, Cause: cause, Fix: fix})
}

// Refuse is Error for a value that failed a check.
func (r *Report) Refuse(line int, err error) {
	invalid := access.AsInvalid(err)
	r.Error(line, invalid.Cause, invalid.Fix)
}

// Warn notes a problem that leaves the file usable.
func (r *Report) Warn(line int, cause, fix string) {
	r.add(Problem{Line: line, Severity: Warning, Cause: cause, Fix: fix})
}

// add keeps one of each problem, since aliases visit a node many times.
func (r *Report) add(p Problem) {
	p.File, p.Cause, p.Fix = r.File, shorten(p.Cause), shorten(p.Fix)
	hash := maphash.Comparable(seed, p)
	if r.seen[hash] {
		return
	}
	if r.seen == nil {
		r.seen = map[uint64]bool{}
	}
	r.seen[hash] = true
	r.problems = append(r.problems, p)
	if len(r.problems) > 10*MaxProblems {
		r.problems = r.Problems()
	}
}

var seed = maphash.MakeSeed()

// shorten cuts the middle out of a message that quotes an enormous value.
func shorten(s string) string {
	const keep = 400
	if len(s) <= 2*keep {
		return s
	}
	return strings.ToValidUTF8(s[:keep]+"…"+s[len(s)-keep:], "")
}

// Errors counts the calls of Error. Compared before and after, it tells whether a part is valid.
func (r *Report) Errors() int { return r.errors }

// Problems returns what was noted, in the order of the file, and abridged.
func (r *Report) Problems() Problems {
	byLine := func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) }
	return Problems(slices.SortedStableFunc(slices.Values(r.problems), byLine)).Abridged()
}

// Text returns a scalar as it was written, and "" for a null. what names the node in messages.
func (r *Report) Text(n *Node, what string) string {
	if !r.expect(n, Scalar, what, "write one value, in quotes if it holds brackets, braces or a colon and a space") {
		return ""
	}
	return n.Text
}

// Value parses a scalar. It returns zero for one that is absent or faulty.
func Value[T any](r *Report, n *Node, what string, parse func(string) (T, error)) (zero T) {
	text := r.Text(n, what)
	if n == nil || n.Kind != Scalar {
		return zero
	}
	parsed, err := parse(text)
	if err != nil {
		r.Refuse(n.Line, err)
		return zero
	}
	return parsed
}

// Require notes a key that is absent or null.
func (r *Report) Require(parent *Node, key, fix string) {
	if parent.Get(key).IsNull() {
		r.Error(parent.LineOf(key), fmt.Sprintf("`%s` is missing or empty", key), fix)
	}
}

// List returns a list's items, and none for a null.
func (r *Report) List(n *Node, what string) []*Node {
	if !r.expect(n, List, what, "write [a, b], or begin each item with a hyphen, not a typographic dash, and a space") {
		return nil
	}
	return n.Items
}

// Mapping reports whether n is a mapping, and refuses each of its keys that is not known.
// A null is no mapping, but no error either.
func (r *Report) Mapping(n *Node, what string, known ...string) bool {
	keys := strings.Join(known, ", ")
	if !r.expect(n, Mapping, what, "write `key: value` pairs; the keys are "+keys) {
		return false
	}
	for _, field := range n.Fields {
		if slices.Contains(known, field.Key) {
			continue
		}
		fix := "check its indentation, or use one of " + keys
		if meant, ok := plain.Nearest(field.Key, known); ok {
			fix = fmt.Sprintf("did you mean %q?", meant)
		}
		r.Error(field.Line, fmt.Sprintf("unknown key %q in %s", field.Key, what), fix)
	}
	return true
}

func (r *Report) expect(n *Node, kind Kind, what, fix string) bool {
	if n.IsNull() {
		return false
	}
	if n.Kind != kind {
		r.Error(n.Line, fmt.Sprintf("%s must be %s, not %s", what, kind, n.Kind), fix)
	}
	return n.Kind == kind
}
