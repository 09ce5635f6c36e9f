package journal_test

import (
	"regexp"
	"testing"
	"time"

	"eksdrift/internal/model/journal"
)

func FuzzParseRunID(f *testing.F) {
	made := regexp.MustCompile(`^20\d\d0[1-9]1\d-[01]\d[0-5]\d[0-5]\d-[a-z2-7]{6}$`)
	dated := regexp.MustCompile(`^\d{8}-`)
	f.Add(string(journal.NewID(time.Date(2026, time.March, 12, 9, 0, 0, 0, time.UTC))))
	f.Add("20260302-090000-k3xq7a.00001")
	f.Add("20261302-090000-k3xq7a")
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		run, err := journal.ParseRunID(text)
		if err != nil && made.MatchString(text) {
			t.Fatalf("%q was refused: %v", text, err)
		}
		if err == nil && (string(run) != text || len(text) != len(journal.NewID(time.Time{})) || !dated.MatchString(text)) {
			t.Fatalf("%q was accepted as %q", text, run)
		}
	})
}
