package access

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// MaxEntries is EKS's fixed limit on the entries of one cluster.
const MaxEntries = 3000

var namespaceForm = regexp.MustCompile(`^[a-z0-9*]([a-z0-9*-]{0,61}[a-z0-9*])?$`)

// Check returns every reason for which EKS would refuse a declared entry on a cluster. Every command asks here.
// The entry is taken as written, before defaults. An empty principal or cluster is unknown, and passes.
func Check(e Entry, cluster ClusterARN) []*InvalidError {
	problems := checkPrincipal(e, cluster)
	if advice := checkNode(e); advice != nil {
		// The advice is to drop the other fields, so their faults would only distract.
		return append(problems, advice)
	}
	return slices.Concat(problems, checkUsername(e.Username), checkGroups(e.Groups), checkPolicies(e))
}

// CheckNew is Check for a tool that creates the entry, and does not only associate policies with it.
func CheckNew(e Entry, cluster ClusterARN) []*InvalidError {
	if e.Principal.IsServiceLinked() {
		e.Policies = nil
	}
	return Check(e, cluster)
}

func checkPrincipal(e Entry, cluster ClusterARN) []*InvalidError {
	var problem *InvalidError
	switch p := e.Principal; {
	case p == "":
		return nil
	case p.IsServiceLinked() && (len(e.Policies) == 0 || e.Type.IsNode() || e.Username != "" || len(e.Groups) > 0):
		problem = Invalid("leave the entry to AWS, and declare only the policies that you associate with it",
			"%s is a service-linked role, which EKS does not let you give an entry", p.Name())
	case cluster != "" && p.Partition() != cluster.Partition():
		problem = Invalid(fmt.Sprintf("begin the ARN with arn:%s:", cluster.Partition()), "%s is not in the cluster's partition", p)
	case strings.HasPrefix(p.Resource(), "role/AWSReservedSSO_"):
		problem = Invalid("write the ARN that `aws iam get-role` prints, with aws-reserved/sso.amazonaws.com/ in it",
			"the SSO role %s lacks its path, which EKS requires", p.Name())
	case e.Type.IsNode() && (!p.IsRole() || (cluster != "" && p.Account() != cluster.Account())):
		problem = Invalid(fmt.Sprintf("name a role in account %s", cmp.Or(cluster.Account(), p.Account())),
			"an entry of type %s needs a role in the cluster's own account", e.Type)
	default:
		return nil
	}
	return []*InvalidError{problem.in(FieldPrincipal)}
}

// NodeTypeOf returns the node type that an aws-auth style username and groups stand for,
// if they are a node's.
func NodeTypeOf(username string, groups []string) (EntryType, bool) {
	switch {
	case !slices.Contains(groups, "system:nodes") && !strings.HasPrefix(username, "system:node:"):
		return "", false
	case slices.Contains(groups, "eks:kube-proxy-windows"):
		return EC2Windows, true
	case username == "system:node:{{EC2PrivateDNSName}}":
		// Instances are often given Fargate's group too, but only they have such a name.
		return EC2Linux, true
	case slices.Contains(groups, "system:node-proxier"):
		return FargateLinux, true
	case username == "system:node:{{SessionName}}":
		return HybridLinux, true
	}
	return EC2Linux, true
}

func checkNode(e Entry) *InvalidError {
	nodeType, isNode := NodeTypeOf(e.Username, e.Groups)
	if e.Type.IsNode() {
		nodeType, isNode = e.Type, true
	}
	var given []string
	at := FieldPolicies
	if len(e.Policies) > 0 && !nodeType.TakesPolicies() {
		given = append(given, "access policies")
	}
	if len(e.Groups) > 0 {
		given, at = append(given, "groups"), FieldGroups
	}
	if e.Username != "" {
		given, at = append(given, "a username"), FieldUsername
	}
	if !isNode || len(given) == 0 {
		return nil
	}
	slices.Reverse(given)
	rest := "username, groups and policies"
	if nodeType.TakesPolicies() {
		rest = "username and groups"
	}
	return Invalid(fmt.Sprintf("use `type: %s` and drop the rest (%s): EKS sets up a node's access itself", nodeType, rest),
		"a node role cannot be given %s", strings.Join(given, " or ")).in(at)
}

// checkName applies the rules that usernames and groups share.
func checkName(what, name string) *InvalidError {
	if placeholder, ok := errors.AsType[*InvalidError](CheckPlaceholder(name)); ok {
		return placeholder
	}
	if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return Invalid("write it as plain text", "the %s %q is blank or holds a control character", what, name)
	}
	for _, prefix := range []string{"system:", "eks:", "aws:", "amazon:", "iam:"} {
		if strings.HasPrefix(name, prefix) {
			return Invalid("choose another name, and bind it with RBAC", "the %s %q begins with %q, which EKS reserves", what, name, prefix)
		}
	}
	return nil
}

func checkUsername(username string) []*InvalidError {
	if username == "" {
		return nil
	}
	problem := checkName("username", username)
	if before, _, found := strings.Cut(username, "{{SessionName"); problem == nil && found && !strings.Contains(before, ":") {
		// The template is kept as it is, since {{SessionName}} turns the @ that {{SessionNameRaw}} keeps into a hyphen.
		template, _, _ := strings.Cut(username[len(before):], "}}")
		problem = Invalid(fmt.Sprintf("put a prefix before it, as in %q, and give the RBAC subjects that name this user the same prefix",
			"dev:"+username), "the username %q needs a colon before %s}}", username, template)
	}
	if problem == nil {
		return nil
	}
	return []*InvalidError{problem.in(FieldUsername)}
}

func checkGroups(groups []string) []*InvalidError {
	var problems []*InvalidError
	for _, group := range groups {
		problem := checkName("group", group)
		if group == "system:masters" {
			problem = Invalid(fmt.Sprintf("drop it and use the policy %s with `scope: cluster`", ClusterAdminPolicy),
				"EKS refuses the group system:masters")
		}
		if problem != nil {
			problems = append(problems, problem.at(FieldGroups, group))
		}
	}
	return problems
}

func checkPolicies(e Entry) []*InvalidError {
	var problems []*InvalidError
	for _, policy := range e.PolicyList() {
		refuse := func(problem *InvalidError) { problems = append(problems, problem.at(FieldPolicies, string(policy))) }
		if policy.Audience() == ForServiceLinkedRoles && e.Principal != "" && !e.Principal.IsServiceLinked() {
			refuse(Invalid("remove it", "only service-linked roles can hold %s", policy.Name()))
		}
		if e.Scope(policy).IsZero() {
			refuse(Invalid("give `scope: cluster` or at least one namespace", "%s has no scope", policy.Name()))
		}
		for _, namespace := range e.Scope(policy).Namespaces {
			if !namespaceForm.MatchString(namespace) {
				refuse(Invalid("use up to 63 lower-case letters, digits, hyphens and *", "%q is not a namespace", namespace))
			}
		}
	}
	return problems
}
