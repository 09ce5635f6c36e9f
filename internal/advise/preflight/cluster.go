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

// checkCluster judges the change to the cluster itself, and reports whether there will be
// entries to judge.
func (j *judge) checkCluster() bool {
	c := j.part.cluster()
	j.mode = j.Live.Cluster.AuthMode
	switch {
	case deletes(c) && (creates(c) || j.part.Moves):
		j.predict(c, replacedCluster(c))
		return false
	case creates(c) && j.Live.Cluster.ARN != "":
		j.predict(c, Problem{
			Kind: ClusterExists, Summary: "the create fails with 409 ResourceInUseException: the cluster exists",
			Fix: "Import the cluster, or check that the plan was made with the right state.",
		})
	case creates(c):
		j.Live, j.mode = drift.Live{}, c.After.AuthMode
	case deletes(c):
		j.cannotJudge("%s: the plan destroys the cluster, and all access with it", c.Address)
		return false
	case writes(c):
		j.checkModeStep(c)
	}
	if writes(c) && !c.After.Knows(terraform.AuthMode) {
		j.mode = ""
		j.cannotJudge("%s: its authentication mode is unknown until apply", c.Address)
	}
	if j.mode != access.AuthConfigMap {
		return true
	}
	if all := slices.Concat(j.entries, j.associations); slices.ContainsFunc(all, creates) {
		j.predict(all[slices.IndexFunc(all, creates)], Problem{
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
	if from, to := spell(c.Before.CreatorAdmin), spell(c.After.CreatorAdmin); from != to {
		problem.Summary += fmt.Sprintf(": %s changes from %s to %s", flag, from, to)
		problem.Fix = fmt.Sprintf("Keep %s = %s in access_config, or add it to ignore_changes.", flag, from)
	}
	return problem
}

// spell returns an optional flag as Terraform writes it.
func spell(flag *bool) string {
	if flag == nil {
		return "null"
	}
	return strconv.FormatBool(*flag)
}

func (j *judge) checkModeStep(c terraform.Change) {
	from, to := j.mode, c.After.AuthMode
	if to == "" {
		return
	}
	j.mode = to
	switch steps := from.StepsTo(to); {
	case steps < 0:
		j.mode = from
		j.predict(c, Problem{
			Kind: AuthMode, Summary: fmt.Sprintf("the update fails: the authentication mode cannot go back from %s to %s", from, to),
			Fix: "Set this in the aws_eks_cluster.", Terraform: hcl.AuthMode(from),
		})
	case steps > 1:
		j.predict(c, Problem{
			Kind: AuthMode, Summary: fmt.Sprintf("the update fails: the authentication mode cannot skip from %s to %s", from, to),
			Fix: "Apply this in the aws_eks_cluster first.", Terraform: hcl.AuthMode(access.AuthAPIAndConfigMap),
		})
	case steps == 1 && to == access.AuthAPI:
		j.cannotJudge("%s: mode API ends every aws-auth mapping for good; `eksdrift migrate --print-only` shows who would lose access", c.Address)
	case steps == 1 && slices.ContainsFunc(j.entries, creates):
		j.cannotJudge("%s: leaving CONFIG_MAP makes an entry for whoever created the cluster, which EKS does not name; if the plan has one too, apply the mode first", c.Address)
	}
}

// checkLockout looks for the last admin, and the caller, losing access.
func (j *judge) checkLockout() {
	// An association that is unknown until apply may give back what the plan takes.
	unsure := slices.ContainsFunc(j.associations, func(c terraform.Change) bool {
		return creates(c) && len(c.After.Unknown) > 0 && agree(c.After.Policy.Name(), access.ClusterAdminPolicy) &&
			(c.After.Principal == "" || c.After.Policy == "" || c.After.Scope.IsZero())
	})
	for _, problem := range slices.Concat(j.lastAdmin(), j.ownAccess()) {
		if unsure {
			j.cannotJudge("%s, unless an association that is unknown until apply makes up for it", problem.Summary)
		} else {
			j.report.Problems = append(j.report.Problems, problem)
		}
	}
}

func (j *judge) lastAdmin() []Problem {
	works := func(p access.Principal) bool {
		rebound := slices.ContainsFunc(j.entries, func(c terraform.Change) bool { return creates(c) && c.After.Principal == p })
		return j.after[p].IsClusterAdmin() && !j.Live.OwnedByAWS(p) && (rebound || !j.Live.Dead(p)) && j.Newcomers[p].Presence != drift.Gone
	}
	problem := Problem{Kind: LastAdmin, Fix: fmt.Sprintf("Give another principal %s at cluster scope first.", access.ClusterAdminPolicy)}
	switch admins := j.Live.Admins(); {
	case slices.ContainsFunc(slices.Collect(maps.Keys(j.after)), works):
		return nil
	case len(admins) > 0:
		problem.Principal, problem.Summary = admins[0], "the plan leaves no working entry with cluster admin"
	case j.mode == access.AuthAPI && j.Live.Cluster.AuthMode == access.AuthAPIAndConfigMap:
		problem.Summary = "the plan turns aws-auth off while no working entry has cluster admin"
	default:
		return nil
	}
	return []Problem{problem}
}

func (j *judge) ownAccess() []Problem {
	for _, p := range j.Live.Principals() {
		before, after := j.Live.Entry(p), j.after[p]
		if p.SameName(j.Caller) && !j.Live.Dead(p) &&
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
