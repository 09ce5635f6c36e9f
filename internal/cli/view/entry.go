package view

import (
	"cmp"
	"slices"

	"eksdrift/internal/model/access"
)

// entryDiff writes the parts in which two entries differ. Either may be nil.
func (p Printer) entryDiff(indent int, from, to *access.Entry) {
	before, after := cmp.Or(from.Brief(), &access.Entry{}), cmp.Or(to.Brief(), &access.Entry{})
	p.partDiff(indent, "type", string(before.Type), string(after.Type))
	p.partDiff(indent, "username", before.Username, after.Username)
	p.partDiff(indent, "groups", join(before.Groups), join(after.Groups))
	for _, policy := range access.Set(slices.Concat(from.PolicyList(), to.PolicyList())) {
		p.partDiff(indent, string(policy.Name()), scopeText(from.Scope(policy)), scopeText(to.Scope(policy)))
	}
}

func (p Printer) partDiff(indent int, name, before, after string) {
	switch {
	case before == after:
	case before == "":
		p.marked(indent, added, "%s: %s", name, after)
	case after == "":
		p.marked(indent, removed, "%s: %s", name, before)
	default:
		p.marked(indent, changed, "%s: %s -> %s", name, before, after)
	}
}

func scopeText(s access.Scope) string {
	if s.IsZero() {
		return ""
	}
	return s.String()
}
