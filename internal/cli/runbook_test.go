package cli

import (
	"os"
	"strings"
	"testing"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/drift"
)

func TestTheRunbookHasASectionForEveryKindAndGuard(t *testing.T) {
	page, err := os.ReadFile("../../docs/runbook.md")
	if err != nil {
		t.Fatal(err)
	}
	require := func(name string) {
		if !strings.Contains(string(page), "\n### "+name+"\n") {
			t.Errorf("docs/runbook.md has no section for %s", name)
		}
	}
	kinds := append(drift.Kinds(), ledger.KindFight, ledger.KindUnreadable, ledger.KindUnlisted, ledger.KindDeleted, ledger.KindNoEvents)
	for _, kind := range kinds {
		require(string(kind))
	}
	for _, name := range guard.Names() {
		require(string(name))
	}
}
