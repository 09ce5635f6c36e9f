package health_test

import (
	"testing"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestAStandingClaimsNoMoreThanWasReadAndJudged(t *testing.T) {
	own, none := desired.Stored{Cluster: prod, Documents: []desired.Document{{}}}, desired.Stored{Cluster: prod}
	baseline := desired.Stored{Cluster: prod, Baselines: []desired.Stored{own}}
	good := plan.Audit{Started: minute(-5), State: plan.Clean}
	failed := plan.Audit{Started: minute(-5), State: plan.Unknown, Reason: "denied"}
	suspicious := plan.Audit{Started: minute(-5), State: plan.Drift, HasSuspects: true}
	for name, c := range map[string]struct {
		stored desired.Stored
		audit  plan.Audit
		outage bool
		want   health.Standing
		doubt  string
	}{
		"a source of its own, read whole":   {stored: own, audit: good, want: health.Clean},
		"only a baseline, read whole":       {stored: baseline, audit: good, want: health.BaselineOnly},
		"only a baseline, with differences": {stored: baseline, audit: suspicious, want: health.Drift},
		"only a baseline, never read":       {stored: baseline, want: health.Unknown, doubt: "not yet audited"},
		"unmanaged, read whole":             {stored: none, audit: good, want: health.Unmanaged},
		"unmanaged, never read":             {stored: none, want: health.UnknownUnmanaged, doubt: "not yet audited"},
		"unmanaged, with a failed audit":    {stored: none, audit: failed, want: health.UnknownUnmanaged, doubt: "denied"},
		"unmanaged, with a failed run": {
			stored: none, audit: good, outage: true, want: health.UnknownUnmanaged, doubt: "the last read failed",
		},
		"unmanaged, with one audit missed": {stored: none, audit: plan.Audit{Started: minute(-135)}, want: health.Unmanaged},
		"unmanaged, with two missed": {
			stored: none, audit: plan.Audit{Started: minute(-136)}, want: health.UnknownUnmanaged, doubt: "not audited since 2026-03-02T09:44:00Z",
		},
	} {
		t.Run(name, func(t *testing.T) {
			input := plan.Input{Stored: c.stored}
			if c.outage {
				input.Ledger.Outage = &ledger.Outage{}
			}
			got := health.Of(input, c.audit, noon())
			unit.Equal(t, "standing", got.Standing(), c.want)
			unit.Equal(t, "doubt", got.Doubt, c.doubt)
			unit.Equal(t, "reason", got.Reason, c.doubt)
		})
	}
}

func TestTheDigestAndTheMetricsAgreeWithCoverage(t *testing.T) {
	fleet := health.Fleet{Clusters: []health.Cluster{
		{Plan: plan.Without(prod, plan.Clean, "")},
		{Plan: plan.Plan{Cluster: prod + "-a", State: plan.Clean, Notes: []drift.Note{{Kind: drift.BaselineOnly}}}},
		{Plan: plan.Without(prod+"-b", plan.Unmanaged, ""), Doubt: "not yet audited"},
		{Plan: plan.Without(prod+"-c", plan.Unknown, "denied"), Doubt: "denied"},
	}}
	unit.Equal(t, "coverage", fleet.Coverage(), health.Coverage{
		"clean": 1, "baseline-only": 1, "drift": 0, "unknown": 1, "unknown-unmanaged": 1, "not-covered": 0, "unmanaged": 0,
	})
	unit.Equal(t, "unknown managed clusters", fleet.Figures().UnknownClusters, 1)
	unit.Equal(t, "digest", fleet.Digest(nil), health.Digest{
		Title: "daily digest: 0 open, 1 of 3 managed clusters clean, 1 baseline only",
		Lines: []string{
			"Clusters: 1 clean, 1 baseline only, 1 unknown, 1 unknown and unmanaged",
			"", "Not fully watched (2)",
			"- prod-c (111122223333, eu-west-1) is unknown: denied",
			"- prod-b (111122223333, eu-west-1) is unknown and unmanaged: not yet audited",
			"", "Judged only on the principals of baselines (1)",
			"- prod-a (111122223333, eu-west-1)",
		},
	})
}
