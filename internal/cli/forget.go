package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/desired"
)

func (in *invocation) forgetCommand() *cobra.Command {
	var (
		name   clusterName
		source desired.SourceName
	)
	cmd := &cobra.Command{
		Use:   "forget --cluster CLUSTER [--source SOURCE]",
		Short: "Stop managing a cluster, or drop one of its sources",
		Long: `Drop one source of a cluster, or all of them.

With no source left the cluster is unmanaged, and nobody's access changes. While another
source remains, what only the dropped one declared is undeclared, and mode enforce removes it.
Revisions and history are kept, so "eksdrift rollback" brings a source back.`,
		Example: `  eksdrift forget --cluster prod --source snapshot
  eksdrift forget --cluster staging --reason "being torn down"`,
		Args: cobra.NoArgs,
	}
	name.required(cmd)
	sourceFlag(cmd, &source, "the source to drop (default: all)")
	options := in.pushFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := in.connectSources(cmd.Context(), name)
		if err != nil {
			return err
		}
		state, err := c.table.Load(cmd.Context(), c.clusters[0])
		if err != nil {
			return err
		}
		if !state.Stored.HasOwnSource() {
			return errNoSource(state.Stored)
		}
		request := push.Request{Cluster: state.Cluster, ForgetAll: source == ""}
		if !request.ForgetAll {
			request.Forget = []desired.SourceName{source}
		}
		return options.push(cmd.Context(), c.Session, request)
	}
	return cmd
}

func errNoSource(stored desired.Stored) error {
	if !stored.Managed() {
		return errUnmanaged(stored.Cluster)
	}
	return fmt.Errorf("%s has no source of its own, only baselines; `eksdrift sources` lists their patterns, which --cluster takes",
		stored.Cluster)
}
