//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"eksdrift/internal/cli"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// command runs eksdrift in this process, fails unless it ends with that exit code, and returns its stdout.
func command(t *testing.T, r *rig.Rig, exit int, stdin string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	code := cli.Run(t.Context(), cli.Env{
		Args: args, Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr,
		Getenv: func(string) string { return "" }, Clock: r.Clock, AWS: new(r.Config(r.Operator)),
	})
	if code != exit {
		t.Fatalf("eksdrift %s: exit %d, want %d\n%s%s", strings.Join(args, " "), code, exit, &stdout, &stderr)
	}
	return stdout.String()
}

// preflight plans, and returns the blocks that preflight prints for the plan with all of its report.
func preflight(t *testing.T, r *rig.Rig, tf program, exit int) (blocks, report string) {
	t.Helper()
	tf.run(t, "plan", "-out", "tfplan")
	report = command(t, r, exit, tf.run(t, "show", "-json", "tfplan"), "preflight", "-", "-o", "json")
	for _, problem := range decode[view.Preflight](t, report).Clusters[0].Problems {
		blocks += problem.Terraform
	}
	return blocks, report
}

func applyConflicts(t *testing.T, tf program) {
	t.Helper()
	if got := tf.try(t, "apply", "tfplan"); got.exit != 1 || !strings.Contains(got.stderr, "ResourceInUseException") {
		t.Fatalf("the apply did not fail with 409: exit %d\n%s%s", got.exit, got.stdout, got.stderr)
	}
}

func TestCaseAPreflightPredictsThe409AndItsImportBlockAvoidsIt(t *testing.T) {
	t.Parallel()
	r, cluster := startRig(t, sandbox.Options{Scope: sandbox.NoStack})
	tf := terraform(t, r, r.Operator)
	tf.write(t, "main.tf", readFile(t, "testdata/existing-admin.tf"))

	blocks, report := preflight(t, r, tf, 2)
	if !strings.Contains(report, `"entry-exists"`) || !strings.Contains(report, `"no-policy"`) {
		t.Fatalf("the 409 and the entry left without its policy were not both predicted:\n%s", report)
	}
	applyConflicts(t, tf)
	if entry, created := cluster.Entry(webDev); !created || len(entry.Policies) > 0 {
		t.Fatalf("web-dev was not left with a bare entry: %+v", entry)
	}

	tf.write(t, "imports.tf", blocks)
	preflight(t, r, tf, 0)
	tf.run(t, "apply", "tfplan")
	if entry, _ := cluster.Entry(webDev); len(entry.Policies) != 1 {
		t.Errorf("web-dev did not get its policy: %+v", entry)
	}
}

func TestCaseBTheMovedBlocksEndTheReplacementOfTheCreatorsEntry(t *testing.T) {
	t.Parallel()
	r, cluster := startRig(t, sandbox.Options{Scope: sandbox.NoStack})
	tf := terraform(t, r, r.Operator)
	check(t, os.Mkdir(filepath.Join(tf.dir, "eks"), 0o700))
	tf.write(t, "eks/main.tf", readFile(t, "testdata/creator-module.tf"))
	module := func(settings string) {
		tf.write(t, "main.tf", "module \"eks\" {\n  source = \"./eks\"\n"+settings+"\n}\n")
	}
	module(`revision = 1`)
	tf.run(t, "get")
	tf.run(t, "apply", "-auto-approve")

	module(`revision = 2`)
	blocks, report := preflight(t, r, tf, 2)
	applyConflicts(t, tf)
	if entry, _ := cluster.Entry(webDev); len(entry.Policies) > 0 || !strings.Contains(report, `"no-policy"`) {
		t.Fatalf("the failed apply left %+v, after this prediction:\n%s", entry, report)
	}

	module("revision = 2\nenable_cluster_creator_admin_permissions = false")
	tf.write(t, "access.tf", blocks)
	writes := len(r.EKS.Writes())
	preflight(t, r, tf, 0)
	tf.run(t, "apply", "tfplan")
	if entry, _ := cluster.Entry(webDev); len(r.EKS.Writes()) != writes+1 || len(entry.Policies) != 1 {
		t.Errorf("the apply made %d writes and left %+v, want only the lost policy back", len(r.EKS.Writes())-writes, entry)
	}
}

func TestTerraformAdoptsWhatMigratePrintsWithoutAWrite(t *testing.T) {
	t.Parallel()
	r, _ := startRig(t, sandbox.Options{Scope: sandbox.NoStack})
	r.IAM.Ensure(roles + "karpenter")
	r.EKS.AddCluster(ekssim.Spec{ARN: r.ClusterARN("legacy"), AuthenticationMode: "API_AND_CONFIG_MAP", Creator: roles + "platform-admin"})
	const awsAuth = `data:
  mapRoles: |
    - {rolearn: "` + webDev + `", username: "dev:{{SessionName}}", groups: [developers, "system:masters"]}
    - {rolearn: "` + roles + `karpenter", username: "system:node:{{EC2PrivateDNSName}}", groups: ["system:nodes"]}
`
	tf := terraform(t, r, r.Operator)
	tf.write(t, "main.tf", command(t, r, 0, awsAuth, "migrate", "--cluster", "legacy", "--aws-auth", "-", "--yes"))
	writes := len(r.EKS.Writes())

	preflight(t, r, tf, 0)
	applied := tf.run(t, "apply", "tfplan")
	if !strings.Contains(applied, "5 imported, 0 added, 0 changed, 0 destroyed") || len(r.EKS.Writes()) != writes {
		t.Errorf("Terraform did more than import:\n%s", applied)
	}
}

func TestPreflightFollowsTerraformsOwnReferencesThroughModules(t *testing.T) {
	t.Parallel()
	r, _ := startRig(t, sandbox.Options{Scope: sandbox.NoStack})
	tf := terraform(t, r, r.Operator)
	check(t, os.CopyFS(tf.dir, os.DirFS("testdata/references")))
	tf.run(t, "get")

	_, report := preflight(t, r, tf, 2)
	result := decode[view.Preflight](t, report)
	got := result.Unchecked
	for _, cluster := range result.Clusters {
		for _, problem := range slices.Concat(cluster.Problems, cluster.Warnings) {
			got = append(got, fmt.Sprintf("%s %s %s", problem.Kind, problem.Address, problem.Principal.Resource()))
		}
	}
	want := []string{
		"terraform_data.script: it makes access entries in a form that eksdrift does not read",
		"authentication-mode aws_eks_access_entry.lab role/teams/team-a",
		"made-by-eks aws_eks_access_entry.managed ",
		`no-policy aws_eks_access_entry.team["b"] role/teams/team-b`,
		"unordered aws_eks_access_policy_association.early role/teams/team-a",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s\nin %s", strings.Join(got, "\n"), strings.Join(want, "\n"), report)
	}
}
