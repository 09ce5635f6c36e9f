package terraform

import (
	"cmp"
	"slices"

	"eksdrift/internal/model/access"
)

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

var planeAttributes = []Attribute{
	PublicAccess, PrivateAccess, PublicBlocks, ProviderName, IssuerURL, ClientID, LogTypes, DeletionProtection,
}

// paths returns where resources of a kind may have the attribute.
func (a Attribute) paths(kind Kind) []string {
	switch {
	case a == ClusterName && kind == ClusterKind:
		return []string{"name"}
	case a == PrincipalARN && kind.isOwner():
		return []string{"node_role_arn", "node_role", "pod_execution_role_arn", "role_arn"}
	case a == UserName:
		return []string{string(a), "username"}
	case a == AuthMode:
		return []string{"access_config." + string(a)}
	case a == PublicAccess, a == PrivateAccess, a == PublicBlocks:
		return []string{"vpc_config." + string(a)}
	case a == ProviderName, a == IssuerURL, a == ClientID:
		return []string{"oidc." + string(a)}
	}
	return []string{string(a)}
}

// Plane is what a cluster or an OIDC provider says of the control plane, unchecked.
type Plane struct {
	Public, Private, DeletionProtection *bool
	Blocks, Logs                        []string
	Provider                            access.Provider
	// Unknown lists what only apply will tell.
	Unknown []Attribute
	// Unread is set on a cluster of the provider awscc, whose settings have another shape.
	Unread bool
}

// Values are a resource's attributes as the file has them, unchecked. Those that its kind lacks are zero, and so are
// those that are unknown, but for the known items of a list.
type Values struct {
	// Cluster is cluster_name, or a cluster's own name.
	Cluster string
	// ClusterARN comes from an entry's or a cluster's ARN, so it is empty before their creation
	// and on associations.
	ClusterARN access.ClusterARN
	// Region is empty if the file does not tell.
	Region access.Region

	// Principal is an entry's or an association's, or an owner's role. If that is unknown, Origin says where it comes from.
	Principal access.Principal
	Origin    Origin
	// Type, Username and Groups are an entry's. An owner's Type is the one that its nodes need.
	Type     access.EntryType
	Username string
	Groups   []string
	// Configured is set if the values come from the configuration alone, and hold nothing that EKS filled in.
	Configured bool
	// Policy and Scope are an association's. A scope that EKS would refuse is zero.
	Policy access.Policy
	Scope  access.Scope

	// AuthMode and CreatorAdmin are a cluster's access_config. The latter is bootstrap_cluster_creator_admin_permissions, and
	// nil if that is not set. DefaultMode is set if the configuration leaves the mode to EKS.
	AuthMode              access.AuthMode
	CreatorAdmin          *bool
	DefaultMode, AutoMode bool

	Plane Plane

	// Unknown lists what only apply will tell. What the configuration leaves to EKS's defaults is not listed.
	Unknown []Attribute
}

// Knows reports whether an attribute is known before apply.
func (v Values) Knows(a Attribute) bool { return !slices.Contains(v.Unknown, a) }

// Config returns a cluster's access configuration.
func (v Values) Config() access.Config {
	return access.Config{Mode: v.AuthMode, CreatorAdmin: v.CreatorAdmin, AutoMode: v.AutoMode}
}

// Entry returns what an entry or an association declares, without EKS's defaults.
func (v Values) Entry() access.Entry {
	entry := access.Entry{Principal: v.Principal, Type: v.Type, Username: v.Username, Groups: v.Groups}
	if v.Policy != "" {
		entry.Policies = map[access.Policy]access.Scope{v.Policy: v.Scope}
	}
	if v.Configured && v.Type.IsNode() {
		return entry
	}
	return *entry.Brief()
}

// Presuming returns the values with the principal that their origin will have on a cluster, if the plan tells that.
func (v Values) Presuming(cluster access.ClusterARN) Values {
	if p := v.Origin.Principal(cluster); p != "" && !v.Knows(PrincipalARN) {
		v.Principal, v.Unknown = p, access.Filter(v.Unknown, func(a Attribute) bool { return a != PrincipalARN })
	}
	return v
}

// Check returns every reason for which EKS would refuse what is known of an entry or an association. The cluster may be empty.
func (v Values) Check(kind Kind, cluster access.ClusterARN) (faults []*access.InvalidError) {
	valid := func(a Attribute, err error) bool {
		if err != nil && v.Knows(a) {
			faults = append(faults, new(access.AsInvalid(err)))
		}
		return err == nil && v.Knows(a)
	}
	if _, err := access.ParsePrincipal(string(v.Principal)); !valid(PrincipalARN, err) {
		v.Principal = ""
	}
	if fault := v.Origin.fault(kind); fault != nil {
		faults = append(faults, fault)
	}
	if kind == EntryKind {
		if _, err := access.ParseEntryType(string(cmp.Or(v.Type, access.Standard))); !valid(EntryType, err) {
			v.Type = ""
		}
		return append(faults, access.CheckNew(v.Entry(), cluster)...)
	}
	if _, err := access.ParsePolicy(string(v.Policy), v.partition(cluster)); !valid(PolicyARN, err) {
		v.Policy = "the policy"
	}
	if v.Scope.IsZero() {
		valid(AccessScope, access.Invalid(`write type = "cluster" without namespaces, or type = "namespace" with at least one`,
			"%s has no scope that EKS takes", v.Policy.Name()))
		v.Scope = access.ClusterScope()
	}
	return append(faults, access.Check(v.Entry(), cluster)...)
}

func (v Values) partition(cluster access.ClusterARN) access.Partition {
	return cmp.Or(cluster.Partition(), v.Principal.Partition(), access.Principal(v.Policy).Partition(), v.Region.Partition())
}
