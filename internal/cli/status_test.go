package cli_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/cli"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

func TestOrdersAreShownAndStayText(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	r, err := rig.New(ctx, sandbox.Options{InMemory: true})
	check(err)
	t.Cleanup(func() { _ = r.Close() })
	now, cluster := r.Clock.Now(), access.ClusterARN(r.ClusterARN("prod"))
	role := func(name string) access.Principal { return access.Principal(r.RoleARN(name)) }
	order := control.Signature{By: "oncall", Reason: "a\x1b[2J\nb\u202e", At: now}

	state, err := r.Store.Load(ctx, cluster)
	check(err)
	state.Ledger.Principals = map[access.Principal]*ledger.Memory{role("fought"): {Fight: &ledger.Fight{Since: now, Next: now.Add(time.Hour)}}}
	tx := r.Store.Begin(state)
	tx.Register()
	tx.SaveLedger(state.Ledger)
	tx.SetControls(control.Controls{
		Pauses: control.Pauses{
			{Signature: control.Signature{By: "lapsed"}, Until: now.Add(-time.Hour)},
			{Signature: order, Until: now.Add(time.Hour)},
		},
		Grants: []control.Grant{
			{
				Signature: order, Principal: role("guest"), Policy: access.AdminPolicy.In("aws"),
				Scope: access.ClusterScope(), Until: now.Add(3 * time.Hour),
			},
		},
		Revocations: map[access.Principal]control.Signature{role("leaver"): order},
		Overrides:   map[access.Principal]control.Override{role("kept"): {Signature: order}},
		AuthMode:    &control.ModeOverride{Signature: order, Mode: access.AuthAPI},
	})
	check(tx.Commit(ctx))
	tx = r.Store.BeginStack(state.Stack)
	tx.SetControls(control.Controls{Pauses: control.Pauses{{Signature: order, Until: now.Add(5 * time.Hour)}}})
	tx.Log(journal.Record{ID: journal.NewID(now), Kind: journal.Order, Time: now, By: order.By, Summary: "paused", Reason: order.Reason})
	check(tx.Commit(ctx))

	for command, wanted := range map[string][]string{
		"status": {
			"Every cluster\n  paused    until 2026-03-02 14:00:00Z (in 5h)",
			"paused    until 2026-03-02 10:00:00Z", `by oncall, 0s ago: a\x1b[2J\nb\u202e`,
			"role/guest: AmazonEKSAdminPolicy (cluster), which expires in 3h", "revoked   " + r.RoleARN("leaver"),
			"role/kept: no entry", "accepted  authentication mode API", "fight     " + r.RoleARN("fought"),
		},
		"status -o json": {`"pauses"`, `"grants"`, `"revocations"`, `"overrides"`, `"fights"`},
		"history --cluster " + r.ClusterARN("prod"): {"every cluster  order: paused"},
		"history -o json": {`"summary": "paused"`},
	} {
		t.Run(command, func(t *testing.T) {
			var out strings.Builder
			code := cli.Run(ctx, cli.Env{
				Args: strings.Fields(command), Stdout: &out, Stderr: &out,
				Getenv: func(string) string { return "" }, Clock: r.Clock, AWS: new(r.Config(r.Operator)),
			})
			if code != 0 || strings.ContainsAny(out.String(), "\x1b\u202e") || strings.Contains(out.String(), "lapsed") {
				t.Errorf("got %d and %q", code, out.String())
			}
			for _, want := range wanted {
				if !strings.Contains(out.String(), want) {
					t.Errorf("%q is missing from:\n%s", want, &out)
				}
			}
		})
	}
}
