package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/drill"
	"eksdrift/internal/model/journal"
)

const (
	pollEvery = time.Second
	// afterglow keeps a drill stored for late events, stale reads, and the audits that were under way.
	afterglow = 15 * time.Minute
	// writeTimeout bounds a write, which an interrupt does not end.
	writeTimeout = 30 * time.Second
	// writeTries allows for EKS not yet knowing a new role or entry.
	writeTries = 5
)

const (
	// LongestWait ends a drill well before the table drops its first trace.
	LongestWait = 30 * time.Minute
	// WindDown is how long an interrupted drill may take to finish its write, and then to delete its entry.
	WindDown = 2*writeTimeout + writeTries*pollEvery
)

// Writer writes to a cluster's access entries.
type Writer interface {
	Write(ctx context.Context, step drift.Step) journal.Outcome
}

// Driller runs a drill on one cluster.
type Driller struct {
	Cluster access.ClusterARN
	Drill   drill.Drill
	Store   *table.Store
	EKS     Writer
	Clock   clock.Clock
	// Wait is how long the events have to arrive.
	Wait time.Duration
}

// DrillFacts are what a drill did, and what the functions said of it.
type DrillFacts struct {
	Cluster access.ClusterARN
	Drill   drill.Drill
	Wait    time.Duration
	Made    []Made
	Traces  []drill.Trace
	// Err says why the drill did not run to its end, and CleanupErr why its entry may still be there.
	Err, CleanupErr error
}

// Made is a write that EKS took, with the id that the write's CloudTrail record will carry.
type Made struct {
	drift.Step
	Request access.RequestID
}

// Run makes the five writes at once, so that the entry is gone before the wait for their events begins.
func (d Driller) Run(ctx context.Context) DrillFacts {
	f := DrillFacts{Cluster: d.Cluster, Drill: d.Drill, Wait: d.Wait}
	f.Err = d.prepare(ctx)
	if f.Err != nil {
		return f
	}
	f.Made, f.Err = d.makeWrites(ctx)
	if f.Err != nil {
		f.CleanupErr = unlessGone(d.insist(context.WithoutCancel(ctx), d.Drill.Deletion()))
		return f
	}
	f.Traces, f.Err = d.awaitTraces(ctx, f)
	return f
}

// prepare stores the drill, and deletes the entry that a killed drill may have left. That call also shows, before there is
// anything to clean up, that the caller is allowed to.
func (d Driller) prepare(ctx context.Context) error {
	if err := d.Store.SaveDrill(ctx, d.Cluster, d.Drill, d.Clock.Now().Add(d.Wait+afterglow)); err != nil {
		return err
	}
	if err := unlessGone(d.write(ctx, d.Drill.Deletion())); err != nil {
		return fmt.Errorf("no entry was made, since the drill could not have deleted it: %w", err)
	}
	return nil
}

func (d Driller) makeWrites(ctx context.Context) (made []Made, _ error) {
	for _, step := range d.Drill.Steps() {
		if err := ctx.Err(); err != nil {
			return made, err
		}
		outcome := d.insist(ctx, step)
		if outcome.Effect != journal.Applied {
			return made, cmp.Or(ctx.Err(), errors.New(outcome.Error))
		}
		if len(outcome.Requests) == 0 {
			return made, fmt.Errorf("the answer to %s has no request id, by which its event would be known", step.Call)
		}
		made = append(made, Made{Step: step, Request: outcome.Requests[len(outcome.Requests)-1]})
	}
	return made, nil
}

// insist repeats a write while EKS answers that the role or the entry is not there.
func (d Driller) insist(ctx context.Context, step drift.Step) journal.Outcome {
	for try := 1; ; try++ {
		outcome := d.write(ctx, step)
		unknown := outcome.Effect == journal.Premature || outcome.Effect == journal.Overtaken
		if !unknown || try == writeTries || d.Clock.Sleep(ctx, pollEvery) != nil {
			return outcome
		}
	}
}

// write finishes its call in spite of an interrupt, or the cleanup could overtake the entry's creation.
func (d Driller) write(ctx context.Context, step drift.Step) journal.Outcome {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	return d.EKS.Write(ctx, step)
}

// unlessGone returns the error of a deletion, unless the entry was deleted or was not there.
func unlessGone(deletion journal.Outcome) error {
	if deletion.Effect == journal.Applied || deletion.Effect == journal.Overtaken {
		return nil
	}
	return errors.New(deletion.Error)
}

func (d Driller) awaitTraces(ctx context.Context, f DrillFacts) (_ []drill.Trace, err error) {
	for deadline := d.Clock.Now().Add(d.Wait); err == nil; err = d.Clock.Sleep(ctx, pollEvery) {
		f.Traces, err = d.Store.Traces(ctx)
		if err != nil || f.decided() || !d.Clock.Now().Before(deadline) {
			break
		}
	}
	return f.Traces, err
}
