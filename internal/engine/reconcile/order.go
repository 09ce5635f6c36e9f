package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch/entries"
)

// Order is something that a person asks for by name, outside any plan: a grant, a revocation,
// an undo. It is journalled and guarded like any run.
type Order struct {
	Cluster    access.ClusterARN
	By, Reason string
	// Principals are read for Decide.
	Principals []access.Principal
	// AnySpelling also reads the entries that have those IAM names with another path or case.
	// Such an order is about a name, and so is kept even where there are no entries yet.
	AnySpelling bool
	// Decide is pure. It is called once for the preview, and again under the lease.
	Decide func(Facts) (Decision, error)
}

// Facts are what an order is decided on.
type Facts struct {
	// Basis is the order's own copy, whose controls and ledger Decide may change.
	*plan.Basis
	Live  drift.Live
	Stack table.Settings
	Audit plan.Audit
	Now   time.Time
}

// Decision is what an order comes to.
type Decision struct {
	guard.Order
	// Controls, if set, are stored before any write, so that a crash cannot leave a grant
	// without its expiry.
	Controls *control.Controls
	// Tentative controls are withdrawn if EKS plainly refuses the first write.
	Tentative bool
	Type      message.Type
	Severity  drift.Severity
	Summary   string
	// Warnings are for the person who gives the order.
	Warnings []string
}

// Preview is an order that the guards allow, ready to be shown and carried out.
type Preview struct {
	Order    Order
	Decision Decision
	Live     drift.Live
}

// Preview works out what an order would do. It writes nothing.
func (r *Reconciler) Preview(ctx context.Context, order Order) (Preview, error) {
	state, basis, err := r.load(ctx, order.Cluster)
	if err != nil {
		return Preview{}, err
	}
	facts, err := r.gather(ctx, order, state, &basis)
	if err != nil {
		return Preview{}, err
	}
	return decide(order, facts)
}

// gather reads what an order is decided on.
func (r *Reconciler) gather(ctx context.Context, order Order, state *table.State, basis *plan.Basis) (Facts, error) {
	facts, surveyor := Facts{Basis: basis, Stack: state.Stack.Settings, Audit: state.Audit, Now: r.Clock.Now()}, r.Clusters.Surveyor(order.Cluster)
	// An order must not wait for IAM. An admin whose role stays unknown just does not count.
	_ = surveyor.Resolve(ctx, basis)
	live, err := surveyor.Part(ctx, *basis, entries.Target{Principals: order.Principals, AnySpelling: order.AnySpelling, Everything: true})
	switch found := live.Cluster; {
	case order.AnySpelling && errors.Is(err, eks.ErrNotFound) && len(basis.Controls.Revocations) > 0:
		// The cluster is deleted, and its revocations are waiting for a successor.
		live = drift.Live{Cluster: drift.Cluster{ARN: order.Cluster}}
	case err != nil:
		return Facts{}, fmt.Errorf("read %s: %w", order.Cluster, err)
	case !found.Running() || (len(order.Principals) > 0 && !order.AnySpelling && !found.HasEntries()):
		return Facts{}, fmt.Errorf("%s has no access entries to act on: its status is %s and its authentication mode %s", order.Cluster, found.Status, found.AuthMode)
	}
	facts.Live = live
	return facts, nil
}

// gatherAfresh is gather under the lease. A cluster's predecessor is retired first: if a later
// run did that, the order would go with it, and a grant would never expire.
func (r *run) gatherAfresh(ctx context.Context, order Order) (Facts, error) {
	facts, err := r.gather(ctx, order, r.state, &r.basis)
	if r.live = facts.Live; err != nil || !r.live.Cluster.Running() {
		return facts, err
	}
	if r.state.Ledger.Cluster.Replaced(r.live.Cluster) {
		if err := r.retire(ctx, r.live.Cluster.Created); err != nil {
			return Facts{}, err
		}
		if r.basis, err = r.state.Basis(); err != nil {
			return Facts{}, err
		}
	}
	r.state.Ledger.Cluster.Created = r.live.Cluster.Created
	return facts, nil
}

func decide(order Order, facts Facts) (Preview, error) {
	// The guards judge by what was remembered before the order changes it.
	situation := facts.Situation(facts.Live, plan.Caller{Person: order.By}, facts.Now)
	facts.Controls = facts.Controls.Clone()
	decision, err := order.Decide(facts)
	if err == nil {
		err = situation.Check(decision.Order)
	}
	return Preview{Order: order, Decision: decision, Live: facts.Live}, err
}

// Done is what carrying out an order wrote.
type Done struct {
	Cluster access.ClusterARN `json:"cluster"`
	Run     journal.RunID     `json:"run,omitempty"`
	Writes  []journal.Written `json:"writes"`
}

// Carry carries out an order as it was shown, and succeeds only once a read shows its writes.
func (r *Reconciler) Carry(ctx context.Context, shown Preview) (Done, error) {
	done := Done{Cluster: shown.Order.Cluster, Writes: []journal.Written{}}
	err := r.withRun(ctx, done.Cluster, plan.Caller{Person: shown.Order.By}, func(ctx context.Context, run *run) error {
		facts, err := run.gatherAfresh(ctx, shown.Order)
		if err != nil {
			return err
		}
		fresh, err := decide(shown.Order, facts)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(fresh.Decision.Steps, shown.Decision.Steps, drift.Step.Equal) {
			return errors.New("the cluster has changed since the order was shown; nothing was done, so run it again")
		}
		before := run.state.Controls
		if err := run.announce(ctx, fresh); err != nil {
			return err
		}
		err = run.obey(ctx, fresh)
		if done.Writes = append(done.Writes, run.writes...); len(run.writes) > 0 {
			done.Run = run.caller.Run
		}
		tx := run.begin()
		if err != nil {
			run.announceFailure(tx, fresh, err)
			if fresh.Decision.Tentative && !slices.ContainsFunc(run.writes, journal.Written.MayHaveHappened) {
				run.basis.Controls = before
				tx.SetControls(before)
				tx.Schedule(table.TaskOrders, r.Clock.Now())
			}
		}
		return errors.Join(err, run.finish(ctx, tx))
	})
	return done, err
}

// announceFailure corrects an announcement, which was made before the order's writes.
func (r *run) announceFailure(tx *table.Tx, p Preview, failure error) {
	now := r.Clock.Now()
	record := journal.Record{
		ID: journal.NewID(now), Kind: journal.Order, Time: now, Cluster: r.state.Cluster, By: p.Order.By, Reason: p.Order.Reason,
		Summary: "did not complete: " + p.Decision.Summary, Details: []string{failure.Error()}, Principals: p.Order.Principals,
	}
	tx.Log(record)
	tx.Alert(message.OfOrder(p.Decision.Type, drift.Warning, record), now)
}

// announce stores an order, its record and its alert, all before its first write.
func (r *run) announce(ctx context.Context, p Preview) error {
	now, decision, tx := r.Clock.Now(), p.Decision, r.begin()
	record := journal.Record{
		ID: journal.ID(r.caller.Run), Kind: journal.Order, Time: now, Cluster: r.state.Cluster,
		By: p.Order.By, Reason: p.Order.Reason, Summary: decision.Summary, Principals: p.Order.Principals,
	}
	for _, step := range decision.Steps {
		record.Details = append(record.Details, fmt.Sprintf("%s: %s", step.Principal, step))
		record.Principals = access.Set(append(slices.Clone(record.Principals), step.Principal))
	}
	record.Details = append(record.Details, decision.Warnings...)
	for _, principal := range record.Principals {
		r.state.Ledger.Expect(principal, now)
		r.entries[principal] = r.live.Entry(principal)
	}
	if decision.Controls != nil {
		r.basis.Controls = *decision.Controls
		tx.SetControls(*decision.Controls)
		tx.Register()
		if r.state.Audit.Started.IsZero() {
			tx.Schedule(table.TaskAudit, now.Add(ledger.Lag))
		}
		// Not at once: the stack's first read should show the order's writes.
		tx.Schedule(table.TaskOrders, now.Add(ledger.Lag))
	}
	tx.Log(record)
	tx.Alert(message.OfOrder(decision.Type, decision.Severity, record), now)
	return r.checkpoint(ctx, tx)
}

// obey takes an order's steps. It stops at the first that EKS does not take.
func (r *run) obey(ctx context.Context, p Preview) error {
	situation := r.basis.Situation(r.live, r.caller, r.started)
	var written []access.Principal
	for _, step := range p.Decision.Steps {
		outcome, err := r.write(ctx, intent{step: step, reason: p.Decision.Summary, needsAdmin: situation.NeedsOtherAdmin(p.Decision.Order, step)})
		if err == nil && outcome.Effect != journal.Applied {
			err = errors.New(outcome.Error)
		}
		if err != nil {
			return fmt.Errorf("the order stopped at %s; run it again: %w", step.Principal, err)
		}
		written = append(written, step.Principal)
	}
	if written = access.Set(written); len(written) == 0 {
		return nil
	}
	if err := r.readBack(ctx, written); err != nil {
		return fmt.Errorf("EKS took the writes, but they could not be read back: %w", err)
	}
	if at := slices.IndexFunc(written, r.lagging); at >= 0 {
		return fmt.Errorf("EKS took the writes, but %s still reads as: %s", written[at], r.live.Entry(written[at]))
	}
	for _, principal := range written {
		r.state.Ledger.Answered(principal, r.live.Entry(principal), r.Clock.Now())
	}
	return nil
}
