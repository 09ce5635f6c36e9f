// Package monitor makes the stack's recurring health check: it emits the fleet's metrics, and
// stores the daily digest and news of the event path for schedule to send. It reads only the table.
package monitor

import (
	"context"
	"errors"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"eksdrift/internal/aws/metric"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/ledger"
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
	// A cluster that could not be loaded may be the one that has heard an event.
	if whole {
		for _, notice := range state.Listen(fleet) {
			alert := message.OfAccount(notice.Account, notice.Update, now)
			alert.Region = notice.Region
			tx.Log(message.Record("", alert.Title, []ledger.Update{notice.Update}, now))
			tx.Alert(alert, now)
		}
	}
	if state.TakeDigest(m.DigestHour, now) {
		digest := fleet.Digest(state.Silences)
		tx.Alert(message.OfDigest(digest.Title, digest.Lines, now), now)
	}
	tx.SaveHealth(state)
	if err := tx.Commit(ctx); !errors.Is(err, table.ErrStale) {
		return err
	}
	return nil // Another check has run meanwhile, and has said the same.
}

// read returns the fleet, and whether every cluster's state could be loaded.
func (m *Monitor) read(ctx context.Context) (fleet health.Fleet, whole bool, err error) {
	stack, stackErr := m.Store.LoadStack(ctx)
	listings, listingsErr := m.Store.Listings(ctx)
	arns, clustersErr := m.Store.Clusters(ctx)
	if err := errors.Join(stackErr, listingsErr, clustersErr); err != nil {
		return fleet, false, err
	}
	fleet = health.Fleet{
		Now: m.Clock.Now(), Clusters: make([]health.Cluster, len(arns)),
		Pauses: stack.Controls.Pauses, Unlisted: health.Gaps(stack.Settings.Layout, listings),
	}
	var group errgroup.Group
	group.SetLimit(loadsAtOnce)
	for i, arn := range arns {
		group.Go(func() (err error) {
			if fleet.Clusters[i], err = m.load(ctx, arn, stack); err != nil {
				m.Log.WarnContext(ctx, "the cluster's state could not be loaded", "cluster", arn, "error", err)
				fleet.Clusters[i] = health.Cluster{Plan: plan.Without(arn, plan.Unknown, err.Error())}
			}
			return err
		})
	}
	whole = group.Wait() == nil
	return fleet, whole, nil
}

func (m *Monitor) load(ctx context.Context, arn access.ClusterARN, stack table.Stack) (health.Cluster, error) {
	state, err := m.Store.LoadWith(ctx, arn, stack)
	if err != nil {
		return health.Cluster{}, err
	}
	basis, err := state.Basis()
	if err != nil {
		return health.Cluster{}, err
	}
	return health.Of(basis, state.Audit, m.Clock.Now()), nil
}
