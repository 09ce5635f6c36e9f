// Package hcl writes access entries as Terraform configuration, laid out as `terraform fmt`
// would. It does no I/O.
package hcl

import (
	"fmt"
	"strings"

	"eksdrift/internal/model/access"
)

// The AWS provider's resource types.
const (
	entryType       = "aws_eks_access_entry"
	associationType = "aws_eks_access_policy_association"
)

// Resource is an access entry or, with a policy, one of its associations.
type Resource struct {
	Cluster   access.ClusterARN
	Principal access.Principal
	Policy    access.Policy
}

func (r Resource) kind() string {
	if r.Policy == "" {
		return entryType
	}
	return associationType
}

// Address returns the address under which Entry declares the resource.
func (r Resource) Address() string { return r.kind() + "." + r.label() }

// ImportID returns the id by which the provider finds the resource.
func (r Resource) ImportID() string {
	if r.Policy == "" {
		return fmt.Sprintf("%s:%s", r.Cluster.Name(), r.Principal)
	}
	return fmt.Sprintf("%s#%s#%s", r.Cluster.Name(), r.Principal, r.Policy)
}

// Import returns the block that adopts a resource which already exists. The address is written
// as it is given, so it must come from Address or from Terraform.
func Import(address string, r Resource) string {
	return block("import", attributes("  ", attribute{"to", address}, attribute{"id", Quote(r.ImportID())}))
}

// Entry returns the resources of an entry and its associations, without EKS's defaults.
func Entry(cluster access.ClusterARN, entry *access.Entry) string {
	entry = entry.Brief()
	self := Resource{Cluster: cluster, Principal: entry.Principal}
	settings := []attribute{{"cluster_name", Quote(cluster.Name())}, {"principal_arn", Quote(string(entry.Principal))}}
	if entry.Type != "" {
		settings = append(settings, attribute{"type", Quote(string(entry.Type))})
	}
	if entry.Username != "" {
		settings = append(settings, attribute{"user_name", Quote(entry.Username)})
	}
	if len(entry.Groups) > 0 {
		settings = append(settings, attribute{"kubernetes_groups", list(entry.Groups)})
	}
	blocks := []string{self.block(attributes("  ", settings...))}
	for _, policy := range entry.PolicyList() {
		blocks = append(blocks, association(self, policy, entry.Scope(policy)))
	}
	return Join(blocks...)
}

// association refers to its entry, so that Terraform creates that first.
func association(entry Resource, policy access.Policy, scope access.Scope) string {
	where := []attribute{{"type", Quote("cluster")}}
	if !scope.Cluster {
		where = []attribute{{"type", Quote("namespace")}, {"namespaces", list(scope.Namespaces)}}
	}
	body := attributes("  ",
		attribute{"cluster_name", entry.Address() + ".cluster_name"},
		attribute{"principal_arn", entry.Address() + ".principal_arn"},
		attribute{"policy_arn", Quote(string(policy))},
	) + "\n  access_scope {\n" + attributes("    ", where...) + "  }\n"
	return Resource{Cluster: entry.Cluster, Principal: entry.Principal, Policy: policy}.block(body)
}

// KeepCreatorFlag is a comment for wherever the user is told to edit access_config.
const KeepCreatorFlag = "# Keep bootstrap_cluster_creator_admin_permissions as the state has it: a change replaces the cluster.\n"

// AuthMode returns the block of an aws_eks_cluster that sets its authentication mode.
func AuthMode(mode access.AuthMode) string {
	return block("access_config", "  "+KeepCreatorFlag+attributes("  ", attribute{"authentication_mode", Quote(string(mode))}))
}

// Join puts an empty line between blocks.
func Join(blocks ...string) string { return strings.Join(blocks, "\n") }

func (r Resource) block(body string) string {
	return block(fmt.Sprintf("resource %s %s", Quote(r.kind()), Quote(r.label())), body)
}
