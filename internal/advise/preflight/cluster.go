package preflight

import (
	"fmt"
	"maps"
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
		ch.predict(c, replacedCluster(c))
		return false
	case creates(c) && ch.Live.Cluster.ARN != "":
		ch.predict(c, Problem{
			Kind: ClusterExists, Summary: "the create fails with 409 ResourceInUseException: the cluster exists",
			Fix: "Import the cluster, or check that the plan was made with the right state.",
		})
	case creates(c):
		ch.Live, ch.mode = drift.Live{}, c.After.AuthMode
	case deletes(c):
		ch.cannotCheck("%s: the plan destroys the cluster, and all access with it", c.Address)
		return false
	case writes(c):
		ch.checkModeStep(c)
	}
	if writes(c) && !c.After.Knows(terraform.AuthMode) {
		ch.mode = ""
		ch.cannotCheck("%s: its authentication mode is unknown until apply", c.Address)
	}
	if ch.mode != access.AuthConfigMap {
		return true
	}
	if created := access.Filter(slices.Concat(ch.entries, ch.associations), creates); len(created) > 0 {
		ch.predict(created[0], Problem{
			Kind: AuthMode, Summary: "EKS refuses every entry and association while the authentication mode is CONFIG_MAP",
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
		ch.predict(c, Problem{
			Kind: AuthMode, Summary: fmt.Sprintf("the update fails: the authentication mode cannot go back from %s to %s", from, to),
			Fix: "Set this in the aws_eks_cluster.", Terraform: hcl.AuthMode(from),
		})
	case steps > 1:
		ch.predict(c, Problem{
			Kind: AuthMode, Summary: fmt.Sprintf("the update fails: the authentication mode cannot skip from %s to %s", from, to),
			Fix: "Apply this in the aws_eks_cluster first.", Terraform: hcl.AuthMode(access.AuthAPIAndConfigMap),
		})
	case steps == 1 && to == access.AuthAPI:
		ch.cannotCheck("%s: mode API ends every aws-auth mapping for good; `eksdrift migrate --print-only` shows who would lose access",
			c.Address)
	case steps == 1 && slices.ContainsFunc(ch.entries, creates):
		ch.cannotCheck("%s: leaving CONFIG_MAP makes an entry for whoever created the cluster, which EKS does not name; "+
			"if the plan has one too, apply the mode first", c.Address)
	}
}

// checkLockout looks for the last admin, and the caller, losing access.
func (ch *checker) checkLockout() {
	// An association that is unknown until apply may give back what the plan takes.
	unsure := slices.ContainsFunc(ch.associations, func(c terraform.Change) bool {
		return creates(c) && len(c.After.Unknown) > 0 && mayEqual(c.After.Policy.Name(), access.ClusterAdminPolicy) &&
			(c.After.Principal == "" || c.After.Policy == "" || c.After.Scope.IsZero())
	})
	for _, problem := range slices.Concat(ch.lastAdmin(), ch.ownAccess()) {
		if unsure {
			ch.cannotCheck("%s, unless an association that is unknown until apply makes up for it", problem.Summary)
		} else {
			ch.report.Problems = append(ch.report.Problems, problem)
		}
	}
}

func (ch *checker) lastAdmin() []Problem {
	works := func(p access.Principal) bool {
		rebound := slices.ContainsFunc(ch.entries, func(c terraform.Change) bool { return creates(c) && c.After.Principal == p })
		return ch.after[p].IsClusterAdmin() && !ch.Live.OwnedByAWS(p) &&
			(rebound || !ch.Live.Dead(p)) && ch.NewPrincipals[p].Presence != drift.Gone
	}
	problem := Problem{Kind: LastAdmin, Fix: fmt.Sprintf("Give another principal %s at cluster scope first.", access.ClusterAdminPolicy)}
	switch admins := ch.Live.Admins(); {
	case slices.ContainsFunc(slices.Collect(maps.Keys(ch.after)), works):
		return nil
	case len(admins) > 0:
		problem.Principal, problem.Summary = admins[0], "the plan leaves no working entry with cluster admin"
	case ch.mode == access.AuthAPI && ch.Live.Cluster.AuthMode == access.AuthAPIAndConfigMap:
		problem.Summary = "the plan turns aws-auth off while no working entry has cluster admin"
	default:
		return nil
	}
	return []Problem{problem}
}

func (ch *checker) ownAccess() []Problem {
	for _, p := range ch.Live.Principals() {
		before, after := ch.Live.Entry(p), ch.after[p]
		if p.SameName(ch.Caller) && !ch.Live.Dead(p) &&
			((hasAccess(before) && !hasAccess(after)) || (before.IsClusterAdmin() && !after.IsClusterAdmin())) {
			return []Problem{{
				Kind: OwnAccess, Principal: p, Summary: fmt.Sprintf("the plan takes your own access from %q to %q", before, after),
				Fix: "Keep it if this principal manages anything inside the cluster; otherwise apply the plan as another.",
			}}
		}
	}
	return nil
}

func hasAccess(e *access.Entry) bool { return e != nil && len(e.Policies)+len(e.Groups) > 0 }
