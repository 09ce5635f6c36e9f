package ledger_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

// roomy returns a slice with room to spare, so that two appends to it would write to the same place.
func roomy[T any](values ...T) []T { return slices.Grow(values, 8) }

// fullLedger has something in every place that a run changes.
func fullLedger() ledger.Ledger {
	var findings []*ledger.OpenFinding
	for _, f := range drift.Differences(entry(admin, edit, view), entry()) {
		findings = append(findings, &ledger.OpenFinding{
			Verdict: guard.Verdict{Finding: f, Action: guard.Alert}, Since: noon, Cause: drift.CausedBy(nil),
			Told:    &ledger.Told{Severity: drift.Info, Guards: roomy(guard.Paused)},
			Attempt: &ledger.Attempt{Run: "run", Steps: drift.Steps(nil, entry(admin, edit, view)), Done: roomy(drift.Step{})},
		})
	}
	findings[1].Attempt = &ledger.Attempt{Run: "run", Steps: findings[1].Fix(), Unconfirmed: true}
	findings[2].Attempt = &ledger.Attempt{Run: "run", Steps: findings[2].Fix(), Unconfirmed: true}
	findings[1].Told = nil
	l := remembering(ledger.Memory{
		Findings: roomy(findings...),
		Hold:     &ledger.Hold{Began: minute(-1), Overwritten: ledger.Parts{Policies: roomy(admin)}},
		Fight:    &ledger.Fight{Over: roomy(findings[0].Key), BackOff: time.Minute},
		Recent: ledger.Recent{
			Changes: roomy(event(stranger, access.UpdateEntry, "", minute(-1))), Events: roomy[access.EventID]("event"),
			Requests: roomy[access.RequestID]("request"), Repairs: roomy(minute(-1)), Seen: &ledger.Sighting{At: minute(-1)}, Touched: minute(-1),
		},
	})
	l.Cluster.Following, l.Cluster.EventPath.Missed = roomy(ledger.Followed{Update: "update"}), roomy(minute(-1))
	l.Outage = &ledger.Outage{Outage: outage.Outage{ID: "outage"}, Retry: noon, Overdue: roomy(pipeline)}
	l.PendingAlerts = roomy(alert.Update{ID: "pending"})
	return l
}

func TestACloneSharesNothingThatIsChangedLater(t *testing.T) {
	asJSON := func(l ledger.Ledger) string {
		text, err := json.Marshal(l)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	run := func(now time.Time) control.Run { return control.Run{ID: "run", Actor: control.Stack(), Now: now} }
	// Each change is made three times with other values, since an append of the same value would not show.
	type values struct {
		now    time.Time
		policy access.Policy
	}
	for name, change := range map[string]func(*ledger.Ledger, values){
		"a stranger's event": func(l *ledger.Ledger, v values) {
			l.RecordEvents([]access.Change{event(stranger, access.AssociatePolicy, v.policy, v.now)}, trusted, v.now)
		},
		"a trusted event": func(l *ledger.Ledger, v values) {
			l.RecordEvents([]access.Change{event(pipeline, access.DeleteEntry, "", v.now)}, trusted, v.now)
		},
		"an update of the cluster": func(l *ledger.Ledger, v values) {
			l.RecordEvents([]access.Change{{ID: "update", Call: access.UpdateCluster, Time: v.now}}, trusted, v.now)
		},
		"a missed event": func(l *ledger.Ledger, v values) {
			f := l.Findings()[0]
			f.Since = v.now
			l.RecordMissedEvents(ledger.Reading{Run: run(v.now)}, []guard.Verdict{f.Verdict})
		},
		"a read": func(l *ledger.Ledger, v values) {
			live := drift.Live{Records: map[access.Principal]drift.Record{webDev: {Entry: entry(v.policy)}}}
			l.Observe(ledger.Reading{Run: run(v.now), Live: live}, ledger.Subject{Principal: webDev, Want: entry(), Compared: true})
		},
		"a write": func(l *ledger.Ledger, v values) {
			outcome := journal.Outcome{Effect: journal.Applied, Requests: []access.RequestID{access.RequestID(v.policy)}}
			l.RecordWrite(prod, run(v.now), drift.Steps(entry(), entry(v.policy))[0], outcome)
		},
		"a failed write": func(l *ledger.Ledger, v values) {
			l.RecordWrite(prod, run(v.now), drift.Steps(entry(), entry(v.policy))[0], journal.Outcome{Effect: journal.Denied})
		},
		"a skipped write":   func(l *ledger.Ledger, v values) { l.SkipWrite("run", drift.Steps(entry(), entry(v.policy))[0]) },
		"a begun repair":    func(l *ledger.Ledger, v values) { l.BeginRepairs(run(v.now), []guard.Verdict{l.Findings()[0].Verdict}) },
		"a new principal":   func(l *ledger.Ledger, v values) { l.Hold(oncall, "oncall", v.now) },
		"an ended order":    func(l *ledger.Ledger, v values) { l.EndOrder(webDev, nil, v.now) },
		"a failed read":     func(l *ledger.Ledger, v values) { l.ReadFailed(prod, outage.Failure{Reason: string(v.policy)}, v.now) },
		"an overdue grant":  func(l *ledger.Ledger, v values) { l.ExpiryBlocked(access.Principal(v.policy), v.now) },
		"taking the alerts": func(l *ledger.Ledger, _ values) { l.TakeAlerts() },
		"postponing":        func(l *ledger.Ledger, _ values) { l.Postpone() },
		"pruning":           func(l *ledger.Ledger, v values) { l.Prune(v.now.Add(48 * time.Hour)) },
		"retiring":          func(l *ledger.Ledger, v values) { l.Retire(prod, nil, v.now) },
	} {
		t.Run(name+" reaches no other copy", func(t *testing.T) {
			original := fullLedger()
			before, clone, sibling := asJSON(original), original.Clone(), original.Clone()
			unit.Equal(t, "the fresh clone", asJSON(clone), before)

			change(&clone, values{minute(1), view})
			changed := asJSON(clone)
			unit.Equal(t, "the change had an effect", changed != before, true)
			change(&sibling, values{minute(2), edit})
			unit.Equal(t, "the original after its clones changed", asJSON(original), before)
			change(&original, values{minute(3), admin})
			unit.Equal(t, "the clone after the others changed", asJSON(clone), changed)
		})
	}
}
