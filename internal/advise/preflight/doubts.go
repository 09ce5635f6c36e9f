package preflight

import (
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

// checkDoubts looks at each entry that the plan touches, as the apply leaves it, for what will not work as meant.
func (ch *checker) checkDoubts() {
	seen := map[access.Principal]bool{}
	for _, c := range slices.Concat(ch.entries, ch.associations, ch.owners) {
		v := c.After
		if !writes(c) {
			v = c.Before
		}
		if (!writes(c) && !deletes(c)) || seen[v.Principal] || ch.refuses(c, v.Principal) {
			continue
		}
		seen[v.Principal] = true
		for _, doubt := range ch.after.Doubts(ch.after.Entry(v.Principal)) {
			ch.raise(c, v.Principal, doubt)
		}
	}
}

// refuses reports whether a write for a principal is predicted to fail, so that the apply will not leave the entry as planned.
func (ch *checker) refuses(c terraform.Change, p access.Principal) bool {
	return slices.ContainsFunc(ch.report.Problems, func(problem Problem) bool {
		return (problem.Principal == p || (problem.Address == c.Address && problem.Plan == c.Unit)) && problem.Kind != NoPolicy
	})
}

func (ch *checker) raise(c terraform.Change, p access.Principal, doubt access.Doubt) {
	problem := Problem{Kind: Kind(doubt.Kind), Principal: p, Summary: doubt.Cause, Fix: "To make it work, " + doubt.Fix + "."}
	v, bare := c.After, doubt.Kind == access.NoPolicy && !ch.after.Entry(p).IsNode()
	switch {
	case doubt.Kind == access.UnknownPolicy:
		problem.Fix = "EKS refuses a policy that does not exist; " + doubt.Fix
		ch.report.warn(c, problem)
	case v != nil && !v.Knows(terraform.EntryType):
	case doubt.Kind == access.NoPolicy && (ch.mayGetPolicy(p) || (v != nil && (!v.Knows(terraform.Groups) || !v.Knows(terraform.UserName)))):
		ch.report.cannotCheck("%s: %s, unless a value that is unknown until apply makes up for it", c.Address, doubt.Cause)
	case bare && creates(c) && c.Kind == terraform.EntryKind:
		problem.Fix = "Add an aws_eks_access_policy_association, or kubernetes_groups."
		ch.report.predict(c, problem)
	default:
		ch.report.warn(c, problem)
	}
}

// mayGetPolicy reports whether the configuration has an association that may be for a principal.
func (ch *checker) mayGetPolicy(p access.Principal) bool {
	return slices.ContainsFunc(ch.associations, func(a terraform.Change) bool {
		return stays(a) && len(a.After.Unknown) > 0 && mayBeSame(a.After.Principal, p)
	})
}
