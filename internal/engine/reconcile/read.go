package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch/entries"
)

// read reads what the events are about and whatever else is due. It adds the cluster's updates that have ended to the events.
func (r *run) read(ctx context.Context, events *plan.Events) (err error) {
	r.in, err = r.reader.Resolve(ctx, r.in)
	reads := r.in.ToRead(*events, r.Now)
	r.follow(ctx, reads.Updates, events)
	switch {
	case err != nil:
		// The entries cannot be judged without their roles, but the other kinds can.
		others, _ := r.reader.Part(ctx, r.in, entries.Target{}, reads.Kinds)
		r.live.Surveys = others.Surveys
	case reads.Whole:
		r.in, r.live, err = r.reader.Whole(ctx, r.in)
	default:
		r.live, err = r.reader.Part(ctx, r.in, entries.Target{Principals: reads.Principals, AllAdmins: reads.AllAdmins}, reads.Kinds)
	}
	return err
}

func (r *run) follow(ctx context.Context, updates []access.UpdateID, events *plan.Events) {
	for _, update := range updates {
		status, err := r.writer.UpdateStatus(ctx, update)
		if err != nil {
			r.log.WarnContext(ctx, "an update could not be followed", "error", err)
		}
		if status != access.UpdateUnderWay {
			events.EndedUpdates = append(events.EndedUpdates, update)
		}
		if status == access.UpdateFailed {
			events.FailedUpdates = append(events.FailedUpdates, update)
		}
	}
}

// recordRead tells the ledger whether the cluster could be read, and reports whether an audit could now end its outage.
func (r *run) recordRead(ctx context.Context, err error) (needsAudit bool) {
	ledger := &r.in.Ledger
	switch {
	case err == nil:
		needsAudit = ledger.ReadSucceeded(r.live.Whole || !r.in.Stored.Managed())
	case r.in.Unmanaged():
		// Forgetting a cluster must end its alerts, even if the cluster can never be read again.
		ledger.Forget("the cluster is no longer managed")
	default:
		r.log.WarnContext(ctx, "the cluster could not be read", "error", err)
		// A refused role does not count as a denial yet, so that an audit has time to report the whole account.
		failure := outage.Failure{Reason: err.Error(), Denied: awserr.Denied(err) && !errors.Is(err, iam.ErrRoleRefused)}
		ledger.ReadFailed(r.loaded.Cluster, r.withAccount(ctx, failure), r.Clock.Now())
	}
	if err != nil || !r.live.Cluster.HasEntries() {
		for _, p := range r.in.Overdue(r.live, r.Now) {
			ledger.ExpiryBlocked(p, r.Clock.Now())
		}
	}
	return needsAudit
}

// withAccount marks a failure that an alert about the cluster's account covers. In doubt, the cluster alerts.
func (r *run) withAccount(ctx context.Context, failure outage.Failure) outage.Failure {
	if cluster, layout := r.loaded.Cluster, r.in.Stack.Settings.Layout; !layout.Alone() {
		account, err := r.Store.LoadAccount(ctx, cluster.Account())
		failure.AccountAlerts = err == nil && account.AlertsFor(cluster)
		// Only an audit looks into a member account before it reports, so a run's denial waits for an audit.
		failure.Denied = failure.Denied && (failure.Whole || !layout.IsMember(cluster.Account()))
	}
	return failure
}

// readBack reads principals again. A person's run waits, for a while, for EKS to show its writes.
func (r *run) readBack(ctx context.Context, principals []access.Principal) error {
	giveUp := r.Clock.Now().Add(timing.Lag)
	for pause := time.Second / 2; ; pause *= 2 {
		if err := r.reader.Refresh(ctx, r.in, &r.live, entries.Target{Principals: principals}); err != nil {
			return err
		}
		r.sight(r.Clock.Now())
		principals = access.Filter(principals, r.lagging)
		if r.Actor.IsStack() || len(principals) == 0 || r.Clock.Now().After(giveUp) {
			return nil
		}
		if err := r.Clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// lagging reports whether a principal, as last read, lacks a write that EKS has confirmed.
func (r *run) lagging(p access.Principal) bool {
	record := r.live.Records[p]
	return !record.PoliciesHidden && !record.Entry.Equal(r.expected[p]) && slices.ContainsFunc(r.writes, func(w journal.Written) bool {
		return w.Step.Principal == p && w.Outcome.Effect == journal.Applied
	})
}
