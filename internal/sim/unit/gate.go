package unit

import (
	"strconv"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// GateKey names the one thing of the kind Gates.
var GateKey = drift.Key{Kind: "gate"}

// Gates is a made-up kind, for testing what all kinds share. Its one thing is a gate, whose value is its width as a digit.
// A wider gate is a weakening. The width that is declared is Want, if that is set.
type Gates struct {
	Want drift.Value
	// Final, Overlap and Permitted are passed on to every weakening.
	Final     bool
	Overlap   drift.Overlap
	Permitted time.Time
}

// SetGate returns the update that gives the gate a width.
func SetGate(width int) *access.Update { return &access.Update{Others: []string{strconv.Itoa(width)}} }

// Survey returns a read of the gate. Without a value, the gate was not read.
func (g Gates) Survey(cluster access.ClusterARN, live drift.Value) drift.Survey {
	s := drift.Survey{Rules: g, Cluster: cluster, Kind: "gates", Read: live != ""}
	if s.Read {
		s.Things = []drift.Thing{{Key: GateKey, Value: live, Text: "width " + string(live)}}
	}
	return s
}

// Declared implements drift.Rules.
func (g Gates) Declared() bool { return g.Want != "" }

// About implements drift.Rules.
func (Gates) About(access.Change) []drift.Key { return []drift.Key{GateKey} }

// Apply implements drift.Rules.
func (Gates) Apply(update access.Update, _, _ drift.Value) drift.Value {
	return drift.Value(update.Others[0])
}

// Compare implements drift.Rules.
func (g Gates) Compare(_ drift.Key, before, live drift.Value) *drift.Finding {
	if g.Want == "" || g.Want == live {
		return nil
	}
	return new(g.finding(before, live))
}

// Weakened implements drift.Rules.
func (g Gates) Weakened(_ drift.Key, before, after drift.Value) *drift.Weakening {
	if before == "" || after <= before || after == g.Want {
		return nil
	}
	return &drift.Weakening{
		Finding: g.finding(before, after), Reason: "gates are not written", Final: g.Final, Overlap: g.Overlap, Permitted: g.Permitted,
	}
}

func (g Gates) finding(before, live drift.Value) drift.Finding {
	return drift.Finding{Key: GateKey, Severity: drift.Critical, Setting: &drift.Setting{
		Summary: "the gate is too wide", Desired: string(g.Want), Before: string(before), Live: string(live),
		Remedies: []drift.Remedy{{Command: "narrow from " + string(live)}},
	}}
}
