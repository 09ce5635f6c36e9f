package view

import (
	"cmp"

	"eksdrift/internal/advise/preflight"
	"eksdrift/internal/model/plain"
)

// Preflight is what is predicted of a whole plan.
type Preflight struct {
	Clusters []preflight.Report `json:"clusters"`
	// Unchecked names what belongs to no known cluster.
	Unchecked []string `json:"unjudged"`
}

// Preflight writes the predictions for each cluster.
func (p Printer) Preflight(result Preflight) {
	for i, report := range result.Clusters {
		if i > 0 {
			p.Gap()
		}
		p.heading(report.Cluster)
		for _, problem := range report.Problems {
			p.prediction(problem)
		}
		p.unchecked(report.Unchecked)
		switch {
		case report.State == preflight.Unknown:
			p.Line(Red, "  unknown: %s", report.Error)
		case report.State == preflight.Trouble:
			p.Line(Red, "  %s predicted.", plain.Count(len(report.Problems), "problem", "problems"))
		case len(report.Unchecked) > 0:
			p.Line(Yellow, "  No trouble predicted in what could be judged.")
		default:
			p.Line(Green, "  No trouble predicted.")
		}
	}
	if len(result.Clusters)+len(result.Unchecked) == 0 {
		p.Line(Plain, "The plan has no EKS cluster, access entry or policy association.")
	}
	p.unchecked(result.Unchecked)
}

func (p Printer) prediction(problem preflight.Problem) {
	p.marked(2, flagged, "%s: %s", problem.Kind, cmp.Or(problem.Address, "the plan as a whole"))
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

func (p Printer) unchecked(all []string) {
	for _, text := range all {
		p.Line(Yellow, "  not judged: %s", text)
	}
}
