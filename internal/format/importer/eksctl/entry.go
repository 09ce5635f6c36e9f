package eksctl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

// readEntry reads an item of accessEntries.
func readEntry(r *textfile.Report, item *node, at importer.Place) importer.Row {
	row := importer.Row{Place: at}
	if err := checkNode(item); err != nil {
		r.Refuse(item.Line, err)
		return row
	}
	n := importer.Fields(r, item, "an entry", "principalARN", "type", "kubernetesUsername", "kubernetesGroups", "accessPolicies")
	if n == nil {
		return row
	}
	row.Principal = required(r, n, "principalARN", access.ParsePrincipal)
	if r.Text(n.Get("type"), "`type`") != "" {
		row.Type = required(r, n, "type", access.ParseEntryType)
	}
	row.Username = r.Name(n.Get("kubernetesUsername"), "`kubernetesUsername`")
	row.Groups = importer.Names(r, n.Get("kubernetesGroups"), "`kubernetesGroups`")
	if slices.Contains(row.Groups, "system:masters") {
		r.Error(n.LineOf("kubernetesGroups"), "EKS refuses the group system:masters",
			fmt.Sprintf("drop it, and list %s under `accessPolicies` with `accessScope: {type: cluster}`",
				access.ClusterAdminPolicy.In(partitionOf(row.Principal))))
	}
	row.Policies = readPolicies(r, n.Get("accessPolicies"), partitionOf(row.Principal))
	return row
}

func partitionOf(p access.Principal) access.Partition { return cmp.Or(p.Partition(), "aws") }

// required parses the value of a key, and returns zero for one that is absent or faulty.
func required[T any](r *textfile.Report, parent *node, key string, parse func(string) (T, error)) T {
	r.Require(parent, key, "fill it in")
	return textfile.Value(r, parent.Get(key), "`"+key+"`", parse)
}

func readPolicies(r *textfile.Report, list *node, partition access.Partition) map[access.Policy]access.Scope {
	policies := map[access.Policy]access.Scope{}
	for _, item := range r.List(list, "`accessPolicies`") {
		if item.IsNull() {
			r.Error(item.Line, "an item of `accessPolicies` is empty", "fill it in, or remove it")
		}
		n := importer.Fields(r, item, "a policy", "policyARN", "accessScope")
		if n == nil {
			continue
		}
		policy := required(r, n, "policyARN", func(s string) (access.Policy, error) { return access.ParsePolicy(s, partition) })
		scope := readScope(r, n)
		if first, ok := policies[policy]; ok && policy != "" && !first.Equal(scope) {
			r.Error(n.Line, fmt.Sprintf("%s is listed twice, with different scopes, and an entry holds a policy once", policy.Name()),
				"keep one, with all its namespaces")
		}
		policies[policy] = scope
	}
	return policies
}

func readScope(r *textfile.Report, policy *node) access.Scope {
	const fix = "write `accessScope: {type: cluster}` or `accessScope: {type: namespace, namespaces: [web]}`"
	n := importer.Fields(r, policy.Get("accessScope"), "`accessScope`", "type", "namespaces")
	names := importer.Names(r, n.Get("namespaces"), "`namespaces`")
	switch kind, line := r.Text(n.Get("type"), "`type`"), policy.LineOf("accessScope"); {
	case kind == "cluster" && len(names) == 0:
		return access.ClusterScope()
	case kind == "namespace" && len(names) > 0:
		return access.Namespaces(names...)
	case kind == "cluster":
		r.Error(line, "a scope of type cluster has namespaces", fix)
	case kind == "namespace":
		r.Error(line, "a scope of type namespace has no namespaces", fix)
	default:
		r.Error(line, fmt.Sprintf("the scope's type is %q, not cluster or namespace", kind), fix)
	}
	return access.Scope{}
}

// checkNode refuses a node's role that is written as aws-auth would have it, with one message
// that gives the whole entry. It runs before the entry is read, since mending the faults one by
// one leads to another entry that does not work.
func checkNode(entry *node) error {
	nodeType := nodeTypeOf(entry)
	var extra []string
	for _, field := range entry.Fields {
		key := strings.ToLower(field.Key)
		empty := field.Value.Text == "" && len(field.Value.Items)+len(field.Value.Fields) == 0
		unwanted := strings.HasSuffix(key, "username") || strings.HasSuffix(key, "groups") || key == "accessscope" ||
			(key == "accesspolicies" && !nodeType.TakesPolicies())
		if unwanted && !empty {
			extra = append(extra, "`"+field.Key+"`")
		}
	}
	if nodeType == "" || len(extra) == 0 {
		return nil
	}
	cause := "EKS sets up a node's username and groups itself, from the entry's type"
	if misplacedType(entry) != "" {
		cause = fmt.Sprintf("%s is a type of entry, not of `accessScope`, and %s", nodeType, cause)
	}
	return access.Invalid(fmt.Sprintf("drop %s, and write `{principalARN: %q, type: %s}`",
		strings.Join(extra, ", "), cmp.Or(text(get(entry, "principalARN")), "ARN"), nodeType), "%s", cause)
}

// nodeTypeOf returns the node type that an entry is meant to have, or "" if it is not a node's.
func nodeTypeOf(entry *node) access.EntryType {
	var groups []string
	if list := cmp.Or(get(entry, "kubernetesGroups"), get(entry, "groups")); list != nil {
		for _, item := range list.Items {
			groups = append(groups, item.Text)
		}
	}
	implied, _ := access.NodeTypeOf(text(cmp.Or(get(entry, "kubernetesUsername"), get(entry, "username"))), groups)
	return cmp.Or(asNodeType(get(entry, "type")), misplacedType(entry), implied)
}

// misplacedType returns a node type that is written as the type of a scope.
func misplacedType(entry *node) access.EntryType {
	holders := []*node{entry}
	if policies := get(entry, "accessPolicies"); policies != nil {
		holders = append(append(holders, policies), policies.Items...)
	}
	for _, holder := range holders {
		if found := asNodeType(get(get(holder, "accessScope"), "type")); found != "" {
			return found
		}
	}
	return ""
}

func asNodeType(n *node) access.EntryType {
	if t, err := access.ParseEntryType(text(n)); err == nil && t.IsNode() {
		return t
	}
	return ""
}

func text(n *node) string {
	if n == nil {
		return ""
	}
	return n.Text
}
