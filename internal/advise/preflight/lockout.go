package preflight

import (
	"fmt"
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// checkLockout looks for the last admin, and the caller, losing access.
func (ch *checker) checkLockout() {
	// An association that is unknown until apply may give back what the plan takes.
	unsure := ch.part.MayGetMore || slices.ContainsFunc(ch.associations, func(c terraform.Change) bool {
		return creates(c) && len(c.After.Unknown) > 0 && mayEqual(c.After.Policy.Name(), access.ClusterAdminPolicy) &&
			len(c.After.Scope.Namespaces) == 0 && (isStandIn(c.After.Principal) || c.After.Policy == "" || c.After.Scope.IsZero())
	})
	for _, problem := range slices.Concat(ch.lastAdmin(), ch.ownAccess()) {
		if unsure {
			ch.report.cannotCheck("%s, unless an association that is unknown until apply makes up for it", problem.Summary)
		} else {
			ch.report.predict(terraform.Change{}, problem)
		}
	}
}

func (ch *checker) lastAdmin() []Problem {
	works := func(p access.Principal) bool {
		return ch.after.Entry(p).IsClusterAdmin() && !ch.after.OwnedByAWS(p) &&
			!ch.endsDead(p) && ch.NewPrincipals[p].Presence != drift.Gone
	}
	problem := Problem{Kind: LastAdmin, Fix: fmt.Sprintf("Give another principal %s at cluster scope first.", access.ClusterAdminPolicy)}
	switch admins := ch.Live.Admins(); {
	case slices.ContainsFunc(ch.after.Principals(), works):
		return nil
	case ch.part.Creates() && ch.part.cluster().After.Config().LocksOut():
		problem.Summary = "nobody can get into the new cluster: its creator gets no entry, and the plan makes no admin"
		problem.Fix = fmt.Sprintf("Give a principal an entry with %s at cluster scope.", access.ClusterAdminPolicy)
	case len(admins) > 0:
		problem.Principal, problem.Summary = admins[0], "the plan leaves no working entry with cluster admin"
	case ch.mode == access.AuthAPI && ch.Live.Cluster.AuthMode == access.AuthAPIAndConfigMap:
		problem.Summary = "the plan turns aws-auth off while no working entry has cluster admin"
	default:
		return nil
	}
	return []Problem{problem}
}

// endsDead reports whether a principal's entry will admit nobody. An entry belongs to the principal that it was created for.
func (ch *checker) endsDead(p access.Principal) bool {
	rebound := slices.ContainsFunc(ch.entries, func(c terraform.Change) bool { return creates(c) && c.After.Principal == p })
	return !rebound && (ch.Live.Dead(p) || slices.Contains(ch.part.Removed, p))
}

// checkRemoved looks for the entries that outlast their role or user.
func (ch *checker) checkRemoved() {
	for _, p := range ch.part.Removed {
		if ch.after.Entry(p) != nil && ch.endsDead(p) {
			ch.report.warn(terraform.Change{}, Problem{
				Kind: DeadEntry, Principal: p,
				Summary: "the plan deletes this principal in IAM and keeps its entry, which then admits nobody, not even a new one of that name",
				Fix:     "Remove the entry too or, if the principal is created again, replace the entry with replace_triggered_by.",
			})
		}
	}
}

func (ch *checker) ownAccess() []Problem {
	for _, p := range ch.Live.Principals() {
		before, after := ch.Live.Entry(p), ch.after.Entry(p)
		if p.SameName(ch.Caller) && !ch.Live.Dead(p) &&
			((before.HasPolicyOrGroup() && !after.HasPolicyOrGroup()) || (before.IsClusterAdmin() && !after.IsClusterAdmin())) {
			return []Problem{{
				Kind: OwnAccess, Principal: p, Summary: fmt.Sprintf("the plan takes your own access from %q to %q", before, after),
				Fix: "Keep it if this principal manages anything inside the cluster; otherwise apply the plan as another.",
			}}
		}
	}
	return nil
}
