//go:build integration

package integration

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const releaseBucket = "releases"

// checkSameStack compares both templates after the transform, which gives their functions the same code.
// With the same logical ids and properties, a release updates a stack that SAM made and replaces nothing.
func checkSameStack(t *testing.T, dist string) {
	type stack struct {
		Resources map[string]struct {
			Type, Condition, DeletionPolicy, UpdateReplacePolicy string
			DependsOn, Properties                                any
		}
		Parameters, Rules, Conditions, Outputs map[string]any
	}
	want := decode[stack](t, transform(t, inCheckout(t, "template.yaml")))
	got := decode[stack](t, transform(t, releaseFile(dist, "template.yaml")))
	delete(got.Parameters, "CodeBucket")
	delete(got.Parameters, "CodePrefix")
	delete(got.Parameters, "ParametersDigest")
	delete(got.Conditions, "HasParametersDigest")
	delete(got.Outputs, "ParametersDigest")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-template.yaml +the release's:\n%s", diff)
	}
}

func checkDeployWithTheCLI(t *testing.T, dist string) {
	m := startMoto(t)
	// The template's URL begins with this endpoint. moto looks it up in its own S3, and finds the bucket only if the host is localhost.
	cli := awsCLI(t, append(m.env, "AWS_ENDPOINT_URL_S3="+strings.Replace(m.endpoint, "127.0.0.1", "localhost", 1)))
	cli.run(t, "s3", "mb", "s3://"+releaseBucket)
	cli.run(t, "s3", "cp", dist, "s3://"+releaseBucket+"/eksdrift/", "--recursive", "--exclude", "*", "--include", "*_function_*.zip")
	cli.run(t, "cloudformation", "deploy", "--stack-name", "eksdrift", "--template-file", releaseFile(dist, "template.yaml"),
		"--s3-bucket", releaseBucket, "--capabilities", "CAPABILITY_IAM", "--parameter-overrides", "CodeBucket="+releaseBucket)
	checkCode(t, cli, dist)
}

// checkCode fails unless each function of the stack runs the zip of its own name.
func checkCode(t *testing.T, cli program, dist string) {
	t.Helper()
	functions := decode[struct {
		Functions []struct{ FunctionName, CodeSha256 string }
	}](t, cli.run(t, "lambda", "list-functions")).Functions
	if len(functions) == 0 {
		t.Error("the stack has no function")
	}
	for _, function := range functions {
		name, _, _ := strings.Cut(strings.TrimPrefix(function.FunctionName, "eksdrift-"), "Function")
		sum := sha256.Sum256([]byte(readFile(t, releaseFile(dist, "function_"+strings.ToLower(name)+".zip"))))
		if function.CodeSha256 != base64.StdEncoding.EncodeToString(sum[:]) {
			t.Errorf("%s does not run its zip", function.FunctionName)
		}
	}
}
