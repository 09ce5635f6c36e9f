package cli

import (
	"context"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/past"
	"eksdrift/internal/engine/record"
)

func (in *invocation) scanCommand() *cobra.Command {
	var name clusterName
	cmd := &cobra.Command{
		Use:   "scan --cluster CLUSTER",
		Short: "Read a cluster's aws-auth and RBAC, and store them",
		Long: `Read aws-auth, RBAC and the entries with your own credentials, and store them for "who-can --all",
"--at" and the report. Run it where the cluster's endpoint can be reached, if audits cannot.

On a managed cluster the first read is the reference. If a later one shows that someone has gained
powerful access, or that a node role's mapping is lost, the stack alerts within a minute.

  - A wider reach is a gain: all Secrets after named ones, or all namespaces after kube-system.
  - A mapping that an entry no longer masks counts too. An audit follows that entry's deletion
    within a minute.
  - Only subjects count, so renaming a binding is silent.
  - Principals in ignore do not alert, nor does a mapping that EKS removes with its node group.
  - A service account alerts only if an IAM principal has its username.
  - A new user named eks:* or system:* is only a "noticed" warning while no IAM principal can
    sign in as it, since upgrades of EKS add such users.
  - An aws-auth that cannot be parsed ends no finding.

Every read of Kubernetes, by any command, trusts only the cluster's own certificate authority,
and honours HTTPS_PROXY. The server has 6 seconds to begin an answer. aws-auth and RBAC may each
take a minute, and there may be 50,000 objects of a kind.

Exit codes: 0 stored, 2 stored and findings are open, 1 a part was not read. The other parts are stored.`,
		Example: `  eksdrift scan --cluster prod`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return in.scan(cmd.Context(), name) },
	}
	name.required(cmd)
	return cmd
}

func (in *invocation) scan(ctx context.Context, name clusterName) error {
	c, err := in.connect(ctx, name)
	if err != nil {
		return err
	}
	c.Fleet.Kubernetes.Live = true
	read := in.readAccess(ctx, c.Fleet, c.clusters[0])
	state, err := c.table.Load(ctx, read.Cluster)
	if err != nil {
		return err
	}
	before := state.Doors.For(read.Created)
	after, err := record.Recorder{Store: c.table, Clock: in.env.Clock}.Record(ctx, state, read, past.Person)
	if err != nil {
		return err
	}
	result := view.OfScan(read, before, after, state.Stored.Managed())
	if err := in.printResult(perCluster[view.Scan]{[]view.Scan{result}}, func(p view.Printer) { p.Scan(result) }); err != nil {
		return err
	}
	in.warnIfStopped(state.Stack.Settings)
	switch {
	case len(result.Unread) > 0:
		return errReported
	case len(result.Findings) > 0:
		return errFindings
	}
	return nil
}
