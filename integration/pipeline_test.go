//go:build integration

package integration

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/simclock"
)

const (
	pipelineRole = roles + "terraform-ci"
	dataDev      = roles + "data-dev"
)

// applied returns Terraform's entries, in which data-dev may edit those namespaces.
func applied(namespaces ...string) []*access.Entry {
	return []*access.Entry{
		{Principal: webDev, Groups: []string{"developers"}, Policies: map[access.Policy]access.Scope{editPolicy: access.Namespaces("web")}},
		{Principal: dataDev, Policies: map[access.Policy]access.Scope{editPolicy: access.Namespaces(namespaces...)}},
	}
}

func configuration(entries []*access.Entry) string {
	var blocks []string
	for _, entry := range entries {
		blocks = append(blocks, hcl.Entry(prod, entry))
	}
	return hcl.Join(blocks...)
}

// pipelineSource is applied as desired state.
func pipelineSource(namespaces string) string {
	return `apiVersion: eksdrift/v1
cluster: ` + prod + `
source: pipeline
entries:
  - {principal: "` + webDev + `", groups: [developers], policies: [{name: AmazonEKSEditPolicy, namespaces: [web]}]}
  - {principal: "` + dataDev + `", policies: [{name: AmazonEKSEditPolicy, namespaces: [` + namespaces + `]}]}
`
}

func platformSource(trusted, groups string) string {
	return `apiVersion: eksdrift/v1
cluster: ` + prod + `
source: platform
settings: {mode: enforce, trustedWriters: [` + trusted + `]}
entries:
  - {principal: "` + admin + `", groups: [` + groups + `], policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]}
`
}

// interfere is all that happens while Terraform has deleted an entry and not yet created it:
// an audit and another source's push before its events arrive, and then more than `settle`.
func interfere(ctx context.Context, r *rig.Rig, trusted string) error {
	late := r.TakeEvents()
	if len(late) == 0 {
		return errors.New("the apply has left no event to delay")
	}
	request := fmt.Sprintf(`{"version":1,"cluster":%q}`, prod)
	audit, err := r.Invoke(ctx, "audit", fmt.Appendf(nil, `{"Records":[{"messageId":"audit","body":%q}]}`, request))
	err = errors.Join(err, audit.Err, r.Settle(ctx), r.Push(ctx, platformSource(trusted, "operators")), r.Advance(ctx, 4*time.Minute))
	state, loadErr := r.Store.Load(ctx, prod)
	if loadErr == nil && len(state.Ledger.Findings()) == 0 {
		loadErr = errors.New("the audit did not find the entry missing")
	}
	return errors.Join(err, loadErr, r.Deliver(ctx, late...), r.Advance(ctx, 6*time.Minute))
}

// racedApply has Terraform replace web-dev's entry and change data-dev's scope under
// interference, and counts the conflicts that EKS answers it with.
func racedApply(t *testing.T, trusted string) (r *rig.Rig, tf program, apply result, conflicts int32) {
	t.Helper()
	ctx := t.Context()
	r, _ = startRig(t, sandbox.Options{Clock: simclock.New(), Parameters: map[string]string{"MaxMode": "enforce"}})
	r.IAM.Ensure(dataDev)
	tf = terraform(t, r, r.Session("terraform-ci", "pipeline"))
	tf.write(t, "main.tf", configuration(applied("data")))
	tf.run(t, "apply", "-auto-approve")
	check(t, r.Push(ctx, pipelineSource("data")))
	check(t, r.Push(ctx, platformSource(trusted, "")))
	check(t, r.Advance(ctx, 10*time.Minute))

	var refused atomic.Int32
	interfered := make(chan error, 1)
	r.Gateway.SetHook(func(c *gateway.Call, serve func() error) error {
		if c.Caller.ARN != pipelineRole {
			return nil
		}
		if c.Action == "CreateAccessEntry" && len(interfered) == 0 {
			interfered <- interfere(ctx, r, trusted)
		}
		err := serve()
		if refusal, ok := errors.AsType[*gateway.Error](err); ok && refusal.Status == http.StatusConflict {
			refused.Add(1)
		}
		return err
	})
	tf.write(t, "main.tf", configuration(applied("data", "reports")))
	entry, association := hcl.Resource{Cluster: prod, Principal: webDev}, hcl.Resource{Cluster: prod, Principal: webDev, Policy: editPolicy}
	apply = tf.try(t, "apply", "-auto-approve", "-parallelism=1", "-replace="+entry.Address(), "-replace="+association.Address())
	r.Gateway.SetHook(nil)
	if len(interfered) == 0 {
		t.Fatalf("Terraform created no entry:\n%s%s", apply.stdout, apply.stderr)
	}
	check(t, <-interfered)
	return r, tf, apply, refused.Load()
}

func TestTerraformAsATrustedWriterNeverSeesAConflict(t *testing.T) {
	t.Parallel()
	r, tf, apply, conflicts := racedApply(t, `"`+pipelineRole+`"`)
	if apply.exit != 0 || conflicts > 0 {
		t.Fatalf("the apply exits %d after %d conflicts:\n%s", apply.exit, conflicts, apply.stderr)
	}
	check(t, r.Advance(t.Context(), 2*time.Minute))
	check(t, r.Push(t.Context(), pipelineSource("data, reports")))
	check(t, r.Advance(t.Context(), 40*time.Minute))
	tf.run(t, "plan", "-detailed-exitcode")

	// The other source's push was repaired meanwhile, so eksdrift was at work, and on nothing else.
	for action, want := range map[string]int{
		"UpdateAccessEntry": 1, "CreateAccessEntry": 0, "AssociateAccessPolicy": 0, "DisassociateAccessPolicy": 0, "DeleteAccessEntry": 0,
	} {
		if got := r.Gateway.Count(gateway.Tally{Function: "reconcile", Action: action}); got != want {
			t.Errorf("eksdrift called %s %d times, want %d", action, got, want)
		}
	}
}

func TestTerraformAsAStrangerSeesAConflict(t *testing.T) {
	t.Parallel()
	if _, _, apply, conflicts := racedApply(t, ""); conflicts == 0 || !strings.Contains(apply.stderr, "StatusCode: 409") {
		t.Errorf("the apply exits %d after %d conflicts, want it to fail with a 409:\n%s", apply.exit, conflicts, apply.stderr)
	}
}

func TestTerraformAdoptsRenderedEntriesUnchanged(t *testing.T) {
	t.Parallel()
	r, _ := startRig(t, sandbox.Options{})
	const odd = `a${b}%{c}$${d}%%{e}$%{f}"\é`
	entry := applied()[0].WithIdentity("dev:{{SessionName}}", []string{"developers"})
	console := r.Console(prod)
	check(t, console.Create(t.Context(), *entry.Bare()))
	check(t, console.Associate(t.Context(), webDev, access.Policy(editPolicy).Name(), "web"))

	self, association := hcl.Resource{Cluster: prod, Principal: webDev}, hcl.Resource{Cluster: prod, Principal: webDev, Policy: editPolicy}
	tf := terraform(t, r, r.Session("terraform-ci", "pipeline"))
	tf.write(t, "main.tf", hcl.Join(hcl.Entry(prod, entry), hcl.Import(self.Address(), self), hcl.Import(association.Address(), association),
		"output \"odd\" {\n  value = "+hcl.Quote(odd)+"\n}\n"))
	tf.run(t, "fmt", "-check", "-diff")
	if out := tf.run(t, "apply", "-auto-approve"); !strings.Contains(out, "2 imported, 0 added, 0 changed, 0 destroyed") {
		t.Errorf("the import is not all that happened:\n%s", out)
	}
	if got := tf.run(t, "output", "-raw", "odd"); got != odd {
		t.Errorf("Terraform reads %q as %q", odd, got)
	}
}
