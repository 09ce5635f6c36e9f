package guard_test

import (
	"testing"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestStepsPutsAllAdditionsBeforeAnyRemoval(t *testing.T) {
	remove, add := drift.Step{Call: access.DeleteEntry, Removes: true}, drift.Step{Call: access.CreateEntry}
	got := guard.Steps([]guard.Verdict{{Steps: []drift.Step{remove}}, {}, {Steps: []drift.Step{add}}})
	unit.Equal(t, "steps", got, []drift.Step{add, remove})
}

func TestTheNamesAreThoseOfTheRunbook(t *testing.T) {
	unit.Equal(t, "names", access.Set(guard.Names()), []guard.Name{
		"dead-principal", "desired-state-behind", "fight", "held", "last-admin", "manual", "masks-aws-auth", "max-mode", "mode",
		"new-cluster", "paused", "protected", "removal-limit", "settle", "unverified-principal", "write-failed",
	})
}
