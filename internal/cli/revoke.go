package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

type revokeOptions struct {
	*orderOptions
	all, force, lift bool
}

func (in *invocation) revokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke PRINCIPAL (--cluster CLUSTER | --all)",
		Short: "Take a principal's access away, and keep it away",
		Long: `Delete a principal's access entry now, with your own credentials, whatever the cluster's mode
or pauses. No push brings it back until --lift. PRINCIPAL is matched whatever its path or case,
and may be an STS session's ARN, which stands for its whole role.

--all asks once, and gives a result for every cluster that the table knows and a summary.
One cluster's refusal or failure stops no other, and makes the exit code 1. A cluster that is
added later is not covered.

If someone makes the entry again, the stack deletes it at MaxMode=enforce, and otherwise pages.
A revoked principal is no trusted writer, and what it had changed is no longer held.

What is left for you to do:
  - Take away the principal's IAM rights, if they let it edit access entries.
  - Remove any aws-auth mapping, unless the authentication mode is API. The result names a
    mapping that is on record, and "eksdrift explain PRINCIPAL --all" shows what access is left.
  - Before --lift, remove the principal from the sources that the result names.`,
		Example: `  eksdrift revoke arn:aws:iam::111122223333:role/web-dev --cluster prod --reason "leaked credentials"
  eksdrift revoke arn:aws:sts::111122223333:assumed-role/web-dev/build --all
  eksdrift revoke arn:aws:iam::111122223333:role/web-dev --all --lift`,
		Args: oneArgument(onePrincipal),
	}
	options := revokeOptions{orderOptions: in.orderFlags(cmd)}
	cmd.Flags().Var(&options.cluster, "cluster", "the cluster's name or ARN")
	cmd.Flags().BoolVar(&options.all, "all", false, "on every cluster that the table knows")
	cmd.Flags().BoolVar(&options.force, "force", false, "revoke even the last working admin")
	cmd.Flags().BoolVar(&options.lift, "lift", false, "end the revocation, so that declared access may come back")
	cmd.MarkFlagsMutuallyExclusive("force", "lift")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.all == (options.cluster != "") {
			return usageError(cmd, errors.New("give either --cluster or --all"))
		}
		name, err := access.ParseName(args[0])
		if err != nil {
			return err
		}
		if name.Session {
			in.warn("access belongs to a role, so this applies to every session of %s", name.Principal)
		}
		return options.revoke(cmd.Context(), name)
	}
	return cmd
}

func (o revokeOptions) revoke(ctx context.Context, name access.Name) error {
	c, err := o.in.connect(ctx, o.cluster)
	if err != nil {
		return err
	}
	if len(c.clusters) == 0 {
		return errors.New("the table knows no cluster; name one with --cluster")
	}
	// A revocation holds for every path of a name, so a session's role needs no looking up.
	name.Session = false
	named, err := c.Resolve(ctx, name, c.clusters)
	if err != nil {
		return err
	}
	whom, known := string(named.All[0]), len(c.clusters)
	if len(named.All) > 1 {
		whom = "the role of permission set " + name.Text
	}
	c.clusters = access.Filter(c.clusters, func(cluster access.ClusterARN) bool { return named.On(cluster) != "" })
	if left := known - len(c.clusters); left > 0 {
		o.in.warn("%s left out, where no role of that permission set is known", plain.Count(left, "cluster is", "clusters are"))
	}
	if o.lift {
		return o.run(ctx, c, request{
			intent: "Lift the revocation of " + whom, skip: order.ErrNotRevoked,
			order: func(a order.Author) order.Order { return a.Lift(named.On(a.Cluster)) },
		})
	}
	r := request{intent: "Revoke " + whom, order: func(a order.Author) order.Order { return a.Revoke(named.On(a.Cluster), o.force) }}
	if o.all {
		r.sumUp = func(results []view.Order) error { return o.sumUp(name, results) }
	}
	err = o.run(ctx, c, r)
	if refused, ok := errors.AsType[*guard.RefusedError](err); ok && refused.Guard == guard.LastAdmin {
		return fmt.Errorf("%w\n--force revokes the last admin all the same", err)
	}
	return err
}

// sumUp ends a revocation on every cluster.
func (o revokeOptions) sumUp(name access.Name, results []view.Order) error {
	tally := view.TallyRevocations(results)
	if tally.Deleted+len(tally.Mapped) == 0 && tally.Without > 0 {
		o.in.warn("%s matched no access entry on any of the %s where it is now revoked; check the name and the account",
			name.Text, plain.Count(tally.Without, "cluster", "clusters"))
	}
	if o.in.flags.output == jsonOutput {
		o.in.stderr().Revocations(name.Text, tally)
		return nil
	}
	return o.in.printText(func(p view.Printer) { p.Revocations(name.Text, tally) })
}
