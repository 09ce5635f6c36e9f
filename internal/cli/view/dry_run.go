package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// DryRun is what a push would do.
type DryRun struct {
	Clusters []Push             `json:"clusters"`
	Risks    []plan.Risk        `json:"risks"`
	Unknown  []importer.Pending `json:"unknownUntilApply"`
	// Warnings are those of the files, and what could not be judged.
	Warnings []string `json:"warnings"`
	// Refused says why the push would fail.
	Refused string `json:"refused,omitempty"`
}

// Risky reports whether the push has a risk, or a value that is unknown until apply may bring one.
func (d DryRun) Risky() bool {
	return len(d.Risks) > 0 || slices.ContainsFunc(d.Unknown, func(p importer.Pending) bool { return p.Powerful })
}

// Comment returns what a comment on a pull request begins with.
func (d DryRun) Comment() Comment {
	c := Comment{Title: "eksdrift push --dry-run", Verdict: d.verdict()}
	if d.Risky() {
		c.Verdict += " **This can give powerful access, or let more of it pass.**"
	}
	return c
}

func (d DryRun) verdict() string {
	principals, settings := 0, 0
	for _, s := range d.Clusters {
		changed := slices.Collect(maps.Keys(s.BreakGlass))
		for _, change := range s.Entries {
			changed = append(changed, change.Principal)
		}
		principals, settings = principals+len(access.Set(changed)), settings+len(s.Settings)
	}
	verdict := fmt.Sprintf("The push would change %s and %s.",
		plain.Count(principals, "principal", "principals"), plain.Count(settings, "setting", "settings"))
	switch {
	case d.Refused != "":
		return "The push would fail."
	case principals+settings+len(d.Unknown)+len(d.Warnings) == 0:
		return "The push would change nobody's access."
	}
	if len(d.Unknown) > 0 {
		verdict += " Only apply will tell the rest of " + plain.Count(len(d.Unknown), "resource.", "resources.")
	}
	if len(d.Warnings) > 0 {
		verdict += " Mind " + plain.Count(len(d.Warnings), "warning.", "warnings.")
	}
	return verdict
}

// DryRun writes what a push would do. What most needs a reviewer comes first, where no limit on length cuts it off.
func (p Printer) DryRun(d DryRun) {
	p.Source(d.Refused)
	for _, risk := range d.Risks {
		p.marked(0, flagged, "%s: %s", risk.Cluster.Name(), strings.TrimSpace(string(risk.Principal)+" "+risk.Summary))
	}
	for _, powerful := range []bool{true, false} {
		for _, pending := range access.Filter(d.Unknown, func(p importer.Pending) bool { return p.Powerful == powerful }) {
			p.pending(pending)
		}
	}
	for _, warning := range d.Warnings {
		p.marked(0, open, "%s", warning)
	}
	if len(d.Risks)+len(d.Unknown)+len(d.Warnings) > 0 {
		p.Gap()
	}
	for _, s := range d.Clusters {
		p.Push(s)
	}
	if !p.signsFirst {
		p.Line(Bold, "%s Nothing was stored.", d.verdict())
	}
}

func (p Printer) pending(pending importer.Pending) {
	text, m := fmt.Sprintf("%s: only apply will tell its %s", pending.Name, pending.Unknown), open
	if pending.Gives != "" {
		text += "; it gives " + pending.Gives
	}
	if pending.Powerful {
		text, m = text+", which may be powerful", flagged
	}
	p.marked(0, m, "%s", text)
}
