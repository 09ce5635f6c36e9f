// Package terraform reads the EKS access resources out of a state or plan of Terraform or
// OpenTofu, and turns them into desired state.
//
// States and plans hold secrets. Nothing but the attributes in Values is kept, and no message
// quotes anything else.
package terraform

import (
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

// Kind is a type of resource.
type Kind string

// The kinds that declare access.
const (
	EntryKind       Kind = "aws_eks_access_entry"
	AssociationKind Kind = "aws_eks_access_policy_association"
	ClusterKind     Kind = "aws_eks_cluster"
	ProviderKind    Kind = "aws_eks_identity_provider_config"
)

// The kinds of which a plan's changes are kept too, since they bear on entries.
const (
	NodeGroupKind Kind = "aws_eks_node_group"
	FargateKind   Kind = "aws_eks_fargate_profile"
	roleKind      Kind = "aws_iam_role"
	userKind      Kind = "aws_iam_user"
)

// File is what a state or a plan says about access to clusters.
type File struct {
	// Plan is false for a state.
	Plan bool
	// Resources are a state's current objects, or those there will be once a plan is applied,
	// untargeted ones included. Data sources and deposed objects are left out.
	Resources []Resource
	// Providers are the OIDC providers, chosen as Resources are. They are in neither Resources nor Changes.
	Providers []Resource
	// Changes are a plan's, no-ops included, in the file's order.
	Changes []Change
	// Nodes are a plan's changes to node groups and Fargate profiles, whose Principal is their role.
	Nodes []Change
	// Named are the IAM roles and users that a plan creates or updates.
	Named []IAMName
	// Consulted are the clusters that data sources have read.
	Consulted []access.ClusterARN
	// Partial is set on a plan that says it leaves work for another, as one made with -target does.
	Partial bool
	// Blank is set on a state that has no resource of any type.
	Blank bool
}

// IAMName is a role or user as a plan names it.
type IAMName struct {
	Role bool
	// Path and Name are empty if they are unknown until apply.
	Path, Name string
}

// Is reports whether a principal is known to have that name, and may have that path.
func (n IAMName) Is(p access.Principal) bool {
	_, rest, _ := strings.Cut(p.Resource(), "/")
	return n.Role == p.IsRole() && n.Name == p.Name() && (n.Path == "" || n.Path+n.Name == "/"+rest)
}

// ConsultedAs returns those of Consulted that a cluster's name can mean, in a region if that is
// known. A cluster that the plan creates is none of them.
func (f File) ConsultedAs(name string, region access.Region) []access.ClusterARN {
	if slices.ContainsFunc(f.Changes, func(c Change) bool {
		return c.Kind == ClusterKind && c.Before == nil && c.After != nil && c.After.Cluster == name
	}) {
		return nil
	}
	return access.Filter(f.Consulted, clusterRef{name, region}.fits)
}

// Resource is one instance of a resource.
type Resource struct {
	// Address is as Terraform prints it, such as module.eks.aws_eks_access_entry.this["ci"].
	Address string
	Line    int
	Kind    Kind
	// Tainted objects exist, and the next apply replaces them.
	Tainted bool
	Values

	data bool
}

// Attribute is the provider's name for one of the Values.
type Attribute string

// The attributes that can be unknown until apply.
const (
	ClusterName  Attribute = "cluster_name"
	PrincipalARN Attribute = "principal_arn"
	EntryType    Attribute = "type"
	UserName     Attribute = "user_name"
	Groups       Attribute = "kubernetes_groups"
	PolicyARN    Attribute = "policy_arn"
	AccessScope  Attribute = "access_scope"
	AuthMode     Attribute = "authentication_mode"
)

// The attributes of the control plane that can be unknown until apply.
const (
	PublicAccess       Attribute = "endpoint_public_access"
	PrivateAccess      Attribute = "endpoint_private_access"
	PublicBlocks       Attribute = "public_access_cidrs"
	LogTypes           Attribute = "enabled_cluster_log_types"
	DeletionProtection Attribute = "deletion_protection"
	ProviderName       Attribute = "identity_provider_config_name"
	IssuerURL          Attribute = "issuer_url"
	ClientID           Attribute = "client_id"
)

// planeBlocks holds the attributes of the control plane that are inside a block.
var planeBlocks = map[string][]Attribute{
	"vpc_config": {PublicAccess, PrivateAccess, PublicBlocks},
	"oidc":       {ProviderName, IssuerURL, ClientID},
}

// Plane is what a cluster or an OIDC provider says of the control plane, unchecked.
type Plane struct {
	Public, Private, DeletionProtection *bool
	Blocks, Logs                        []string
	Provider                            access.Provider
	// Unknown lists what only apply will tell.
	Unknown []Attribute
}

// Values are a resource's attributes as the file has them, unchecked. Those that its kind lacks,
// or that are unknown, are zero.
type Values struct {
	// Cluster is cluster_name, or a cluster's own name.
	Cluster string
	// ClusterARN comes from an entry's or a cluster's ARN, so it is empty before their creation
	// and on associations.
	ClusterARN access.ClusterARN
	// Region is empty if the file does not tell.
	Region access.Region

	// Principal is set on entries and associations.
	Principal access.Principal

	// Type, Username and Groups are an entry's, with whatever EKS filled in.
	Type     access.EntryType
	Username string
	Groups   []string

	// Policy and Scope are an association's. A scope that EKS would refuse is zero.
	Policy access.Policy
	Scope  access.Scope

	// AuthMode and CreatorAdmin are a cluster's access_config. The latter is
	// bootstrap_cluster_creator_admin_permissions, and nil if that is not set.
	AuthMode     access.AuthMode
	CreatorAdmin *bool

	Plane Plane

	// Unknown lists what only apply will tell. A username or groups that the configuration leaves
	// unset, and those of a node type, are not listed: they are EKS's defaults.
	Unknown []Attribute
}

// Knows reports whether an attribute is known before apply.
func (v Values) Knows(a Attribute) bool { return !slices.Contains(v.Unknown, a) }

// Entry returns what an entry or an association declares, without EKS's defaults.
func (v Values) Entry() access.Entry {
	entry := access.Entry{Principal: v.Principal, Type: v.Type, Username: v.Username, Groups: v.Groups}
	if v.Policy != "" {
		entry.Policies = map[access.Policy]access.Scope{v.Policy: v.Scope}
	}
	return *entry.Brief()
}

// Action is a step that a plan takes on a resource.
type Action string

// The actions on managed resources.
const (
	NoOp   Action = "no-op"
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Forget drops an object from the state and leaves it in AWS.
	Forget Action = "forget"
)

// Change is what a plan does to one instance of a resource.
type Change struct {
	Address string
	// PreviousAddress is set if a moved block renames the instance.
	PreviousAddress string
	Line            int
	Kind            Kind
	// Deposed is set if the change is to an object that an earlier replacement left behind.
	Deposed bool
	// Actions are in the order taken: create then delete is create_before_destroy.
	Actions []Action
	// Importing is set if an import block adopts the object. ImportID is empty if that block
	// gives an identity instead of an id.
	Importing bool
	ImportID  string
	// Reason is action_reason, such as replace_because_cannot_update.
	Reason string
	// Before is nil on a create, and After on a delete.
	Before, After *Values
}

// Does reports whether an action is among the change's.
func (c Change) Does(a Action) bool { return slices.Contains(c.Actions, a) }

// CreatesBeforeDestroy reports whether the change makes the replacement while the old object exists.
func (c Change) CreatesBeforeDestroy() bool { return slices.Equal(c.Actions, []Action{Create, Delete}) }

// IsClusterCreator reports whether an address is one that the terraform-aws-modules/eks module
// fills with whoever runs Terraform.
func IsClusterCreator(address string) bool { return strings.Contains(address, `["cluster_creator`) }
