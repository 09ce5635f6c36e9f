package access_test

import (
	"cmp"
	"strings"
	"testing"

	"eksdrift/internal/model/access"
)

func TestCheck(t *testing.T) {
	const foreign access.Principal = "arn:aws:iam::444455556666:role/a"
	all := access.ClusterScope()
	for name, c := range map[string]struct {
		entry access.Entry
		field access.Field
		want  string
	}{
		"another account's role may be standard": {entry: access.Entry{Principal: foreign}},
		"an SSO role with its path is valid": {
			entry: access.Entry{Principal: iam + "role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_a_1"},
		},
		"EKS's templates are no placeholders": {entry: access.Entry{Username: "a:{{AccountID}}:{{SessionNameRaw}}"}},
		"namespaces take wildcards":           {entry: access.Entry{Policies: policies{view: access.Namespaces("dev-*", "a1")}}},
		"Auto Mode nodes take a policy": {entry: access.Entry{Type: access.EC2,
			Policies: policies{access.AutoNodePolicy.In("aws"): all}}},

		"a service-linked role": {access.Entry{Principal: iam + "role/aws-service-role/x/y"}, "principal", "leave the entry to AWS"},
		"a service-linked role with groups": {
			access.Entry{Principal: iam + "role/aws-service-role/x/y", Groups: []string{"g"}}, "principal", "leave the entry to AWS",
		},
		"a raw session name keeps its template": {
			access.Entry{Principal: iam + "role/a", Username: "{{SessionNameRaw}}"}, "username", `"dev:{{SessionNameRaw}}", and give the RBAC`,
		},
		"another partition": {access.Entry{Principal: "arn:aws-cn:iam::111122223333:role/a"}, "principal",
			"begin the ARN with arn:aws:"},
		"an SSO role without path":  {access.Entry{Principal: iam + "role/AWSReservedSSO_a_1"}, "principal", "lacks its path"},
		"a node in another account": {access.Entry{Principal: foreign, Type: access.EC2Linux}, "principal", "own account"},
		"a user as a node":          {access.Entry{Principal: iam + "user/a", Type: access.EC2Linux}, "principal", "needs a role"},
		"a node's groups": {access.Entry{Groups: []string{"system:bootstrappers", "system:nodes"}}, "groups",
			"use `type: EC2_LINUX` and drop the rest"},
		"a node's username": {access.Entry{Username: "system:node:{{EC2PrivateDNSName}}"}, "username", "use `type: EC2_LINUX`"},
		"a Windows node's groups": {access.Entry{Groups: []string{"system:nodes", "eks:kube-proxy-windows"}}, "groups",
			"use `type: EC2_WINDOWS`"},
		"Fargate's groups": {access.Entry{Groups: []string{"system:nodes", "system:node-proxier"}}, "groups",
			"use `type: FARGATE_LINUX`"},
		"a hybrid node's username": {access.Entry{Username: "system:node:{{SessionName}}"}, "username", "use `type: HYBRID_LINUX`"},
		"a node with a policy": {access.Entry{Type: access.EC2Linux, Policies: policies{view: {}}}, "policies",
			"cannot be given access policies"},
		"Auto Mode with groups":        {access.Entry{Type: access.EC2, Groups: []string{"a"}}, "groups", "(username and groups)"},
		"system:masters":               {access.Entry{Groups: []string{"system:masters"}}, "groups", "AmazonEKSClusterAdminPolicy"},
		"a reserved group":             {access.Entry{Groups: []string{"eks:a"}}, "groups", "which EKS reserves"},
		"a blank group":                {access.Entry{Groups: []string{" "}}, "groups", "is blank"},
		"a reserved username":          {access.Entry{Username: "iam:a"}, "username", "which EKS reserves"},
		"a control character":          {access.Entry{Username: "a\nb"}, "username", "control character"},
		"a placeholder":                {access.Entry{Username: "${USER}"}, "username", "placeholder"},
		"a session name with no colon": {access.Entry{Username: "a-{{SessionName}}"}, "username", "needs a colon"},
		"a policy without scope":       {access.Entry{Policies: policies{view: {}}}, "policies", "has no scope"},
		"an impossible namespace":      {access.Entry{Policies: policies{view: access.Namespaces("a,b")}}, "policies", "is not a namespace"},
		"a policy of AWS's own roles": {access.Entry{Policies: policies{access.PolicyName("AmazonEKSClusterInsightsPolicy").In("aws"): all}},
			"policies", "only service-linked roles"},
	} {
		t.Run(name, func(t *testing.T) {
			c.entry.Principal = cmp.Or(c.entry.Principal, role)
			got := access.Check(c.entry, prod)
			if c.want == "" && len(got) > 0 {
				t.Errorf("got %v, want nothing", got)
			}
			if c.want != "" && (len(got) != 1 || got[0].Field != c.field || !strings.Contains(got[0].Error(), c.want)) {
				t.Errorf("got %v, want one fault in %s with %q", got, c.field, c.want)
			}
		})
	}
}

func TestCheckNamesEveryFaultyItem(t *testing.T) {
	got := access.Check(access.Entry{Principal: role, Groups: []string{"aws:a", "ok", "eks:b"}, Policies: policies{view: {}}}, prod)
	if len(got) != 3 || got[0].Item != "aws:a" || got[1].Item != "eks:b" || got[2].Item != string(view) {
		t.Errorf("got %v", got)
	}
}
