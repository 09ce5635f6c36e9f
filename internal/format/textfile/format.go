package textfile

import (
	"fmt"
	"regexp"
	"slices"
)

// Format is a kind of file in which people keep access to clusters, worded for messages.
type Format string

// The formats that eksdrift reads.
const (
	DesiredState Format = "desired state"
	Terraform    Format = "terraform data"
	Eksctl       Format = "eksctl data"
	AWSAuth      Format = "aws-auth data"
)

// headSize is how much of a file is searched for the marks of its format.
const headSize = 1 << 20

// UseImportLive is the fix for access that is kept in a form that eksdrift does not read.
const UseImportLive = "let its own tool apply it, and then run `eksdrift import live --cluster CLUSTER`, which reads the result from EKS"

// formats holds a mark of each format, as YAML or JSON has it. The first that a file has wins.
var formats = []struct {
	name      Format
	mark, fix string
}{
	{DesiredState, `apiVersion\W+eksdrift/`, "give it to `eksdrift validate`, `plan -f` or `push`"},
	{
		Terraform, `"(terraform_version|format_version|lineage)"\s*:`,
		"convert it with `eksdrift import terraform`, or give it to `eksdrift push --dry-run --source SOURCE`",
	},
	{"a Pulumi program or state", `urn:pulumi:|@pulumi/|import pulumi|\btype\W+(aws|aws-native|eks):\w+[:/]`, UseImportLive},
	{"a program or template of the AWS CDK", `aws[-_]cdk\b|aws:cdk:path|AWS::CDK::|Custom::AWSCDK`, UseImportLive},
	{"a CloudFormation template", `AWSTemplateFormatVersion|\bType\W+AWS::`, UseImportLive},
	{Eksctl, `\bkind\W+ClusterConfig\b`, "convert it with `eksdrift import eksctl`"},
	{"a manifest of AWS Controllers for Kubernetes (ACK)", `apiVersion\W+\w+\.services\.k8s\.aws/`, UseImportLive},
	{"a Crossplane manifest", `apiVersion\W+[\w.]+\.(upbound|crossplane)\.io/`, UseImportLive},
	{"a Cluster API manifest", `apiVersion\W+[\w.]*cluster\.x-k8s\.io/`, UseImportLive},
	{Eksctl, `(?s)\baccessEntries\b.*\bprincipalARN\b|\biamIdentityMappings\b`, "convert it with `eksdrift import eksctl`"},
	{AWSAuth, `\bkind\W+ConfigMap\b|\bmap(Roles|Users)\W*:`, "convert it with `eksdrift import aws-auth`"},
	{
		"output of the AWS CLI",
		`\b(accessEntryArn|associatedAccessPolic(y|ies)|platformVersion)"?\s*:|\baccessEntries\W+(arn:|\])|` +
			`\A(ACCESSENTR|ASSOCIATEDACCESS|[\[\s"]*arn:)`,
		"run `eksdrift import live --cluster CLUSTER`, which reads all of the cluster's entries and policies",
	},
	{
		"Terraform configuration", `(?m)^(resource|module)\s+"`,
		"apply it, and give the output of `terraform show -json` to `eksdrift import terraform`",
	},
}

// NameFormat replaces the errors of a file that has another format than the expected one with a single error that names that format.
func (r *Report) NameFormat(expected Format) {
	if r.errors == 0 {
		return
	}
	text := regexp.MustCompile(`(?m)^ *#.*`).ReplaceAll(r.head, nil)
	var found []Format
	fixes := map[Format]string{}
	for _, format := range formats {
		if regexp.MustCompile(format.mark).Match(text) {
			found, fixes[format.name] = append(found, format.name), format.fix
		}
	}
	if len(found) > 0 && !slices.Contains(found, expected) {
		r.problems, r.seen = nil, nil
		r.Error(1, fmt.Sprintf("this is %s, not %s", found[0], expected), fixes[found[0]])
	}
}

// headKeeper keeps the first bytes that are written to it.
type headKeeper struct{ head *[]byte }

func (k headKeeper) Write(p []byte) (int, error) {
	*k.head = append(*k.head, p[:min(len(p), headSize-len(*k.head))]...)
	return len(p), nil
}
