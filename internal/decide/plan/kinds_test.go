package plan_test

import (
	"errors"
	"testing"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestOnlyADeclaredKindThatCannotBeReadMakesAClusterUnknown(t *testing.T) {
	for want, state := range map[drift.Value]plan.State{"": plan.Clean, "1": plan.Unknown} {
		admins := entries{entry(platformAdmin, admin), entry(oncall, admin)}
		in, live := known(own(enforce, admins...), control.Controls{}), whole(admins...)
		survey := unit.Gates{Want: want}.Survey(prod, "")
		survey.Failure = "denied"
		live.Surveys = []drift.Survey{survey}
		note := []drift.Note{{Kind: drift.NotChecked, Message: "gates were not checked: denied", Watched: "gates"}}

		d := plan.Decide(in, nil, live, stackAt(noon))
		unit.Equal(t, "state of the plan", d.State, state)
		unit.Equal(t, "notes of the plan", d.NotChecked(), note)
		audit := d.Audit(plan.Audit{}, noon)
		unit.Equal(t, "the audit of the entries", audit, plan.Audit{
			Started: noon, Succeeded: noon, State: plan.Clean, AuthMode: d.AuthMode, Admins: d.Admins, Notes: []drift.Note{}, Gap: d.Reason,
		})
		in.Ledger = d.Ledger
		status := in.LastKnownStatus(audit, noon)
		unit.Equal(t, "state in status", status.State, state)
		unit.Equal(t, "notes in status", status.NotChecked(), note)
		unit.Equal(t, "state after the entries fail too", d.Failed(errors.New("throttled")).WithoutGaps().State, plan.Unknown)
	}
}

func TestAKindIsJudgedEvenIfTheEntriesCannotBeRead(t *testing.T) {
	live := drift.Live{Surveys: []drift.Survey{unit.Gates{Want: "1"}.Survey(prod, "5")}}
	d := plan.Decide(known(own(enforce), control.Controls{}), nil, live, stackAt(noon))
	unit.Equal(t, "state", d.State, plan.Unknown)
	unit.Equal(t, "finding", d.Findings[0].Key, unit.GateKey)
}

func TestAKindThatCostsCallsIsReadOnlyForAReason(t *testing.T) {
	for name, c := range map[string]struct {
		reads plan.KindReads
		want  bool
	}{
		"no reason":          {plan.KindReads{Due: []drift.Watched{"doors"}}, false},
		"everything is read": {plan.KindReads{All: true}, true},
		"it is due":          {plan.KindReads{Due: []drift.Watched{"gates"}}, true},
		"a call is about it": {plan.KindReads{Calls: []access.Change{{}}}, true},
	} {
		unit.Equal(t, name, c.reads.Includes("gates", unit.Gates{}), c.want)
	}
}

func TestWhenTheAcceptanceOfAThingEnds(t *testing.T) {
	accepted := control.ThingOverride{Key: unit.GateKey, Watched: "gates", Value: "5", Until: minute(10)}
	in := known(own(enforce), control.Controls{Things: []control.ThingOverride{accepted}})
	in.Ledger.Reset()
	unit.Equal(t, "the next run", in.NextRun(noon), minute(10))
	for name, c := range map[string]struct {
		want, live drift.Value
		minute     int
		ends       bool
	}{
		"not while the thing stays as it is": {"1", "5", 9, false},
		"not without a read":                 {"1", "", 10, false},
		"when its time is up":                {"1", "5", 10, true},
		"when the thing changes":             {"1", "4", 0, true},
		"when the sources agree":             {"5", "5", 0, true},
	} {
		live := drift.Live{Surveys: []drift.Survey{unit.Gates{Want: c.want}.Survey(prod, c.live)}}
		controls, changed := in.TidyControls(live, noon.Add(time.Duration(c.minute)*time.Minute))
		unit.Equal(t, name, []bool{changed, len(controls.Things) == 0}, []bool{c.ends, c.ends})
	}
}
