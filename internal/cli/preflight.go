package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/advise/preflight"
	"eksdrift/internal/app"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

func (in *invocation) preflightCommand() *cobra.Command {
	var name clusterName
	cmd := &cobra.Command{
		Use:   "preflight PLAN.json [--cluster CLUSTER]",
		Short: "Predict where a Terraform plan fails or locks someone out",
		Long: `Compare the output of "terraform show -json PLANFILE" with the live clusters, and print each
predicted failure with its fix, such as the import block that avoids a 409. Run it with the
credentials that will apply the plan. This only reads, and needs no table or stack; if one is
named, revocations are taken from it. The file may hold several plans, as Terragrunt prints them.

Exit codes: 0 no trouble predicted, or only warnings; 2 trouble predicted; 1 a cluster was not read.`,
		Example: `  terraform plan -out tfplan
  terraform show -json tfplan | eksdrift preflight -`,
		Args: oneArgument("give one PLAN.json, or - for stdin"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return in.preflight(cmd.Context(), args[0], name, in.flags.Table != "" || cmd.Flag("stack").Changed)
		},
		Annotations: takesMarkdown,
	}
	name.optional(cmd, "every cluster in the plan")
	return cmd
}

func (in *invocation) preflight(ctx context.Context, argument string, name clusterName, hasTable bool) error {
	target, err := importer.ParseTarget(string(name))
	if err != nil {
		return err
	}
	plan, err := in.readPlan(argument)
	if err != nil {
		return err
	}
	all, rest := preflight.Split(plan)
	parts := access.Filter(all, func(part preflight.Part) bool { return target.Admits(part.Name, part.Region) })
	if name != "" && len(parts) == 0 {
		return fmt.Errorf("the plan has nothing that is known to be on cluster %s; check the name, or leave --cluster out", name)
	}
	result := view.Preflight{Clusters: []preflight.Report{}, Problems: rest.Problems, Unchecked: rest.Unchecked}
	if len(parts) > 0 {
		result.Clusters, err = in.checkParts(ctx, parts, target, hasTable)
		if err != nil {
			return err
		}
	}
	switch err := in.printComment(result, result.Comment(), func(p view.Printer) { p.Preflight(result) }); {
	case err != nil:
		return err
	case result.State() == preflight.Unknown:
		return errReported
	case result.State() == preflight.Trouble:
		return errFindings
	}
	return nil
}

func (in *invocation) readPlan(argument string) (terraform.File, error) {
	name, file := in.open(argument)
	defer file.Close()
	plan, problems := terraform.Read(name, file)
	if err := in.printProblems(problems); err != nil || plan.Plan {
		return plan, err
	}
	return plan, fmt.Errorf("%s is a state, not a plan; give the output of `terraform show -json PLANFILE`", name)
}

func (in *invocation) checkParts(
	ctx context.Context, parts []preflight.Part, target importer.Target, hasTable bool,
) ([]preflight.Report, error) {
	session, err := in.session(ctx, clusterName(target.ARN))
	if err != nil {
		return nil, err
	}
	region := access.Region(session.Fleet.AWS.Region)
	// STS needs some region, and the plan's serves where none is configured.
	session.Fleet.AWS.Region = string(cmp.Or(region, parts[0].Region))
	if session.Fleet.AWS.Region == "" {
		return nil, errors.New("neither the plan nor the AWS configuration names a region; pass --region")
	}
	caller, err := session.Principal()
	if err != nil {
		return nil, err
	}
	var reports []preflight.Report
	for _, part := range parts {
		facts := preflight.Facts{Caller: caller}
		facts.Cluster, err = in.clusterOfPart(part, target.ARN, caller.Account(), region)
		if err != nil {
			return nil, fmt.Errorf("find the plan's cluster %s: %w", part.Name, err)
		}
		if hasTable {
			facts.Controls, facts.ControlsErr = controlsOf(ctx, session, facts.Cluster)
		}
		reports = append(reports, in.checkPart(ctx, session.Fleet, part, facts))
	}
	return reports, nil
}

// clusterOfPart returns a part's cluster. It assumes the caller's account and region only if neither the plan nor
// --cluster names them.
func (in *invocation) clusterOfPart(
	part preflight.Part, target access.ClusterARN, account access.Account, region access.Region,
) (access.ClusterARN, error) {
	switch {
	case part.ARN != "":
		return part.ARN, nil
	case target != "":
		if len(part.Candidates) > 0 && !slices.Contains(part.Candidates, target) {
			in.warn("the plan knows %s as %s, not %s; check --cluster", part.Name, part.Candidates[0], target)
		}
		return target, nil
	case len(part.Candidates) > 0:
		return app.OneCluster(part.Name, part.Candidates)
	}
	in.warn("the plan does not give the account of %s, which is assumed to be yours, %s; give --cluster an ARN if it is in another",
		part.Name, account)
	return access.NewClusterARN(account, cmp.Or(part.Region, region), part.Name)
}

func (in *invocation) checkPart(ctx context.Context, fleet *app.Fleet, part preflight.Part, facts preflight.Facts) preflight.Report {
	switch live, err := in.readEntries(ctx, fleet, facts.Cluster); {
	case errors.Is(err, eks.ErrNotFound) && part.Creates():
	case errors.Is(err, eks.ErrNotFound):
		return preflight.Unread(part, facts.Cluster,
			errors.New("the cluster does not exist and the plan does not create it; check the credentials and --region"))
	case err != nil:
		return preflight.Unread(part, facts.Cluster, err)
	default:
		live.Identities = fleet.Directory(facts.Cluster).Lookup(ctx, live.Admins())
		facts.Live = live
	}
	facts.NewPrincipals = fleet.Directory(facts.Cluster).Lookup(ctx, part.NewPrincipals(facts.Cluster.Account()))
	return preflight.Check(part, facts)
}
