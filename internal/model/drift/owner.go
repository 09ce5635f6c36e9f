package drift

import (
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
)

// Owner is the part of a cluster for which EKS made an entry.
type Owner struct {
	// Name reads like "node group workers".
	Name string `json:"name"`
	// NodeType is the type of the entry that nodes need, which is thereby implied. It is empty
	// where the entry is AWS's own, and never written.
	NodeType access.EntryType `json:"nodeType,omitempty"`
	// InFlux is set while the owner is being created or deleted, and may rightly lack its entry.
	InFlux bool `json:"inFlux,omitempty"`
}

// Nodes returns the machines that the owner has.
func (o Owner) Nodes() access.Nodes { return access.Nodes{Name: o.Name, Type: o.NodeType} }

// OwnerKind is a kind of owner that a read can do without.
type OwnerKind string

// EKS denies the first in regions without Fargate, and AWS's policy SecurityAudit lacks the second.
const (
	FargateProfiles OwnerKind = "Fargate profiles"
	Capabilities    OwnerKind = "capabilities"
)

// Ownership is what is known of the roles for which EKS makes entries by itself.
type Ownership struct {
	// Owners is nil if it was not read.
	Owners map[access.Principal]Owner `json:"owners,omitempty"`
	// OwnersDenied lists the kinds that Owners may lack, because AWS denied their read.
	OwnersDenied []OwnerKind `json:"ownersDenied,omitempty"`
}

// OwnersLeftOut says which owners are not known, or returns "" if all are.
func (o Ownership) OwnersLeftOut() string {
	if len(o.OwnersDenied) == 0 {
		return ""
	}
	return fmt.Sprintf("AWS denied the read of the cluster's %s, so it is not known which entries EKS keeps for those",
		access.Join(o.OwnersDenied))
}

// OwnedByAWS reports whether a principal's entry is AWS's to write.
func (l Live) OwnedByAWS(p access.Principal) bool {
	owner, owned := l.Owners[p]
	return p.IsServiceLinked() || (owned && owner.NodeType == "")
}

// MayBeCapability reports whether a principal could be the role of a capability that was not read. Such a role is an
// ordinary one of the cluster's account. A Fargate profile needs no such care, since its entry is a node's.
func (l Live) MayBeCapability(p access.Principal) bool {
	_, isPersons := p.PermissionSet()
	return slices.Contains(l.OwnersDenied, Capabilities) && p.IsRole() && p.Account() == l.Cluster.ARN.Account() &&
		!isPersons && !l.Entry(p).IsNode()
}

// Implied returns the entry that a principal needs as the role of managed nodes, or nil.
func (l Live) Implied(p access.Principal) *access.Entry {
	nodeType := l.Owners[p].NodeType
	if nodeType == "" {
		return nil
	}
	// One role may serve nodes of several kinds, but can have only one entry.
	if live := l.Entry(p); live.IsNode() {
		nodeType = live.Type
	}
	return access.NodeEntry(p, nodeType)
}

// Doubts returns what keeps a principal's entry, live or wanted, from working as meant on the cluster.
func (l Live) Doubts(e *access.Entry) []access.Doubt {
	if e == nil || l.OwnedByAWS(e.Principal) {
		return nil
	}
	return access.Filter(access.Doubts(e, l.Owners[e.Principal].Nodes()), func(d access.Doubt) bool {
		return d.Kind != access.NoPolicy || !l.Records[e.Principal].PoliciesHidden
	})
}
