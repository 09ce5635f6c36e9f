package preflight

import (
	"fmt"
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

// racesOwner finds a node group, Fargate profile or capability for whose role EKS makes an entry in this apply.
func (ch *checker) racesOwner(entry terraform.Change) (Problem, bool) {
	for _, owner := range access.Filter(ch.owners, creates) {
		made := fmt.Sprintf("EKS makes this entry for %s in this same apply", owner.Address)
		switch p := entry.After.Principal; {
		case !creates(entry), !mayBeSame(owner.After.Principal, p), owner.WaitsFor(entry) == terraform.Ordered:
		case owner.After.Principal != p:
			if entry.After.Type.IsNode() || owner.After.Type == "" {
				ch.report.cannotCheck("%s: %s, if its role turns out to be the same", entry.Address, made)
			}
		case entry.WaitsFor(owner) == terraform.Ordered:
			return Problem{Kind: MadeByEKS, Summary: conflict + made, Fix: leaveToEKS}, true
		default:
			return Problem{Kind: MadeByEKS, Summary: conflict + made + ", unless that waits for this resource", Fix: leaveToEKS}, true
		}
	}
	return Problem{}, false
}

// checkNodes looks for entries that are deleted while managed nodes need them.
func (ch *checker) checkNodes() {
	for _, c := range ch.entries {
		if leftOut := ch.Live.OwnersLeftOut(); leftOut != "" && (deletes(c) || ch.report.has(c, EntryExists)) {
			ch.report.cannotCheck("%s", leftOut)
		}
		// A replacement whose principal is unknown is most likely for the same one.
		if !deletes(c) || (creates(c) && isStandIn(c.After.Principal)) {
			continue
		}
		p := c.Before.Principal
		if owner := ch.Live.Owners[p]; owner.NodeType != "" && ch.Live.Entry(p).IsNode() && !ch.after.Entry(p).IsNode() && !ch.removesNodes(p) {
			ch.report.predict(c, Problem{
				Kind: NodeAccess, Principal: p,
				Summary: fmt.Sprintf("the plan deletes the entry that %s needs, so its nodes lose the cluster", owner.Name),
				Fix:     "Leave the entry to EKS without deleting it: use a `removed` block with destroy = false, or `terraform state rm`.",
			})
		}
	}
}

// removesNodes reports whether the plan deletes managed nodes that have a role, and keeps none.
func (ch *checker) removesNodes(p access.Principal) bool {
	return slices.ContainsFunc(ch.owners, func(c terraform.Change) bool { return deletes(c) && c.Before.Principal == p }) &&
		!slices.ContainsFunc(ch.owners, func(c terraform.Change) bool { return stays(c) && c.After.Principal == p })
}
