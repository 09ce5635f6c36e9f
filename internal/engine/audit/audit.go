// Package audit reads whole clusters on a schedule, to catch what events miss. It cannot write
// to EKS and takes no lease: it stores what it saw and hands suspects to the reconciler, so a
// slow audit never holds up a repair.
package audit

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/queue"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/decide/past"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/decide/timing"
	"eksdrift/internal/engine/record"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch"
	"eksdrift/internal/watch/entries"
)

// These keep a request well under SQS's limit.
const (
	maxSuspects = 1000
	maxGlimpses = 100
)

// Clusters reaches clusters for reading.
type Clusters interface {
	// Background returns a reader with a rate limit of its own.
	Background(cluster access.ClusterARN) watch.Reader
}

// Queue is the repair queue.
type Queue interface {
	Send(ctx context.Context, request queue.Request, deduplicationID string) error
}

// Discoverer finds clusters.
type Discoverer interface {
	Discover(ctx context.Context, account access.Account) error
	// Suspect looks whether a cluster that cannot be read shares that with its whole account.
	Suspect(ctx context.Context, cluster access.ClusterARN) error
	Departed(ctx context.Context, cluster access.ClusterARN) bool
}

// Monitor checks the health of the whole fleet.
type Monitor interface {
	Check(ctx context.Context) error
}

// Auditor audits clusters.
type Auditor struct {
	Store      *table.Store
	Clusters   Clusters
	Discoverer Discoverer
	Monitor    Monitor
	Repairs    Queue
	Clock      clock.Clock
	Log        *slog.Logger
	MaxMode    desired.Mode
}

// Handle serves a batch from the audit queue. A cluster that cannot be read is a result, not a
// failure: a message fails only if it cannot be read, or its result cannot be stored.
func (a *Auditor) Handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	var response events.SQSEventResponse
	for _, message := range event.Records {
		request, err := queue.ParseAudit(message.Body)
		switch {
		case err != nil:
		case request.Discover != nil:
			err = a.Discoverer.Discover(ctx, request.Discover.Account)
		case request.Health:
			err = a.Monitor.Check(ctx)
		case request.Sweep:
			err = a.Sweep(ctx, request.Cluster)
		default:
			err = a.Audit(ctx, request.Cluster)
		}
		if err != nil {
			a.Log.ErrorContext(ctx, "the audit failed", "cluster", request.Cluster, "message", message.MessageId, "error", err)
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: message.MessageId})
		}
	}
	return response, nil
}

func (a *Auditor) load(ctx context.Context, arn access.ClusterARN) (*table.State, plan.Input, error) {
	state, err := a.Store.Load(ctx, arn)
	if err != nil {
		return nil, plan.Input{}, err
	}
	state.Stack.Settings.MaxMode = a.MaxMode
	in, err := state.Input()
	return state, in, err
}

// Audit reads one cluster whole, managed or not. If that takes longer than one invocation, it
// stores what it has read and asks for another.
func (a *Auditor) Audit(ctx context.Context, arn access.ClusterARN) error {
	state, in, err := a.load(ctx, arn)
	if err != nil {
		return err
	}
	progress, err := a.Store.Progress(ctx, arn, state.Audit.Started)
	if err != nil {
		return err
	}
	resumed := !progress.Started.IsZero()
	if !resumed {
		progress.Started = a.Clock.Now()
	}
	reader := a.Clusters.Background(arn)
	cluster := resume(ctx, reader.Cluster, progress, a.Clock)
	reader.Cluster = cluster
	reading, done := readingTime(ctx)
	in, live, readErr := reader.Whole(reading, in)
	done()
	if readErr == nil && live.Cluster.Status == drift.Creating {
		readErr = errStarting
	} else if readErr == nil && live.Cluster.Status == drift.Failed {
		readErr = errors.New("the cluster's status is FAILED")
	}
	if awserr.Denied(readErr) || (live.Cluster.ARN == "" && !errors.Is(readErr, eks.ErrNotFound)) {
		if err := a.Discoverer.Suspect(ctx, arn); err != nil {
			a.Log.WarnContext(ctx, "the cluster's account could not be looked into", "cluster", arn, "error", err)
		}
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	tx := a.Store.Begin(state)
	// A cluster that is out of reach for good, and that nobody has named, is let go.
	departed := !entries.Usable(readErr) && !in.Stored.HasOwnSource() && len(in.Controls.Principals()) == 0 && a.Discoverer.Departed(ctx, arn)
	switch {
	case cluster.unfinished():
		a.Log.InfoContext(ctx, "the audit goes on in another invocation", "cluster", arn, "entries", len(cluster.progress.Records))
		tx.SaveProgress(cluster.progress)
		tx.Schedule(table.TaskAudit, a.Clock.Now())
		return tx.Commit(ctx)
	case (departed || errors.Is(readErr, eks.ErrNotFound)) && in.Idle():
		tx.IfInputUnchanged()
		tx.Unregister()
		return tx.CommitUnlessStale(ctx) // Whoever has just named the cluster has also asked for an audit.
	case departed:
		return a.Repairs.Send(ctx, queue.Request{Cluster: arn, Departed: true}, "departed "+progress.Started.Format(time.RFC3339Nano))
	}
	// A record that cannot be stored holds up no finding about the entries.
	_, recordErr := record.Recorder{Store: a.Store, Clock: a.Clock}.Record(ctx, state, live.Access(arn, progress.Started, readErr), past.Audit)
	result, request := dryRun(state.Ledger, in, live, readErr, progress.Started)
	a.Log.InfoContext(ctx, "audited",
		"cluster", arn, "state", result.State, "reason", result.Reason, "entries", len(live.Records), "findings", len(result.Findings))

	audit := result.Audit(state.Audit, progress.Started)
	audit.HasSuspects = request != nil && (len(result.Findings) > 0 || audit.Gap != "")
	result = result.WithoutGaps()
	tx.SaveAudit(audit, live)
	// Of any other cluster, a sweep could tell nothing.
	tx.SetSwept(result.State == plan.Clean || result.State == plan.Drift)
	switch {
	case result.State != plan.Unknown && in.Stored.ChangedSince(progress.Started) && resumed:
		// The audit that the push asked for became this one's continuation.
		tx.Schedule(table.TaskAudit, a.Clock.Now())
	case result.State == plan.Unknown && (state.Audit.State != plan.Unknown || errors.Is(readErr, errStarting)):
		// A first failure is often transient, and on-call is told of it only if it lasts.
		tx.Schedule(table.TaskAudit, a.Clock.Now().Add(timing.Patience))
	}
	if err := tx.Commit(ctx); err != nil || request == nil {
		return errors.Join(err, recordErr)
	}
	return errors.Join(a.Repairs.Send(ctx, *request, "audit "+progress.Started.Format(time.RFC3339Nano)), recordErr)
}

// storeTimeout bounds the storing of a result, which goes ahead even if the read was cut off.
const storeTimeout = 20 * time.Second

// errStarting is a cluster that is being created, and can be read soon.
var errStarting = errors.New("the cluster is being created")

// dryRun decides as the reconciler would, but keeps no ledger, since only the holder of the lease may change that.
// It returns the plan, and a request for whatever the stored ledger lacks. The request is nil if the ledger lacks nothing.
func dryRun(stored ledger.Ledger, in plan.Input, live drift.Live, readErr error, started time.Time) (plan.Plan, *queue.Request) {
	arn := in.Stored.Cluster
	request := &queue.Request{Cluster: arn, Audit: &plan.AuditReport{Started: started}}
	result, news := plan.Without(arn, plan.Unknown, ""), stored.Outage != nil
	if in.Idle() {
		// No run will ever retire a predecessor that the ledger of such a cluster remembers.
		in.Ledger.Reset()
	}
	if entries.Usable(readErr) {
		decision := plan.Decide(in, nil, live, control.Run{Actor: control.Stack(), Now: started})
		suspects, clusterNews := stored.NeedRun(decision.Ledger)
		kinds, glimpses := stored.ChangedKinds(decision.Ledger), decision.Ledger.Glimpses(started)
		result, news = decision.Plan, news || clusterNews || len(suspects)+len(kinds) > 0 || stored.Cluster.Replaced(live.Cluster)
		request.Suspects, request.Glimpses, request.Audit.Kinds = suspects, glimpses[:min(len(glimpses), maxGlimpses)], kinds
		if len(suspects) > maxSuspects {
			request.Suspects, request.Audit.Whole = nil, true
		}
		request.Audit.Admins = slices.ContainsFunc(result.Findings, func(v guard.Verdict) bool { return v.Kind == drift.NoAdmin })
	}
	if readErr != nil {
		result, news = result.Failed(readErr), true
		request.Audit.Failure = &outage.Failure{Reason: readErr.Error(), Denied: awserr.Denied(readErr), Whole: true}
	}
	if errors.Is(readErr, errStarting) || errors.Is(readErr, eks.ErrNotFound) {
		// The reconciler finds that out for itself, and knows whether it is a problem.
		request.Audit = nil
	}
	if !news || in.Idle() {
		return result, nil
	}
	return result, request
}
