//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
)

func checkDeployWithTerraform(t *testing.T, dist string) {
	hub, member := startMotoAs(t, hubAccount), startMoto(t)
	cli := awsCLI(t, hub.env)
	cli.run(t, "s3", "mb", "s3://"+releaseBucket)

	tf := terraformWith(t, append(hub.env, "TF_VAR_member_endpoint="+member.endpoint, "TF_VAR_member_account="+account))
	release := filepath.Join(tf.dir, "release")
	check(t, os.CopyFS(release, os.DirFS(dist)))
	isolated(t, "tar").run(t, "-xzf", releaseFile(dist, "infra.tar.gz"), "-C", tf.dir)
	tf.run(t, "fmt", "-check", "-diff", "infra/terraform-hub")
	tf.write(t, "main.tf", readFile(t, "testdata/hub.tf"))
	tf.run(t, "get")

	tf.run(t, "apply", "-auto-approve", "-var", "alert_email=oncall@example.com")
	tf.run(t, "plan", "-detailed-exitcode", "-var", "alert_email=oncall@example.com")

	outputs := decode[struct {
		Outputs struct {
			Key struct{ Value string }
			Hub struct{ Value map[string]string }
		}
	}](t, readFile(t, filepath.Join(tf.dir, "terraform.tfstate"))).Outputs
	for name, value := range outputs.Hub.Value {
		if value == "" {
			t.Errorf("the output %s is empty", name)
		}
	}
	checkBoundaries(t, hub, hubAccount, 6)
	checkBoundaries(t, member, account, 3)
	checkKey(t, hub, outputs.Hub.Value["table_name"], outputs.Key.Value)
	checkCode(t, cli, release)
	if tags := describeStack(t, hub).Tags; len(tags) != 1 || *tags[0].Key != "team" || *tags[0].Value != "platform" {
		t.Errorf("the stack has %d tags, want only team=platform", len(tags))
	}
	before := stackParameters(t, hub)
	if before["AlertEmail"] != "oncall@example.com" || before["DigestHour"] != "off" {
		t.Errorf("the stack has the parameters %v", before)
	}

	// The version stays while the code changes, and alert_email goes back to its default.
	check(t, os.WriteFile(releaseFile(release, "function_audit.zip"), []byte(readFile(t, releaseFile(dist, "function_intake.zip"))), 0o600))
	log := tf.run(t, "apply", "-auto-approve", "-target", "module.hub")
	checkCode(t, cli, release)
	if got := stackParameters(t, hub)["AlertEmail"]; got != "" {
		t.Errorf("AlertEmail is still %q", got)
	}
	beforeUpdate, afterUpdate, _ := strings.Cut(log, "aws_cloudformation_stack.this: Modifications complete")
	if strings.Contains(beforeUpdate, "Destroying...") || !strings.Contains(afterUpdate, "Destroying...") {
		t.Errorf("the earlier zips must go only after the update, whose rollback would need them:\n%s", log)
	}
}

func checkBoundaries(t *testing.T, m moto, id string, atLeast int) {
	t.Helper()
	api := iam.NewFromConfig(m.config)
	listed, err := api.ListRoles(t.Context(), &iam.ListRolesInput{})
	check(t, err)
	if len(listed.Roles) < atLeast {
		t.Errorf("account %s has %d roles, want at least %d", id, len(listed.Roles), atLeast)
	}
	for _, role := range listed.Roles {
		got, err := api.GetRole(t.Context(), &iam.GetRoleInput{RoleName: role.RoleName})
		check(t, err)
		boundary := got.Role.PermissionsBoundary
		if boundary == nil || aws.ToString(boundary.PermissionsBoundaryArn) != "arn:aws:iam::"+id+":policy/boundary" {
			t.Errorf("%s lacks the boundary", *role.Arn)
		}
	}
}

func checkKey(t *testing.T, m moto, table, key string) {
	t.Helper()
	for kind, keys := range map[string][]string{
		"table": {tableKey(t, m, table)}, "queues": queueKeys(t, m), "topics": topicKeys(t, m), "log groups": logGroupKeys(t, m),
	} {
		if !slices.Equal(slices.Compact(keys), []string{key}) {
			t.Errorf("the keys of the %s are %q, want %s", kind, keys, key)
		}
	}
}

func TestTheHubModuleRefusesAFolderThatIsNotOneWholeRelease(t *testing.T) {
	t.Parallel()
	tf := terraformWith(t, nil)
	folders := map[string]struct {
		versions []string
		want     string
	}{
		"none":    {nil, "holds no release"},
		"two":     {[]string{"v1", "v2"}, "holds more than one release"},
		"partial": {[]string{"v1"}, "lacks a zip"},
	}
	for name, folder := range folders {
		check(t, os.Mkdir(filepath.Join(tf.dir, name), 0o700))
		for _, version := range folder.versions {
			tf.write(t, name+"/eksdrift_"+version+"_template.yaml", "Key: eksdrift_v1_function_audit.zip\n")
		}
		tf.write(t, name+".tf", fmt.Sprintf("module %q {\n  source = %q\n  release = %[1]q\n  bucket = \"releases\"\n}\n",
			name, inCheckout(t, "infra/terraform-hub")))
	}
	tf.write(t, "two/eksdrift_v1_function_audit.zip", "")
	tf.run(t, "get")
	got := tf.try(t, "validate").stderr
	for name, folder := range folders {
		if strings.Count(got, folder.want) != 1 {
			t.Errorf("want %q once, for the folder %s, in:\n%s", folder.want, name, got)
		}
	}
}

func stackParameters(t *testing.T, m moto) map[string]string {
	t.Helper()
	parameters := map[string]string{}
	for _, p := range describeStack(t, m).Parameters {
		parameters[*p.ParameterKey] = *p.ParameterValue
	}
	return parameters
}

func describeStack(t *testing.T, m moto) types.Stack {
	t.Helper()
	described, err := cloudformation.NewFromConfig(m.config).DescribeStacks(t.Context(),
		&cloudformation.DescribeStacksInput{StackName: new("eksdrift")})
	check(t, err)
	return described.Stacks[0]
}
