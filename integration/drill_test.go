//go:build integration

package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eventbridge"

	"eksdrift/internal/advise/doctor"
	"eksdrift/internal/model/drill"
)

func TestTheDrillAgainstTheCompiledFunctions(t *testing.T) {
	t.Parallel()
	d := deploy(t, map[string]string{"MaxMode": "enforce"})
	d.eks.IAM.Ensure(d.outputs["DrillRoleArn"])
	bin := t.TempDir()
	developer(t, "make").run(t, "build", "BIN="+bin)
	eksdrift := isolated(t, filepath.Join(bin, "eksdrift"), d.env(d.eks.Operator)...)
	eksdrift.write(t, "prod.yaml", declared)
	eksdrift.run(t, "push", "--yes", "prod.yaml")
	d.tick(t)
	d.wantTold(t, "push", "repaired missing-entry "+webDev)

	// wantHop runs a drill while the test does the part of CloudTrail and Lambda.
	wantHop := func(t *testing.T, want drill.Hop, wait string) {
		ended := make(chan result, 1)
		go func() {
			ended <- eksdrift.try(t, "doctor", "--drill", "--cluster", "prod", "--wait", wait, "-o", "json")
		}()
		eventually(t, "the drill's end", func() bool {
			d.pump(t)
			return len(ended) > 0
		})
		out := (<-ended).stdout
		if report := decode[doctor.Report](t, out).Drill; report == nil || len(report.Calls) != 5 || report.Broken != want {
			t.Errorf("want five calls and the broken hop %q in:\n%s", want, out)
		}
		if _, left := d.cluster.Entry(d.outputs["DrillRoleArn"]); left {
			t.Error("the drill's entry is still there")
		}
	}

	t.Run("it passes, and on-call gets only the test message", func(t *testing.T) {
		wantHop(t, "", "2m")
		if told := d.drain(t, d.alerts); len(told) != 1 || !strings.Contains(told[0], `"type":"test"`) {
			t.Errorf("the topic got %q", told)
		}
	})
	t.Run("with a record of another shape", func(t *testing.T) {
		d.reshape = strings.NewReplacer("requestParameters", "request", "responseElements", "response")
		wantHop(t, drill.Record, "2m")
		d.reshape = nil
	})
	t.Run("with intake denied its queue", func(t *testing.T) {
		d.intakeDenied.Store(true)
		wantHop(t, drill.Queue, "2m")
		d.intakeDenied.Store(false)
	})
	t.Run("with the rule disabled", func(t *testing.T) {
		_, err := d.events.DisableRule(t.Context(), &eventbridge.DisableRuleInput{Name: new(d.outputs["RuleName"])})
		check(t, err)
		wantHop(t, drill.Rule, "2s")
	})
	d.wantTold(t)
}
