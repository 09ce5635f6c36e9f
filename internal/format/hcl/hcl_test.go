package hcl_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	hcllib "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"pgregory.net/rapid"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/model/access"
)

const (
	prod = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	iam  = "arn:aws:iam::111122223333:"
	edit = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
)

func TestEntryWithItsImports(t *testing.T) {
	policies := map[access.Policy]access.Scope{edit: access.Namespaces("web")}
	entry := &access.Entry{Principal: iam + "role/web", Groups: []string{"b", "a"}, Policies: policies}
	self := hcl.Resource{Cluster: prod, Principal: entry.Principal}
	association := hcl.Resource{Cluster: prod, Principal: entry.Principal, Policy: edit}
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
		"$${a}":               `"$$${a}"`,
		`100% of $5\`:         `"100% of $5\\"`,
		"é\n\x1b\U000e0001":   `"é\n\u001b\U000e0001"`,
	} {
		if got := hcl.Quote(text); got != want {
			t.Errorf("Quote(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestHCLReadsBackWhatQuoteWrites(t *testing.T) {
	for seed := range 5000 {
		text := rapid.StringMatching(`[$%{}~a"\\\n]{0,7}`).Example(seed)
		expression, problems := hclsyntax.ParseExpression([]byte(hcl.Quote(text)), "", hcllib.InitialPos)
		if problems.HasErrors() {
			t.Fatalf("%q is written as %s: %v", text, hcl.Quote(text), problems)
		}
		if got, problems := expression.Value(nil); problems.HasErrors() || got.AsString() != text {
			t.Fatalf("%q is written as %s, and read as %#v with %v", text, hcl.Quote(text), got, problems)
		}
	}
}

func TestNoFunctionLinksTheHCLLibrary(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "eksdrift/functions/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(packages), "hashicorp/hcl") {
		t.Error("a Lambda function imports the HCL library")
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
