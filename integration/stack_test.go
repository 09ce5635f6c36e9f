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

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/eventsim"
)

// The steps share one deployment, and each builds on the one before.
func TestDeployedStack(t *testing.T) {
	t.Parallel()
	d := deploy(t, map[string]string{"MaxMode": "repair"})
	bin := t.TempDir()
	developer(t, "make").run(t, "build", "BIN="+bin)
	eksdrift := isolated(t, filepath.Join(bin, "eksdrift"), d.env(d.eks.Operator)...)
	d.tick(t)

	step := func(name string, test func(*testing.T)) {
		if !t.Run(name, test) {
			t.FailNow()
		}
	}

	step("a push is announced and applied", func(t *testing.T) {
		eksdrift.write(t, "prod.yaml", declared)
		eksdrift.run(t, "push", "--yes", "prod.yaml")
		d.tick(t)
		if !mayEditWeb(d.cluster) {
			t.Error("web-dev did not get its declared access")
		}
		d.wantTold(t, "push", "repaired missing-entry "+webDev)
		eksdrift.run(t, "plan")
	})

	step("a removed association comes back on its event alone", func(t *testing.T) {
		awsCLI(t, d.env(d.eks.Session("developer", "web-team"))).run(t, entryCommand("disassociate-access-policy", "--policy-arn", editPolicy)...)
		if mayEditWeb(d.cluster) {
			t.Fatal("the AWS CLI removed nothing")
		}
		d.pump(t)
		if !mayEditWeb(d.cluster) {
			t.Error("the association did not come back")
		}
		if told := d.wantTold(t, "repaired missing-association "+webDev); !strings.Contains(told, "web-team") {
			t.Errorf("the alert does not say who did it:\n%s", told)
		}
	})

	step("a scheduled audit finds what no event announced", func(t *testing.T) {
		const stranger = roles + "stranger"
		d.createRole(t, stranger)
		added := time.Now()
		d.cluster.PutEntry(ekssim.Entry{Principal: stranger, Policies: []ekssim.Association{ekssim.Policy(adminPolicy)}, Created: added})
		store := table.New(d.moto.config, d.outputs["TableName"], clock.System{})
		bringAuditForward(t, store)
		eventually(t, "an audit has run and on-call is told", func() bool {
			d.tick(t)
			state, err := store.Load(t.Context(), prod)
			check(t, err)
			records := state.Ledger.Findings()
			return state.Audit.Started.After(added) && len(records) > 0 && records[0].Told != nil
		})
		d.wantTold(t, "open undeclared-entry "+stranger)
		if _, ok := d.cluster.Entry(stranger); !ok {
			t.Error("an entry was deleted at MaxMode=repair")
		}
	})

	step("the rule passes every call that intake reads, and no other", func(t *testing.T) {
		for _, call := range append(access.Calls(), "DescribeAccessEntry", "TagResource") {
			detail := fmt.Appendf(nil, `{"eventSource": "eks.amazonaws.com", "eventName": %q}`, call)
			d.put(t, eventsim.Event{Source: "aws.eks", DetailType: "AWS API Call via CloudTrail", Detail: detail})
			if got, want := len(d.drain(t, d.ruleQueue)) == 1, slices.Contains(access.Calls(), call); got != want {
				t.Errorf("%s passes: %t, want %t", call, got, want)
			}
		}
	})
}

// bringAuditForward saves the wait for the cluster's turn.
func bringAuditForward(t *testing.T, store *table.Store) {
	t.Helper()
	state, err := store.Load(t.Context(), prod)
	check(t, err)
	tx := store.Begin(state)
	tx.Schedule(table.TaskAudit, time.Now())
	check(t, tx.Commit(t.Context()))
}

// wantTold checks all that has reached the topic's subscriber and the bus since it was last
// called, and returns the alerts' text.
func (d *deployment) wantTold(t *testing.T, want ...string) string {
	t.Helper()
	var alerts, outcomes []string
	bodies := d.drain(t, d.alerts)
	for _, body := range bodies {
		alerts = append(alerts, gist(decode[message.Message](t, body))...)
	}
	for _, body := range d.drain(t, d.outcomes) {
		outcomes = append(outcomes, gist(decode[struct{ Detail message.Message }](t, body).Detail)...)
	}
	if diff := cmp.Diff(want, alerts); diff != "" {
		t.Errorf("alerts (-want +got):\n%s%s", diff, bodies)
	}
	if diff := cmp.Diff(want, outcomes); diff != "" {
		t.Errorf("outcome events (-want +got):\n%s", diff)
	}
	return strings.Join(bodies, "\n")
}

func gist(m message.Message) []string {
	if m.Type != alert.Findings {
		return []string{string(m.Type)}
	}
	var lines []string
	for _, item := range m.Findings {
		lines = append(lines, fmt.Sprintf("%s %s %s", item.Status, item.Kind, item.Principal))
	}
	return lines
}
