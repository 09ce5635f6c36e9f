package reconcile

import (
	"context"
	"errors"
	"slices"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch/entries"
)

// wholeAbove is how many principals make it better to read all of a cluster than each of them.
const wholeAbove = 200

// Serve makes the stack's run for a request. When it returns nil, all that the request said is
// in the ledger, even if EKS could not be read; otherwise the request has to be made again.
func (r *Reconciler) Serve(ctx context.Context, request queue.Request) error {
	return r.withRun(ctx, request.Cluster, plan.Caller{}, func(ctx context.Context, run *run) error {
		if len(request.Changes) > 0 {
			run.log = run.log.With("eventIds", request.EventIDs())
		}
		if run.basis.Idle() {
			run.log.InfoContext(ctx, "the cluster is not managed")
			return run.rest(ctx, request)
		}
		return run.serve(ctx, request)
	})
}

// rest forgets the findings of a cluster that has no sources and no orders. Its coming or going
// is left to an audit, which keeps the list of clusters.
func (r *run) rest(ctx context.Context, request queue.Request) error {
	cameOrWent := slices.ContainsFunc(request.Changes, func(c access.Change) bool { return c.Call == access.CreateCluster || c.Call == access.DeleteCluster })
	if !cameOrWent && !r.state.HasLedger() {
		return nil
	}
	tx := r.begin()
	if cameOrWent {
		tx.Register()
		tx.Schedule(table.TaskAudit, r.started)
	}
	r.state.Ledger.Reset()
	return r.checkpoint(ctx, tx)
}

func (r *run) serve(ctx context.Context, request queue.Request) error {
	book, tx := r.state.Ledger, r.begin()
	target, blind, err := r.hear(ctx, request)
	if err != nil {
		return err
	}
	modeBefore := book.Cluster.AuthMode
	updateEnded := book.Cluster.Unfollow(r.endedUpdates(ctx), r.started)

	readErr := r.read(ctx, target, request.Audit != nil && request.Audit.Whole)
	switch gone := errors.Is(readErr, eks.ErrNotFound); {
	case gone && book.Cluster.Existed():
		return r.retire(ctx, book.Cluster.Ended(r.started))
	case (gone || (request.Departed && readErr != nil)) && !r.basis.Stored.Owned():
		// Nobody has declared this cluster by name, so nobody is waiting for it.
		book.Forget("the cluster does not exist, or is no longer watched")
		tx.IfOrdersStand()
		r.letGo(tx)
		return r.finish(ctx, tx)
	case entries.Usable(readErr) && book.Cluster.Replaced(r.live.Cluster):
		return r.retire(ctx, r.live.Cluster.Created)
	case entries.Usable(readErr):
		if err := r.judge(ctx, tx); errors.Is(err, table.ErrLeaseLost) {
			return err
		}
	}

	blind = blind || (book.Outage == nil && errors.Is(readErr, iam.ErrRoleRefused))
	r.noteRead(ctx, readErr)
	// A cluster that only a baseline covers may be known by nothing but this request.
	unlisted := !r.basis.Stored.Owned() && r.state.Audit.Started.IsZero()
	if unlisted {
		tx.Register()
	}
	if unlisted || blind || updateEnded || (modeBefore != "" && modeBefore != book.Cluster.AuthMode) {
		tx.Schedule(table.TaskAudit, r.Clock.Now())
	}
	return r.finish(ctx, tx)
}

// read reads a target and whatever else is due, or the whole cluster where that is about as much.
func (r *run) read(ctx context.Context, target entries.Target, whole bool) (err error) {
	if err := r.surveyor.Resolve(ctx, &r.basis); err != nil {
		return err
	}
	target.Principals = access.Set(slices.Concat(target.Principals, r.basis.Due(r.started)))
	if whole || len(target.Principals) > wholeAbove {
		r.live, err = r.surveyor.Whole(ctx, &r.basis)
	} else {
		r.live, err = r.surveyor.Part(ctx, r.basis, target)
	}
	return err
}

// noteRead tells the ledger whether the cluster could be read.
func (r *run) noteRead(ctx context.Context, err error) {
	switch book, managed := r.state.Ledger, r.basis.Stored.Managed(); {
	case err == nil:
		book.ReadSucceeded(r.live.Whole || !managed)
	case !managed && len(r.basis.Controls.Principals()) == 0:
		// Forgetting a cluster must end its alerts, even if it can never be read again.
		book.Forget("the cluster is no longer managed")
	default:
		r.log.WarnContext(ctx, "the cluster could not be read", "error", err)
		// A role that is refused is refused for the whole account, so an audit gets time to say that.
		denied := awserr.Denied(err) && !errors.Is(err, iam.ErrRoleRefused)
		book.ReadFailed(r.state.Cluster, r.explain(ctx, ledger.ReadFailure{Reason: err.Error(), Denied: denied}), r.Clock.Now())
	}
	overdue := r.basis.Overdue(r.live, r.started)
	if len(overdue) > 0 && entries.Usable(err) && r.live.Cluster.HasEntries() {
		// A run that reached the entries tried to read only those that were due.
		if err == nil {
			return
		}
		due := r.basis.Due(r.started)
		overdue = slices.DeleteFunc(overdue, func(p access.Principal) bool { return !slices.Contains(due, p) })
	}
	for _, p := range overdue {
		r.state.Ledger.ExpiryBlocked(p, r.Clock.Now())
	}
}

// explain marks a failure of which on-call hears as its account's. In doubt, the cluster alerts.
func (r *run) explain(ctx context.Context, failure ledger.ReadFailure) ledger.ReadFailure {
	if cluster := r.state.Cluster; !r.state.Stack.Settings.Layout.Alone() {
		account, err := r.Store.LoadAccount(ctx, cluster.Account())
		failure.Explained = err == nil && account.SpeaksFor(cluster)
		// An audit looks into the account before it reports. A run does not, and so lets that happen first.
		failure.Denied = failure.Denied && (failure.Whole || !r.state.Stack.Settings.Layout.IsMember(cluster.Account()))
	}
	return failure
}

// hear tells the ledger what a request says, and returns what is to be read. It reports blind
// if something may have changed that only an audit will find.
func (r *run) hear(ctx context.Context, request queue.Request) (target entries.Target, blind bool, err error) {
	book := r.state.Ledger
	news := book.Hear(request.Changes, r.basis.Desired.Settings.TrustedWriters, r.started)
	if err := r.supersede(ctx, news); err != nil {
		return target, false, err
	}
	for _, change := range news {
		r.log.InfoContext(ctx, "heard of a change", "eventId", change.ID, "call", change.Call, "principal", change.Principal, "actor", change.Actor.String())
		if err := r.Store.Log(ctx, journal.OfChange(r.state.Cluster, change)); err != nil {
			return target, false, err
		}
		if change.Principal != "" {
			target.Principals = append(target.Principals, change.Principal)
		}
		blind = blind || (change.Principal == "" && change.Call != access.UpdateCluster && change.Call != access.DeleteCluster)
	}
	if audit := request.Audit; audit != nil && audit.Started.After(book.Cluster.Audited) {
		// A report that was put off may have been overtaken by an audit that had nothing to report.
		if audit.Failure != nil && !r.state.Audit.Succeeded.After(audit.Started) {
			book.ReadFailed(r.state.Cluster, r.explain(ctx, *audit.Failure), r.started)
		} else {
			book.AuditSucceeded()
		}
		book.Cluster.Audited, target.AllAdmins = audit.Started, audit.Admins
	}
	book.Suspect(request.Suspects, r.started)
	if book.Reconsider(r.state.Orders(), r.started) {
		book.Suspect(r.basis.Controls.Principals(), r.started)
	}
	target.Principals = access.Set(slices.Concat(target.Principals, request.Suspects))
	target.AllAdmins = target.AllAdmins || slices.ContainsFunc(book.Records(), func(f *ledger.Record) bool { return f.Kind == drift.NoAdmin })
	return target, blind, nil
}

// endedUpdates returns the followed updates that EKS says have ended. One that cannot be asked
// about is followed further.
func (r *run) endedUpdates(ctx context.Context) []access.UpdateID {
	var ended []access.UpdateID
	for _, followed := range r.state.Ledger.Cluster.Following {
		if followed.Update == "" {
			continue
		}
		if done, err := r.writer.UpdateEnded(ctx, followed.Update); err != nil {
			r.log.WarnContext(ctx, "an update could not be followed", "error", err)
		} else if done {
			ended = append(ended, followed.Update)
		}
	}
	return ended
}

// judge acts on what was read. A failure part-way is not the request's: the ledger says what
// is left, and when to try again.
func (r *run) judge(ctx context.Context, tx *table.Tx) error {
	if !r.live.Cluster.HasEntries() {
		r.state.Ledger.Postpone()
	}
	result, err := r.converge(ctx, func(drift.Step) bool { return true })
	if err != nil {
		r.log.WarnContext(ctx, "the run stopped part-way, and will be taken up again", "error", err)
		return err
	}
	r.tidyControls(ctx)
	if r.live.Whole {
		tx.SaveAudit(result.Audit(r.state.Audit, r.started), r.live)
	}
	return nil
}
