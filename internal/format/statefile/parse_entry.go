package statefile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// entries reads a document's entries into it, sorted by principal.
func (p parser) entries(doc *parsedDocument) {
	items := p.items(doc.root, "entries")
	if len(items) > access.MaxEntries {
		p.Error(doc.root.LineOf("entries"), fmt.Sprintf("there are %d entries, and the limit for a cluster is %d", len(items), access.MaxEntries),
			"remove some")
		return
	}
	doc.entries = map[access.Principal]*textfile.Node{}
	byName := map[access.Principal]desired.Declaration{}
	for _, item := range items {
		declared := p.entry(item, doc.Cluster)
		if declared.Principal == "" {
			continue
		}
		name := declared.Principal.NameKey()
		if first, ok := byName[name]; ok {
			p.repeated(item.Line, doc.entries[first.Principal].Line, first, declared)
			continue
		}
		byName[name], doc.entries[declared.Principal] = declared, item
	}
	doc.Entries = slices.SortedFunc(maps.Values(byName), func(a, b desired.Declaration) int { return cmp.Compare(a.Principal, b.Principal) })
}

// repeated reports a second declaration of one IAM name. Within a document they are not
// united, since the likely cause is a copied entry whose principal was left unchanged.
func (p parser) repeated(line, firstLine int, first, second desired.Declaration) {
	again := fmt.Sprintf("%s is already declared on line %d", first.Principal, firstLine)
	if first.Principal != second.Principal {
		p.Refuse(line, desired.TwoSpellings(first.Principal, second.Principal))
	} else if _, err := desired.Unite(first, second); err != nil {
		p.Refuse(line, err)
	} else if first.BreakGlass != second.BreakGlass || !first.Normal().Equal(second.Normal()) {
		p.Error(line, again+", differently", "join the two entries, or correct the principal")
	} else {
		p.Warn(line, again+", identically", "remove one")
	}
}

// entryParser reads one entry, and remembers where its groups and policies are.
type entryParser struct {
	parser
	node  *textfile.Node
	lines map[string]int
}

// entry reads an entry. Its principal is empty if that was faulty.
func (p parser) entry(n *textfile.Node, cluster access.ClusterARN) desired.Declaration {
	if !p.Mapping(n, "an entry", "principal", "ssoPermissionSet", "type", "username", "groups", "policies", "breakGlass") {
		return desired.Declaration{}
	}
	principal := p.principal(n, cmp.Or(cluster.Partition(), "aws"))
	checkedAs, cluster := checkableARNs(principal, cluster)

	e := entryParser{parser: p, node: n, lines: map[string]int{}}
	entry := access.Entry{
		Principal: checkedAs,
		Type:      optional(p, n, "type", access.ParseEntryType),
		Username:  p.Name(n.Get("username"), "`username`"),
		Groups:    e.groups(),
		Policies:  e.policies(cmp.Or(cluster.Partition(), principal.Partition(), "aws")),
	}
	for _, invalid := range access.Check(entry, cluster) {
		line := n.LineOf(string(invalid.Field))
		if invalid.Item != "" {
			line = e.lines[invalid.Item]
		}
		p.Refuse(line, invalid)
	}
	entry.Principal = principal
	return desired.Declaration{Entry: entry, BreakGlass: optional(p, n, "breakGlass", parseBool)}
}

// principal reads whom an entry is for: an ARN, or the role of a permission set.
func (p parser) principal(n *textfile.Node, partition access.Partition) access.Principal {
	if n.Get("ssoPermissionSet") == nil {
		p.Require(n, "principal", "give the ARN of an IAM role or user")
		return optional(p, n, "principal", access.WithAnyAccount(access.ParsePrincipal))
	}
	p.Require(n, "ssoPermissionSet", "name the permission set")
	if n.Get("principal") != nil {
		p.Error(n.LineOf("ssoPermissionSet"), "an entry has both `principal` and `ssoPermissionSet`", "keep one of them")
	}
	if set := optional(p, n, "ssoPermissionSet", access.ParsePermissionSet); set != "" {
		return set.Role(partition)
	}
	return ""
}

// checkableARNs returns a principal and a cluster on which an entry can be checked, where the cluster stands for many.
func checkableARNs(p access.Principal, c access.ClusterARN) (access.Principal, access.ClusterARN) {
	if strings.Contains(string(c.Account()), "*") {
		c = access.ClusterARN(fmt.Sprintf("arn:%s:eks::%s:cluster/", c.Partition(), access.AnyAccount))
	}
	return access.InAccount(p, cmp.Or(c.Account(), access.AnyAccount)), c
}

func (e entryParser) groups() []string {
	var groups []string
	for _, item := range e.items(e.node, "groups") {
		group := e.ListedName(item, "a group")
		if item.Kind != textfile.Scalar {
			continue
		}
		groups, e.lines[group] = append(groups, group), item.Line
	}
	return access.Set(groups)
}

func (e entryParser) policies(partition access.Partition) map[access.Policy]access.Scope {
	policies := map[access.Policy]access.Scope{}
	for _, item := range e.items(e.node, "policies") {
		if item.Kind == textfile.Scalar {
			e.Error(item.Line, fmt.Sprintf("the policy %q has no scope", item.Text),
				"write {name: POLICY, scope: cluster} or {name: POLICY, namespaces: [web]}")
			continue
		}
		if !e.Mapping(item, "a policy", "name", "scope", "namespaces") {
			continue
		}
		e.Require(item, "name", "name an access policy, such as AmazonEKSViewPolicy")
		policy := optional(e.parser, item, "name", func(s string) (access.Policy, error) { return access.ParsePolicy(s, partition) })
		scope := e.scope(item)
		first, repeated := policies[policy]
		switch {
		case policy == "":
		case !repeated:
			policies[policy], e.lines[string(policy)] = scope, item.Line
			if doubt := policy.Doubt(); doubt != nil {
				e.Warn(item.LineOf("name"), doubt.Cause, doubt.Fix)
			}
		case first.Equal(scope):
			e.Warn(item.Line, fmt.Sprintf("%s is listed twice", policy.Name()), "remove one")
		default:
			e.Error(item.Line, fmt.Sprintf("%s is listed twice, with different scopes, and an entry holds a policy once", policy.Name()),
				"keep one, with all its namespaces")
		}
	}
	if len(policies) == 0 {
		return nil
	}
	return policies
}

// scope reads a policy's scope. One that is absent is zero, which access.Check refuses.
func (e entryParser) scope(policy *textfile.Node) access.Scope {
	before := e.Errors()
	var names []string
	for _, item := range e.items(policy, "namespaces") {
		names = append(names, e.Text(item, "a namespace"))
	}
	switch scope := e.Text(policy.Get("scope"), "`scope`"); {
	case scope != "" && scope != "cluster":
		e.Error(policy.LineOf("scope"), fmt.Sprintf("%q is not a scope", scope), "write `scope: cluster`, or drop `scope` and list `namespaces`")
	case scope == "cluster" && len(names) > 0:
		e.Error(policy.LineOf("scope"), "a policy has both `scope: cluster` and `namespaces`", "keep one of them")
	case scope == "" && e.Errors() == before:
		return access.Namespaces(names...)
	}
	// A faulty scope gets this value too, or access.Check would report it again. Its file is refused whole.
	return access.ClusterScope()
}
