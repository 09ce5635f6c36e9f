package cli

import (
	"os"
	"strings"
	"testing"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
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
	kinds := append(drift.Kinds(), alert.KindFight, alert.KindUnreadable, alert.KindUnlisted, alert.KindDeleted, alert.KindNoEvents)
	kinds = append(kinds, alert.KindTransient, alert.KindUnjudged)
	for _, kind := range kinds {
		require(string(kind))
	}
	for _, name := range guard.Names() {
		require(string(name))
	}
}
