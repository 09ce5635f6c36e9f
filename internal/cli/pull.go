package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

func (in *invocation) pullCommand() *cobra.Command {
	var (
		name   clusterName
		source desired.SourceName
	)
	cmd := &cobra.Command{
		Use:   "pull [--cluster CLUSTER] [--source SOURCE]",
		Short: "Print the stored desired state",
		Long: `Print the stored desired state, a document for each source, in the form that push takes.
A cluster's settings are on its first document.`,
		Example: `  eksdrift pull > backup.yaml
  eksdrift pull --cluster prod --source platform`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return in.pull(cmd.Context(), name, source) },
	}
	name.optional(cmd, "every managed cluster")
	sourceFlag(cmd, &source, "only this source")
	return cmd
}

func (in *invocation) pull(ctx context.Context, name clusterName, source desired.SourceName) error {
	c, err := in.connectSources(ctx, name)
	if err != nil {
		return err
	}
	byCluster, err := table.Each(c.clusters, table.LoadsAtOnce, func(cluster access.ClusterARN) ([]desired.Document, error) {
		state, err := c.table.Load(ctx, cluster)
		if err != nil {
			return nil, err
		}
		if name != "" && !state.Stored.HasOwnSource() {
			return nil, errNoSource(state.Stored)
		}
		return access.Filter(state.Stored.Current(), func(doc desired.Document) bool { return source == "" || doc.Source == source }), nil
	})
	switch documents := slices.Concat(byCluster...); {
	case err != nil:
		return err
	case len(documents) > 0:
		return in.printDocuments("", documents...)
	case source != "":
		return errors.New("no source " + string(source) + " is stored; `eksdrift sources` lists those that are")
	}
	return errors.New("no cluster is managed, so there is nothing to pull")
}
