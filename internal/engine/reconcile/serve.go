package reconcile

import (
	"context"
	"errors"
	"slices"

	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Serve makes the stack's run for a request. When Serve returns nil, all that the request said is
// in the ledger, even if EKS could not be read. Otherwise the request has to be made again.
func (r *Reconciler) Serve(ctx context.Context, request queue.Request) error {
	return r.withRun(ctx, request.Cluster, control.Stack(), func(ctx context.Context, run *run) error {
		if len(request.Changes) > 0 {
			run.log = run.log.With("eventIds", request.EventIDs())
		}
		serve := run.serve
		if run.in.Idle() {
			serve = run.serveIdle
		}
		if err := serve(ctx, request); err != nil {
			return err
		}
		run.traceDrill(ctx, request.Changes)
		return nil
	})
}

// serve is the stack's run on a loaded cluster: read, decide, write, record.
func (r *run) serve(ctx context.Context, request queue.Request) error {
	if err := r.supersede(ctx, request.Changes); err != nil {
		return err
	}
	events, changes := r.eventsOf(ctx, request), r.in.Ledger.OthersEvents(request.Changes)
	r.readErr = r.read(ctx, &events)
	r.sight(r.Now)

	decision := r.decide(&events)

	result, writeErr := r.converge(ctx, decision.Plan, func(drift.Step) bool { return true })
	if errors.Is(writeErr, table.ErrLeaseLost) {
		return writeErr
	} else if writeErr != nil {
		// The request is served all the same, since the ledger says what is left and when to try again.
		r.log.WarnContext(ctx, "the run stopped part-way, and will be taken up again", "error", writeErr)
	}

	// Events enter history only now, so that they delay no repair. If that fails the request comes
	// again, and only a run that has written has something to record that cannot wait until then.
	logErr := r.logEvents(ctx, changes)
	if logErr != nil && len(r.writes) == 0 {
		return logErr
	}
	switch cluster, missing := &r.in.Ledger.Cluster, errors.Is(r.readErr, eks.ErrNotFound); {
	case missing && cluster.Existed():
		if cluster.NotFound(r.Now) {
			return r.retire(ctx)
		}
	case (missing || (request.Departed && r.readErr != nil)) && !r.in.Stored.HasOwnSource() && !r.in.Ledger.OwesPage():
		return r.forget(ctx)
	case r.replaced():
		return r.retire(ctx)
	}

	// A refused role is refused for the whole account, and only an audit looks into the account.
	roleRefused := r.in.Ledger.Outage == nil && errors.Is(r.readErr, iam.ErrRoleRefused)
	recovered := r.recordRead(ctx, r.readErr)
	r.in.Ledger.PageExposures(r.loaded.Cluster, r.Now)
	tx := r.begin()
	if r.live.Whole && writeErr == nil {
		tx.SaveAudit(result.Audit(r.loaded.Audit, r.Now), r.live)
	}
	r.askForAudit(tx, decision.NeedsAudit || r.in.Unmasks(r.live) || roleRefused || recovered)
	return errors.Join(logErr, r.finish(ctx, tx))
}

// askForAudit has the cluster audited if the run needs that, or if no audit may be planned at all: a cluster that only
// a baseline covers may be known by nothing but this run.
func (r *run) askForAudit(tx *table.Tx, needed bool) {
	unlisted := !r.in.Stored.HasOwnSource() && r.loaded.Audit.Started.IsZero()
	if unlisted {
		tx.Register()
	}
	if needed || unlisted {
		tx.Schedule(table.TaskAudit, r.Clock.Now())
	}
}

// serveIdle forgets a cluster that has no sources and no orders. The cluster's creation or deletion
// is left to an audit, which keeps the list of clusters.
func (r *run) serveIdle(ctx context.Context, request queue.Request) error {
	r.log.InfoContext(ctx, "the cluster is not managed")
	tx := r.begin()
	createsOrDeletes := func(c access.Change) bool { return c.Call == access.CreateCluster || c.Call == access.DeleteCluster }
	if slices.ContainsFunc(request.Changes, createsOrDeletes) {
		tx.Register()
		tx.Schedule(table.TaskAudit, r.Now)
	} else if !r.loaded.HasLedger() {
		return nil
	}
	r.in.Ledger.Reset()
	return r.checkpoint(tx).Commit(ctx)
}

// supersede ends the overrides that events have overtaken.
func (r *run) supersede(ctx context.Context, changes []access.Change) error {
	if controls := r.in.Controls.Clone(); controls.Supersede(r.in.Ledger.NewEvents(changes), r.in.Declared, r.in.Trusts) {
		return r.setControls(ctx, controls)
	}
	return nil
}

func (r *run) eventsOf(ctx context.Context, request queue.Request) plan.Events {
	events := plan.Events{
		Changes: request.Changes, Suspects: request.Suspects, Glimpses: request.Glimpses, InputVersion: r.loaded.InputVersion(),
	}
	if request.Audit == nil {
		return events
	}
	events.Audit = new(*request.Audit)
	if r.loaded.Audit.Succeeded.After(request.Audit.Started) {
		// The report was put off, and has been overtaken by an audit that had nothing to report.
		events.Audit.Failure = nil
	} else if failure := request.Audit.Failure; failure != nil {
		events.Audit.Failure = new(r.withAccount(ctx, *failure))
	}
	return events
}

func (r *run) logEvents(ctx context.Context, changes []access.Change) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	for _, c := range changes {
		r.log.InfoContext(ctx, "a change was reported", "eventId", c.ID, "call", c.Call, "principal", c.Principal, "actor", c.Actor.String())
		if err := r.Store.Log(ctx, journal.OfChange(r.loaded.Cluster, c)); err != nil {
			return err
		}
	}
	return nil
}
