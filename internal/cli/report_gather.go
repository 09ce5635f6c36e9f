package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/advise/report"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/watch/entries"
)

// reportStored fills a report from the table. gaps holds the failures after which the rest of the report is still
// useful.
func (in *invocation) reportStored(ctx context.Context, options reportOptions, fleet *report.Report) (gaps, err error) {
	c, err := in.connect(ctx, options.cluster)
	if err != nil {
		return nil, err
	}
	stack, err := c.table.LoadStack(ctx)
	if err != nil {
		return nil, err
	}
	fleet.Pauses = stack.Controls.Pauses
	in.warnIfStopped(stack.Settings)
	if !stack.Settings.Alive(fleet.Made) {
		fleet.Gaps = append(fleet.Gaps, "The stack is not running, so nothing is audited. Mind when each cluster was last read.")
	}
	c.Fleet.Kubernetes.Live = options.kubernetes
	describe := func(state *table.State) (report.Cluster, error) {
		input, err := state.Input()
		if err != nil {
			return report.Cluster{}, err
		}
		seen, err := c.table.Seen(ctx, state.Cluster)
		if err != nil {
			return report.Cluster{}, err
		}
		seen.Live.Kubernetes, err = c.kubernetesOf(ctx, state)
		return report.OfStored(input, state.Audit, seen.Live, seen.At, fleet.Made), err
	}
	fleet.Clusters, gaps = table.LoadEach(ctx, c.table, stack, c.clusters, describe, report.OfFailure)
	if options.cluster == "" {
		if listings, err := c.table.Listings(ctx); err != nil {
			gaps = errors.Join(gaps, fmt.Errorf("it is not known whether every account was listed: %w", err))
		} else {
			fleet.Unlisted = health.Gaps(stack.Settings.Layout, listings)
		}
	}
	if options.html == "" {
		return gaps, nil
	}
	targets := slices.Clone(c.clusters)
	for _, baseline := range stack.Baselines {
		if slices.ContainsFunc(c.clusters, baseline.Covers) {
			targets = append(targets, baseline)
		}
	}
	fleet.History, err = c.histories(ctx, targets, options.since, time.Time{})
	if err != nil {
		gaps = errors.Join(gaps, fmt.Errorf("the timeline could not be loaded whole: %w", err))
	}
	return gaps, nil
}

// reportLive is reportStored for clusters that are read now, and compared with files.
func (in *invocation) reportLive(ctx context.Context, options reportOptions, fleet *report.Report) (gaps, err error) {
	documents, err := in.readDesired(options.files)
	if err != nil {
		return nil, err
	}
	session, clusters, err := in.clustersOfFiles(ctx, options.cluster, slices.Sorted(maps.Keys(documents)))
	if err != nil {
		return nil, err
	}
	session.Fleet.Kubernetes.Live = options.kubernetes
	bar := in.progress("Reading clusters")
	defer bar.clear()
	fleet.Clusters, gaps = table.Each(clusters, readsAtOnce, func(cluster access.ClusterARN) (report.Cluster, error) {
		defer bar.step(len(clusters))
		now := in.env.Clock.Now()
		input, err := plan.OfDocuments(cluster, documents, now)
		if err != nil {
			return report.OfFailure(cluster, err), err
		}
		tried := reconcile.Try(ctx, session.Fleet.Reader(cluster), input, anonymousPerson, now)
		if tried.Plan.State == plan.Unknown {
			err = fmt.Errorf("%s could not be read: %s", cluster, tried.Plan.Reason)
		}
		return report.OfLive(tried.Input, tried.Plan, tried.Live, now), err
	})
	return gaps, nil
}

// kubernetesOf returns a cluster's aws-auth and RBAC as they are recorded or, if the fleet reads those, as they are now.
func (c connection) kubernetesOf(ctx context.Context, state *table.State) (*effective.Snapshot, error) {
	known := effective.Snapshot{Cluster: state.Cluster}
	if _, tried := state.Doors.Tracks[effective.RBACPart]; tried || state.Doors.Mappings != nil {
		record, err := c.table.Latest(ctx, state.Cluster)
		if err != nil {
			return nil, err
		}
		known = record.Snapshot()
	}
	if !c.Fleet.Kubernetes.Live {
		return &known, nil
	}
	live, err := c.Fleet.Reader(state.Cluster).Part(ctx, plan.Input{}, entries.Target{}, plan.KindReads{})
	if live.Kubernetes == nil {
		return new(effective.Unreadable(state.Cluster, checkRead(state.Cluster, live, err)).Over(known)), nil
	}
	return new(live.Kubernetes.Over(known)), nil
}

// reportPast is reportStored for a moment in the past.
func (in *invocation) reportPast(ctx context.Context, options reportOptions, fleet *report.Report) (gaps, err error) {
	c, err := in.connect(ctx, options.cluster)
	if err != nil {
		return nil, err
	}
	fleet.Clusters, err = eachRecorded(ctx, c, options.cluster == "", options.at, func(r recorded) report.Cluster {
		return report.OfPast(r.Snapshot, r.unfollowed)
	})
	if err != nil {
		return nil, err
	}
	var clusters []access.ClusterARN
	for _, cluster := range fleet.Clusters {
		clusters = append(clusters, cluster.ARN)
		if cluster.Evidence == report.Absent {
			gaps = errors.Join(gaps, fmt.Errorf("%s: %s", cluster.ARN, cluster.Reason))
		}
	}
	if options.html != "" {
		fleet.History, err = c.histories(ctx, clusters, options.since, options.at)
	}
	if err != nil {
		gaps = errors.Join(gaps, fmt.Errorf("the timeline could not be loaded whole: %w", err))
	}
	return gaps, nil
}
