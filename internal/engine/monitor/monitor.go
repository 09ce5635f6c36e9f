// Package monitor makes the stack's recurring health check: it emits the fleet's metrics, and
// stores the daily digest and news of the event path for schedule to send. It reads only the table.
package monitor

import (
	"context"
	"errors"
	"log/slog"

	"eksdrift/internal/aws/metric"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
)

// loadsAtOnce is few, since a large cluster's state is large and the function's memory is not.
const loadsAtOnce = 2

// Monitor checks the fleet's health.
type Monitor struct {
	Store      *table.Store
	Clock      clock.Clock
	Log        *slog.Logger
	Metrics    metric.Stack
	DigestHour health.Hour
}

// Check makes one health check. Repeating it tells nobody anything twice.
func (m *Monitor) Check(ctx context.Context) error {
	state, err := m.Store.LoadHealth(ctx)
	if err != nil {
		return err
	}
	fleet, whole, err := m.read(ctx)
	if err != nil {
		return err
	}
	now, figures := fleet.Now, fleet.Figures()
	m.Metrics.Emit(ctx, m.Log, now, metric.Values{
		metric.OpenFindings: {float64(figures.OpenFindings)}, metric.UnknownClusters: {float64(figures.UnknownClusters)},
		metric.OldestAuditAge: {figures.OldestAudit.Seconds()},
	})

	tx := m.Store.BeginStack(table.Stack{})
	// A cluster that could not be loaded may be the one that has had an event.
	if whole {
		for _, notice := range state.CheckEventPaths(fleet) {
			for _, update := range notice.Updates {
				alert := message.OfAccount(notice.Account, update, now)
				alert.Region = notice.Region
				tx.Report(alert, update)
			}
		}
	}
	if state.TakeDigest(m.DigestHour, now) {
		digest := fleet.Digest(state.BrokenPaths)
		tx.Alert(message.OfDigest(digest.Title, digest.Lines, now))
	}
	tx.SaveHealth(state)
	return tx.CommitUnlessStale(ctx) // A check that has run meanwhile has said the same.
}

// read returns the fleet, and whether every cluster's state could be loaded.
func (m *Monitor) read(ctx context.Context) (fleet health.Fleet, whole bool, err error) {
	stack, stackErr := m.Store.LoadStack(ctx)
	listings, listingsErr := m.Store.Listings(ctx)
	arns, clustersErr := m.Store.Clusters(ctx)
	if err := errors.Join(stackErr, listingsErr, clustersErr); err != nil {
		return fleet, false, err
	}
	fleet = health.Fleet{Now: m.Clock.Now(), Pauses: stack.Controls.Pauses, Unlisted: health.Gaps(stack.Settings.Layout, listings)}
	fleet.Clusters, err = table.Each(arns, loadsAtOnce, func(arn access.ClusterARN) (health.Cluster, error) {
		cluster, err := m.load(ctx, arn, stack)
		if err != nil {
			m.Log.WarnContext(ctx, "the cluster's state could not be loaded", "cluster", arn, "error", err)
			cluster.Plan = plan.Without(arn, plan.Unknown, err.Error())
		}
		return cluster, err
	})
	return fleet, err == nil, nil
}

func (m *Monitor) load(ctx context.Context, arn access.ClusterARN, stack table.Stack) (health.Cluster, error) {
	state, err := m.Store.LoadWith(ctx, arn, stack)
	if err != nil {
		return health.Cluster{}, err
	}
	in, err := state.Input()
	if err != nil {
		return health.Cluster{}, err
	}
	return health.Of(in, state.Audit, m.Clock.Now()), nil
}
