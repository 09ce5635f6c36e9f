// Package incident pauses and resumes writes. The other orders need EKS: package order decides them, and reconcile executes them.
package incident

import (
	"context"
	"errors"
	"fmt"
	"time"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// changeTries bounds how often a change of pauses starts over because another came first.
const changeTries = 10

// Pauser pauses and resumes writes, on one cluster or, where the author names none, on all. It needs
// only the table, so it works while EKS does not, and for a CI role that cannot read EKS.
type Pauser struct {
	Store *table.Store
	Clock clock.Clock
}

// Pause stops writes for a while, and returns the pauses then in force. It returns only once
// a write that was already on its way has ended, so a pipeline can start at once.
func (p Pauser) Pause(ctx context.Context, author order.Author, d time.Duration) (control.Pauses, error) {
	now := p.Clock.Now()
	pause := control.Pause{Signature: author.Sign(now), Until: now.Add(d)}
	summary := "paused writes until " + pause.Until.UTC().Format(time.RFC3339)
	pauses, err := p.change(ctx, author, alert.Pause, func(active control.Pauses) (control.Pauses, string) {
		return append(active, pause), summary
	})
	if err != nil {
		return nil, err
	}
	return pauses, awserr.Wrap(p.drain(ctx, author.Cluster), "the pause is stored, but runs under way were not waited for")
}

// Resume ends one of the caller's pauses, or everyone's, and returns those still in force.
// Having none to end is no error: a pipeline's pause may have expired.
func (p Pauser) Resume(ctx context.Context, author order.Author, all bool) (left control.Pauses, ended int, err error) {
	left, err = p.change(ctx, author, alert.Resume, func(active control.Pauses) (control.Pauses, string) {
		var rest control.Pauses
		if !all {
			rest, _ = active.Resume(author.By, p.Clock.Now())
		}
		ended = len(active) - len(rest)
		if ended == 0 {
			return rest, ""
		}
		return rest, fmt.Sprintf("resumed: %d of %d pauses ended", ended, len(active))
	})
	return left, ended, err
}

// pauseEdit returns other pauses, and a summary of the change. An edit without a summary changes nothing.
type pauseEdit func(active control.Pauses) (control.Pauses, string)

func (p Pauser) change(ctx context.Context, author order.Author, kind alert.Type, edit pauseEdit) (control.Pauses, error) {
	for try := 1; ; try++ {
		tx, in, err := p.begin(ctx, author.Cluster)
		if err != nil {
			return nil, err
		}
		now, controls := p.Clock.Now(), in.Controls
		record := author.Record(journal.NewID(now), "", now)
		controls.Pauses, record.Summary = edit(controls.Pauses.Active(now))
		if record.Summary == "" {
			return controls.Pauses, nil
		}
		if author.Cluster == "" {
			record.Summary += ", on every cluster"
		} else {
			tx.Schedule(table.TaskOrders, now)
		}
		tx.SetControls(controls)
		if in.IsRoutinePause(author.By, in.Controls.Pauses.Active(now), controls.Pauses) {
			tx.AnnounceQuietly(kind, record)
		} else {
			tx.Announce(kind, drift.Info, record)
		}
		if err := tx.Commit(ctx); !errors.Is(err, table.ErrStale) || try == changeTries {
			return controls.Pauses, err
		}
	}
}

// begin returns the controls of a cluster or of the stack, with a cluster's desired state if that can be merged.
func (p Pauser) begin(ctx context.Context, cluster access.ClusterARN) (*table.Tx, plan.Input, error) {
	if cluster == "" {
		stack, err := p.Store.LoadStack(ctx)
		return p.Store.BeginStack(stack), plan.Input{Controls: stack.Controls}, err
	}
	state, err := p.Store.Load(ctx, cluster)
	if err != nil {
		return nil, plan.Input{}, err
	}
	in, _ := state.Input() // Sources that conflict must not stop a pause, and then trust nobody.
	in.Controls = state.Controls
	return p.Store.Begin(state), in, nil
}

// drain waits for the runs that were under way when a pause was stored. Each may have one write
// that it journalled before, and which ends before its lease would.
func (p Pauser) drain(ctx context.Context, cluster access.ClusterARN) error {
	clusters := []access.ClusterARN{cluster}
	if cluster == "" {
		var err error
		clusters, err = p.Store.Clusters(ctx)
		if err != nil {
			return err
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
			return err
		}
	}
	return nil
}
