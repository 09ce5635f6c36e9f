package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/format/textfile"
)

func rawState(resources ...string) string {
	return `{"version": 4, "resources": [` + strings.Join(resources, ",\n") + `]}`
}

// rawEntry is the entry of a role on the cluster prod of a region, as version 5 of the provider stores it.
func rawEntry(module, region, name string) string {
	return fmt.Sprintf(`{"module": %q, "mode": "managed", "type": "aws_eks_access_entry", "name": "this", "instances": [
		{"index_key": %[3]q, "attributes": {"cluster_name": "prod", "principal_arn": "%[4]s%[3]s",
		 "access_entry_arn": "arn:aws:eks:%[2]s:111122223333:access-entry/prod/role/111122223333/%[3]s/1"}},
		{"index_key": %[3]q, "deposed": "01", "attributes": {"cluster_name": "prod", "principal_arn": "%[4]sformer"}}]}`,
		module, region, name, role)
}

func rawAssociation(module, name, policy string) string {
	return fmt.Sprintf(`{"module": %q, "mode": "managed", "type": "aws_eks_access_policy_association", "name": "this", "instances": [
		{"index_key": 0, "attributes": {"cluster_name": "prod", "principal_arn": "%s%s", "access_scope": [{"type": "cluster"}],
		 "policy_arn": "arn:aws:eks::aws:cluster-access-policy/AmazonEKS%sPolicy"}}]}`, module, role, name, policy)
}

func TestTerraformState(t *testing.T) {
	twins := rawState(rawEntry("module.eu", "eu-west-1", "web"), rawAssociation("module.eu", "web", "Edit"),
		rawEntry("module.us", "us-east-1", "web"), rawAssociation("module.us", "web", "View"))
	one := rawState(rawEntry("", "eu-west-1", "web"))
	check(t, terraform.Import, map[string]scenario{
		"only current managed objects count": {file: contents(t, "terraform/testdata/state.json"), says: list(`this\["node"\]: it is tainted`),
			want: list("eu-west-1/prod", "role/node: type EC2_LINUX", "role/shared: AmazonEKSViewPolicy (namespaces api, web)",
				"role/team/admin: groups auditors")},
		"one name in two regions": {file: twins,
			want: list("eu-west-1/prod", "role/web: AmazonEKSEditPolicy (cluster)", "us-east-1/prod", "role/web: AmazonEKSViewPolicy (cluster)")},
		"an ARN picks one of them": {file: twins, cluster: prod, want: list("eu-west-1/prod", "role/web: AmazonEKSEditPolicy (cluster)")},
		"a name picks neither":     {file: twins, cluster: "prod", says: list("2 clusters named prod")},
		"a region is never guessed": {file: strings.Replace(twins, "]}]}", "]}, "+rawAssociation("", "ci", "View")+"]}", 1),
			says: list(`association.this\[0\]: .*which of`)},
		"the entry may be elsewhere": {file: rawState(rawAssociation("", "ci", "View")),
			want: list("eu-west-1/prod", "role/ci: AmazonEKSViewPolicy (cluster)")},
		"the creator is flagged": {file: rawState(rawEntry("module.eks", "eu-west-1", "cluster_creator")),
			want: list("eu-west-1/prod", "role/cluster_creator: entry without policies"),
			says: list(`module.eks.aws_eks_access_entry.this\["cluster_creator"\]: .*whoever runs`)},
		"a misspelt target is warned of": {file: one, cluster: "prdo", want: list("eu-west-1/prdo"),
			says: list("no entries for prdo, but knows " + prod)},
		"another account is not the target": {file: one, cluster: strings.Replace(prod, "1111", "9999", 1),
			want: list("eu-west-1/prod"), says: list("but knows " + prod)},
		"no entries for the target": {file: rawState(`{"mode": "managed", "type": "aws_vpc"}`), cluster: prod,
			want: list("eu-west-1/prod")},
		"no entries and no target": {file: rawState(), says: list("pass --cluster")},
		"a blank state is warned of": {file: `{"format_version": "1.0"}`, cluster: prod, want: list("eu-west-1/prod"),
			says: list("workspace")},
		"nothing at all": {file: " \n", cluster: prod, says: list("the file is empty")},
		"other JSON":     {file: `{"password": "hunter2"}`, cluster: prod, says: list("not a Terraform state")},
		"the output of validate": {file: `{"format_version": "1.0", "valid": true}`, cluster: prod,
			says: list("not a Terraform state")},
		"a state without resources": {file: `{"version": 4}`, cluster: prod, says: list("no list of resources")},
		"an encrypted state":        {file: `{"encrypted_data": "hunter2"}`, says: list("encrypted")},
		"a backend's file":          {file: `{"version": 3, "backend": {"token": "hunter2"}}`, says: list("backend")},
		"a binary plan":             {file: "PK\x03\x04", says: list("binary")},
		"UTF-16LE without a mark":   {file: "{\x00}\x00", says: list(":1: .*save the file as UTF-8")},
		"UTF-16BE without a mark":   {file: "\x00{\x00}", says: list(":1: .*save the file as UTF-8")},
		"UTF-32 with a mark":        {file: "\xff\xfe\x00\x00{\x00\x00\x00}\x00\x00\x00", says: list(":1: .*save the file as UTF-8")},
		"a newer format":            {file: `{"format_version": "2.0"}`, says: list("upgrade")},
		"a file cut short":          {file: one[:len(one)-2], says: list(":4: the JSON ends")},
		"broken JSON":               {file: "{\n\"a\":\n{\"hunter2\": hunter2}}\n\n", says: list(":3: this is not valid JSON")},
		"a value of the wrong type": {file: `{"version": "hunter2"}`, says: list("not as Terraform writes")},
		"a mode that is not known": {file: strings.Replace(one, "managed", "Managed", 1), cluster: prod,
			says: list(":1: the resource that begins here .*`mode`")},
		"an attribute of the wrong type": {file: strings.Replace(one, `"prod"`, `["hunter2"]`, 1),
			says: list(":2: a value here is not as Terraform writes")},
		"a wrapper's first line": {file: "\n[command]/bin/terraform-bin show -json hunter2\n" + one,
			says: list(":2: the file does not begin with a JSON object.*wrapper")},
		"the output of show without -json": {file: "# aws_vpc.hunter2:\n",
			says: list(":1: the file does not begin with a JSON object.*show -json")},
		"two states are joined": {file: one + "\n" + rawState(rawAssociation("", "web", "View")),
			want: list("eu-west-1/prod", "role/web: AmazonEKSViewPolicy (cluster)")},
		"a second state that is cut short": {file: one + one[:40], says: list("ends in the middle")},
		"a wrapper's last words":           {file: one + "\nDone.", says: list("more follows")},
		"nesting past the limit":           {file: `{"a": ` + strings.Repeat("[", 100), says: list("limit of 100 levels")},
		"brackets in text are no nest": {file: `{"a": "\"` + strings.Repeat("[", 200) + `", ` + one[1:],
			want: list("eu-west-1/prod", "role/web: entry without policies")},
	})
}

func TestTerraformPlan(t *testing.T) {
	plan := func(expressions, rest string) string {
		return `{"format_version": "1.2", "planned_values": {}, ` + rest + `"resource_changes": [
			{"address": "module.a[\"x.y\"].aws_eks_access_entry.this[0]", "mode": "managed", "type": "aws_eks_access_entry",
			 "change": {"actions": ["create"], "after": {"cluster_name": "prod", "principal_arn": "` + role + `web"},
			  "after_unknown": {"user_name": true, "kubernetes_groups": true}}},
			{"address": "aws_eks_access_policy_association.web", "mode": "managed", "type": "aws_eks_access_policy_association",
			 "change": {"actions": ["create"], "after": {"cluster_name": "prod", "principal_arn": "` + role + `web",
			  "policy_arn": "AmazonEKSViewPolicy", "access_scope": [{"type": "cluster"}]}}},
			{"address": "aws_eks_access_entry.old", "mode": "managed", "type": "aws_eks_access_entry",
			 "change": {"actions": ["delete"], "after": null}}],
			"configuration": {"provider_config": {"aws": {"expressions": {"region": {"constant_value": "eu-west-1"}}}},
			 "root_module": {"module_calls": {"a": {"module": {"resources": [{"address": "aws_eks_access_entry.this", "mode": "managed",
			  "type": "aws_eks_access_entry", "provider_config_key": "aws", "expressions": {` + expressions + `}}]}}}}}}`
	}
	held := func(name string) string {
		return fmt.Sprintf(`{"address": "aws_eks_access_entry.%s", "mode": "managed", "type": "aws_eks_access_entry",
			"values": {"cluster_name": "prod", "principal_arn": "%s%[1]s"}}`, name, role)
	}
	const computed = `"user_name": {"references": ["random_pet.a.id"]}`
	prior := `"complete": false, "prior_state": {"values": {"root_module": {"resources": [` + held("old") + "," + held("kept") + `]}}}, `
	const web, kept = "role/web: AmazonEKSViewPolicy (cluster)", "role/kept: entry without policies"
	check(t, terraform.Import, map[string]scenario{
		"what is unset is a default": {file: plan(`"user_name": {"constant_value": null}`, ""), want: list("eu-west-1/prod", web)},
		"what is computed is named":  {file: plan(computed, ""), says: list(`this\[0\]: only apply will tell its user_name;`)},
		"what is not targeted stays": {file: plan("", prior), want: list("eu-west-1/prod", kept, web), says: list("partial")},
		"a skipped entry takes its policies too": {file: plan(computed, prior), skip: true, want: list("eu-west-1/prod", kept),
			says: list("association.web: its entry")},
		"a failed plan is refused": {file: plan("", `"errored": true, `), says: list("planning failed")},
	})
}

func TestTerraformResourcesBesidesThoseOfTheProviderAWS(t *testing.T) {
	resource := func(kind, attributes string) string {
		return fmt.Sprintf(`{"mode": "managed", "type": %q, "name": "a", "instances": [{"attributes": {"secret": "hunter2", %s}}]}`,
			kind, attributes)
	}
	const view = `"policy_arn": "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"`
	entry := rawEntry("", "eu-west-1", "web") + "," + rawAssociation("", "web", "Edit")
	const web = "role/web: AmazonEKSEditPolicy (cluster)"
	imported, authMap := list("eu-west-1/prod", web), resource("kubernetes_config_map_v1_data", `"metadata": [{"name": "aws-auth"}]`)
	stack := resource("aws_cloudformation_stack", `"template_body": "Resources:\n  A:\n    Type: AWS::EKS::AccessEntry"`)
	windows := resource("aws_eks_node_group", `"cluster_name": "prod", "ami_type": "WINDOWS_CORE_2022_x86_64", "node_role_arn": "`+role+`n"`)
	check(t, terraform.Import, map[string]scenario{
		"an entry of awscc, with its policies": {
			file: rawState(entry, resource("awscc_eks_access_entry", `"cluster_name": "prod", "principal_arn": "`+role+`ops", "username": "ops",
				"access_policies": [{`+view+`, "access_scope": {"type": "namespace", "namespaces": ["a"]}}]`)),
			want: list("eu-west-1/prod", "role/ops: username ops; AmazonEKSViewPolicy (namespaces a)", web),
		},
		"aws-auth alone":   {file: rawState(authMap), says: list("gives access through aws-auth.*import aws-auth")},
		"aws-auth besides": {file: rawState(entry, authMap), want: imported, says: list(`_data.a: .*aws-auth ConfigMap`)},
		"a binding": {
			file: rawState(entry, resource("kubernetes_cluster_role_binding_v1", `"id": "x"`)), want: imported, says: list("binding_v1.a: .*binds"),
		},
		"a provider": {
			file: rawState(entry, resource("aws_eks_identity_provider_config", `"cluster_name": "prod"`)), want: imported,
			says: list("--control-plane"),
		},
		"entries in a stack fail the import": {file: rawState(entry, stack), says: list("aws_cloudformation_stack.a: it makes access entries")},
		"unless they are skipped":            {file: rawState(entry, stack), skip: true, want: imported, says: list("skipped aws_")},
		"a manifest of ACK": {
			file: rawState(entry, resource("kubectl_manifest", `"yaml_body": "kind: AccessEntry\n"`)), says: list("kubectl_manifest.a: it makes"),
		},
		"the definition of such a manifest is none": {
			file: rawState(entry, resource("kubectl_manifest", `"yaml_body": "kind: CustomResourceDefinition\nnames:\n  kind: AccessEntry"`)),
			want: imported,
		},
		"nor is a remark in a chart's values": {
			file: rawState(entry, resource("helm_release", `"values": ["# see aws eks create-access-entry"]`)), want: imported,
		},
		"a service that gets access": {
			file: rawState(entry, resource("aws_prometheus_scraper", `"source": [{"eks": []}]`)), want: imported, says: list("scraper.a: "),
		},
		"a service-linked role's policy": {
			file: rawState(rawAssociation("", "aws-service-role/batch.amazonaws.com/AWSServiceRoleForBatch", "View")),
			want: list("eu-west-1/prod", "role/aws-service-role/batch.amazonaws.com/AWSServiceRoleForBatch: AmazonEKSViewPolicy (cluster)"),
		},
		"a type that does not fit its nodes": {
			file: rawState(windows, resource("aws_eks_access_entry", `"cluster_name": "prod", "type": "EC2_LINUX", "principal_arn": "`+role+`n"`)),
			want: list("eu-west-1/prod", "role/n: type EC2_LINUX"), says: list("aws_eks_node_group.a needs an entry of type EC2_WINDOWS"),
		},
		"too many instances": {
			file: strings.Replace(rawState(entry), `"instances": [`, `"instances": [`+strings.Repeat("{},", terraform.MaxObjects), 1),
			says: list("than the limit of 200,000"),
		},
		"too many values": {
			file: rawState(resource("aws_eks_access_entry", `"kubernetes_groups": [`+strings.Repeat(`"",`, textfile.MaxValues)+`""]`)),
			says: list("more values than the limit of 2,000,000"),
		},
	})
}
