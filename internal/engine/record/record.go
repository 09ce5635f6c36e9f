// Package record keeps the record of clusters' access. It stores what an audit or a person has read, and has a run alert
// on what that shows of aws-auth and RBAC.
//
// One transaction stores a version of each part that has changed, as package past decides; the reference and the
// differences from it, as package doors decides; and, if those differences are new, the time of a run.
package record

import (
	"context"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/effective"
)

// Recorder stores reads. It takes no lease: if another writer comes first, the read is judged again.
type Recorder struct {
	Store *table.Store
	Clock clock.Clock
}

// Record stores a read of the cluster whose state is given, and returns where the record then stands.
func (r Recorder) Record(ctx context.Context, state *table.State, fresh effective.Snapshot, by past.Reader) (doors.State, error) {
	if len(state.Doors.Tracks) == 0 && fresh.AuthMode == "" {
		return state.Doors, nil // There is no record, and nothing to begin one with.
	}
	err := r.Store.Contend(ctx, table.ErrStale, func(again bool) (err error) {
		if again {
			state, err = r.Store.Load(ctx, fresh.Cluster)
		}
		if err != nil {
			return err
		}
		return r.store(ctx, state, doors.Read{Fresh: fresh, By: by})
	})
	if err != nil {
		return doors.State{}, err
	}
	return state.Doors, nil
}

func (r Recorder) store(ctx context.Context, state *table.State, read doors.Read) error {
	in, err := state.Input()
	if err != nil {
		return err
	}
	before := state.Doors
	if span := before.Tracks[effective.EntriesPart].Span; !span.First.IsZero() {
		read.Sighted, err = r.Store.Sighted(ctx, state.Cluster, span.First)
	}
	if err == nil && before.NeedsEarlier(read.Fresh) {
		var earlier past.Record
		earlier, err = r.Store.Latest(ctx, state.Cluster)
		read.Earlier = earlier.Snapshot()
	}
	if err != nil {
		return err
	}
	next, versions := before.After(read, in.DoorRules())
	tx := r.Store.Begin(state)
	tx.SetDoors(next, versions...)
	if next.NeedsRun(before, read.By) {
		tx.Schedule(table.TaskOrders, r.Clock.Now())
	}
	if read.By == past.Person && state.Audit.Started.IsZero() {
		// The table may know of the cluster by nothing but this read.
		tx.Register()
		tx.Schedule(table.TaskAudit, r.Clock.Now())
	}
	return tx.Commit(ctx)
}
