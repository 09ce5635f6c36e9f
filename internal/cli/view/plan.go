package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// foldAbove is how many principals may each have their own note of one kind.
const foldAbove = 3

// Plans writes each cluster's plan, and a summary of them all.
func (p Printer) Plans(plans ...plan.Plan) {
	for _, one := range plans {
		p.plan(one)
		p.Gap()
	}
	if len(plans) > 1 {
		p.Line(Bold, "%s.", message.Coverage(plans))
	}
	if colour, total := totalOf(plans); total != "" {
		p.Line(colour, "%s", total)
	}
}

// totalOf sums up the findings of some plans. It is empty if there are none, and only some clusters were checked.
func totalOf(plans []plan.Plan) (Colour, string) {
	n := map[marker]int{}
	for _, one := range plans {
		for _, v := range one.Findings {
			n[markerOf(v)]++
		}
	}
	switch {
	case len(n) > 0:
		return Bold, fmt.Sprintf("Plan: %d to add, %d to change, %d to remove, %d left alone.", n[added], n[changed], n[removed], n[flagged])
	case !slices.ContainsFunc(plans, func(one plan.Plan) bool { return one.State != plan.Clean }):
		return Green, "No drift. Access matches the desired state."
	case len(plans) == 1:
		return Bold, "The cluster was not checked."
	}
	return Plain, ""
}

// CommentOnPlans returns what a comment on a pull request begins with.
func CommentOnPlans(plans []plan.Plan) Comment {
	_, total := totalOf(plans)
	return Comment{Title: "eksdrift plan", Verdict: strings.TrimSpace(message.Coverage(plans) + ". " + total)}
}

func (p Printer) plan(one plan.Plan) {
	p.heading(one.Cluster)
	p.state(one)
	p.verdicts(one.Findings, one.AuthMode)
	if one.State == plan.Clean && len(one.Admins) > 0 {
		p.Gap()
		p.Line(Plain, "  Cluster admins:")
		for _, admin := range one.Admins {
			p.Line(Plain, "    %s", admin)
		}
	}
	p.notes(one.Notes)
}

func (p Printer) state(one plan.Plan) {
	text := message.StateName(one.State)
	switch one.State {
	case plan.Unknown:
		text += ": " + one.Reason
	case plan.NotCovered:
		text += ": in authentication mode CONFIG_MAP a cluster has no access entries, and aws-auth alone decides"
	case plan.Unmanaged:
		text += ": no source is stored for it; `eksdrift import live` prints one to push"
	case plan.Clean, plan.Drift:
		text += fmt.Sprintf(" (mode %s, authentication mode %s)", one.Mode, one.AuthMode)
	}
	p.Line(stateColours[one.State], "  %s", text)
}

var stateColours = map[plan.State]Colour{
	plan.Clean: Green, plan.Drift: Yellow, plan.NotCovered: Yellow, plan.Unknown: Red, plan.Unmanaged: Plain,
}

// verdicts writes findings under their principals, by which they are sorted.
func (p Printer) verdicts(verdicts []guard.Verdict, mode access.AuthMode) {
	for i, v := range verdicts {
		if i == 0 || v.Principal != verdicts[i-1].Principal {
			p.Gap()
			p.Line(Bold, "  %s", cmp.Or(string(v.Principal), "The cluster itself"))
		}
		p.marked(4, markerOf(v), "%s  [%s, %s]", v.Summary(), v.Kind, v.Severity)
		want, live := v.Sides()
		if v.Kind == drift.IdentityChanged && v.Want.Username == v.Live.Username {
			// The username is mostly EKS's long default, which would bury the difference.
			same := "username " + v.Want.Username + "; "
			want, live = strings.TrimPrefix(want, same), strings.TrimPrefix(live, same)
		}
		if v.Setting != nil {
			for _, line := range message.SettingLines(*v.Setting) {
				p.Line(Plain, "        %s", line)
			}
		}
		if v.Want != nil && v.Kind != drift.ExtraAssociation {
			p.Line(Plain, "        desired: %s", want)
		}
		if v.Live != nil && v.Kind != drift.MissingAssociation {
			p.Line(Plain, "        live:    %s", live)
		}
		for _, step := range v.Steps {
			p.Line(Plain, "        action:  %s", step)
		}
		switch {
		case len(v.Steps) == 0:
			p.Line(Plain, "        action:  none; %s", v.Reason)
		case v.Guard != "" || v.Trigger != "":
			p.Line(Plain, "        why:     %s", v.Reason)
		}
		if caveat := drift.AWSAuthCaveat(mode, v.Kind); caveat != "" {
			p.Line(Faint, "        %s", caveat)
		}
	}
}

func markerOf(v guard.Verdict) marker {
	switch {
	case len(v.Steps) == 0:
		return flagged
	case v.Kind == drift.MissingEntry, v.Kind == drift.MissingAssociation:
		return added
	case v.Kind == drift.UndeclaredEntry, v.Kind == drift.ExtraAssociation:
		return removed
	}
	return changed
}

func (p Printer) notes(notes []drift.Note) {
	if len(notes) > 0 {
		p.Gap()
	}
	folded := map[drift.NoteKind]string{
		drift.PrincipalUnverified: "principals could not be verified in IAM", drift.EntryInDoubt: "entries will not work as meant",
	}
	for _, note := range notes {
		if folded[note.Kind] == "" {
			p.note(note)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(folded)) {
		alike := access.Filter(notes, func(n drift.Note) bool { return n.Kind == kind })
		if len(alike) > foldAbove {
			text := fmt.Sprintf("%d %s, and -o json lists them; the first is %s: %s", len(alike), folded[kind], alike[0].Principal, alike[0].Message)
			alike = []drift.Note{{Kind: kind, Message: text}}
		}
		for _, note := range alike {
			p.note(note)
		}
	}
}

func (p Printer) note(note drift.Note) {
	text := note.Message
	if note.Principal != "" && !strings.Contains(text, string(note.Principal)) {
		text = fmt.Sprintf("%s: %s", note.Principal, text)
	}
	p.Line(Faint, "  Note (%s): %s", note.Kind, text)
}
