package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/doctor"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

func (in *invocation) doctorCommand() *cobra.Command {
	var testAlert bool
	cmd := &cobra.Command{
		Use:   "doctor [--test-alert]",
		Short: "Check the deployment, and name the fix for each fault",
		Long: `Check the stack, the CloudTrail trail, the rule, the topics' subscribers, the dead-letter
queues, the heartbeat, and what the stack last found of each managed cluster. It changes
nothing. With --table, the table's checks run even where there is no stack.

Exit codes: 0 healthy, 2 faults, 1 if a check could not be made.`,
		Example: `  eksdrift doctor --test-alert
  eksdrift doctor -o json | jq '.checks[] | select(.status != "ok")'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return in.doctor(cmd.Context(), testAlert) },
	}
	cmd.Flags().BoolVar(&testAlert, "test-alert", false, "also send one message to the topics' subscribers")
	return cmd
}

func (in *invocation) doctor(ctx context.Context, testAlert bool) error {
	session, err := in.session(ctx, "")
	if err != nil {
		return err
	}
	cfg := session.Fleet.AWS
	if cfg.Region == "" {
		return errors.New("no AWS region is configured; pass the stack's with --region, or set AWS_REGION")
	}
	target := doctor.Target{Profile: in.flags.Profile, Region: access.Region(cfg.Region), Stack: in.flags.Stack, Table: in.flags.Table}
	report := doctor.Evaluate(doctor.Gatherer{AWS: cfg, Clock: in.env.Clock, Target: target, TestAlert: testAlert}.Gather(ctx))
	if err := in.printResult(report, func(p view.Printer) { printChecks(p, report) }); err != nil {
		return err
	}
	return map[doctor.Health]error{doctor.Faulty: errFindings, doctor.Incomplete: errReported}[report.Health]
}

// printChecks leaves out the checks that passed on a cluster, so that a fleet's faults are not lost among them.
func printChecks(p view.Printer, report doctor.Report) {
	var clusters []access.ClusterARN
	open := map[access.ClusterARN][]doctor.Check{}
	for _, check := range report.Checks {
		if check.Cluster == "" {
			printCheck(p, check)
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
		printCheck(p, doctor.Check{Name: doctor.CheckClusters, Status: doctor.Passed, Summary: summary})
	}
	for _, cluster := range clusters {
		if len(open[cluster]) > 0 {
			p.Gap()
			p.Line(view.Bold, "%s", cluster)
		}
		for _, check := range open[cluster] {
			printCheck(p, check)
		}
	}
	p.Gap()
	switch faults := plain.Count(report.Count(doctor.Fault), "fault", "faults"); report.Health {
	case doctor.Healthy:
		p.Line(view.Green, "Healthy.")
	case doctor.Faulty:
		p.Line(view.Red, "Found %s.", faults)
	case doctor.Incomplete:
		p.Line(view.Yellow, "Found %s, and %s could not be made.", faults, plain.Count(report.Count(doctor.Unchecked), "check", "checks"))
	}
}

func printCheck(p view.Printer, check doctor.Check) {
	colours := map[doctor.Status]view.Colour{doctor.Fault: view.Red, doctor.Unchecked: view.Yellow, doctor.Skipped: view.Faint}
	p.Line(colours[check.Status], "%-9s  %-14s  %s", check.Status, check.Name, check.Summary)
	for _, step := range check.Fix {
		if step.Command == "" {
			p.Line(view.Plain, "    %s.", step.Advice)
			continue
		}
		p.Line(view.Plain, "    %s:", step.Advice)
		p.Line(view.Bold, "      %s", step.Command)
	}
}
