package view

import (
	"slices"

	"eksdrift/internal/advise/doctor"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// Doctor leaves out the checks that passed on a cluster, so that a fleet's faults are not lost among them.
func (p Printer) Doctor(report doctor.Report) {
	var clusters []access.ClusterARN
	open := map[access.ClusterARN][]doctor.Check{}
	for _, check := range report.Checks {
		if check.Cluster == "" {
			p.check(check)
			continue
		}
		clusters = append(clusters, check.Cluster)
		if check.Status != doctor.Passed {
			open[check.Cluster] = append(open[check.Cluster], check)
		}
	}
	clusters = slices.Compact(clusters)
	if passing := len(clusters) - len(open); passing > 0 {
		summary := plain.Count(passing, "cluster passes", "clusters pass") + " every check"
		p.check(doctor.Check{Name: doctor.CheckClusters, Status: doctor.Passed, Summary: summary})
	}
	for _, cluster := range clusters {
		if len(open[cluster]) > 0 {
			p.Gap()
			p.Line(Bold, "%s", cluster)
		}
		for _, check := range open[cluster] {
			p.check(check)
		}
	}
	if report.Drill != nil {
		p.Gap()
		p.drill(*report.Drill)
	}
	p.Gap()
	switch faults := plain.Count(report.Count(doctor.Fault), "fault", "faults"); report.Health {
	case doctor.Healthy:
		p.Line(Green, "Healthy.")
	case doctor.Faulty:
		p.Line(Red, "Found %s.", faults)
	case doctor.Incomplete:
		p.Line(Yellow, "Found %s, and %s could not be made.", faults, plain.Count(report.Count(doctor.Unchecked), "check", "checks"))
	}
}

func (p Printer) check(check doctor.Check) {
	colours := map[doctor.Status]Colour{doctor.Fault: Red, doctor.Unchecked: Yellow, doctor.Skipped: Faint}
	p.Line(colours[check.Status], "%-9s  %-14s  %s", check.Status, check.Name, check.Summary)
	for _, step := range check.Fix {
		if step.Command == "" {
			p.Line(Plain, "    %s.", step.Advice)
			continue
		}
		p.Line(Plain, "    %s:", step.Advice)
		p.Line(Bold, "      %s", step.Command)
	}
}
