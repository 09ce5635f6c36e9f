package incident

import (
	"context"
	"errors"
	"fmt"
	"time"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// changeTries bounds how often a change of pauses starts over because another came first.
const changeTries = 10

// Pauser pauses and resumes writes, on one cluster or, where Who names none, on all. It needs
// only the table, so it works while EKS does not, and for a CI role that cannot read EKS.
type Pauser struct {
	Store *table.Store
	Clock clock.Clock
}

// Pause stops writes for a while, and returns the pauses then in force. It returns only once
// a write that was already on its way has ended, so a pipeline can start at once.
func (p Pauser) Pause(ctx context.Context, w Who, d time.Duration) (control.Pauses, error) {
	now := p.Clock.Now()
	pause := control.Pause{Order: control.Order{By: w.By, Reason: w.Reason, At: now}, Until: now.Add(d)}
	summary := "paused writes until " + pause.Until.UTC().Format(time.RFC3339)
	pauses, err := p.change(ctx, w, message.Pause, func(active control.Pauses) (control.Pauses, string) { return append(active, pause), summary })
	if err != nil {
		return nil, err
	}
	return pauses, p.drain(ctx, w.Cluster)
}

// Resume ends one of the caller's pauses, or everyone's, and returns those still in force.
// Having none to end is no error: a pipeline's pause may have expired.
func (p Pauser) Resume(ctx context.Context, w Who, all bool) (left control.Pauses, ended int, err error) {
	left, err = p.change(ctx, w, message.Resume, func(active control.Pauses) (control.Pauses, string) {
		var rest control.Pauses
		if !all {
			rest, _ = active.Resume(w.By, p.Clock.Now())
		}
		if ended = len(active) - len(rest); ended == 0 {
			return rest, ""
		}
		return rest, fmt.Sprintf("resumed: %d of %d pauses ended", ended, len(active))
	})
	return left, ended, err
}

// change edits the pauses in force. An edit without a summary changes nothing.
func (p Pauser) change(ctx context.Context, w Who, kind message.Type, edit func(control.Pauses) (control.Pauses, string)) (control.Pauses, error) {
	for try := 1; ; try++ {
		tx, controls, err := p.begin(ctx, w.Cluster)
		if err != nil {
			return nil, err
		}
		now := p.Clock.Now()
		record := journal.Record{ID: journal.NewID(now), Kind: journal.Order, Time: now, Cluster: w.Cluster, By: w.By, Reason: w.Reason}
		if controls.Pauses, record.Summary = edit(controls.Pauses.Active(now)); record.Summary == "" {
			return controls.Pauses, nil
		}
		if w.Cluster == "" {
			record.Summary += ", on every cluster"
		} else {
			tx.Schedule(table.TaskOrders, now)
		}
		tx.SetControls(controls)
		tx.Log(record)
		tx.Alert(message.OfOrder(kind, drift.Info, record), now)
		if err := tx.Commit(ctx); !errors.Is(err, table.ErrStale) || try == changeTries {
			return controls.Pauses, err
		}
	}
}

func (p Pauser) begin(ctx context.Context, cluster access.ClusterARN) (*table.Tx, control.Controls, error) {
	if cluster == "" {
		stack, err := p.Store.LoadStack(ctx)
		return p.Store.BeginStack(stack), stack.Controls, err
	}
	state, err := p.Store.Load(ctx, cluster)
	if err != nil {
		return nil, control.Controls{}, err
	}
	return p.Store.Begin(state), state.Controls, nil
}

// drain waits for the runs that were under way when a pause was stored. Each may have one write
// that it journalled before, and which ends before its lease would.
func (p Pauser) drain(ctx context.Context, cluster access.ClusterARN) error {
	clusters := []access.ClusterARN{cluster}
	if cluster == "" {
		var err error
		if clusters, err = p.Store.Clusters(ctx); err != nil {
			return awserr.Wrap(err, "the pause is stored, but runs under way were not waited for")
		}
	}
	safe := p.Clock.Now().Add(table.LeaseTerm)
	for len(clusters) > 0 && p.Clock.Now().Before(safe) {
		busy, err := p.Store.Leased(ctx, clusters[0])
		if err == nil && busy {
			err = p.Clock.Sleep(ctx, time.Second)
		} else {
			clusters = clusters[1:]
		}
		if err != nil {
			return awserr.Wrap(err, "the pause is stored, but runs under way were not waited for")
		}
	}
	return nil
}
