package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/desired"
)

func (in *invocation) rollbackCommand() *cobra.Command {
	var (
		name   clusterName
		source desired.SourceName
		to     int
	)
	cmd := &cobra.Command{
		Use:   "rollback --cluster CLUSTER [--source SOURCE] [--to REVISION]",
		Short: "Return a source to an earlier revision",
		Long: `Push an earlier revision of a source again. Settings that its later revisions changed go back
too, unless another source has changed them since. A cluster that was forgotten gets its
settings back with the source that last brought any.

The default is the revision before the current one or, for a source that was forgotten or
retired, its last. A rollback is itself a new revision, so a second one undoes the first;
to go further back, give --to a number from "eksdrift sources --revisions".`,
		Example: `  eksdrift rollback --cluster prod
  eksdrift rollback --cluster prod --to 7 --reason "bad merge"`,
		Args: cobra.NoArgs,
	}
	name.required(cmd)
	sourceFlag(cmd, &source, "the source (default: the only one, or the one of --to)")
	cmd.Flags().IntVar(&to, "to", 0, "the `REVISION` to return to (default: the one before the current)")
	options := in.pushFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("to") && to < 1 {
			return usageError(cmd, errors.New("revisions are numbered from 1"))
		}
		c, err := in.connectSources(cmd.Context(), name)
		if err != nil {
			return err
		}
		doc, err := in.earlierDocument(cmd.Context(), c, source, to)
		if err != nil {
			return err
		}
		return options.push(cmd.Context(), c.Session, push.Request{Cluster: doc.Cluster, Documents: []desired.Document{doc}, Rollback: true})
	}
	return cmd
}

func (in *invocation) earlierDocument(ctx context.Context, c connection, source desired.SourceName, to int) (desired.Document, error) {
	state, err := c.table.Load(ctx, c.clusters[0])
	if err != nil {
		return desired.Document{}, err
	}
	revisions, err := c.table.Revisions(ctx, state.Cluster)
	if err != nil {
		return desired.Document{}, err
	}
	rollback, err := state.Stored.Pointer.Rollback(revisions, source, to)
	if err != nil {
		return desired.Document{}, fmt.Errorf("%s: %w; `eksdrift sources --revisions` lists what there is", state.Cluster, err)
	}
	revision := rollback.To
	in.say("Returning source %s to revision %d, by %s.", revision.Source, revision.Number, revision.Author)
	doc, err := c.table.Document(ctx, state.Cluster, revision)
	doc.Settings = rollback.Settings
	return doc, err
}
