package health_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/unit"
)

// In each case the ledger has a fight and an undo's hold.
func TestOf(t *testing.T) {
	managed := desired.Stored{Cluster: prod, Documents: []desired.Document{{}}, Pointer: desired.Pointer{
		Sources: map[desired.SourceName]desired.Revision{"platform": {Created: minute(-20)}, "team": {Created: minute(-50)}},
	}}
	for name, c := range map[string]struct {
		stored  desired.Stored
		audit   plan.Audit
		waiting time.Time
		holds   int
	}{
		"a cluster has waited since its last audit, even a failed one": {
			managed, plan.Audit{Started: minute(-5), State: plan.Unknown}, minute(-5), 1,
		},
		"before any audit it has waited since its first push": {managed, plan.Audit{}, minute(-50), 1},
		"an unmanaged cluster shows no holds":                 {desired.Stored{Cluster: prod}, plan.Audit{}, time.Time{}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			input := plan.Input{Stored: c.stored}
			input.Ledger.Hold(webDev, "oncall", noon())
			input.Ledger.Recheck("arn:aws:iam::111122223333:role/oncall", noon())
			input.Ledger.Principals[webDev].Fight, input.Ledger.Cluster.EventPath.LastEvent = &ledger.Fight{ID: "1"}, noon()
			got := health.Of(input, c.audit, noon())
			unit.Equal(t, "waiting since", got.Waiting, c.waiting)
			unit.Equal(t, "holds", len(got.Holds), c.holds)
			unit.Equal(t, "fights", got.Fights, map[access.Principal]*ledger.Fight{webDev: {ID: "1"}})
			unit.Equal(t, "last event", got.EventPath.LastEvent, noon())
		})
	}
}

func TestFigures(t *testing.T) {
	cluster := func(state plan.State, findings int, waiting time.Time) health.Cluster {
		return health.Cluster{Plan: plan.Plan{State: state, Findings: make([]guard.Verdict, findings)}, Waiting: waiting}
	}
	for name, c := range map[string]struct {
		clusters []health.Cluster
		want     health.Figures
	}{
		"a fleet without clusters has all figures zero": {nil, health.Figures{}},
		"a cluster that waits for no audit has no age":  {[]health.Cluster{cluster(plan.Unmanaged, 0, time.Time{})}, health.Figures{}},
		"findings add up, and the longest wait counts": {
			[]health.Cluster{cluster(plan.Drift, 2, minute(-5)), cluster(plan.Unknown, 1, minute(-90)), cluster(plan.Clean, 0, minute(-10))},
			health.Figures{OpenFindings: 3, UnknownClusters: 1, OldestAudit: 90 * time.Minute},
		},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "figures", health.Fleet{Now: noon(), Clusters: c.clusters}.Figures(), c.want)
		})
	}
}
