package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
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

--all asks once, and gives a result for every cluster that the table knows. One cluster's
refusal or failure stops no other, and makes the exit code 1.`,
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
		name := args[0]
		if role, ok := access.SessionRole(name); ok {
			in.warn("access belongs to a role, so this applies to every session of %s", role)
			name = string(role)
		}
		p, err := access.ParsePrincipal(name)
		if err != nil {
			return err
		}
		return options.revoke(cmd.Context(), p)
	}
	return cmd
}

func (o revokeOptions) revoke(ctx context.Context, p access.Principal) error {
	c, err := o.in.connect(ctx, o.cluster)
	switch {
	case err != nil:
		return err
	case len(c.clusters) == 0:
		return errors.New("the table knows no cluster; name one with --cluster")
	case o.lift:
		return o.run(ctx, c, request{
			intent: "Lift the revocation of " + string(p), skip: order.ErrNotRevoked,
			order: func(a order.Author) order.Order { return a.Lift(p) },
		})
	}
	err = o.run(ctx, c, request{intent: "Revoke " + string(p), order: func(a order.Author) order.Order { return a.Revoke(p, o.force) }})
	if refused, ok := errors.AsType[*guard.RefusedError](err); ok && refused.Guard == guard.LastAdmin {
		return fmt.Errorf("%w\n--force revokes the last admin all the same", err)
	}
	return err
}
