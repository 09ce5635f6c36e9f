package cli_test

import (
	"strings"
	"testing"

	"eksdrift/internal/cli"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/simclock"
)

func TestImportLiveDeclaresProvidersWithoutTheirClaims(t *testing.T) {
	clock := simclock.New()
	r, err := rig.New(t.Context(), sandbox.Options{Clock: clock, Scope: sandbox.NoStack})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	r.EKS.AddCluster(ekssim.Spec{ARN: r.ClusterARN("prod")})
	cluster := r.EKS.Cluster(r.ClusterARN("prod"))
	plane := cluster.Plane()
	plane.Providers = []ekssim.Provider{{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks", GroupsClaim: "groups"}}
	cluster.SetPlane(plane)

	var stdout, stderr strings.Builder
	code := cli.Run(t.Context(), cli.Env{
		Args: []string{"import", "live", "--cluster", "prod", "--control-plane"}, Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr,
		Getenv: func(string) string { return "" }, Clock: clock, AWS: new(r.Config(r.Operator)),
	})
	const want = "  oidcProviders:\n    - name: corp\n      issuerUrl: https://id.example.com\n      clientId: eks\nentries:"
	if code != 0 || !strings.Contains(stdout.String(), want) {
		t.Errorf("got the exit code %d, and:\n%s%s", code, &stdout, &stderr)
	}
}
