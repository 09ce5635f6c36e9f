package terraform

import (
	"regexp"
	"slices"
	"strings"
	"sync"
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

// Door is a way in which a resource that is not read gives access to a cluster. It completes "it ...".
type Door string

// The doors.
const (
	MakesEntries  Door = "makes access entries in a form that eksdrift does not read"
	WritesAuth    Door = "writes the aws-auth ConfigMap"
	BindsRoles    Door = "binds Kubernetes roles"
	TrustsIssuer  Door = "lets an OIDC provider's users sign in"
	AdmitsService Door = "has an AWS service get access of its own"
)

// Unread is a resource that gives access, and is not read.
type Unread struct {
	// Address has no instance key.
	Address string
	Line    int
	Door    Door
	// Changes is set if a plan creates, changes or deletes the resource, and Deleted if the plan leaves none of it.
	Changes, Deleted bool
}

// doorMark is text by which some types of resource show a door.
type doorMark struct {
	// types holds how the names of those types begin.
	types []string
	door  Door
	mark  *regexp.Regexp
}

// doorMarks is in the order in which the marks are looked for. A mark without a door rules the later ones out.
var doorMarks = sync.OnceValue(func() []doorMark {
	var (
		stacks    = []string{"aws_cloudformation_", "awscc_cloudformation_", "aws_cloudcontrolapi_"}
		commands  = []string{"null_resource", "terraform_data", "shell_", "eksctl_"}
		manifests = []string{"kubernetes_manifest", "kubectl_", "kustomization_", "helm_"}
		all       = slices.Concat(stacks, commands, manifests, []string{"kubernetes_config_map"})
		mark      = regexp.MustCompile
	)
	return []doorMark{
		{manifests, "", mark(`kind[\\":\s]+CustomResourceDefinition`)},
		{stacks, MakesEntries, mark(`AWS::EKS::AccessEntry`)},
		{commands, MakesEntries, mark(`(create|associate)[- ]access-?(entry|policy)|accessEntries[\\":]`)},
		{manifests, MakesEntries, mark(`kind[\\":\s]+Access(Entry|PolicyAssociation)\b`)},
		{all, WritesAuth, mark(`name[\\":\s]+aws-auth\b|(configmaps?|cm|kube-system)[/ ]aws-auth\b|map(Roles|Users)|(?i:iamidentitymapping)`)},
		{slices.Concat(commands, manifests), BindsRoles, mark(`kind[\\":\s]+(Cluster)?RoleBinding\b|create (cluster)?rolebinding`)},
		{[]string{"aws_emrcontainers_virtual_cluster", "aws_prometheus_scraper"}, AdmitsService, mark(`(?i)eks`)},
		{[]string{"aws_batch_compute_environment"}, AdmitsService, mark(`eks_cluster_arn`)},
	}
})

// doorOf returns the door of a resource that is not read, given its JSON, or "" if the resource shows none.
func doorOf(resourceType string, text []byte) Door {
	switch {
	case strings.Contains(resourceType, "eks_access_entry"), strings.Contains(resourceType, "eks_access_policy"):
		return MakesEntries
	case strings.HasPrefix(resourceType, "kubernetes_") && strings.Contains(resourceType, "role_binding"):
		return BindsRoles
	case strings.HasSuffix(resourceType, "eks_identity_provider_config"):
		return TrustsIssuer
	}
	for _, m := range doorMarks() {
		if slices.ContainsFunc(m.types, func(start string) bool { return strings.HasPrefix(resourceType, start) }) && m.mark.Match(text) {
			return m.door
		}
	}
	return ""
}
