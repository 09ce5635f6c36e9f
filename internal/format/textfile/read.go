// Package textfile reads the YAML and JSON files that users hand to eksdrift, as people and
// tools really save them, within fixed limits and with a line number for every value.
package textfile

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"strings"
)

// MaxDepth is how deeply lists and mappings may be nested.
const MaxDepth = 100

// Read returns the documents of a YAML or JSON file of at most limit bytes. The items of a
// top-level list or of a `kind: List` count as documents. A file without any is an error,
// and after an error no document is returned.
func (r *Report) Read(file io.Reader, limit Size) []*Node {
	before := r.Errors()
	text := readText(file, limit, r)
	r.head = text[:min(len(text), headSize)]
	var documents []*Node
	for _, root := range parse(source{text: text, firstLine: 1, limit: limit}, r) {
		documents = append(documents, unwrap(root, r)...)
	}
	if r.Errors() > before {
		return nil
	}
	if len(documents) == 0 {
		r.Error(0, "the file is empty", "check that it is the right file, and that whatever wrote it succeeded")
	}
	return documents
}

// Embedded returns the YAML or JSON value that a scalar holds, as those of a ConfigMap do,
// with the lines of the outer file. Any other node is returned as it is. The result is nil
// if the text is empty, or after an error.
func (r *Report) Embedded(n *Node, limit Size) *Node {
	if n == nil || n.Kind != Scalar {
		return n
	}
	inner := source{text: normalize([]byte(n.Text)), firstLine: n.Line, oneLine: !n.block, limit: limit}
	if n.block {
		inner.firstLine++
	}
	before := r.Errors()
	roots := parse(inner, r)
	if len(roots) > 1 {
		r.Error(roots[1].Line, "a second document begins inside a value", "remove the `---`")
	}
	if len(roots) == 0 || r.Errors() > before {
		return nil
	}
	return roots[0]
}

// source is text to parse, and where it lies in its file.
type source struct {
	text      []byte
	firstLine int
	// oneLine is set when the text's line breaks are not the file's.
	oneLine bool
	limit   Size
}

// line turns a line of the text into a line of the file.
func (s source) line(n int) int {
	if s.oneLine {
		return s.firstLine
	}
	return s.firstLine + n - 1
}

// jsonStart matches an object's first key, in quotes, or a comment that someone has added to JSON.
var jsonStart = regexp.MustCompile(`^\s*(//|/\*|[\[\s]*\{\s*["/])`)

// isJSON picks the parser. Text that begins like JSON and has no `---` is JSON, except that a YAML
// file may begin so and go on in flow style. The YAML parser cannot serve for both: it refuses
// the escape \/, and reads a comment inside an array as part of the next item.
func isJSON(file string, text []byte) bool {
	ext := strings.ToLower(path.Ext(file))
	namedYAML := ext == ".yaml" || ext == ".yml"
	return jsonStart.Match(text) && !bytes.Contains(text, []byte("\n---")) && (!namedYAML || validJSON(text))
}

// parse returns the values at the top of the text, without the null ones.
func parse(s source, report *Report) []*Node {
	if CountValues(s.text) > MaxValues {
		report.TooManyValues()
		return nil
	}
	if isJSON(report.File, s.text) {
		return parseJSON(s, report)
	}
	return parseYAML(s, report)
}

// unwrap returns the items of a list or of a `kind: List`, and any other value by itself.
func unwrap(root *Node, report *Report) []*Node {
	kind, items := root.Get("kind"), root.Get("items")
	switch {
	case root.Kind == List:
		return root.Items
	case kind == nil || !strings.HasSuffix(kind.Text, "List"):
		return []*Node{root}
	case items == nil || (items.Kind != List && items.Kind != Null):
		report.Error(root.LineOf("items"), "the List has no list of `items`", "check that the file is whole")
		return nil
	}
	return items.Items
}
