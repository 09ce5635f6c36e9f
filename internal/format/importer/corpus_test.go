package importer_test

import (
	"os"
	"path/filepath"
	"testing"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/format/importer/eksctl"
	"eksdrift/internal/format/importer/terraform"
)

// checkCorpus runs scenarios whose file is a name in a folder of public files, where that exists.
func checkCorpus(t *testing.T, folder string, format importer.Format, scenarios map[string]scenario) {
	t.Helper()
	folder = filepath.Join("../../../../shared/corpus", folder)
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the public files are not here")
	}
	for name, s := range scenarios {
		s.file = contents(t, filepath.Join(folder, s.file))
		scenarios[name] = s
	}
	check(t, format, scenarios)
}

func TestPublicTerraformFiles(t *testing.T) {
	known := list("role/dev: username dev:{{SessionName}}; groups developers; AmazonEKSEditPolicy (namespaces dev-*, web)",
		"role/node: type EC2_LINUX", "role/platform/admin: "+clusterAdmin)
	all := append(list("us-east-1/demo", "role/ci: AmazonEKSViewPolicy (cluster)"), known...)
	checkCorpus(t, "terraform", terraform.Import, map[string]scenario{
		"raw state":            {file: "terraform.tfstate", want: all},
		"shown state":          {file: "state-show.json", want: all},
		"plan without changes": {file: "plan-nochange.json", want: all},
		"an unknown principal is named": {file: "plan-create.json",
			says: list(`:261: aws_eks_access_entry.ci: .*principal_arn`, `aws_eks_access_policy_association.ci: .*principal_arn`)},
		"an unknown principal can be skipped": {file: "plan-create.json", skip: true,
			want: append(list("us-east-1/demo"), known...), says: list(`skipped aws_eks_access_entry.ci`)},
	})
}

func TestPublicEksctlFiles(t *testing.T) {
	checkCorpus(t, "eksctl", eksctl.Import, map[string]scenario{
		"access entries": {file: "eksctl-40-access-entries.yaml", says: list("self-managed node group"),
			want: list("us-west-2/access-entries-cluster", "role/admin-role: "+clusterAdmin,
				"role/role-name-1: AmazonEKSViewPolicy (namespaces default, dev-*, my-namespace)",
				"role/role-name-2: type EC2_LINUX", "user/my-user-name: groups group1, group2")},
		"identity mappings": {file: "eksctl-35-iamidentitymappings.yaml", says: list("service emr-containers", "account 000000000000"),
			want: list("us-east-1/cluster-with-iamidentitymappings", "role/myAdminRole: username admin; "+clusterAdmin,
				"user/myUser: username myUser")},
		"an empty list": {file: "auto-mode-empty-list.yaml", want: list("us-east-1/eks-auto-mode"), says: list("creator")},
		"a fragment is no empty config": {file: "workshop-append-fragment.yaml", cluster: prod, skip: true,
			says: list("leaves a cluster with no entry", "RESOURCE_CODEBUILD_ROLE_ARN")},
		"a template": {file: "karpenter-fargate.yaml",
			says: list(":5: metadata.name", ":6: metadata.region", ":28: .*placeholder")},
		"a template has nothing to spare": {file: "karpenter-fargate.yaml", cluster: prod, skip: true, says: list("no entry")},
	})
}

func TestPublicAWSAuthFiles(t *testing.T) {
	const (
		cluster = "arn:aws:eks:us-east-1:555555555555:cluster/devel"
		admin   = "user/admin: username admin; " + clusterAdmin
		account = "left out account 555555555555"
	)
	both := list("us-east-1/devel", "role/devel-worker-nodes-NodeInstanceRole-74RF4UBDUKL6: type EC2_LINUX", admin)
	checkCorpus(t, "aws-auth", awsauth.Import, map[string]scenario{
		"roles, users and accounts": {file: "authenticator-roles-users-accounts.yaml", cluster: cluster, want: both, says: list(account)},
		"keys in any case":          {file: "authenticator-mixed-case-keys.yaml", cluster: cluster, want: both, says: list(account)},
		"a list in place of text":   {file: "authenticator-missing-bar.yaml", cluster: cluster, want: both, says: list("`mapRoles` is a list")},
		"a folded group is broken": {file: "authenticator-space-out-of-place.yaml", cluster: cluster,
			says: list(`:11: mapRoles\[0\].*one name`)},
		"a folded group can be skipped": {file: "authenticator-space-out-of-place.yaml", cluster: cluster, skip: true,
			want: list("us-east-1/devel", admin), says: list(`skipped mapRoles\[0\]`, account)},
		"variables": {file: "flux-variables.yaml", cluster: cluster, says: list(":8: .*ACCOUNT_ID", ":13: .*placeholder")},
	})
}
