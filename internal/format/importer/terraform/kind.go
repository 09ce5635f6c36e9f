package terraform

import (
	"strings"
)

// Kind is a type of resource, as the provider aws names it. The provider awscc's counterpart has the same Kind.
type Kind string

// The kinds that declare access.
const (
	EntryKind       Kind = "aws_eks_access_entry"
	AssociationKind Kind = "aws_eks_access_policy_association"
	ClusterKind     Kind = "aws_eks_cluster"
	ProviderKind    Kind = "aws_eks_identity_provider_config"
)

// The kinds for whose role EKS makes an entry. A cluster in Auto Mode is one too.
const (
	NodeGroupKind  Kind = "aws_eks_node_group"
	FargateKind    Kind = "aws_eks_fargate_profile"
	CapabilityKind Kind = "aws_eks_capability"
)

// The kinds of which only a plan's names are kept.
const (
	roleKind Kind = "aws_iam_role"
	userKind Kind = "aws_iam_user"
)

// kindOf returns the kind of a resource type that is read, or "".
func kindOf(resourceType string) Kind {
	switch kind := Kind(strings.Replace(resourceType, "awscc_", "aws_", 1)); kind {
	case "aws_eks_nodegroup":
		return NodeGroupKind
	case EntryKind, AssociationKind, ClusterKind, NodeGroupKind, FargateKind, CapabilityKind, roleKind, userKind:
		return kind
	case ProviderKind:
		if kind == Kind(resourceType) {
			return kind
		}
	}
	return ""
}

func (k Kind) isOwner() bool { return k == NodeGroupKind || k == FargateKind || k == CapabilityKind }

func (k Kind) isIAM() bool { return k == roleKind || k == userKind }
