package view

import (
	"cmp"
	"strings"

	"eksdrift/internal/advise/explain"
)

// Explanation writes why an identity can or cannot use a cluster.
func (p Printer) Explanation(e explain.Explanation) {
	if e.AuthMode != "" {
		p.heading(e.Cluster)
		p.Line(Plain, "  authentication mode: %s", e.AuthMode)
	}
	p.Line(Plain, "  identity: %s", cmp.Or(e.Identity, "not named"))
	if len(e.Answers) > 1 {
		p.Line(Plain, "  %d principals can have this username.", len(e.Answers))
	}
	for _, a := range e.Answers {
		p.Gap()
		p.answer(a)
	}
	p.Gap()
	for _, unseen := range e.Unseen {
		p.Line(Faint, "Not seen: %s.", unseen)
	}
}

func (p Printer) answer(a explain.Answer) {
	if a.Principal != "" {
		p.Line(Bold, "%s", a.Principal)
	}
	switch {
	case a.Cause == "":
		p.Line(Green, "  gets in: %s", a.Summary)
	case a.Unsure:
		p.Line(Yellow, "  not known (%s): %s", a.Cause, a.Summary)
	default:
		p.Line(Red, "  no access (%s): %s", a.Cause, a.Summary)
	}
	if a.Username != "" {
		p.Line(Plain, "    username: %s", a.Username)
	}
	if len(a.Groups) > 0 {
		p.Line(Plain, "    groups: %s", strings.Join(a.Groups, ", "))
	}
	for _, held := range a.Policies {
		p.Line(Plain, "    %s (%s): %s", held.Policy.Name(), held.Scope, held.Allows)
	}
	for _, via := range a.Bindings {
		p.Line(Plain, "    %s", via)
	}
	for _, note := range a.Notes {
		p.Line(Plain, "  %s", note)
	}
	if a.Fix != nil {
		p.fix(*a.Fix)
	}
}

func (p Printer) fix(fix explain.Fix) {
	p.Gap()
	p.Line(Bold, "Fix: %s", fix.Advice)
	if fix.Declaration != "" {
		p.Line(Plain, "In desired state:")
		p.Source(fix.Declaration)
		p.Line(Plain, "With the AWS CLI:")
	}
	for _, command := range fix.Commands {
		p.Line(Plain, "  %s", command)
	}
}
