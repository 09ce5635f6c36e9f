package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// foldAbove is how many principals may each have their own principal-unverified note.
const foldAbove = 3

// Plans writes each cluster's plan, and a summary of them all.
func (p Printer) Plans(plans ...plan.Plan) {
	var findings []guard.Verdict
	for _, one := range plans {
		p.plan(one)
		p.Gap()
		findings = append(findings, one.Findings...)
	}
	if len(plans) > 1 {
		p.Line(Bold, "%s.", message.Coverage(plans))
	}
	switch {
	case len(findings) > 0:
		n := map[marker]int{}
		for _, v := range findings {
			n[markerOf(v)]++
		}
		p.Line(Bold, "Plan: %d to add, %d to change, %d to remove, %d left alone.", n[added], n[changed], n[removed], n[flagged])
	case !slices.ContainsFunc(plans, func(one plan.Plan) bool { return one.State != plan.Clean }):
		p.Line(Green, "No drift. Access matches the desired state.")
	case len(plans) == 1:
		p.Line(Bold, "The cluster was not checked.")
	}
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
	var unverified []drift.Note
	for _, note := range notes {
		if note.Kind == drift.PrincipalUnverified {
			unverified = append(unverified, note)
		} else {
			p.note(note)
		}
	}
	if len(unverified) > foldAbove {
		first := unverified[0]
		text := fmt.Sprintf("%d principals could not be verified in IAM, and -o json lists them; the first is %s: %s",
			len(unverified), first.Principal, first.Message)
		unverified = []drift.Note{{Kind: first.Kind, Message: text}}
	}
	for _, note := range unverified {
		p.note(note)
	}
}

func (p Printer) note(note drift.Note) {
	text := note.Message
	if note.Principal != "" && !strings.Contains(text, string(note.Principal)) {
		text = fmt.Sprintf("%s: %s", note.Principal, text)
	}
	p.Line(Faint, "  Note (%s): %s", note.Kind, text)
}
