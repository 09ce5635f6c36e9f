package view

import (
	"cmp"
	"fmt"
	"slices"

	"eksdrift/internal/advise/preflight"
	"eksdrift/internal/model/plain"
)

// Preflight is what is predicted of a whole plan.
type Preflight struct {
	Clusters []preflight.Report `json:"clusters"`
	// Problems and Unchecked are about what belongs to no known cluster.
	Problems  []preflight.Problem `json:"problems"`
	Unchecked []string            `json:"unjudged"`
}

// State sums the whole plan up.
func (r Preflight) State() preflight.State {
	switch {
	case slices.ContainsFunc(r.Clusters, func(c preflight.Report) bool { return c.State == preflight.Unknown }):
		return preflight.Unknown
	case len(r.whole().Problems) > 0:
		return preflight.Trouble
	}
	return preflight.Clear
}

// whole returns the predictions for all clusters, and for none, as one report.
func (r Preflight) whole() preflight.Report {
	whole := preflight.Report{Problems: r.Problems, Unchecked: r.Unchecked}
	for _, c := range r.Clusters {
		whole.Problems, whole.Warnings = slices.Concat(whole.Problems, c.Problems), slices.Concat(whole.Warnings, c.Warnings)
		whole.Unchecked = slices.Concat(whole.Unchecked, c.Unchecked)
	}
	return whole
}

// Comment returns what a comment on a pull request begins with.
func (r Preflight) Comment() Comment {
	_, verdict := verdictOf(r.whole())
	if r.State() == preflight.Unknown {
		verdict = "A cluster was not read, so the plan was not judged."
	}
	return Comment{Title: "eksdrift preflight", Verdict: verdict}
}

func verdictOf(r preflight.Report) (Colour, string) {
	switch {
	case r.State == preflight.Unknown:
		return Red, "unknown: " + r.Error
	case len(r.Problems) > 0:
		return Red, plain.Count(len(r.Problems), "problem", "problems") + " predicted."
	case len(r.Warnings) > 0:
		return Yellow, plain.Count(len(r.Warnings), "warning", "warnings") + ": the apply may fail, or not work as meant."
	case len(r.Unchecked) > 0:
		return Yellow, "No trouble predicted in what could be judged."
	}
	return Green, "No trouble predicted."
}

// Preflight writes the predictions for each cluster.
func (p Printer) Preflight(result Preflight) {
	for i, report := range result.Clusters {
		if i > 0 {
			p.Gap()
		}
		p.heading(report.Cluster)
		p.predictions("", report.Problems)
		p.predictions("warning: ", report.Warnings)
		p.unchecked(report.Unchecked)
		// What belongs to no known cluster may be on this one.
		report.Unchecked = slices.Concat(report.Unchecked, result.Unchecked)
		colour, verdict := verdictOf(report)
		p.Line(colour, "  %s", verdict)
	}
	if len(result.Clusters)+len(result.Unchecked) == 0 {
		p.Line(Plain, "The plan has no EKS cluster, access entry or policy association.")
	}
	p.predictions("", result.Problems)
	p.unchecked(result.Unchecked)
}

func (p Printer) predictions(label string, problems []preflight.Problem) {
	for _, problem := range problems {
		place := cmp.Or(problem.Address, "the plan as a whole")
		if problem.Plan > 0 {
			place += fmt.Sprintf(", in plan %d of the file", problem.Plan)
		}
		p.marked(2, flagged, "%s%s: %s", label, problem.Kind, place)
		if problem.Principal != "" {
			p.Line(Plain, "    %s", problem.Principal)
		}
		p.Line(Plain, "    %s", problem.Summary)
		p.Line(Bold, "    Fix: %s", problem.Fix)
		if problem.Terraform != "" {
			p.Gap()
			p.Source(problem.Terraform)
		}
		p.Gap()
	}
}

func (p Printer) unchecked(all []string) {
	for _, text := range all {
		p.Line(Yellow, "  not judged: %s", text)
	}
}
