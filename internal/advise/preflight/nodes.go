package preflight

import (
	"fmt"
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

// racesNodes finds a node group or Fargate profile for whose role EKS makes an entry in this apply.
func (ch *checker) racesNodes(p access.Principal) (Problem, bool) {
	for _, c := range ch.part.Nodes {
		if creates(c) && c.After.Principal == p {
			return Problem{
				Kind: MadeByEKS, Fix: leaveToEKS,
				Summary: fmt.Sprintf("%sEKS makes this entry for %s in this same apply, unless that waits for this resource", conflict, c.Address),
			}, true
		}
	}
	return Problem{}, false
}

// checkNodes looks for entries that are deleted while managed nodes need them.
func (ch *checker) checkNodes() {
	for _, c := range ch.entries {
		// A replacement whose principal is unknown is most likely for the same one.
		if !deletes(c) || (creates(c) && c.After.Principal == "") {
			continue
		}
		p := c.Before.Principal
		if owner := ch.Live.Owners[p]; owner.NodeType != "" && ch.Live.Entry(p).IsNode() && !ch.after[p].IsNode() && !ch.removesNodes(p) {
			ch.predict(c, Problem{
				Kind: NodeAccess, Principal: p,
				Summary: fmt.Sprintf("the plan deletes the entry that %s needs, so its nodes lose the cluster", owner.Name),
				Fix:     "Leave the entry to EKS without deleting it: use a `removed` block with destroy = false, or `terraform state rm`.",
			})
		}
	}
}

// removesNodes reports whether the plan deletes managed nodes that have a role, and keeps none.
func (ch *checker) removesNodes(p access.Principal) bool {
	return slices.ContainsFunc(ch.part.Nodes, func(c terraform.Change) bool { return deletes(c) && c.Before.Principal == p }) &&
		!slices.ContainsFunc(ch.part.Nodes, func(c terraform.Change) bool { return stays(c) && c.After.Principal == p })
}
