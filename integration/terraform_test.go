//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"testing"

	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// The provider takes its endpoint, region and credentials from the environment.
const providerConfig = `terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  skip_metadata_api_check = true
}
`

// terraform returns Terraform in an initialised folder, acting on a rig as caller. Write its
// configuration with write.
func terraform(t *testing.T, r *rig.Rig, caller gateway.Caller) program {
	t.Helper()
	return terraformWith(t, r.EnvFor(caller))
}

// terraformWith is terraform for whatever env points at.
func terraformWith(t *testing.T, env []string) program {
	t.Helper()
	tf := isolated(t, tool(t, "terraform/bin/terraform"), env...)
	tf.env = append(tf.env, "TF_CLI_CONFIG_FILE="+filepath.Join(tf.dir, "terraformrc"),
		"CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color")
	tf.write(t, "terraformrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n",
		tool(t, "terraform/plugins")))
	tf.write(t, "provider.tf", providerConfig)
	tf.run(t, "init")
	return tf
}

func TestTerraformSeesNoChangesAfterARepair(t *testing.T) {
	t.Parallel()
	r, cluster := startRig(t, sandbox.Options{Parameters: map[string]string{"MaxMode": "repair"}})
	tf := terraform(t, r, r.Session("terraform-ci", "pipeline"))
	tf.write(t, "main.tf", readFile(t, "testdata/web-dev.tf"))
	tf.run(t, "apply", "-auto-approve")
	check(t, r.Push(t.Context(), declared))
	check(t, r.Tick(t.Context()))
	check(t, r.Settle(t.Context()))
	if writes := r.Gateway.Count(gateway.Tally{Service: "eks", Action: "AssociateAccessPolicy"}); writes != 1 {
		t.Fatalf("%d associations were made, want only Terraform's", writes)
	}

	awsCLI(t, r.EnvFor(r.Session("developer", "web-team"))).run(t, entryCommand("disassociate-access-policy", "--policy-arn", editPolicy)...)
	const hasChanges = 2
	tf.expect(t, hasChanges, "plan", "-detailed-exitcode")

	check(t, r.Settle(t.Context()))
	if !mayEditWeb(cluster) {
		t.Fatal("the association did not come back")
	}
	tf.run(t, "plan", "-detailed-exitcode")
}
