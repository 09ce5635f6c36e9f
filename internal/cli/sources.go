package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/model/access"
)

func (in *invocation) sourcesCommand() *cobra.Command {
	var (
		name clusterName
		all  bool
	)
	cmd := &cobra.Command{
		Use:   "sources [--cluster CLUSTER] [--revisions]",
		Short: "List the sources of desired state, and who pushed them",
		Example: `  eksdrift sources
  eksdrift sources --cluster prod --revisions`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return in.sources(cmd.Context(), name, all) },
	}
	name.optional(cmd, "every cluster")
	cmd.Flags().BoolVar(&all, "revisions", false, "list every revision, newest first, those of forgotten sources too")
	return cmd
}

func (in *invocation) sources(ctx context.Context, name clusterName, all bool) error {
	c, err := in.connectSources(ctx, name)
	if err != nil {
		return err
	}
	byCluster, err := table.Each(c.clusters, table.LoadsAtOnce, func(cluster access.ClusterARN) (sources []view.Source, err error) {
		state, err := c.table.Load(ctx, cluster)
		if err != nil {
			return nil, err
		}
		pointer := state.Stored.Pointer
		revisions := pointer.Revisions()
		if all {
			revisions, err = c.table.Revisions(ctx, cluster)
		}
		for _, r := range revisions {
			r.Key = "" // Where the table keeps a document is of no use outside it.
			sources = append(sources, view.Source{Cluster: cluster, Revision: r, Current: pointer.Sources[r.Source].Number == r.Number})
		}
		return sources, err
	})
	if err != nil {
		return err
	}
	result := struct {
		Sources []view.Source `json:"sources"`
	}{orEmpty(slices.Concat(byCluster...))}
	return in.printResult(result, func(p view.Printer) { p.Sources(result.Sources, all) })
}
