package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/smithy-go/logging"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/journal"
)

// session prepares to reach AWS, and calls nothing yet. If regionHint is an ARN, its region is the default.
func (in *invocation) session(ctx context.Context, regionHint clusterName) (*app.Session, error) {
	options := in.flags.Options
	options.Clock, options.AWS = in.env.Clock, in.env.AWS
	if arn, err := access.ParseClusterARN(string(regionHint)); err == nil {
		options.DefaultRegion = string(arn.Region())
	}
	session, err := app.NewSession(ctx, options)
	if err != nil {
		return nil, err
	}
	config := &session.Fleet.AWS
	// The SDK would print warnings about its connections among the results.
	config.Logger = logging.Nop{}
	if config.Credentials != nil {
		config.Credentials = &explainedCredentials{provider: config.Credentials}
	}
	return session, nil
}

// writer returns the reconciler of a command that writes to EKS, and the caller's ARN.
func (in *invocation) writer(session *app.Session) (*reconcile.Reconciler, string, error) {
	in.windDown.Store(new(windDownWriting))
	return session.PersonalReconciler()
}

// connection is the table, and the clusters that a command is about.
type connection struct {
	*app.Session
	table    *table.Store
	clusters []access.ClusterARN
}

// connect finds the table and the named cluster or, with no name, all that the table knows.
func (in *invocation) connect(ctx context.Context, name clusterName) (connection, error) {
	session, err := in.session(ctx, name)
	if err != nil {
		return connection{}, err
	}
	c := connection{Session: session}
	if name != "" {
		cluster, err := session.Cluster(ctx, string(name))
		if err != nil {
			return c, err
		}
		c.clusters = []access.ClusterARN{cluster}
	}
	c.table, err = c.Store()
	if err == nil && name == "" {
		c.clusters, err = c.table.Clusters(ctx)
	}
	return c, err
}

// connectSources is connect for a command about sources, which also takes a baseline's pattern
// and, with no name, includes every baseline.
func (in *invocation) connectSources(ctx context.Context, name clusterName) (connection, error) {
	if access.ClusterARN(name).IsPattern() {
		pattern, err := access.ParseClusterOrPattern(string(name))
		if err != nil {
			return connection{}, err
		}
		session, err := in.session(ctx, name)
		if err != nil {
			return connection{}, err
		}
		store, err := session.Store()
		return connection{Session: session, table: store, clusters: []access.ClusterARN{pattern}}, err
	}
	c, err := in.connect(ctx, name)
	if err != nil || name != "" {
		return c, err
	}
	stack, err := c.table.LoadStack(ctx)
	c.clusters = append(stack.Baselines, c.clusters...)
	return c, err
}

// connectLive finds the named cluster for a command that needs no table.
func (in *invocation) connectLive(ctx context.Context, name clusterName) (*app.Session, access.ClusterARN, error) {
	session, err := in.session(ctx, name)
	if err != nil {
		return nil, "", err
	}
	cluster, err := session.LiveCluster(ctx, string(name))
	return session, cluster, err
}

// histories returns the records of some clusters and of the stack, whose orders apply to every cluster.
func (c connection) histories(ctx context.Context, clusters []access.ClusterARN, since, until time.Time) ([]journal.Record, error) {
	withStack := append(slices.Clone(clusters), "")
	records, err := table.Each(withStack, table.LoadsAtOnce, func(cluster access.ClusterARN) ([]journal.Record, error) {
		return c.table.HistoryBetween(ctx, cluster, since, until)
	})
	return slices.Concat(records...), err
}

// readsAtOnce is how many clusters are read from EKS at a time. Each read is itself many calls at once.
const readsAtOnce = 4

// readEntries reads a running cluster whole, or fails. In mode CONFIG_MAP it also reads the roles for which EKS will
// make entries.
func (in *invocation) readEntries(ctx context.Context, fleet *app.Fleet, cluster access.ClusterARN) (drift.Live, error) {
	reader, bar := fleet.Reader(cluster), in.progress("Reading entries")
	reader.Progress = bar.show
	defer bar.clear()
	live, err := reader.Entries(ctx)
	if err == nil && live.Cluster.Running() && !live.Cluster.HasEntries() {
		live.Ownership, err = reader.Cluster.Owners(ctx, live.Cluster)
	}
	return live, checkRead(cluster, live, err)
}

// readAccess reads who can get into a cluster now. What fails is said in the result.
func (in *invocation) readAccess(ctx context.Context, fleet *app.Fleet, cluster access.ClusterARN) effective.Snapshot {
	reader, bar, now := fleet.Reader(cluster), in.progress("Reading entries"), in.env.Clock.Now()
	reader.Progress = bar.show
	defer bar.clear()
	live, err := reader.Entries(ctx)
	return live.Access(cluster, now, err)
}

// principal returns whom a name means on the connection's one cluster.
func (c connection) principal(ctx context.Context, name access.Name) (access.Principal, error) {
	named, err := c.Resolve(ctx, name, c.clusters)
	return named.On(c.clusters[0]), err
}

func checkRead(cluster access.ClusterARN, live drift.Live, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", cluster, err)
	case !live.Cluster.Running():
		return fmt.Errorf("%s cannot be read while its status is %s", cluster, live.Cluster.Status)
	}
	return nil
}
