package hcl_test

import (
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/model/access"
)

const (
	prod = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	iam  = "arn:aws:iam::111122223333:"
	edit = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
)

func TestEntryWithItsImports(t *testing.T) {
	entry := &access.Entry{Principal: iam + "role/web", Groups: []string{"b", "a"}, Policies: map[access.Policy]access.Scope{edit: access.Namespaces("web")}}
	self, association := hcl.Resource{Cluster: prod, Principal: entry.Principal}, hcl.Resource{Cluster: prod, Principal: entry.Principal, Policy: edit}
	const want = `resource "aws_eks_access_entry" "prod_web" {
  cluster_name      = "prod"
  principal_arn     = "arn:aws:iam::111122223333:role/web"
  kubernetes_groups = ["a", "b"]
}

resource "aws_eks_access_policy_association" "prod_web_AmazonEKSEditPolicy" {
  cluster_name  = aws_eks_access_entry.prod_web.cluster_name
  principal_arn = aws_eks_access_entry.prod_web.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"

  access_scope {
    type       = "namespace"
    namespaces = ["web"]
  }
}

import {
  to = aws_eks_access_entry.prod_web
  id = "prod:arn:aws:iam::111122223333:role/web"
}

import {
  to = aws_eks_access_policy_association.prod_web_AmazonEKSEditPolicy
  id = "prod#arn:aws:iam::111122223333:role/web#arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
}
`
	got := hcl.Join(hcl.Entry(prod, entry.Normal()), hcl.Import(self.Address(), self), hcl.Import(association.Address(), association))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		"dev:{{SessionName}}": `"dev:{{SessionName}}"`,
		`${file("x")}`:        `"$${file(\"x\")}"`,
		"%{ if a }":           `"%%{ if a }"`,
		"$${a}":               `"\u0024$${a}"`,
		`100% of $5\`:         `"100% of $5\\"`,
		"é\n\x1b\U000e0001":   `"é\u000a\u001b\U000e0001"`,
	} {
		if got := hcl.Quote(text); got != want {
			t.Errorf("Quote(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestLookalikesGetDistinctValidLabels(t *testing.T) {
	valid, seen := regexp.MustCompile(`^\w+\.[A-Za-z_][\w-]*$`), map[string]bool{}
	for _, p := range []access.Principal{
		iam + "role/a_b", iam + "role/a-b", iam + "role/a.b", iam + "role/a@b", iam + "user/a_b", iam + "role/team/a_b", iam + "root",
		"arn:aws:iam::444455556666:role/a_b",
	} {
		address := hcl.Resource{Cluster: "arn:aws:eks:eu-west-1:111122223333:cluster/1st", Principal: p}.Address()
		if !valid.MatchString(address) || seen[address] {
			t.Errorf("%s gets the address %s, which is invalid or taken", p, address)
		}
		seen[address] = true
	}
}
