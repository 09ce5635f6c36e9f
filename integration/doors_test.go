//go:build integration

package integration

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
)

// The steps share one deployment, and each builds on the one before.
func TestTheCompiledAuditReadsARealAPIServer(t *testing.T) {
	t.Parallel()
	d := deploy(t, map[string]string{"MaxMode": "alert", "ReadKubernetes": "on"})
	d.cluster.SetAuthenticationMode(ekssim.APIAndConfigMap)
	server := startAPIServer(t, d.eks, d.cluster)
	server.setAWSAuth(t, map[string]string{"mapRoles": "[]"})
	// The function's role has the reader's group, and nothing else.
	reader := d.outputs["AuditRoleArn"]
	for _, f := range d.functions {
		if f.Role == reader {
			server.introduce(gateway.Caller{ARN: f.Role, Session: f.FunctionName})
		}
	}
	d.cluster.PutEntry(ekssim.Entry{Principal: reader, Groups: []string{"eksdrift-readers"}, Created: time.Now()})

	bin, store := t.TempDir(), table.New(d.moto.config, d.outputs["TableName"], clock.System{})
	developer(t, "make").run(t, "build", "BIN="+bin)
	eksdrift := isolated(t, filepath.Join(bin, "eksdrift"), d.env(d.eks.Operator)...)
	d.tick(t)
	eksdrift.write(t, "prod.yaml", eksdrift.run(t, "import", "live", "--cluster", "prod"))
	eksdrift.run(t, "push", "--yes", "prod.yaml")
	eventually(t, "an audit has read aws-auth and RBAC", func() bool {
		d.tick(t)
		state, err := store.Load(t.Context(), prod)
		check(t, err)
		if failure := state.Doors.Tracks[effective.RBACPart].Failure; failure != nil {
			t.Fatal(failure.Reason)
		}
		return state.Doors.Holders != nil && state.Doors.Mappings != nil
	})
	d.tick(t)
	d.wantTold(t, "push")

	server.kubectl.run(t, "create", "clusterrolebinding", "eks:node-helper", "--clusterrole=cluster-admin", "--user=mallory")
	bringAuditForward(t, store)
	bound := d.awaitFinding(t, "open rbac-access")
	if bound.Name != "User/mallory" || bound.Severity != drift.Critical || bound.Cause.Kind != drift.UnknownCause {
		t.Errorf("the alert is %+v", bound)
	}

	server.setAWSAuth(t, map[string]string{"mapRoles": "- {rolearn: '" + webDev + "', username: web, groups: ['system:masters']}"})
	bringAuditForward(t, store)
	if mapped := d.awaitFinding(t, "open aws-auth-access"); mapped.Name != webDev || mapped.Severity != drift.Critical {
		t.Errorf("the alert is %+v", mapped)
	}
	answer := eksdrift.run(t, "who-can", "get", "secrets", "--all")
	backDoor := webDev + "\n      aws-auth mapRoles[0] > group system:masters"
	for _, want := range []string{backDoor, "mallory\n", "Kubernetes's own controllers: "} {
		if !strings.Contains(answer, want) || strings.Contains(answer, "Service accounts:") {
			t.Errorf("who-can does not say %q, or has not folded every controller:\n%s", want, answer)
		}
	}

	// The alert's command opens the right binding, here in an editor that takes the subject out.
	shell := isolated(t, "/bin/sh", "PATH="+tool(t, "kubernetes/bin")+":/usr/bin:/bin",
		"KUBECONFIG="+filepath.Join(server.kubectl.dir, "config"), "KUBE_EDITOR=sed -i /^subjects:/,$d")
	shell.run(t, "-c", bound.Next[0].Command)
	bringAuditForward(t, store)
	if closed := d.awaitFinding(t, "resolved rbac-access"); closed.ID != bound.ID {
		t.Errorf("finding %s was closed, and not %s", closed.ID, bound.ID)
	}
}
