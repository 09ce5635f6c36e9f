//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/format/message"
	"eksdrift/internal/sim/ekssim"
)

const declaredPlane = `apiVersion: eksdrift/v1
cluster: ` + prod + `
settings: {mode: repair, settle: 1s}
controlPlane:
  endpoint: {public: true, private: true, publicCidrs: [192.0.2.0/24, 198.51.100.0/24]}
  logging: [audit, authenticator]
  deletionProtection: true
  oidcProviders: [{name: corp, issuerUrl: "https://id.example.com", clientId: eks}]
entries:
  - principal: ` + admin + `
    policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]
`

// The steps share one deployment, and each must leave the control plane as it found it.
func TestAnAlertsOwnCommandPutsTheControlPlaneBack(t *testing.T) {
	t.Parallel()
	right := ekssim.Plane{
		Endpoint: ekssim.Endpoint{Public: true, Private: true, Blocks: []string{"192.0.2.0/24", "198.51.100.0/24"}},
		Logs:     []string{"audit", "authenticator"}, DeletionProtection: true,
		Providers: []ekssim.Provider{{
			Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks",
			GroupsClaim: "groups", GroupsPrefix: "corp:", RequiredClaims: map[string]string{"team": "ops' $HOME; night"},
		}},
	}
	d := deploy(t, map[string]string{"MaxMode": "repair"})
	d.cluster.SetPlane(right)
	d.eks.EKS.SetUpdateTime(time.Millisecond)
	bin := t.TempDir()
	developer(t, "make").run(t, "build", "BIN="+bin)
	eksdrift := isolated(t, filepath.Join(bin, "eksdrift"), d.env(d.eks.Operator)...)
	d.tick(t)
	eksdrift.write(t, "prod.yaml", declaredPlane)
	eksdrift.run(t, "push", "--yes", "prod.yaml")
	d.tick(t)
	d.wantTold(t, "push")

	console := awsCLI(t, d.env(d.eks.Session("developer", "web-team")))
	shell := isolated(t, "/bin/sh", append(d.env(d.eks.Session("oncall", "pager")), "PATH="+tool(t, "awscli/bin"))...)
	const update = "update-cluster-config --name prod "
	for _, step := range []struct{ name, kind, edit string }{
		{"an opened endpoint", "endpoint-access", update + "--resources-vpc-config publicAccessCidrs=0.0.0.0/0"},
		{"logs turned off", "logging", update + `--logging {"clusterLogging":[{"types":["audit","authenticator"],"enabled":false}]}`},
		{"protection turned off", "deletion-protection", update + "--no-deletion-protection"},
		{
			"an added provider", "oidc-provider", "associate-identity-provider-config --cluster-name prod " +
				"--oidc identityProviderConfigName=other,issuerUrl=https://id.example.net,clientId=eks",
		},
		{
			"a removed provider", "oidc-provider",
			"disassociate-identity-provider-config --cluster-name prod --identity-provider-config type=oidc,name=corp",
		},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			console.run(t, strings.Fields("eks "+step.edit)...)
			found := d.awaitFinding(t, "open "+step.kind)
			if cause := found.Cause.Change; cause == nil || !strings.HasSuffix(cause.Actor.ARN, "/web-team") {
				t.Errorf("the alert does not say who did it: %+v", found.Cause)
			}
			eksdrift.expect(t, 2, "plan")

			at := slices.IndexFunc(found.Next, func(c message.Command) bool { return strings.HasPrefix(c.Command, "aws eks ") })
			if at < 0 {
				t.Fatalf("the alert has no AWS command: %+v", found.Next)
			}
			t.Log(found.Next[at].Command)
			shell.run(t, "-c", found.Next[at].Command)
			if closed := d.awaitFinding(t, "resolved "+step.kind); closed.ID != found.ID {
				t.Errorf("finding %s was closed, and not %s", closed.ID, found.ID)
			}
			if diff := cmp.Diff(right, d.cluster.Plane()); diff != "" {
				t.Errorf("the control plane (-before +after):\n%s", diff)
			}
			eksdrift.run(t, "plan")
		})
		if !passed {
			t.FailNow()
		}
	}
}

// awaitFinding runs the stack until on-call gets a message, which must hold one finding of that status and kind.
func (d *deployment) awaitFinding(t *testing.T, want string) message.Item {
	t.Helper()
	var items []message.Item
	eventually(t, "on-call is told "+want, func() bool {
		d.tick(t)
		for _, body := range d.drain(t, d.alerts) {
			items = append(items, decode[message.Message](t, body).Findings...)
		}
		return len(items) > 0
	})
	if len(items) != 1 || fmt.Sprint(items[0].Status, " ", items[0].Kind) != want {
		t.Fatalf("on-call was told %+v, want only %s", items, want)
	}
	return items[0]
}
