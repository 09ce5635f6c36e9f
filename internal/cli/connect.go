package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go/logging"
	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/journal"
)

// session prepares to reach AWS, and calls nothing yet. If regionHint is an ARN, its region is the default.
func (in *invocation) session(ctx context.Context, regionHint clusterName) (*app.Session, error) {
	f := in.flags
	options := app.Options{
		Profile: f.profile, Region: f.region, Table: f.table, Stack: f.stack, Concurrency: f.concurrency, Clock: in.env.Clock, AWS: in.env.AWS,
		ReadRole: f.readRole.name, WriteRole: f.writeRole.name,
	}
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
func (c connection) histories(ctx context.Context, clusters []access.ClusterARN, since time.Time) ([]journal.Record, error) {
	withStack := append(slices.Clone(clusters), "")
	records, err := table.Each(withStack, table.LoadsAtOnce, func(cluster access.ClusterARN) ([]journal.Record, error) {
		return c.table.History(ctx, cluster, since)
	})
	return slices.Concat(records...), err
}

// readsAtOnce is how many clusters are read from EKS at a time. Each read is itself many calls at once.
const readsAtOnce = 4

// clusterName is the value of --cluster: an ARN or a name. It is empty only if the flag is not
// given, so that an unset shell variable never stands for every cluster.
type clusterName string

func (c *clusterName) String() string { return string(*c) }

func (*clusterName) Type() string { return "CLUSTER" }

func (c *clusterName) Set(s string) error {
	if strings.TrimSpace(s) == "" {
		return errors.New("give a cluster's name or ARN")
	}
	*c = clusterName(s)
	return nil
}

// optional gives a command a --cluster flag, and says what it does without one.
func (c *clusterName) optional(cmd *cobra.Command, otherwise string) {
	cmd.Flags().Var(c, "cluster", fmt.Sprintf("the cluster's name or ARN (default: %s)", otherwise))
}

// required gives a command a --cluster flag that must be given.
func (c *clusterName) required(cmd *cobra.Command) {
	cmd.Flags().Var(c, "cluster", "the cluster's name or ARN (required)")
	_ = cmd.MarkFlagRequired("cluster") // This fails only for a flag that does not exist.
}

// sourceFlag is the value of --source. It is empty only if the flag is not given.
type sourceFlag struct{ name desired.SourceName }

func (s *sourceFlag) String() string { return string(s.name) }

func (*sourceFlag) Type() string { return "SOURCE" }

func (s *sourceFlag) Set(text string) (err error) {
	s.name, err = desired.ParseSourceName(text)
	return err
}
