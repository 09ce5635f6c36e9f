package table_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

func (f *fixture) wantDocuments(want ...desired.Document) {
	f.t.Helper()
	equal(f.t, "documents", f.load(prod).Stored.Documents, want)
}

func (f *fixture) revisionNumbers() []int {
	f.t.Helper()
	revisions, err := f.Revisions(f.t.Context(), prod)
	check(f.t, err)
	var numbers []int
	for _, revision := range revisions {
		numbers = append(numbers, revision.Number)
	}
	return numbers
}

func TestPush(t *testing.T) {
	t.Run("a cluster with nothing stored is unmanaged", func(t *testing.T) {
		f := newFixture(t)
		check(t, f.push(f.load(prod), document("platform", 1, 0)))
		equal(t, "managed", f.load(staging).Stored.Managed(), false)
	})

	t.Run("the most entries that a cluster can have are read back", func(t *testing.T) {
		f, doc := newFixture(t), document("platform", access.MaxEntries, 300)
		check(t, f.push(f.load(prod), doc))
		f.wantDocuments(doc)
		f.wantParts()
	})

	t.Run("earlier revisions stay readable", func(t *testing.T) {
		f := newFixture(t)
		for n := 1; n <= 11; n++ {
			check(t, f.push(f.load(prod), document("platform", n, 0)))
		}
		equal(t, "revisions", f.revisionNumbers(), []int{11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1})
		revisions, err := f.Revisions(t.Context(), prod)
		check(t, err)
		first, err := f.Document(t.Context(), prod, revisions[10])
		check(t, err)
		equal(t, "revision 1", first, document("platform", 1, 0))
	})

	t.Run("a crash at any call leaves the old state whole", func(t *testing.T) {
		f := newFixture(t)
		old := []desired.Document{document("platform", 2, 0), document("teams", 2, 0)}
		next := []desired.Document{document("platform", 100, overAnItem/100), document("teams", 3, 0)}
		check(t, f.push(f.load(prod), old...))
		calls := 0
		for ; ; calls++ {
			state := f.load(prod)
			f.wire.hook = crashAfter(calls)
			err := f.push(state, next...)
			f.wire.hook = nil
			if err == nil {
				break
			}
			if !strings.Contains(err.Error(), errCrash.Error()) {
				t.Fatal(err)
			}
			f.wantDocuments(old...)
			equal(t, "revisions", f.revisionNumbers(), []int{2, 1})
		}
		if calls < 5 {
			t.Errorf("the push took %d calls, too few for two parts, two documents and the pointer", calls)
		}
		f.wantDocuments(next...)
	})

	t.Run("too many sources at once are refused before anything is stored", func(t *testing.T) {
		f := newFixture(t)
		var documents []desired.Document
		for i := range 100 {
			documents = append(documents, document(desired.SourceName(fmt.Sprint("team", i)), 1, 0))
		}
		if err := f.push(f.load(prod), documents...); err == nil || !strings.Contains(err.Error(), "in turns") {
			t.Errorf("got error %v, want advice to push in turns", err)
		}
		items, _ := f.items()
		equal(t, "items", len(items), 0)
	})
}

func TestConcurrentPushes(t *testing.T) {
	const pushers = 6
	own := func(i int) desired.Document { return document(desired.SourceName(fmt.Sprint("team", i)), 2, 0) }

	t.Run("one of those from the same state wins", func(t *testing.T) {
		f := newFixture(t)
		var states []*table.State
		for range pushers {
			states = append(states, f.load(prod))
		}
		equal(t, "winners", race(t, pushers, table.ErrStale, func(i int) error { return f.push(states[i], own(i)) }), 1)
		equal(t, "documents", len(f.load(prod).Stored.Documents), 1)
		equal(t, "revisions", f.revisionNumbers(), []int{1})
	})

	t.Run("those that start over lose nobody's source", func(t *testing.T) {
		f := newFixture(t)
		race(t, pushers, nil, func(i int) error {
			for {
				state, err := f.Load(t.Context(), prod)
				if err == nil {
					err = f.push(state, own(i))
				}
				if !errors.Is(err, table.ErrStale) {
					return err
				}
			}
		})
		f.wantDocuments(own(0), own(1), own(2), own(3), own(4), own(5))
		equal(t, "revisions", f.revisionNumbers(), []int{6, 5, 4, 3, 2, 1})
	})
}
