package preflight

import (
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

func (ch *checker) checkAssociations() {
	for _, c := range access.Filter(ch.associations, stays) {
		if problem, found := ch.associationProblem(c); found {
			ch.report.predict(c, problem)
		} else if creates(c) && !ch.refuses(c, c.After.Principal) {
			ch.doubtAssociation(c)
		}
	}
}

// doubtAssociation warns of a new association that EKS may refuse, or that changes more than the plan shows.
func (ch *checker) doubtAssociation(c terraform.Change) {
	v := c.After
	switch live := ch.Live.Entry(v.Principal).Scope(v.Policy); {
	case v.Principal.IsServiceLinked() && !strings.Contains(v.Principal.Resource(), "/batch.amazonaws.com/"):
		ch.report.warn(c, Problem{
			Kind: Invalid, Summary: "EKS may refuse it: AWS documents such an association only for the service-linked role of Batch",
			Fix: "Leave the role's policies to its service.",
		})
	case c.Before == nil && !live.IsZero() && v.Knows(terraform.AccessScope) && !live.Equal(v.Scope):
		ch.report.warn(c, Problem{
			Kind: Duplicate, Summary: fmt.Sprintf("%s is associated already (%s), and the create overwrites that scope", v.Policy.Name(), live),
			Fix: "Keep one resource for the policy, with all the namespaces.",
		})
	}
}

func (ch *checker) associationProblem(c terraform.Change) (Problem, bool) {
	v := c.After
	switch {
	case !writes(c):
		lost := !ch.Live.Entry(v.Principal).Scope(v.Policy).IsZero() && ch.after.Entry(v.Principal).Scope(v.Policy).IsZero()
		return Problem{
			Kind: NoPolicy,
			Summary: fmt.Sprintf("%s is lost: the plan deletes its entry or another resource for it, and does not associate it again",
				v.Policy.Name()),
			Fix: "Replace this resource in the same apply (-replace, or replace_triggered_by), or remove it along with its entry.",
		}, lost
	case c.CreatesBeforeDestroy() && c.Before != nil && mayBeSame(v.Principal, c.Before.Principal) &&
		mayEqual(v.Policy, c.Before.Policy) && !ch.part.Creates():
		return Problem{
			Kind:    CreateBeforeDestroy,
			Summary: fmt.Sprintf("%s is associated again and then disassociated, so the principal is left without it", c.Before.Policy.Name()),
			Fix:     "Remove create_before_destroy from it and from what depends on it, or write its ARNs as literals.",
		}, !ch.entryReplacedInPlace(c.Before.Principal)
	case deletes(c) && !c.CreatesBeforeDestroy() && ch.entryReplacedInPlace(c.Before.Principal):
		return Problem{
			Kind: NoPolicy,
			Summary: fmt.Sprintf("%s is disassociated first, and is not associated again once the entry's create has failed",
				c.Before.Policy.Name()),
			Fix: "Fix the replacement of its entry before you apply.",
		}, true
	case v.Policy == "":
		return ch.againstEntry(c)
	}
	if other, found := duplicateOf(c, ch.associations); found && creates(c) {
		return Problem{
			Kind:    Duplicate,
			Summary: other.Address + " associates the same policy, so each overwrites the other's scope and destroying one removes both",
			Fix:     "Keep one, with all the namespaces.",
		}, true
	}
	if old, found := predecessor(c, ch.associations); found {
		return renamed(old, c, "if that comes last, the principal is left without the policy"), true
	}
	return ch.againstEntry(c)
}

// entryReplacedInPlace reports whether a principal's entry already has a create-before-destroy problem. The fix for
// that problem covers the entry's associations too.
func (ch *checker) entryReplacedInPlace(p access.Principal) bool {
	return slices.ContainsFunc(ch.report.Problems, func(problem Problem) bool {
		return problem.Kind == CreateBeforeDestroy && problem.Principal == p
	})
}

// againstEntry checks that an association will have an entry that can take it.
func (ch *checker) againstEntry(c terraform.Change) (Problem, bool) {
	v := c.After
	cluster := ch.part.cluster()
	mayMake := func(maker terraform.Change) bool {
		return creates(maker) && mayBeSame(maker.After.Principal, v.Principal)
	}
	switch entry := ch.after.Entry(v.Principal); {
	case entry != nil && !entry.Type.TakesPolicies():
		policies := map[access.Policy]access.Scope{v.Policy: access.ClusterScope()}
		return refused(Invalid, access.Check(access.Entry{Type: entry.Type, Policies: policies}, ch.Cluster)[0]), true
	case entry != nil:
	case isStandIn(v.Principal), slices.ContainsFunc(slices.Concat(ch.entries, ch.owners), mayMake):
		ch.report.cannotCheck("%s: whether it has an entry depends on a principal that is unknown until apply", c.Address)
	case ch.part.MayGetMore:
		ch.report.cannotCheck("%s: it has an entry only if a resource that is not judged makes one", c.Address)
	case ch.Live.Cluster.AuthMode == access.AuthConfigMap,
		creates(cluster) && v.Principal.SameName(ch.Caller) && (cluster.After.CreatorAdmin == nil || *cluster.After.CreatorAdmin):
		ch.report.cannotCheck("%s: it has an entry only if EKS makes one in this apply", c.Address)
	case v.Principal.IsServiceLinked():
		return Problem{
			Kind: NoEntry, Summary: "the association fails with 404 ResourceNotFoundException: AWS has not made this role's entry",
			Fix: "First have the service make its entry, as Batch does for a compute environment.",
		}, true
	default:
		return Problem{
			Kind: NoEntry, Summary: "the association fails with 404 ResourceNotFoundException: its principal will have no entry",
			Fix: "Add an aws_eks_access_entry and take principal_arn from it, or first apply the state that has one.",
		}, true
	}
	return Problem{}, false
}
