package table

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/storm"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// longestRun bounds the time from the start of a run to its end.
const longestRun = time.Hour

func (s *Store) logItem(record journal.Record) item {
	return newItem(keyOf(record.Cluster, skLog+string(record.ID))).expiring(s.clock.Now().Add(journal.Retention))
}

// Log adds a record to history.
func (t *Tx) Log(record journal.Record) { putValue(t, t.store.logItem(record), record) }

// Announce stores an order's record in history, and the alert that announces the order.
func (t *Tx) Announce(kind alert.Type, severity drift.Severity, record journal.Record) {
	t.Log(record)
	t.Alert(message.OfOrder(kind, severity, record))
}

// AnnounceQuietly is Announce for an order that no person needs to hear of. Only the event bus gets its alert.
func (t *Tx) AnnounceQuietly(kind alert.Type, record journal.Record) {
	t.Log(record)
	t.deliver(&notify.Delivery{Message: message.OfOrder(kind, drift.Info, record), Published: true, Paged: true, Chatted: true})
}

// Report stores an alert about some updates, and the alert's record in history.
func (t *Tx) Report(m message.Message, updates ...alert.Update) {
	t.Log(message.Record(t.state.Cluster, m.Title, updates, m.Time))
	t.deliver(&notify.Delivery{Message: m, First: storm.Unreported(t.state.Ledger, updates)})
}

// Log adds a record to history, or replaces the one with its ID.
func (s *Store) Log(ctx context.Context, record journal.Record) error {
	return save(ctx, s, s.logItem(record), record)
}

// History returns a cluster's records since a time, oldest first; the stack's if cluster is empty.
func (s *Store) History(ctx context.Context, cluster access.ClusterARN, since time.Time) ([]journal.Record, error) {
	return s.HistoryBetween(ctx, cluster, since, time.Time{})
}

// HistoryBetween is History up to a time, which is included. A zero time is no end.
func (s *Store) HistoryBetween(ctx context.Context, cluster access.ClusterARN, since, until time.Time) ([]journal.Record, error) {
	end := skLog + "~"
	switch {
	case until.IsZero():
	case until.Before(since):
		return nil, nil
	default:
		end = skLog + string(journal.Stamp(until)) + "~"
	}
	// A write's ID is its run's, which may have begun a while before.
	from := keyOf(cluster, skLog+string(journal.Stamp(since.Add(-longestRun))))
	later := expression.Key("sk").Between(expression.Value(from.SK), expression.Value(end))
	records, err := values[journal.Record](ctx, s, query{condition: expression.Key("pk").Equal(expression.Value(from.PK)).And(later)})
	records = slices.DeleteFunc(records, func(r journal.Record) bool {
		return r.Time.Before(since) || (!until.IsZero() && r.Time.After(until))
	})
	slices.SortStableFunc(records, func(a, b journal.Record) int { return a.Time.Compare(b.Time) })
	return records, err
}

// Writes returns the journal of one run on a cluster, in the order of its writes.
func (s *Store) Writes(ctx context.Context, cluster access.ClusterARN, run journal.RunID) ([]journal.Record, error) {
	return values[journal.Record](ctx, s, beginningWith(keyOf(cluster, skLog+string(run)+".")))
}
