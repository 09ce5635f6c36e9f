package importer_test

import (
	"strings"
	"testing"

	"eksdrift/internal/format/importer/eksctl"
)

func TestEksctl(t *testing.T) {
	const head = "kind: ClusterConfig\nmetadata: {name: prod, region: eu-west-1}\n"
	entry := func(fields string) string {
		return head + "accessConfig:\n  accessEntries:\n    - {principalARN: \"" + role + "web\", " + fields + "}\n"
	}
	view := func(scope string) string {
		return entry("accessPolicies: [{policyARN: AmazonEKSViewPolicy, accessScope: " + scope + "}]")
	}
	web, justWeb := entry("kubernetesGroups: [dev]"), list("eu-west-1/prod", "role/web: groups dev")
	template := strings.NewReplacer("prod", `"${NAME}"`, "eu-west-1", `"${REGION}"`).Replace(web)
	two := web + "---\nkind: NodePool\n---\n" + strings.Replace(head, "prod", "test", 1)
	check(t, eksctl.Import, map[string]scenario{
		"entries and mappings": {file: contents(t, "eksctl/testdata/cluster.yaml"), iam: account{role + "team/platform-admin"},
			want: list("eu-west-1/prod", "role/karpenter: type EC2_LINUX", "role/team/platform-admin: "+clusterAdmin,
				"role/web: username dev:{{SessionName}}; groups developers; AmazonEKSEditPolicy (namespaces api, web)")},
		"keys in any case": {file: strings.NewReplacer("principalARN", "principalArn", "accessConfig", "AccessConfig").Replace(web),
			want: justWeb},
		"an empty type is the default": {file: entry(`type: "", kubernetesGroups: [dev]`), want: justWeb},
		"null lists":                   {file: head + "accessConfig:\n  accessEntries:\niamIdentityMappings:\n", want: list("eu-west-1/prod")},
		"a document for each":          {file: two, want: append(justWeb[:2:2], "eu-west-1/test")},
		"the target picks one":         {file: two, cluster: "prod", want: justWeb},
		"another target is refused":    {file: web, cluster: "prdo", says: list("configures prod in eu-west-1, not prdo")},
		"one cluster twice":            {file: web + "---\n" + web, says: list("already configured")},
		"the target fills templates":   {file: template, cluster: prod, want: justWeb},
		"an entry masks a mapping": {file: web + "iamIdentityMappings: [{arn: \"" + role + "web\", groups: [system:masters]}]\n",
			want: justWeb, says: list("ignores the mapping")},
		"no namespaces is not the cluster": {file: view("{type: namespace, namespaces: []}"), says: list("no namespaces")},
		"no scope is not the cluster":      {file: view("null"), says: list("not cluster or namespace")},
		"a scope is one or the other":      {file: view("{type: cluster, namespaces: [web]}"), says: list("has namespaces")},
		"system:masters": {file: entry("kubernetesGroups: [system:masters]"),
			says: list("AmazonEKSClusterAdminPolicy under `accessPolicies`")},
		"a node with a username": {file: entry("type: EC2_WINDOWS, kubernetesUsername: a"),
			says: list("drop `kubernetesUsername`.*type: EC2_WINDOWS")},
		"a node type as the only scope": {file: entry("accessScope: {type: EC2_LINUX}"), says: list("not of `accessScope`.*type: EC2_LINUX")},
		"an Auto Mode node has a policy": {
			file: entry("type: EC2, accessPolicies: [{policyARN: AmazonEKSAutoNodePolicy, accessScope: {type: cluster}}]"),
			want: list("eu-west-1/prod", "role/web: type EC2; AmazonEKSAutoNodePolicy (cluster)")},
		"names that only look right": {file: entry(`kubernetesUsername: "web ", kubernetesGroups: ["dev "]`),
			want: list("eu-west-1/prod", "role/web: username web ; groups dev "), says: list(`"web " has an invisible`, `"dev " has an invisible`)},
		"a misspelt section":  {file: strings.Replace(web, "accessConfig", "acessConfig", 1), says: list(`did you mean "accessConfig"`)},
		"entries at the top":  {file: head + "accessEntries: []\n", says: list("indent it")},
		"misplaced mappings":  {file: head + "iam:\n  iamIdentityMappings: []\n", says: list(":4: .*under `iam`")},
		"eksctl's other keys": {file: web + "addonsConfig: {}\niam: {withOIDC: true}\nidentityProviders: []\n", want: justWeb},
	})
}
