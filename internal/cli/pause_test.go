package cli_test

import (
	"os"
	"strings"
	"testing"

	"eksdrift/internal/cli"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

func TestAPipelinePausesAndResumesUnderTheCIPolicy(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := rig.New(t.Context(), sandbox.Options{})
	must(err)
	t.Cleanup(func() { must(r.Close()) })
	text, err := os.ReadFile("../../infra/ci-policy.json")
	must(err)
	values := map[string]string{
		"ACCOUNT": r.Account, "REGION": r.Region, "STACK": sandbox.StackName, "TABLE": r.Table, "CLUSTER_ACCOUNT": r.Account,
	}
	policy, err := iamcheck.Parse([]byte(os.Expand(string(text), func(name string) string { return values[name] })))
	must(err)
	ci, prod := r.Session("ci", "run-1"), r.ClusterARN("prod")
	r.Policies.Attach(ci.ARN, policy)

	expect := func(caller gateway.Caller, code int, printed string, args ...string) {
		t.Helper()
		var out strings.Builder
		got := cli.Run(t.Context(), cli.Env{
			Args: args, Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out,
			Getenv: func(string) string { return "" }, Clock: r.Clock, AWS: new(r.Config(caller)),
		})
		if got != code || !strings.Contains(out.String(), printed) {
			t.Fatalf("%v exits %d, want %d and %q in:\n%s", args, got, code, printed, &out)
		}
	}
	expect(r.Operator, 0, "Paused repairs on every cluster", "pause")
	expect(ci, 0, "Paused repairs on prod", "pause", "--cluster", prod)
	expect(ci, 0, "Ended 1 pause. 1 pause remains:\n\nEvery cluster", "resume", "--cluster", prod)
	if denials := r.Policies.Denials(); len(denials) > 0 {
		t.Errorf("got the denials %v", denials)
	}
	expect(ci, 1, "AccessDenied", "pause")
	expect(ci, 1, "AccessDenied", "resume", "--all")
}
