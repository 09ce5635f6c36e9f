package reconcile

import (
	"context"
	"fmt"
	"time"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

const (
	// writeTimeout ends a call to EKS, retries included, well before the lease does.
	writeTimeout = 30 * time.Second
	// iamCatchUp is how long a person's run keeps trying to create an entry for a principal that
	// EKS does not see yet. The stack comes back later instead.
	iamCatchUp = time.Minute
	// adminFresh is how long a write may wait for the stack's tally before it reads the other admin once more.
	adminFresh = 5 * time.Second
)

// intent is a write that the guards have allowed.
type intent struct {
	step   drift.Step
	reason string
	// limited, if set, counts the write against the removal limits.
	limited *guard.Removal
	// needsAdmin has another working admin read afresh first.
	needsAdmin bool
	// checkpoint stores the ledger with the journal record, so that a later run knows of the repairs that were begun.
	checkpoint bool
}

// write takes one step. An error means that EKS was not called; what became of a call is in
// the outcome.
func (r *run) write(ctx context.Context, in intent) (journal.Outcome, error) {
	if in.needsAdmin {
		if err := r.confirmOtherAdmin(ctx, in.step.Principal); err != nil {
			return journal.Outcome{}, err
		}
	}
	giveUp := r.Clock.Now().Add(iamCatchUp)
	for pause := time.Second; ; pause *= 2 {
		outcome, err := r.journalled(ctx, in)
		if err != nil || outcome.Effect != journal.Premature || r.Actor.IsStack() || r.Clock.Now().After(giveUp) {
			return outcome, err
		}
		if err := r.Clock.Sleep(ctx, pause); err != nil {
			return outcome, err
		}
	}
}

// confirmOtherAdmin reads admins from EKS and IAM until it finds one that works.
func (r *run) confirmOtherAdmin(ctx context.Context, losing access.Principal) error {
	for _, p := range r.in.Desired.Admins() {
		if entry, written := r.expected[p]; p == losing || (written && !entry.IsClusterAdmin()) {
			continue
		}
		fresh, err := r.reader.ReadAgain(ctx, r.live, p)
		if err != nil {
			return fmt.Errorf("confirm that another admin works: %w", err)
		}
		if r.in.Situation(fresh, r.Run).WorkingAdmin(p) {
			return nil
		}
	}
	return &guard.RefusedError{Guard: guard.LastAdmin, Principal: losing, Reason: guard.NoOtherAdmin}
}

// atNow returns the run at the present time, for what happens after the run's reads.
func (r *run) atNow() control.Run { return control.Run{ID: r.ID, Actor: r.Actor, Now: r.Clock.Now()} }

// journal stores a write's record, and counts a removal in the same transaction. Runs on other clusters
// count theirs in the same tally, so one that was not first reads the tally again, and asks the limits anew.
func (r *run) journal(ctx context.Context, in intent, record journal.Record) error {
	confirmed := record.Time
	return r.Store.Contend(ctx, table.ErrTallyChanged, func(again bool) error {
		if again {
			if err := r.Store.ReloadTally(ctx, r.loaded, *in.limited); err != nil {
				return err
			}
			r.in.Stack.Removals = r.loaded.Stack.Removals
		}
		now := r.atNow()
		if again && in.needsAdmin && now.Now.Sub(confirmed) > adminFresh {
			if err := r.confirmOtherAdmin(ctx, in.step.Principal); err != nil {
				return err
			}
			confirmed = now.Now
		}
		tx := r.begin()
		tx.Journal(record)
		if in.limited != nil && !r.in.Stack.Removals.Recent(now.Now).Counted(in.limited.Of) {
			removal := *in.limited
			removal.At = now.Now
			if err := r.in.Situation(r.live, now).CheckRemoval(removal); err != nil {
				return err
			}
			tx.Count(removal)
		}
		if in.checkpoint {
			r.checkpoint(tx)
		}
		err := tx.Commit(ctx)
		r.in.Stack.Removals = r.loaded.Stack.Removals
		return err
	})
}

// journalled stores the state before a write, and only then makes it.
func (r *run) journalled(ctx context.Context, in intent) (journal.Outcome, error) {
	p, now := in.step.Principal, r.Clock.Now()
	before, cluster := r.expected[p], r.loaded.Cluster
	written := journal.Written{Run: r.ID, Step: in.step, Before: before, After: in.step.Apply(before), Created: r.live.Records[p].Created}
	record := journal.Record{
		ID: journal.ID(fmt.Sprintf("%s.%05d", r.ID, len(r.writes)+1)), Kind: journal.Write, Time: now, Cluster: cluster,
		By: r.Actor.Name, Summary: in.step.String(), Reason: in.reason, Principals: []access.Principal{p}, Write: &written,
	}
	if err := r.journal(ctx, in, record); err != nil {
		return journal.Outcome{}, fmt.Errorf("journal the write to %s: %w", p, err)
	}
	if r.lease.Until().Sub(r.Clock.Now()) <= writeTimeout {
		return journal.Outcome{}, table.ErrLeaseLost
	}

	call, cancel := context.WithTimeout(ctx, writeTimeout)
	outcome := r.writer.Write(call, in.step)
	cancel()
	written.Outcome = &outcome
	r.writes = append(r.writes, written)
	r.in.Ledger.RecordWrite(cluster, r.atNow(), in.step, outcome)
	if outcome.Effect == journal.Applied {
		r.expected[p] = written.After
	}
	r.log.InfoContext(ctx, "wrote to EKS",
		"call", in.step.Call, "principal", p, "policy", in.step.Policy, "effect", outcome.Effect, "error", outcome.Error)

	ctx, cancel = cleanupContext(ctx)
	defer cancel()
	if err := r.Store.Log(ctx, record); err != nil {
		r.log.WarnContext(ctx, "the journal will show this write as unconfirmed", "error", err)
	}
	return outcome, nil
}
