package report_test

import (
	"testing"
	"time"

	"eksdrift/internal/advise/report"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestAClusterSaysWhatKindOfReadItsRowsComeFrom(t *testing.T) {
	r, never := reading(t, holding(edit, "a")), time.Time{}
	unmanaged, sighted := plan.Input{Stored: desired.Stored{Cluster: prod}}, r.Input
	sighted.Ledger.Principals = map[access.Principal]*ledger.Memory{
		web: {Recent: ledger.Recent{Seen: &ledger.Sighting{Entry: holding(edit, "a"), At: now()}}},
	}
	good, failed := plan.Audit{Started: now(), State: plan.Clean}, plan.Audit{Started: now(), State: plan.Unknown}
	old := plan.Audit{Started: now().Add(-3 * time.Hour), State: plan.Drift, HasSuspects: true}
	unknown, onlyAbsences := plan.Without(prod, plan.Unknown, "denied"), drift.Live{Records: map[access.Principal]drift.Record{web: {}}}
	for name, c := range map[string]struct {
		got      report.Cluster
		evidence report.Evidence
		standing health.Standing
	}{
		"a good audit":              {report.OfStored(r.Input, good, r.Seen, now(), now()), report.Current, health.Clean},
		"a failed audit":            {report.OfStored(r.Input, failed, r.Seen, now(), now()), report.Stale, health.Unknown},
		"drift in an old audit":     {report.OfStored(r.Input, old, r.Seen, old.Started, now()), report.Stale, health.Drift},
		"a run, and no audit":       {report.OfStored(sighted, plan.Audit{}, drift.Live{}, never, now()), report.Partial, health.Unknown},
		"unmanaged, audited":        {report.OfStored(unmanaged, good, r.Seen, now(), now()), report.Current, health.Unmanaged},
		"unmanaged, a failed audit": {report.OfStored(unmanaged, failed, r.Seen, now(), now()), report.Stale, health.UnknownUnmanaged},
		"unmanaged, never read": {
			report.OfStored(unmanaged, plan.Audit{}, drift.Live{}, never, now()), report.Absent, health.UnknownUnmanaged,
		},
		"a whole live read":         {report.OfLive(r.Input, r.Plan, r.Seen, now()), report.Current, health.Clean},
		"a partial live read":       {report.OfLive(r.Input, unknown, r.Seen, now()), report.Partial, health.Unknown},
		"a live read of no entries": {report.OfLive(r.Input, unknown, onlyAbsences, now()), report.Absent, health.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			unit.Equal(t, "evidence", c.got.Evidence, c.evidence)
			unit.Equal(t, "standing", c.got.Standing, c.standing)
			unit.Equal(t, "has a caveat", c.got.Caveat() != "", c.evidence != report.Current)
		})
	}
}
