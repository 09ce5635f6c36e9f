package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"eksdrift/internal/model/plain"
)

// yaml12 is the directive of a version that the library refuses. It differs from 1.1 in the types
// of scalars, which are kept as text here.
var yaml12 = regexp.MustCompile(`(?m)^%YAML +1\.2\b`)

func parseYAML(s source, report *Report) []*Node {
	if bytes.Contains(s.text, []byte("%YAML")) { // The regexp alone is slow on a large file.
		s.text = yaml12.ReplaceAllLiteral(s.text, []byte("%YAML 1.1"))
	}
	r := resolver{
		source: s, report: report, anchors: map[*yaml.Node]resolved{}, budget: s.limit - Size(len(s.text)), values: CountValues(s.text),
	}
	var roots []*Node
	err := decodeYAML(s.text, func(document *yaml.Node) {
		if root := r.resolve(document.Content[0], 1); !root.IsNull() {
			roots = append(roots, root.Node)
		}
	})
	if err != nil {
		refuseYAML(s, err, report)
		return nil
	}
	return roots
}

// decodeYAML hands over one document at a time, since the library's nodes are several times the size of ours.
func decodeYAML(text []byte, take func(*yaml.Node)) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		take(&document)
	}
}

// resolved is a node with the size, height and number of values that it would have if its aliases were written out.
type resolved struct {
	*Node
	size   Size
	height int
	values int
}

func (r *resolved) include(child resolved) {
	r.size, r.values = r.size+child.size, r.values+child.values
	r.height = max(r.height, child.height+1)
}

// resolver turns the library's nodes into ours. An alias shares its anchor's node and is only
// measured, so refusing one that would expand without end costs no more than reading it.
type resolver struct {
	source
	report  *Report
	anchors map[*yaml.Node]resolved
	// budget is how many bytes aliases may still add before the text passes its limit.
	budget Size
	// values counts those of the text, and those that aliases have added.
	values int
	// stopped is set once a limit is passed.
	stopped bool
}

func (r *resolver) resolve(y *yaml.Node, depth int) resolved {
	out := resolved{Node: &Node{Kind: Null, Line: r.line(y.Line)}, size: Size(len(y.Value)) + 1}
	switch {
	case r.stopped:
	case y.Kind == yaml.AliasNode:
		return r.alias(y, depth, out)
	case y.Style&yaml.TaggedStyle != 0 && (!strings.HasPrefix(y.Tag, "!!") || y.Tag == "!!binary"):
		r.report.Error(out.Line, fmt.Sprintf("the tag %s asks for a value that another tool computes", y.Tag), "write the value itself")
	case y.Kind == yaml.ScalarNode:
		r.scalar(y, out.Node)
	case depth > MaxDepth:
		refuseDepth(out.Line, r.report)
		r.stopped = true
	case y.Kind == yaml.SequenceNode:
		out.Kind, out.height = List, 1
		for _, child := range y.Content {
			item := r.resolve(child, depth+1)
			out.include(item)
			out.Items, out.values = append(out.Items, item.Node), out.values+1
		}
	default:
		r.mapping(y, depth, &out)
	}
	if y.Anchor != "" {
		r.anchors[y] = out
	}
	return out
}

func (r *resolver) scalar(y *yaml.Node, n *Node) {
	if y.Tag == "!!null" {
		return
	}
	n.Kind, n.Text, n.block = Scalar, y.Value, y.Style&yaml.LiteralStyle != 0
	if y.Style == 0 && strings.IndexAny(y.Value, "“”„‘’") == 0 {
		r.report.Error(n.Line, fmt.Sprintf("%s is in typographic quotes, which YAML takes as part of the value", y.Value), `use plain quotes: "`)
	}
}

// alias returns what y refers to, or null if that is refused.
func (r *resolver) alias(y *yaml.Node, depth int, null resolved) resolved {
	target, complete := r.anchors[y.Alias]
	r.budget, r.values = r.budget-target.size, r.values+target.values
	switch {
	case !complete:
		r.report.Error(null.Line, fmt.Sprintf("the alias *%s is inside its own anchor", y.Value), "write the value out")
	case r.budget < 0:
		r.report.Error(null.Line, fmt.Sprintf("aliases expand the file past the limit of %s", r.limit), "use fewer aliases")
	case r.values > MaxValues:
		r.report.Error(null.Line, "aliases expand the file past the limit of "+plain.Number(MaxValues)+" values", "use fewer aliases")
	case depth+target.height-1 > MaxDepth:
		refuseDepth(null.Line, r.report)
	default:
		// The copy has the alias's line, or an error would point at the anchor, where the value may be right.
		here := *target.Node
		here.Line, here.block = null.Line, false
		target.Node = &here
		return target
	}
	r.stopped = true
	return null
}

func (r *resolver) mapping(y *yaml.Node, depth int, out *resolved) {
	out.Kind, out.height = Mapping, 1
	var bases []*Node
	for i := 0; i < len(y.Content); i += 2 {
		key, value := r.resolve(y.Content[i], depth+1), r.resolve(y.Content[i+1], depth+1)
		out.include(key)
		out.include(value)
		out.values++
		switch {
		case r.stopped:
			return
		case y.Content[i].Tag == "!!merge" && value.Kind == List:
			bases = append(bases, value.Items...)
		case y.Content[i].Tag == "!!merge":
			bases = append(bases, value.Node)
		case key.Kind != Scalar:
			r.report.Error(key.Line, fmt.Sprintf("a key is %s", key.Kind), "put a value that begins with {{ in quotes, or render the template first")
		default:
			out.Fields = append(out.Fields, Field{Key: key.Text, Line: key.Line, Value: value.Node})
		}
	}
	refuseRepeats(out.Fields, r.report)
	if len(bases) > 0 {
		r.inherit(out.Node, bases)
	}
}

// inherit applies merge keys: a mapping's own fields win, then those of earlier bases.
func (r *resolver) inherit(n *Node, bases []*Node) {
	has := map[string]bool{}
	for _, field := range n.Fields {
		has[field.Key] = true
	}
	for _, base := range bases {
		if base.Kind != Mapping {
			r.report.Error(base.Line, fmt.Sprintf("`<<` merges mappings, and this is %s", base.Kind), "give it the alias of a mapping")
		}
		for _, field := range base.Fields {
			if !has[field.Key] {
				has[field.Key] = true
				n.Fields = append(n.Fields, field)
			}
		}
	}
}
