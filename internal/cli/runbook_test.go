package cli

import (
	"os"
	"regexp"
	"testing"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/drift"
)

func TestTheRunbookHasARowForEveryKindGuardAndNote(t *testing.T) {
	page, err := os.ReadFile("../../docs/runbook.md")
	if err != nil {
		t.Fatal(err)
	}
	require := func(name string) {
		// The name is in a row's first cell, and the other cells are not empty.
		row := regexp.MustCompile("(?m)^\\| [^|\n]*`" + regexp.QuoteMeta(name) + "`[^|\n]*(\\| [^|\n]+ )+\\|$")
		if !row.Match(page) {
			t.Errorf("docs/runbook.md has no row for %s", name)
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
	for _, note := range []drift.NoteKind{
		drift.SingleAdmin, drift.AWSAuthUnchecked, drift.PrincipalUnverified, drift.BaselineOnly, drift.NotChecked,
		drift.Scanned, drift.PowerfulDoor, drift.OwnersUnknown, drift.EntryInDoubt, drift.FilesOnly,
	} {
		require(string(note))
	}
}
