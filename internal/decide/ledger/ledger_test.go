package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestListsAreSortedAndTheClusterIsNoPrincipal(t *testing.T) {
	keys := []drift.Key{{Kind: drift.NoAdmin}, {Kind: drift.MissingEntry, Principal: oncall}, {Kind: drift.MissingEntry, Principal: webDev}}
	l := ledger.Ledger{Principals: map[access.Principal]*ledger.Memory{}}
	for _, key := range keys {
		l.Principals[key.Principal] = &ledger.Memory{Findings: []*ledger.OpenFinding{{Verdict: guard.Verdict{Finding: drift.Finding{Key: key}}}}}
	}
	var got []drift.Key
	for _, f := range l.Findings() {
		got = append(got, f.Key)
	}
	unit.Equal(t, "findings", got, keys)
	unit.Equal(t, "of a principal that is not remembered", l.Of(stranger), ledger.Memory{})
	unit.Equal(t, "known", l.Known(), []access.Principal{oncall, webDev})
}

func TestQuiet(t *testing.T) {
	for name, c := range map[string]struct {
		ledger ledger.Ledger
		want   bool
	}{
		"an empty ledger is quiet":     {ledger.Ledger{}, true},
		"a hold alone is quiet":        {remembering(ledger.Memory{Hold: &ledger.Hold{}}), true},
		"an open finding is not quiet": {remembering(ledger.Memory{Findings: []*ledger.OpenFinding{{}}}), false},
		"a fight is not quiet":         {remembering(ledger.Memory{Fight: &ledger.Fight{}}), false},
		"an outage is not quiet":       {ledger.Ledger{Outage: &ledger.Outage{}}, false},
		"a pending alert is not quiet": {ledger.Ledger{PendingAlerts: []alert.Update{{}}}, false},
	} {
		t.Run(name, func(t *testing.T) { unit.Equal(t, "quiet", c.ledger.Quiet(), c.want) })
	}
}

func TestPrune(t *testing.T) {
	for name, c := range map[string]struct {
		memory ledger.Memory
		kept   bool
	}{
		"an empty memory goes":              {ledger.Memory{}, false},
		"events are kept for a day":         {ledger.Memory{Recent: ledger.Recent{Touched: noon.Add(-24 * time.Hour)}}, true},
		"events go after a quiet day":       {ledger.Memory{Recent: ledger.Recent{Touched: noon.Add(-24*time.Hour - 1)}}, false},
		"a declaration is kept":             {ledger.Memory{Declaration: ledger.Declaration{Declared: "digest"}}, true},
		"a binding is kept":                 {ledger.Memory{Binding: drift.Binding{ID: "first"}}, true},
		"a finding is kept":                 {ledger.Memory{Findings: []*ledger.OpenFinding{{}}}, true},
		"a hold is kept":                    {ledger.Memory{Hold: &ledger.Hold{}}, true},
		"a fight is kept":                   {ledger.Memory{Fight: &ledger.Fight{}}, true},
		"an unfinished replacement is kept": {ledger.Memory{Replacing: &drift.Cause{}}, true},
		"a recheck is kept":                 {ledger.Memory{Recheck: minute(-9000)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			l := remembering(c.memory)
			l.Prune(noon)
			unit.Equal(t, "kept", len(l.Known()) == 1, c.kept)
		})
	}
}
