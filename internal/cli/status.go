package cli

import (
	"context"

	"github.com/spf13/cobra"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/health"
)

func (in *invocation) statusCommand() *cobra.Command {
	var name clusterName
	cmd := &cobra.Command{
		Use:   "status [--cluster CLUSTER]",
		Short: "Show what the stack knows of every cluster",
		Long: `Show coverage, open findings, and every pause, hold, override, grant, revocation and
fight in force. It reads only the table; "eksdrift plan" reads the clusters themselves.
Findings are those of the last run. One that a push, an accept or the end of a pause has
overtaken says so until the next run, within 2 minutes.

A cluster with no open finding is clean only if an audit has read it since its last push, and
within two audit intervals and 15 minutes. Otherwise it is unknown. One that has no source but
baselines is "baseline only" in place of clean, and an unmanaged one without a recent read is
"unknown and unmanaged"; neither changes the exit code.

Exit codes: 0 clean, or no cluster is managed yet; 2 findings or a CONFIG_MAP cluster; 1 if
a managed cluster is unknown, --cluster is unmanaged, or an account could not be listed.`,
		Example: `  eksdrift status
  eksdrift status -o json | jq -r '.clusters[] | select(.state != "clean") | .cluster'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return in.status(cmd.Context(), name) },
	}
	name.optional(cmd, "every cluster")
	return cmd
}

func (in *invocation) status(ctx context.Context, name clusterName) error {
	c, err := in.connect(ctx, name)
	if err != nil {
		return err
	}
	stack, err := c.table.LoadStack(ctx)
	if err != nil {
		return err
	}
	now, settings := in.env.Clock.Now(), stack.Settings
	status := view.Status{Stack: view.StackStatus{
		Alive: settings.Alive(now), Heartbeat: settings.Heartbeat, MaxMode: settings.MaxMode, Pauses: stack.Controls.Pauses.Active(now),
	}}
	if name == "" {
		listings, err := c.table.Listings(ctx)
		if err != nil {
			return err
		}
		status.Unlisted = health.Gaps(settings.Layout, listings)
	}
	summarise := func(state *table.State) (view.ClusterStatus, error) {
		input, err := state.Input()
		if err != nil {
			return view.ClusterStatus{}, err
		}
		return view.OfCluster(input, state.Audit, now), nil
	}
	// A cluster that cannot be loaded is shown as unknown, which sets the exit code.
	clusters, _ := table.LoadEach(ctx, c.table, stack, c.clusters, summarise, view.OfFailure)
	status = status.WithClusters(clusters)
	if err := in.printResult(status, func(p view.Printer) { p.Status(status) }); err != nil {
		return err
	}
	in.warnIfStopped(settings)
	if len(status.Unlisted) > 0 {
		return errReported
	}
	return outcomeOf(name, status.Plans()...)
}
