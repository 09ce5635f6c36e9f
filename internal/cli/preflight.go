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

Predictions:

  entry-exists           409: the entry is there already
  made-by-eks            409: EKS makes the entry, for managed nodes, a capability or the creator
  cluster-exists         409: the cluster is there already
  create-before-destroy  409, or a policy that is associated and then removed
  duplicate              two resources are for one entry or association
  renamed                one resource destroys what another creates
  no-entry               404: an association's principal has no entry
  no-policy              an entry ends up without its policy
  invalid                EKS refuses a value, or IAM lacks a principal that the plan does not create
  node-access            an entry that a live node group or Fargate profile needs is deleted
  last-admin             no working admin entry is left, or a new cluster gets none
  own-access             the caller loses admin, or all access
  authentication-mode    a mode is skipped or reversed, or entries are made in CONFIG_MAP, which is
                         the mode of a new cluster without access_config
  cluster-replaced       the cluster is destroyed and made again
  revoked                the stack deletes the entry while the apply runs

Warnings, beside those that "eksdrift validate" gives:

  unordered   a resource does not wait for its entry, a new cluster or the end of CONFIG_MAP
  dead-entry  a role or user is deleted or replaced, and its entry is not
  duplicate   a new association overwrites the scope of a live one
  invalid     a policy is associated with a service-linked role other than Batch's

An unknown value is followed through variables, outputs and for_each, but not through local values
or dynamic blocks, which a plan leaves out. What stays unknown is listed as "not judged", and so is
a changed resource that gives access and is not read. A cluster whose ARN the plan does not give
is taken to be in your account, with a warning.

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
