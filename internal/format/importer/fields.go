package importer

import (
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

// MaxFileSize is the limit on an eksctl or aws-auth file.
const MaxFileSize = 16 * textfile.MiB

// Fields returns a mapping with its keys spelt as they are known, since the programs that own
// these files ignore case. Other keys are refused: a misspelt one would lose what it holds.
// The result is nil if n is no mapping.
func Fields(r *textfile.Report, n *textfile.Node, what string, known ...string) *textfile.Node {
	if n.IsNull() {
		return nil
	}
	respelt := *n
	respelt.Fields = nil
	for _, field := range n.Fields {
		if at := slices.IndexFunc(known, func(key string) bool { return strings.EqualFold(key, field.Key) }); at >= 0 {
			field.Key = known[at]
			if respelt.Get(field.Key) != nil {
				r.Error(field.Line, fmt.Sprintf("the key %q is already on line %d", field.Key, respelt.LineOf(field.Key)), "keep one")
			}
		}
		respelt.Fields = append(respelt.Fields, field)
	}
	if !r.Mapping(&respelt, what, known...) {
		return nil
	}
	return &respelt
}

// Names reads a list of groups or namespaces.
func Names(r *textfile.Report, list *textfile.Node, what string) []string {
	var names []string
	for _, item := range r.List(list, what) {
		switch {
		case item.IsNull():
			r.Error(item.Line, fmt.Sprintf("an item of %s is empty", what), "fill it in, or remove it")
		case textfile.Folded(item.Text):
			r.Error(item.Line, fmt.Sprintf("%q is read as one name", item.Text), "line the dashes of the list up")
		default:
			names = append(names, r.ListedName(item, "an item of "+what))
		}
	}
	return names
}

// Rows calls read for each item of a list, and returns the results for the valid ones.
func Rows[T any](l *Log, list *textfile.Node, key string, read func(*textfile.Report, *textfile.Node, Place) T) []T {
	var rows []T
	for i, item := range l.List(list, "`"+key+"`") {
		var row T
		at := Place{Line: item.Line, Name: fmt.Sprintf("%s[%d]", key, i)}
		if item.IsNull() {
			l.Invalid(at, access.Invalid("fill it in, or remove it", "the item is empty"))
		} else if l.Row(at, func(r *textfile.Report) { row = read(r, item, at) }) {
			rows = append(rows, row)
		}
	}
	return rows
}
