package preflight

import (
	"cmp"
	"fmt"
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

// Part is what a plan does to one cluster.
type Part struct {
	Name string
	// Region and ARN are empty if the plan does not tell.
	Region access.Region
	ARN    access.ClusterARN
	// Candidates are the clusters of this name in the prior state, for when ARN is empty.
	Candidates []access.ClusterARN
	Changes    []terraform.Change
	// Owners are the changes to node groups, Fargate profiles and capabilities that may be on this cluster.
	Owners []terraform.Change
	// MayGetMore is set if a resource that is not read, or whose cluster is not known, may give access here in this apply.
	MayGetMore bool
	// Named are the roles and users that the plan writes to IAM.
	Named []terraform.IAMName
	// Removed are those that the plan deletes, if only to create them again.
	Removed []access.Principal
	// Moves is set if the plan replaces the cluster with one of another name or region.
	Moves bool
	// Assumed says which resources were only taken to be on this cluster.
	Assumed []string
}

// Creates reports whether the plan makes the cluster, or makes it anew.
func (p Part) Creates() bool { return p.cluster().Does(terraform.Create) }

// NewPrincipals lists the principals of an account that get an entry, and that the plan does not create in IAM.
func (p Part) NewPrincipals(account access.Account) []access.Principal {
	var all []access.Principal
	for _, c := range access.Filter(p.changesOf(terraform.EntryKind), creates) {
		principal, err := access.ParsePrincipal(string(c.After.Principal))
		if err == nil && principal.Account() == account &&
			!slices.ContainsFunc(p.Named, func(n terraform.IAMName) bool { return n.Is(principal) }) {
			all = append(all, principal)
		}
	}
	return access.Set(all)
}

func (p Part) changesOf(kind terraform.Kind) []terraform.Change {
	return access.Filter(p.Changes, func(c terraform.Change) bool { return c.Kind == kind })
}

// cluster returns the change to the cluster itself, which is zero if the plan has none.
func (p Part) cluster() terraform.Change {
	for _, c := range p.Changes {
		if c.Kind == terraform.ClusterKind && !c.Deposed {
			return c
		}
	}
	return terraform.Change{}
}

// Split sorts a plan's changes by cluster. The report is on what belongs to no cluster that is known.
func Split(plan terraform.File) (parts []Part, rest Report) {
	rest = newReport("", nil)
	if plan.Partial {
		rest.cannotCheck("the plan is partial, and so is what is said of it")
	}
	var mayGetMore bool
	for _, unread := range access.Filter(plan.Unread, func(u terraform.Unread) bool { return u.Changes }) {
		mayGetMore = mayGetMore || (unread.Door == terraform.MakesEntries && !unread.Deleted)
		rest.cannotCheck("%s: it %s", unread.Address, unread.Door)
	}
	var created []*terraform.Values
	for _, c := range plan.Changes {
		if c.Kind == terraform.ClusterKind && c.Does(terraform.Create) {
			created = append(created, c.After)
		}
	}
	for _, change := range plan.Changes {
		for _, c := range splitMove(change) {
			v, assumed := clusterOf(c, created)
			if v == nil {
				rest.cannotCheck("%s: its cluster is unknown until apply", c.Address)
				rest.checkValues([]terraform.Change{c})
				mayGetMore = mayGetMore || creates(c)
				continue
			}
			part := partOf(&parts, v)
			part.Region, part.ARN, part.Changes = cmp.Or(part.Region, v.Region), cmp.Or(part.ARN, v.ClusterARN), append(part.Changes, c)
			part.Moves = part.Moves || (c.Kind == terraform.ClusterKind && c.After == nil && change.After != nil)
			if assumed {
				part.Assumed = append(part.Assumed, fmt.Sprintf("%s: its cluster is unknown until apply, and is taken to be %s", c.Address, v.Cluster))
			}
		}
	}
	for _, c := range access.Filter(plan.OwnerChanges, func(c terraform.Change) bool { return creates(c) && c.After.Cluster != "" }) {
		part := partOf(&parts, c.After)
		part.Region = cmp.Or(part.Region, c.After.Region)
	}
	for i := range parts {
		parts[i].MayGetMore = mayGetMore
		parts[i].addContext(plan)
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(a.Name, b.Name) })
	return parts, rest
}

// partOf returns the part of the cluster that some values name, and adds that part if it is new.
func partOf(parts *[]Part, v *terraform.Values) *Part {
	at := slices.IndexFunc(*parts, func(p Part) bool { return p.holds(v) })
	if at < 0 {
		at, *parts = len(*parts), append(*parts, Part{Name: v.Cluster})
	}
	return &(*parts)[at]
}

// addContext adds the plan's IAM names, owners and known cluster ARNs to the part.
func (p *Part) addContext(plan terraform.File) {
	p.Named = plan.Named
	p.Removed = plan.Removed
	for _, c := range plan.OwnerChanges {
		if v := cmp.Or(c.After, c.Before); v != nil && mayEqual(v.Cluster, p.Name) && mayEqual(v.Region, p.Region) {
			p.Owners = append(p.Owners, c)
		}
	}
	for _, r := range plan.Resources {
		if r.ClusterARN != "" && p.holds(&r.Values) && !p.Creates() {
			p.Candidates = access.Set(append(p.Candidates, r.ClusterARN))
		}
	}
	if len(p.Candidates) == 0 {
		p.Candidates = plan.ConsultedAs(p.Name, p.Region)
	}
}

func (p Part) holds(v *terraform.Values) bool {
	return p.Name == v.Cluster && mayEqual(p.Region, v.Region) && mayEqual(p.ARN, v.ClusterARN)
}

// mayEqual reports whether two values are equal, or either is unknown.
func mayEqual[T ~string](a, b T) bool { return a == "" || b == "" || a == b }

// splitMove splits a replacement that moves to another cluster into its delete and its create.
func splitMove(c terraform.Change) []terraform.Change {
	if c.Before == nil || c.After == nil || (mayEqual(c.Before.Cluster, c.After.Cluster) && mayEqual(c.Before.Region, c.After.Region)) {
		return []terraform.Change{c}
	}
	leaves, arrives := c, c
	leaves.Actions, leaves.After = []terraform.Action{terraform.Delete}, nil
	arrives.Actions, arrives.Before = []terraform.Action{terraform.Create}, nil
	return []terraform.Change{leaves, arrives}
}

// clusterOf returns the values that name a change's cluster, or nil. A name that is unknown until apply is assumed to
// be the resource's previous cluster or, failing that, the only cluster that the plan creates.
func clusterOf(c terraform.Change, created []*terraform.Values) (v *terraform.Values, assumed bool) {
	switch {
	case c.After != nil && c.After.Cluster != "":
		return c.After, false
	case c.Before != nil && c.Before.Cluster != "":
		return c.Before, c.After != nil
	case len(created) == 1 && created[0] != nil && created[0].Cluster != "":
		return created[0], true
	}
	return nil, false
}
