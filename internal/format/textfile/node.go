package textfile

import "fmt"

// Kind is the shape of a node, worded for messages.
type Kind string

// The kinds of node.
const (
	Null    Kind = "empty"
	Scalar  Kind = "a single value"
	List    Kind = "a list"
	Mapping Kind = "a mapping"
)

// Node is a value in a file, with aliases and merge keys resolved. An absent value is a nil
// Node, which Get and IsNull accept. Aliases share nodes, so none may be changed.
type Node struct {
	Kind Kind
	Line int
	// Text is a scalar as it was written: 012345678901 keeps its zero, and no is not false.
	Text   string
	Items  []*Node
	Fields []Field

	// block is set on a YAML block scalar, whose text begins on the line after Line.
	block bool
}

// Field is one key of a mapping.
type Field struct {
	Key   string
	Line  int
	Value *Node
}

// IsNull reports whether the value is absent or null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Null }

// Get returns the value of a key, or nil if n is no mapping or lacks it.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, field := range n.Fields {
		if field.Key == key {
			return field.Value
		}
	}
	return nil
}

// LineOf returns the line of a key, or the node's own if it lacks the key.
func (n *Node) LineOf(key string) int {
	for _, field := range n.Fields {
		if field.Key == key {
			return field.Line
		}
	}
	return n.Line
}

// refuseRepeats notes each key that a mapping has twice: tools disagree on which one counts.
func refuseRepeats(fields []Field, report *Report) {
	first := make(map[string]int, len(fields))
	for _, field := range fields {
		if line, ok := first[field.Key]; ok {
			report.Error(field.Line, fmt.Sprintf("the key %q is already on line %d", field.Key, line),
				"keep one, or add the `-` or `---` that should separate them")
			continue
		}
		first[field.Key] = field.Line
	}
}

func refuseDepth(line int, report *Report) {
	report.Error(line, fmt.Sprintf("values are nested deeper than the limit of %d levels", MaxDepth), "flatten them")
}
