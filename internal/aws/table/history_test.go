package table_test

import (
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

func (f *fixture) record(cluster access.ClusterARN, summary string) journal.Record {
	now := f.clock.Now()
	return journal.Record{ID: journal.NewID(now), Kind: journal.Order, Time: now, Cluster: cluster, Summary: summary}
}

func (f *fixture) log(records ...journal.Record) {
	f.t.Helper()
	for _, record := range records {
		check(f.t, f.Log(f.t.Context(), record))
	}
}

func (f *fixture) history(cluster access.ClusterARN, since time.Time) []journal.Record {
	f.t.Helper()
	records, err := f.History(f.t.Context(), cluster, since)
	check(f.t, err)
	return records
}

func TestHistory(t *testing.T) {
	t.Run("it is one cluster's, from a time on, oldest first", func(t *testing.T) {
		f := newFixture(t)
		early, first, second, third := f.record(prod, "early"), f.record(prod, "1"), f.record(prod, "2"), f.record(prod, "3")
		ofStack := f.record("", "stack")
		f.log(third, early, second, first, f.record(staging, "other"), ofStack)
		equal(t, "prod", f.history(prod, first.Time), []journal.Record{first, second, third})
		equal(t, "the stack", f.history("", first.Time), []journal.Record{ofStack})
	})

	t.Run("a record stored again replaces itself", func(t *testing.T) {
		f := newFixture(t)
		record := f.record(prod, "begun")
		f.log(record)
		record.Summary = "done"
		f.log(record)
		equal(t, "history", f.history(prod, record.Time), []journal.Record{record})
	})

	t.Run("more than a page is read whole", func(t *testing.T) {
		f := newFixture(t)
		since, summary := f.clock.Now(), noise(itemLimit)
		for range 6 {
			f.log(f.record(prod, summary))
		}
		equal(t, "records", len(f.history(prod, since)), 6)
	})

	t.Run("an expired record is gone before TTL deletes it", func(t *testing.T) {
		f := newFixture(t)
		record := f.record(prod, "old")
		f.log(record)
		f.clock.Add(journal.Retention - time.Second)
		equal(t, "records", len(f.history(prod, record.Time)), 1)
		f.clock.Add(time.Second)
		equal(t, "records", len(f.history(prod, record.Time)), 0)
		items, _ := f.items()
		equal(t, "items", len(items), 1)
	})

	t.Run("a run's writes are found by its id and by their own time", func(t *testing.T) {
		f := newFixture(t)
		run := journal.NewID(f.clock.Now())
		f.clock.Add(5 * time.Minute)
		first, second := f.record(prod, "1"), f.record(prod, "2")
		first.ID, second.ID = run+".0001", run+".0002"
		other := f.record(prod, "other")
		f.log(second, other, first)
		writes, err := f.Writes(t.Context(), prod, journal.RunID(run))
		check(t, err)
		equal(t, "writes", writes, []journal.Record{first, second})
		equal(t, "history", f.history(prod, first.Time), []journal.Record{first, second, other})
	})
}
