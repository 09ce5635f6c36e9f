package terraform

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/model/access"
)

// attributes are those of all the kinds, as the AWS provider names them.
type attributes struct {
	ClusterName string           `json:"cluster_name"`
	Region      access.Region    `json:"region"`
	Principal   access.Principal `json:"principal_arn"`

	EntryARN string           `json:"access_entry_arn"`
	Type     access.EntryType `json:"type"`
	Username string           `json:"user_name"`
	Groups   []string         `json:"kubernetes_groups"`

	Policy access.Policy `json:"policy_arn"`
	Scope  []struct {
		Type       string   `json:"type"`
		Namespaces []string `json:"namespaces"`
	} `json:"access_scope"`

	NodeRole access.Principal `json:"node_role_arn"`
	PodRole  access.Principal `json:"pod_execution_role_arn"`

	Path         string `json:"path"`
	Name         string `json:"name"`
	ARN          string `json:"arn"`
	AccessConfig []struct {
		Mode         access.AuthMode `json:"authentication_mode"`
		CreatorAdmin *bool           `json:"bootstrap_cluster_creator_admin_permissions"`
	} `json:"access_config"`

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
	plane := Plane{Logs: a.Logs, DeletionProtection: a.DeletionProtection}
	for _, vpc := range a.VPC {
		plane.Public, plane.Private, plane.Blocks = vpc.Public, vpc.Private, vpc.Blocks
	}
	for _, oidc := range a.OIDC {
		plane.Provider = access.Provider{Name: oidc.Name, IssuerURL: oidc.IssuerURL, ClientID: oidc.ClientID}
	}
	return plane
}

func (a attributes) values() Values {
	v := Values{
		Cluster: cmp.Or(a.ClusterName, a.Name), ClusterARN: clusterOf(cmp.Or(a.EntryARN, a.ARN)),
		Principal: cmp.Or(a.Principal, a.NodeRole, a.PodRole), Type: a.Type, Username: a.Username, Groups: access.Set(a.Groups), Policy: a.Policy,
	}
	v.Region, v.Plane = cmp.Or(v.ClusterARN.Region(), a.Region), a.plane()
	for _, scope := range a.Scope {
		switch {
		case scope.Type == "cluster" && len(scope.Namespaces) == 0:
			v.Scope = access.ClusterScope()
		case scope.Type == "namespace":
			v.Scope = access.Namespaces(scope.Namespaces...)
		}
	}
	for _, config := range a.AccessConfig {
		v.AuthMode, v.CreatorAdmin = config.Mode, config.CreatorAdmin
	}
	return v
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
	Address string     `json:"address"`
	Tainted bool       `json:"tainted"`
	Deposed string     `json:"deposed_key"`
	Values  attributes `json:"values"`
}

// resources returns the current objects of a module and of those below it, and counts the
// resources of all types.
func (m *shownModule) resources() (found []Resource, total int) {
	if m == nil {
		return nil, 0
	}
	for _, item := range m.Resources.items {
		if r := item.value; r.Deposed == "" {
			found = append(found, Resource{
				Address: r.Address, Line: item.line, Kind: item.Kind, Tainted: r.Tainted, Values: r.Values.values(), data: item.Mode == dataMode,
			})
		}
	}
	total = m.Resources.total
	for _, child := range m.Children {
		below, count := child.resources()
		found, total = append(found, below...), total+count
	}
	return found, total
}

// rawResource is a resource as a state file stores it.
type rawResource struct {
	Module    string `json:"module"`
	Name      string `json:"name"`
	Instances []struct {
		// Key is a number or a string, which JSON and addresses spell alike.
		Key        jsontext.Value `json:"index_key"`
		Status     string         `json:"status"`
		Deposed    string         `json:"deposed"`
		Attributes attributes     `json:"attributes"`
	} `json:"instances"`
}

func rawState(list resourceList[rawResource]) File {
	file := File{Blank: list.total == 0}
	for _, item := range list.items {
		r := item.value
		for _, instance := range r.Instances {
			if instance.Deposed != "" {
				continue
			}
			address := strings.TrimPrefix(fmt.Sprintf("%s.%s.%s", r.Module, item.Kind, r.Name), ".")
			if key := instance.Key; key.Canonicalize() == nil && key.Kind() != 'n' {
				address += "[" + string(key) + "]"
			}
			file.Resources = append(file.Resources, Resource{
				Address: address, Line: item.line, Kind: item.Kind, Tainted: instance.Status == "tainted", Values: instance.Attributes.values(),
				data: item.Mode == dataMode,
			})
		}
	}
	return file
}
