package preflight

import (
	"cmp"
	"fmt"
	"slices"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const conflict = "the create fails with 409 ResourceInUseException: "

func (ch *checker) checkEntries() {
	var failing, succeeding []terraform.Change
	for _, c := range access.Filter(ch.entries, writes) {
		problem, fails := ch.entryProblem(c)
		if fails {
			ch.report.predict(c, problem)
		}
		if fails || ch.report.has(c, Invalid) {
			failing = append(failing, c)
		} else if creates(c) {
			succeeding = append(succeeding, c)
		}
	}
	for _, c := range succeeding {
		ch.checkHeldUp(c, failing)
	}
}

// entryProblem returns the first reason, besides its values, for which writing an entry fails.
func (ch *checker) entryProblem(c terraform.Change) (Problem, bool) {
	v := c.After
	p := v.Principal
	switch {
	case c.CreatesBeforeDestroy() && c.Before != nil && mayBeSame(p, c.Before.Principal) && !ch.part.Creates():
		return ch.replacedInPlace(c), true
	case creates(c) && ch.isCreator(c):
		return Problem{
			Kind: MadeByEKS, Summary: conflict + "EKS gives the cluster's creator an entry in this same apply",
			Fix: "Set bootstrap_cluster_creator_admin_permissions = false, or leave the entry to EKS and remove this resource.",
		}, true
	}
	if problem, found := ch.conflictOf(c); found && creates(c) {
		return problem, true
	}
	if ch.report.has(c, Invalid) {
		return Problem{}, false
	}
	return ch.absentFromIAM(c)
}

func (ch *checker) absentFromIAM(c terraform.Change) (Problem, bool) {
	identity, asked := ch.NewPrincipals[c.After.Principal]
	if asked && identity.Presence == drift.Unverified {
		ch.report.cannotCheck("%s: IAM did not confirm its principal: %s", c.Address, identity.Detail)
	}
	detail := cmp.Or(identity.Detail, "IAM has no such role or user, and the plan creates none")
	return Problem{
		Kind: Invalid, Summary: `the create fails with "invalid principal": ` + detail,
		Fix: "Write its ARN as IAM has it, path included, or create it first.",
	}, identity.Presence == drift.Gone
}

// isCreator reports whether an entry is for the caller, on a new cluster that makes one itself.
func (ch *checker) isCreator(c terraform.Change) bool {
	cluster := ch.part.cluster()
	if !creates(cluster) || !terraform.IsClusterCreator(c.Address) && !c.After.Principal.SameName(ch.Caller) {
		return false
	}
	if cluster.After.CreatorAdmin == nil {
		ch.report.cannotCheck("%s: EKS may make this entry itself; set bootstrap_cluster_creator_admin_permissions = false to be sure", c.Address)
		return false
	}
	return *cluster.After.CreatorAdmin
}

// conflictOf finds what holds the principal of an entry by the time it is created.
func (ch *checker) conflictOf(c terraform.Change) (Problem, bool) {
	p := c.After.Principal
	if other, found := duplicateOf(c, ch.entries); found {
		return Problem{
			Kind: Duplicate, Summary: conflict + other.Address + " is for the same principal",
			Fix: "A principal has one entry, so keep one of the two resources.",
		}, true
	}
	if old, found := predecessor(c, ch.entries); found {
		return renamed(old, c, "the create can come first, and then fails with 409 ResourceInUseException"), true
	}
	live := ch.Live.Entry(p)
	owner := cmp.Or(ch.Live.Owners[p].Name, "one of its services")
	switch {
	case deletes(c) && c.Before.Principal == p:
		return Problem{}, false
	case live != nil && (ch.Live.OwnedByAWS(p) || (live.IsNode() && ch.Live.Implied(p) != nil)):
		return Problem{Kind: MadeByEKS, Summary: conflict + "EKS made this entry for " + owner, Fix: leaveToEKS}, true
	case live != nil:
		return ch.exists(c, live), true
	case ch.Live.Cluster.AuthMode == access.AuthConfigMap && ch.Live.Implied(p) != nil:
		return Problem{Kind: MadeByEKS, Summary: conflict + "as the mode changes, EKS makes this entry for " + owner, Fix: leaveToEKS}, true
	}
	return ch.racesOwner(c)
}

const leaveToEKS = "Leave the entry to EKS: remove this resource, " +
	"or turn off the module's setting that adds it (create_access_entry in Karpenter's)."

// exists returns the problem of an entry that is already there, with the imports that adopt it.
func (ch *checker) exists(c terraform.Change, live *access.Entry) Problem {
	p := live.Principal
	blocks := []string{hcl.Import(address(c), hcl.Resource{Cluster: ch.Cluster, Principal: p, CloudControl: c.CloudControl})}
	for _, a := range ch.associations {
		if creates(a) && !a.CloudControl && a.Before == nil && a.After.Principal == p && !live.Scope(a.After.Policy).IsZero() {
			blocks = append(blocks, hcl.Import(address(a), hcl.Resource{Cluster: ch.Cluster, Principal: p, Policy: a.After.Policy}))
		}
	}
	problem := Problem{
		Kind: EntryExists, Summary: fmt.Sprintf("%sthe entry exists (%s)", conflict, live),
		Fix: "Import it: add this to the root module, and plan again.", Terraform: hcl.Join(blocks...),
	}
	switch planned := cmp.Or(c.After.Type, access.Standard); {
	case c.Before != nil:
		// Terraform imports nothing to an address that its state has.
		problem.Fix = fmt.Sprintf("Take %s out of the state with `terraform state rm`, which leaves its old entry in place; "+
			"then add this to the root module.", c.Address)
	case c.After.Knows(terraform.EntryType) && planned != live.Type:
		problem.Fix = fmt.Sprintf("Its type is %s, not %s. Set type = %q, "+
			"or Terraform deletes and recreates the entry once you import it with this.", live.Type, planned, live.Type)
	}
	return problem
}

// replacedInPlace returns the problem of an entry that is created before the entry that it replaces is destroyed.
func (ch *checker) replacedInPlace(c terraform.Change) Problem {
	p := c.Before.Principal
	problem := Problem{
		Kind: CreateBeforeDestroy, Summary: conflict + "the entry is replaced create-before-destroy, and a principal has only one",
		Fix: "Remove create_before_destroy from it and from what depends on it, or undo the change that forces the replacement.",
	}
	if !isStandIn(c.After.Principal) {
		return problem
	}
	problem.Summary = conflict + "the entry is replaced create-before-destroy because its principal is unknown until apply, " +
		"when it will most likely be the same"
	problem.Fix = fmt.Sprintf("Write principal_arn = %s as a literal, here and in its associations.", hcl.Quote(string(p)))
	if !terraform.IsClusterCreator(c.Address) {
		return problem
	}
	entry := new(c.Before.Entry())
	moves := []string{hcl.Moved(address(c), hcl.Resource{Cluster: ch.Cluster, Principal: p}.Address())}
	for _, a := range ch.associations {
		if v := a.Before; v != nil && v.Principal == p && v.Policy != "" && terraform.IsClusterCreator(a.Address) {
			entry = entry.WithScope(v.Policy, v.Scope)
			moves = append(moves, hcl.Moved(address(a), hcl.Resource{Cluster: ch.Cluster, Principal: p, Policy: v.Policy}.Address()))
		}
	}
	problem.Fix = "Set enable_cluster_creator_admin_permissions = false on the module, " +
		"and add this to the root module: the same access under a literal ARN."
	problem.Terraform = hcl.Join(append([]string{hcl.Entry(ch.Cluster, entry)}, moves...)...)
	return problem
}

// checkHeldUp looks for a new entry whose associations wait for one that fails. Terraform orders whole resources, so
// one failed instance holds up all that depend on any.
func (ch *checker) checkHeldUp(c terraform.Change, failing []terraform.Change) {
	sibling := slices.IndexFunc(failing, c.IsSiblingOf)
	if sibling >= 0 && !c.CloudControl && len(ch.after.Entry(c.After.Principal).Policies) > 0 {
		ch.report.predict(c, Problem{
			Kind: NoPolicy,
			Summary: fmt.Sprintf("the entry is created but left without its policy, since associations wait for %s, which fails",
				failing[sibling].Address),
			Fix: "Fix the failing entry before you apply.",
		})
	}
}

func sameObject(a, b *terraform.Values) bool {
	return a.Principal == b.Principal && a.Policy == b.Policy
}

// duplicateOf finds another resource for the object that c creates. Of two new resources, only the second is reported.
func duplicateOf(c terraform.Change, all []terraform.Change) (terraform.Change, bool) {
	at := slices.IndexFunc(all, func(other terraform.Change) bool {
		return stays(other) && sameObject(other.After, c.After) && !other.Is(c) &&
			(!creates(other) || cmp.Or(cmp.Compare(other.Unit, c.Unit), cmp.Compare(other.Address, c.Address)) < 0)
	})
	return all[max(at, 0)], at >= 0
}

// predecessor finds another resource that destroys the object that c creates.
func predecessor(c terraform.Change, all []terraform.Change) (terraform.Change, bool) {
	at := slices.IndexFunc(all, func(other terraform.Change) bool {
		return !other.Is(c) && deletes(other) && sameObject(other.Before, c.After)
	})
	return all[max(at, 0)], at >= 0
}

func renamed(old, c terraform.Change, effect string) Problem {
	problem := Problem{Kind: Renamed, Summary: fmt.Sprintf("%s destroys the same object in no fixed order: %s", old.Address, effect)}
	if old.Unit != c.Unit || old.CloudControl != c.CloudControl {
		problem.Fix = "Take the old resource out of its state with a `removed` block, and import the object here."
		return problem
	}
	problem.Fix, problem.Terraform = "Tell Terraform that the resource has only moved.", hcl.Moved(address(old), address(c))
	return problem
}
