package order_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestAcceptingAThing(t *testing.T) {
	gates, author := []drift.Kind{unit.GateKey.Kind}, order.Author{By: "oncall"}
	at := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	facts := func(live drift.Value) order.Facts {
		return order.Facts{Now: at, Live: drift.Live{Surveys: []drift.Survey{unit.Gates{Want: "1"}.Survey("", live)}}}
	}
	accepted, err := author.AcceptThings(gates, time.Hour).Decide(facts("5"))
	unit.Equal(t, "error", err, nil)
	unit.Equal(t, "summary", accepted.Summary, "accepted gate: width 5, until 2026-03-02T13:00:00Z")
	unit.Equal(t, "severity", accepted.Severity, drift.Warning)

	wider, _ := author.AcceptThings(gates, 0).Decide(facts("9"))
	unit.Contains(t, wider.Matches(accepted).Error(), "has changed since it was shown")

	unread := facts("")
	unread.Live.Surveys[0].Failure = "denied"
	for refusal, o := range map[string]func() (order.Decision, error){
		"nothing to accept": func() (order.Decision, error) { return author.AcceptThings(gates, 0).Decide(facts("1")) },
		"no such finding is open": func() (order.Decision, error) {
			return author.AcceptThings(drift.PlaneKinds(), 0).Decide(facts("5"))
		},
		"gates are left as they are: denied": func() (order.Decision, error) { return author.AcceptThings(gates, 0).Decide(unread) },
		"no such setting is accepted":        func() (order.Decision, error) { return author.EndThingAcceptance(gates).Decide(facts("5")) },
	} {
		_, err := o()
		unit.Contains(t, err.Error(), refusal)
	}

	later := facts("5")
	later.Controls = *accepted.Controls
	ended, err := author.EndThingAcceptance(gates).Decide(later)
	unit.Equal(t, "error", err, nil)
	unit.Equal(t, "summary", ended.Summary, "ended the acceptance of gate")
	tolerates := func(c control.Controls) bool { return c.Things[0].Tolerates(unit.Gates{Want: "1"}, "5", at) }
	unit.Equal(t, "tolerated before and after", []bool{tolerates(later.Controls), tolerates(*ended.Controls)}, []bool{true, false})
}

func TestOnlyTheAcceptedKeysAreToBeCommitted(t *testing.T) {
	live := access.Configuration{Endpoint: access.NewEndpoint(true, false, nil)}
	providers := []access.Provider{{Name: "corp"}}
	declared := access.ControlPlane{
		Endpoint: access.EndpointSpec{Public: new(false)}, Logging: access.LogTypes(), DeletionProtection: new(true),
		Providers: []access.Provider{},
	}
	for kind, want := range map[drift.Kind]access.ControlPlane{
		drift.EndpointAccess: {Endpoint: access.EndpointSpec{Public: new(true)}}, drift.Logging: {Logging: []access.LogType{}},
		drift.DeletionProtection: {DeletionProtection: new(false)}, drift.OIDCProvider: {Providers: providers},
	} {
		d := order.Decision{Things: []control.ThingOverride{{Key: drift.Key{Kind: kind}}}}
		unit.Equal(t, string(kind), d.AcceptedPlane(declared, live, providers), want)
	}
}
