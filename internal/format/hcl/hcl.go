// Package hcl writes access entries and control planes as Terraform configuration, laid out as
// `terraform fmt` would. It does no I/O. No Lambda function may import it, since the HCL library is large.
package hcl

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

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
	// CloudControl is set on an entry of the provider awscc, which has other ids.
	CloudControl bool
}

func (r Resource) kind() string {
	if r.Policy == "" {
		return entryType
	}
	return associationType
}

var notInLabels = regexp.MustCompile(`[^\w-]`)

// label depends on nothing but the resource, so that it stays the same as others come and go.
// Where the name alone could stand for another principal, a digest of the ARN follows it.
func (r Resource) label() string {
	p, name := r.Principal, notInLabels.ReplaceAllString(r.Principal.Name(), "_")
	label := r.Cluster.Name() + "_" + name
	if p.Resource() != "role/"+name || p.Account() != r.Cluster.Account() {
		label += digestOf(string(p))
	}
	if r.Policy != "" {
		label += "_" + string(r.Policy.Name())
	}
	return identifier(label)
}

func digestOf(name string) string {
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("_%x", digest[:4])
}

func identifier(label string) string {
	if !unicode.IsLetter(rune(label[0])) {
		label = "_" + label
	}
	return notInLabels.ReplaceAllString(label, "_")
}

// Address returns the address under which Entry declares the resource.
func (r Resource) Address() string { return r.kind() + "." + r.label() }

// ImportID returns the id by which the provider finds the resource.
func (r Resource) ImportID() string {
	if r.CloudControl {
		return fmt.Sprintf("%s|%s", r.Principal, r.Cluster.Name())
	}
	if r.Policy == "" {
		return fmt.Sprintf("%s:%s", r.Cluster.Name(), r.Principal)
	}
	return fmt.Sprintf("%s#%s#%s", r.Cluster.Name(), r.Principal, r.Policy)
}

// Import returns the block that adopts a resource which already exists. The address is written
// as it is given, so it must come from Address or from Terraform.
func Import(address string, r Resource) string {
	return block("import", "to = "+address, "id = "+Quote(r.ImportID()))
}

// Moved returns the block that gives a resource a new address without replacing it. Addresses
// are written as they are given, so they must come from Address or from Terraform.
func Moved(from, to string) string { return block("moved", "from = "+from, "to = "+to) }

// Entry returns the resources of an entry and its associations, without EKS's defaults.
func Entry(cluster access.ClusterARN, entry *access.Entry) string {
	entry = entry.Brief()
	self := Resource{Cluster: cluster, Principal: entry.Principal}
	lines := []string{"cluster_name = " + Quote(cluster.Name()), "principal_arn = " + Quote(string(entry.Principal))}
	if entry.Type != "" {
		lines = append(lines, "type = "+Quote(string(entry.Type)))
	}
	if entry.Username != "" {
		lines = append(lines, "user_name = "+Quote(entry.Username))
	}
	if len(entry.Groups) > 0 {
		lines = append(lines, "kubernetes_groups = "+list(entry.Groups))
	}
	blocks := []string{self.block(lines...)}
	for _, policy := range entry.PolicyList() {
		blocks = append(blocks, association(self, policy, entry.Scope(policy)))
	}
	return Join(blocks...)
}

// association refers to its entry, so that Terraform creates that first.
func association(entry Resource, policy access.Policy, scope access.Scope) string {
	where := `type = "cluster"`
	if !scope.Cluster {
		where = "type = \"namespace\"\nnamespaces = " + list(scope.Namespaces)
	}
	return Resource{Cluster: entry.Cluster, Principal: entry.Principal, Policy: policy}.block(
		"cluster_name = "+entry.Address()+".cluster_name",
		"principal_arn = "+entry.Address()+".principal_arn",
		"policy_arn = "+Quote(string(policy)),
		"\naccess_scope {", where, "}",
	)
}

// KeepCreatorFlag is a comment for wherever the user is told to edit access_config.
const KeepCreatorFlag = "# Keep bootstrap_cluster_creator_admin_permissions as the state has it: a change replaces the cluster.\n"

// AuthMode returns the block of an aws_eks_cluster that sets its authentication mode.
func AuthMode(mode access.AuthMode) string {
	return block("access_config", KeepCreatorFlag+"authentication_mode = "+Quote(string(mode)))
}

// Join puts an empty line between blocks.
func Join(blocks ...string) string { return strings.Join(blocks, "\n") }

func (r Resource) block(lines ...string) string {
	return block(fmt.Sprintf("resource %s %s", Quote(r.kind()), Quote(r.label())), lines...)
}

func block(header string, lines ...string) string {
	return string(hclwrite.Format([]byte(header + " {\n" + strings.Join(lines, "\n") + "\n}\n")))
}

// Quote returns a string literal in which nothing is interpolated, and all is printable.
func Quote(s string) string { return string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes()) }

func list[T ~string](values []T) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = Quote(string(value))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
