package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

func (in *invocation) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo ID [--cluster CLUSTER]",
		Short: "Reverse the writes of a run",
		Long: `Put the principals that a run wrote to back as they were, with your own credentials. Alerts
and history give the run's ID. Neither the mode nor MaxMode binds it, and it ends a grant that
it reverses. To reverse a push, use "eksdrift rollback".

It is refused during a pause, if any of the principals has changed since, if the access would go
to a recreated principal or a rebuilt cluster, or if IAM cannot confirm a principal whose entry
is to come back. A principal of another account is never looked up, and comes back unchecked.

The principals are then held, so that the next run does not repeat the repair. To keep their
entries, accept or declare them; to end the holds and repair the entries, reconcile.`,
		Example: `  eksdrift undo 20260131-094500-k3xq7a --reason "the edit was meant"`,
		Args:    oneArgument("give one ID, which alerts and `eksdrift history` show as the run"),
	}
	options := in.orderFlags(cmd)
	options.cluster.optional(cmd, "look in every cluster")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := journal.ParseRunID(args[0])
		if err != nil {
			return err
		}
		return options.undo(cmd.Context(), run)
	}
	return cmd
}

func (o *orderOptions) undo(ctx context.Context, run journal.RunID) error {
	c, err := o.in.connect(ctx, o.cluster)
	if err != nil {
		return err
	}
	journals, err := table.Each(c.clusters, table.LoadsAtOnce, func(cluster access.ClusterARN) ([]journal.Record, error) {
		return c.table.Writes(ctx, cluster, run)
	})
	at := slices.IndexFunc(journals, func(records []journal.Record) bool { return len(records) > 0 })
	switch {
	case at < 0 && err != nil:
		return fmt.Errorf("look for run %s: %w", run, err)
	case at < 0:
		where := "any cluster that the table knows"
		if o.cluster != "" {
			where = c.clusters[0].Name()
		}
		return fmt.Errorf("run %s has no write on %s, so there is nothing to undo; `eksdrift history` shows the run of each write", run, where)
	}
	c.clusters, o.cluster = c.clusters[at:at+1], clusterName(c.clusters[at])
	return o.run(ctx, c, request{
		intent: fmt.Sprintf("Undo run %s, and hold its principals", run),
		order:  func(a order.Author) order.Order { return a.Undo(run, journals[at]) },
	})
}
