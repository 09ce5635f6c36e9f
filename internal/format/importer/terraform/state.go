package terraform

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/model/access"
)

// attributes are those of all the kinds, as the providers aws and awscc name them.
type attributes struct {
	ClusterName string           `json:"cluster_name"`
	Region      access.Region    `json:"region"`
	Principal   access.Principal `json:"principal_arn"`

	EntryARN string           `json:"access_entry_arn"`
	Type     access.EntryType `json:"type"`
	UserName string           `json:"user_name"`
	Username string           `json:"username"`
	Groups   []string         `json:"kubernetes_groups"`
	Policies []inlinePolicy   `json:"access_policies"`

	Policy access.Policy `json:"policy_arn"`
	Scope  blocks[scope] `json:"access_scope"`

	NodeRoleARN access.Principal `json:"node_role_arn"`
	NodeRole    access.Principal `json:"node_role"`
	PodRole     access.Principal `json:"pod_execution_role_arn"`
	Role        access.Principal `json:"role_arn"`
	Image       string           `json:"ami_type"`

	Path         string `json:"path"`
	RoleName     string `json:"role_name"`
	Name         string `json:"name"`
	ARN          string `json:"arn"`
	AccessConfig blocks[struct {
		Mode         access.AuthMode `json:"authentication_mode"`
		CreatorAdmin *bool           `json:"bootstrap_cluster_creator_admin_permissions"`
	}] `json:"access_config"`
	Compute blocks[struct {
		Enabled  bool             `json:"enabled"`
		NodeRole access.Principal `json:"node_role_arn"`
	}] `json:"compute_config"`

	CloudControlVPC    present  `json:"resources_vpc_config"`
	Logs               []string `json:"enabled_cluster_log_types"`
	DeletionProtection *bool    `json:"deletion_protection"`
	VPC                []struct {
		Public  *bool    `json:"endpoint_public_access"`
		Private *bool    `json:"endpoint_private_access"`
		Blocks  []string `json:"public_access_cidrs"`
	} `json:"vpc_config"`
	OIDC []struct {
		Name      access.ProviderName `json:"identity_provider_config_name"`
		IssuerURL string              `json:"issuer_url"`
		ClientID  string              `json:"client_id"`
	} `json:"oidc"`
}

func (a attributes) plane() Plane {
	plane := Plane{Logs: a.Logs, DeletionProtection: a.DeletionProtection, Unread: bool(a.CloudControlVPC)}
	for _, vpc := range a.VPC {
		plane.Public, plane.Private, plane.Blocks = vpc.Public, vpc.Private, vpc.Blocks
	}
	for _, oidc := range a.OIDC {
		plane.Provider = access.Provider{Name: oidc.Name, IssuerURL: oidc.IssuerURL, ClientID: oidc.ClientID}
	}
	return plane
}

// blocks is a nested block, which the provider aws writes as a list and awscc as an object.
type blocks[T any] []T

func (b *blocks[T]) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '{' {
		return json.UnmarshalDecode(in, (*[]T)(b))
	}
	*b = make(blocks[T], 1)
	return json.UnmarshalDecode(in, &(*b)[0])
}

type scope struct {
	Type       string   `json:"type"`
	Namespaces []string `json:"namespaces"`
}

// scopeOf returns the scope of a block, or zero if EKS would refuse the block.
func scopeOf(written blocks[scope]) access.Scope {
	for _, s := range written {
		switch {
		case s.Type == "cluster" && len(s.Namespaces) == 0:
			return access.ClusterScope()
		case s.Type == "namespace":
			return access.Namespaces(s.Namespaces...)
		}
	}
	return access.Scope{}
}

func (a attributes) values(kind Kind) Values {
	v := Values{
		Cluster: cmp.Or(a.ClusterName, a.Name), ClusterARN: clusterOf(cmp.Or(a.EntryARN, a.ARN)), Principal: a.Principal,
		Type: a.Type, Username: cmp.Or(a.UserName, a.Username), Groups: access.Set(a.Groups), Policy: a.Policy, Scope: scopeOf(a.Scope),
		AutoMode: len(a.Compute) > 0 && a.Compute[0].Enabled,
	}
	v.Region, v.Plane = cmp.Or(v.ClusterARN.Region(), a.Region), a.plane()
	if kind.isOwner() {
		v.Principal = cmp.Or(a.NodeRoleARN, a.NodeRole, a.PodRole, a.Role)
		v.Type = map[Kind]access.EntryType{NodeGroupKind: access.NodeTypeFor(a.Image), FargateKind: access.FargateLinux}[kind]
	}
	for _, config := range a.AccessConfig {
		v.AuthMode, v.CreatorAdmin = config.Mode, config.CreatorAdmin
	}
	return v
}

// resourcesOf returns an object of a state, and after an entry its inline policies.
func resourcesOf[T any](item located[T], address string, tainted bool, a *attributes) []Resource {
	object := Resource{
		Address: address, Line: item.line, Kind: item.kind, Tainted: tainted, Values: a.values(item.kind), data: item.Mode == dataMode,
	}
	all := []Resource{object}
	for _, v := range a.associations(&object.Values) {
		all = append(all, Resource{Address: address, Line: item.line, Kind: AssociationKind, Values: *v})
	}
	return all
}

// clusterOf returns the cluster that its own ARN, or that of one of its entries or providers, names.
func clusterOf(arn string) access.ClusterARN {
	for _, kind := range []string{":access-entry/", ":identityproviderconfig/"} {
		if prefix, rest, ok := strings.Cut(arn, kind); ok {
			name, _, _ := strings.Cut(rest, "/")
			arn = prefix + ":cluster/" + name
		}
	}
	cluster, _ := access.ParseClusterARN(arn) // Without one, the cluster is found by its name.
	return cluster
}

// shownValues is a state as `show -json` prints it.
type shownValues struct {
	Root *shownModule `json:"root_module"`
}

type shownModule struct {
	Resources resourceList[shownResource] `json:"resources"`
	Children  []*shownModule              `json:"child_modules"`
}

type shownResource struct {
	Tainted bool       `json:"tainted"`
	Deposed string     `json:"deposed_key"`
	Values  attributes `json:"values"`
}

// file returns the current objects of a module and of those below it.
func (m *shownModule) file() File {
	if m == nil {
		return File{Blank: true}
	}
	file := File{Blank: m.Resources.total == 0, Unread: m.Resources.unread}
	for _, item := range m.Resources.items {
		if r := item.value; r.Deposed == "" {
			file.Resources = append(file.Resources, resourcesOf(item, item.Address, r.Tainted, &r.Values)...)
		}
	}
	for _, child := range m.Children {
		file.join(child.file())
	}
	return file
}

// rawResource is a resource as a state file stores it.
type rawResource struct {
	Instances []struct {
		// Key is a number or a string, which JSON and addresses spell alike.
		Key        jsontext.Value `json:"index_key"`
		Status     string         `json:"status"`
		Deposed    string         `json:"deposed"`
		Attributes attributes     `json:"attributes"`
	} `json:"instances"`
}

func rawState(list resourceList[rawResource]) File {
	file := File{Blank: list.total == 0, Unread: list.unread}
	for _, item := range list.items {
		r := item.value
		for _, instance := range r.Instances {
			if instance.Deposed != "" {
				continue
			}
			address := item.address()
			if key := instance.Key; key.Canonicalize() == nil && key.Kind() != 'n' {
				address += "[" + string(key) + "]"
			}
			file.Resources = append(file.Resources, resourcesOf(item, address, instance.Status == "tainted", &instance.Attributes)...)
		}
	}
	return file
}
