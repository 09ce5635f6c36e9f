package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/format/importer/eksctl"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/format/statefile"
)

func TestEveryReaderNamesAFormatThatIsNotRead(t *testing.T) {
	for name, c := range map[string]struct{ file, format string }{
		"CloudFormation in YAML": {"Resources:\n  A:\n    Type: AWS::EKS::AccessEntry\n    Properties: !Ref Role", "CloudFormation"},
		"CloudFormation in JSON": {`{"Resources": {"A": {"Type": "AWS::EKS::AccessEntry"}}}`, "CloudFormation"},
		"the CDK":                {`{"Resources": {"A": {"Type": "AWS::EKS::AccessEntry", "Metadata": {"aws:cdk:path": "S/A"}}}}`, "CDK"},
		"a Pulumi export":        {`{"version": 3, "deployment": {"resources": [{"urn": "urn:pulumi:a::b::c::d"}]}}`, "Pulumi"},
		"a Pulumi program":       {"runtime: yaml\nresources:\n  a:\n    type: aws:eks:AccessEntry", "Pulumi"},
		"ACK":                    {"apiVersion: eks.services.k8s.aws/v1alpha1\nkind: AccessEntry\nspec: {principalARN: x}", "ACK"},
		"Crossplane":             {"apiVersion: eks.aws.upbound.io/v1beta1\nkind: AccessEntry", "Crossplane"},
		"a described entry":      {`{"accessEntry": {"accessEntryArn": "x"}}`, "AWS CLI"},
		"listed entries":         {"accessEntries:\n- " + role + "a", "AWS CLI"},
		"no listed entries":      {`{"accessEntries": []}`, "AWS CLI"},
		"listed policies":        {`{"clusterName": "prod", "associatedAccessPolicies": []}`, "AWS CLI"},
		"listed as text":         {"ACCESSENTRIES\t" + role + "a", "AWS CLI"},
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := statefile.Parse("in", strings.NewReader(c.file))
			said := map[string]string{"validate": fmt.Sprint(problems)}
			formats := map[string]importer.Format{"terraform": terraform.Import, "eksctl": eksctl.Import, "aws-auth": awsauth.Import}
			for reader, format := range formats {
				_, said[reader] = scenario{file: c.file, cluster: prod}.run(t, format)
			}
			for reader, text := range said {
				if !strings.Contains(text, c.format) || !strings.Contains(text, "eksdrift import live") || strings.Count(text, "in:") != 1 {
					t.Errorf("%s says: %s", reader, text)
				}
			}
		})
	}
}

func TestEksctlPartsAndSetups(t *testing.T) {
	const (
		head    = "kind: ClusterConfig\nmetadata: {name: prod, region: eu-west-1}\n"
		entries = "accessEntries: [{principalARN: '" + role + "a', kubernetesGroups: [g]}]"
		node    = "accessConfig:\n  accessEntries: [{principalARN: '" + role + "n', type: EC2_LINUX}]\n"
	)
	a := list("eu-west-1/prod", "role/a: groups g")
	check(t, eksctl.Import, map[string]scenario{
		"a part, with its cluster named": {file: "accessConfig:\n  " + entries, cluster: prod, want: a, says: list("a part of a ClusterConfig")},
		"the entries alone":              {file: entries, cluster: prod, want: a},
		"a part, of no cluster":          {file: entries, says: list("name the cluster with --cluster")},
		"a file that is cut short": {
			file: "accessConfig:\n  " + entries + "\napiVersion: eksctl.io/v1alpha5", cluster: prod, says: list("no `kind`"),
		},
		"a placeholder that breaks the YAML": {
			file: head + "vpc:\n  subnets: {a: { id: ${SUBNET} }}", says: list(`:4: the placeholder "\$\{SUBNET\}".*envsubst`),
		},
		"the caller creates the cluster and is listed": {
			file: head + "accessConfig:\n  " + strings.Replace(entries, "/a'", "/operator'", 1),
			want: list("eu-west-1/prod", "role/operator: groups g"), says: list(`accessEntries\[0\]: .*409`),
		},
		"entries in mode CONFIG_MAP": {
			file: head + "accessConfig:\n  authenticationMode: CONFIG_MAP\n  " + entries, want: a, says: list("EKS refuses every entry"),
		},
		"no creator in mode CONFIG_MAP": {
			file: head + "accessConfig: {authenticationMode: CONFIG_MAP, bootstrapClusterCreatorAdminPermissions: false}",
			want: list("eu-west-1/prod"), says: list("unless the cluster's creator becomes an admin"),
		},
		"no admin at all": {
			file: head + "accessConfig:\n  bootstrapClusterCreatorAdminPermissions: false\n  " + entries, want: a, says: list("nobody can get into"),
		},
		"a type that does not fit its nodes": {
			file: head + node + "managedNodeGroups: [{name: w, amiFamily: WindowsServer2022CoreContainer, iam: {instanceRoleARN: '" + role + "n'}}]",
			want: list("eu-west-1/prod", "role/n: type EC2_LINUX"), says: list("node group w needs an entry of type EC2_WINDOWS"),
		},
		"what else gives access is named": {
			file: head + "karpenter: {version: x}\ncapabilities: [{name: a}]\nremoteNetworkConfig: {iam: {}}\nidentityProviders: [{name: a}]",
			want: list("eu-west-1/prod"), says: list(":3: .*Karpenter", ":4: .*capability", ":5: .*hybrid", ":6: .*identityProviders"),
		},
		"an entry of ACK in the same file": {
			file: head + "accessConfig:\n  " + entries + "\n---\nkind: AccessEntry\nmetadata: {name: ops}",
			says: list("AccessEntry ops: .*import live"),
		},
	})
}
