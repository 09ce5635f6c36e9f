package awsauth

import (
	"slices"
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

const mastersGroup = "system:masters"

// Principal returns the role or user as the mapping spells it.
func (m Mapping) Principal() (access.Principal, error) { return access.ParsePrincipal(m.ARN) }

// ServiceLinked reports whether the mapping is for a role that an AWS service owns, which only
// that service can give an entry.
func (m Mapping) ServiceLinked() bool {
	p := access.Principal(m.ARN)
	return p.IsServiceLinked() || (p.IsRole() && strings.HasPrefix(p.Name(), "AWSServiceRoleFor"))
}

// Declaration returns the entry that gives the mapping's access: a node's mapping becomes a node
// type, and system:masters the cluster admin policy. The principal is as written, and the entry
// has yet to pass access.Check. An error is an *access.InvalidError.
func (m Mapping) Declaration() (desired.Declaration, error) {
	p, err := m.Principal()
	if err != nil {
		return desired.Declaration{}, err
	}
	if nodeType, isNode := access.NodeTypeOf(m.Username, m.Groups); isNode {
		return desired.Declaration{Entry: access.Entry{Principal: p, Type: nodeType}}, m.checkNode(nodeType)
	}
	entry := access.Entry{
		Principal: p,
		// Entries lack this template, but it has only one value.
		Username: strings.ReplaceAll(m.Username, "{{AccountID}}", string(p.Account())),
		// Kubernetes puts everyone who signs in into system:authenticated.
		Groups: access.Set(without(m.Groups, mastersGroup, "system:authenticated")),
	}
	if rest := strings.NewReplacer("{{SessionName}}", "", "{{SessionNameRaw}}", "").Replace(entry.Username); strings.Contains(rest, "{{") {
		return desired.Declaration{}, access.Invalid(
			"use only {{SessionName}} or {{SessionNameRaw}}, and change the RBAC bindings that name the user",
			"the username %q holds a template that access entries lack", m.Username)
	}
	if slices.Contains(m.Groups, mastersGroup) {
		entry.Policies = map[access.Policy]access.Scope{access.ClusterAdminPolicy.In(p.Partition()): access.ClusterScope()}
	}
	return desired.Declaration{Entry: entry}, nil
}

// checkNode refuses a mapping that gives more, or less, than a node type does.
func (m Mapping) checkNode(nodeType access.EntryType) error {
	switch extra := without(m.Groups, "system:nodes", "system:bootstrappers", "system:node-proxier", "eks:kube-proxy-windows"); {
	case !slices.Contains(m.Groups, "system:nodes"):
		return access.Invalid("add the group if this is a node's role, or choose another username",
			"the mapping has a node's username but not the group system:nodes")
	case m.Username != "system:node:{{EC2PrivateDNSName}}" && m.Username != "system:node:{{SessionName}}":
		return access.Invalid("write system:node:{{EC2PrivateDNSName}} if this is a node's role, or drop the group",
			"the mapping has the group system:nodes, but %q is not a node's username", m.Username)
	case len(extra) > 0:
		return access.Invalid("remove them, and give whatever needs them a role of its own",
			"an entry of type %s cannot have the further groups %q", nodeType, extra)
	}
	return nil
}

func without(groups []string, unwanted ...string) []string {
	return access.Filter(groups, func(group string) bool { return !slices.Contains(unwanted, group) })
}
