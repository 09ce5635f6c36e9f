package preflight

import (
	"fmt"
	"slices"
	"strconv"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// checkCluster checks the change to the cluster itself, and reports whether there will be entries to check.
func (ch *checker) checkCluster() bool {
	c := ch.part.cluster()
	ch.mode = ch.Live.Cluster.AuthMode
	switch {
	case deletes(c) && (creates(c) || ch.part.Moves):
		ch.report.predict(c, replacedCluster(c))
		return false
	case creates(c) && ch.Live.Cluster.ARN != "":
		ch.report.predict(c, Problem{
			Kind: ClusterExists, Summary: "the create fails with 409 ResourceInUseException: the cluster exists",
			Fix: "Import the cluster, or check that the plan was made with the right state.",
		})
	case creates(c):
		ch.Live, ch.mode = drift.Live{}, c.After.AuthMode
	case deletes(c):
		ch.report.cannotCheck("%s: the plan destroys the cluster, and all access with it", c.Address)
		return false
	case writes(c):
		ch.checkModeStep(c)
	}
	if writes(c) && !c.After.Knows(terraform.AuthMode) {
		ch.mode = ""
	}
	refusal := access.Config{Mode: ch.mode}.CheckEntries()
	if refusal == nil {
		return true
	}
	if c.After != nil && c.After.DefaultMode {
		refusal.Cause += ", which is EKS's default where access_config sets none"
	}
	capabilities := access.Filter(ch.owners, func(c terraform.Change) bool { return c.Kind == terraform.CapabilityKind })
	if created := access.Filter(slices.Concat(ch.entries, ch.associations, capabilities), creates); len(created) > 0 {
		ch.report.predict(created[0], Problem{
			Kind: AuthMode, Summary: refusal.Cause,
			Fix: "Set this in the aws_eks_cluster, or run `eksdrift migrate`.", Terraform: hcl.AuthMode(access.AuthAPIAndConfigMap),
		})
	}
	return false
}

func replacedCluster(c terraform.Change) Problem {
	const flag = "bootstrap_cluster_creator_admin_permissions"
	problem := Problem{
		Kind: ClusterReplaced, Summary: "the plan replaces the cluster, which destroys its workloads and every access entry",
		Fix: "Unless that is meant, undo the change that `terraform plan` marks with \"forces replacement\".",
	}
	if c.After == nil {
		return problem
	}
	if from, to := formatFlag(c.Before.CreatorAdmin), formatFlag(c.After.CreatorAdmin); from != to {
		problem.Summary += fmt.Sprintf(": %s changes from %s to %s", flag, from, to)
		problem.Fix = fmt.Sprintf("Keep %s = %s in access_config, or add it to ignore_changes.", flag, from)
	}
	return problem
}

// formatFlag returns an optional flag as Terraform writes it.
func formatFlag(flag *bool) string {
	if flag == nil {
		return "null"
	}
	return strconv.FormatBool(*flag)
}

func (ch *checker) checkModeStep(c terraform.Change) {
	from, to := ch.mode, c.After.AuthMode
	if to == "" {
		return
	}
	ch.mode = to
	switch steps := from.StepsTo(to); {
	case steps < 0:
		ch.mode = from
		ch.report.predict(c, Problem{
			Kind: AuthMode, Summary: fmt.Sprintf("the update fails: the authentication mode cannot go back from %s to %s", from, to),
			Fix: "Set this in the aws_eks_cluster.", Terraform: hcl.AuthMode(from),
		})
	case steps > 1:
		ch.report.predict(c, Problem{
			Kind: AuthMode, Summary: fmt.Sprintf("the update fails: the authentication mode cannot skip from %s to %s", from, to),
			Fix: "Apply this in the aws_eks_cluster first.", Terraform: hcl.AuthMode(access.AuthAPIAndConfigMap),
		})
	case steps == 1 && to == access.AuthAPI:
		ch.report.cannotCheck("%s: mode API ends every aws-auth mapping for good; `eksdrift migrate --print-only` shows who would lose access",
			c.Address)
	case steps == 1 && slices.ContainsFunc(ch.entries, creates):
		ch.report.cannotCheck("%s: leaving CONFIG_MAP makes an entry for whoever created the cluster, which EKS does not name; "+
			"if the plan has one too, apply the mode first", c.Address)
	}
}
