package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/smithy-go/logging"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// session prepares to reach AWS, and calls nothing yet. If near is an ARN, its region is the default.
func (in *invocation) session(ctx context.Context, near clusterName) (*app.Session, error) {
	f := in.flags
	options := app.Options{
		Profile: f.profile, Region: f.region, Table: f.table, Stack: f.stack, Concurrency: f.concurrency, Clock: in.env.Clock, AWS: in.env.AWS,
		ReadRole: f.readRole.name, WriteRole: f.writeRole.name,
	}
	if arn, err := access.ParseClusterARN(string(near)); err == nil {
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
func (in *invocation) connect(ctx context.Context, name clusterName) (c connection, err error) {
	if c.Session, err = in.session(ctx, name); err != nil {
		return c, err
	}
	if name != "" {
		cluster, err := c.Cluster(ctx, string(name))
		if err != nil {
			return c, err
		}
		c.clusters = []access.ClusterARN{cluster}
	}
	if c.table, err = c.Store(); err == nil && name == "" {
		c.clusters, err = c.table.Clusters(ctx)
	}
	return c, err
}

// connectSources is connect for a command about sources, to which a baseline's pattern is as
// good as a cluster.
func (in *invocation) connectSources(ctx context.Context, name clusterName) (c connection, err error) {
	if access.ClusterARN(name).IsPattern() {
		pattern, err := access.ParseClusterOrPattern(string(name))
		if err != nil {
			return c, err
		}
		if c.Session, err = in.session(ctx, name); err != nil {
			return c, err
		}
		c.clusters = []access.ClusterARN{pattern}
		c.table, err = c.Store()
		return c, err
	}
	if c, err = in.connect(ctx, name); err != nil || name != "" {
		return c, err
	}
	stack, err := c.table.LoadStack(ctx)
	c.clusters = append(stack.Baselines, c.clusters...)
	return c, err
}

// How many clusters are worked on at a time. Reading one from EKS is itself many calls at once.
const (
	readsAtOnce = 4
	loadsAtOnce = 16
)

// eachCluster works on several clusters at a time, and returns the results in their order. One
// cluster's failure stops no other.
func eachCluster[T any](clusters []access.ClusterARN, atOnce int, work func(access.ClusterARN) (T, error)) ([]T, error) {
	results, errs := make([]T, len(clusters)), make([]error, len(clusters))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, cluster := range clusters {
		group.Go(func() error {
			results[i], errs[i] = work(cluster)
			return nil
		})
	}
	return results, errors.Join(append(errs, group.Wait())...)
}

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

// sourceFlag is the value of --source, which is likewise never empty if it is given.
type sourceFlag struct{ name desired.SourceName }

func (s *sourceFlag) String() string { return string(s.name) }

func (*sourceFlag) Type() string { return "SOURCE" }

func (s *sourceFlag) Set(text string) (err error) {
	s.name, err = desired.ParseSourceName(text)
	return err
}
