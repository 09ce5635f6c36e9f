package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

type grantOptions struct {
	*orderOptions
	policy            string
	namespaces        []string
	length            span
	manualExpiry, end bool
}

func (in *invocation) grantCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grant PRINCIPAL --cluster CLUSTER (--policy POLICY --for DURATION --reason REASON | --end)",
		Short: "Give emergency access that expires",
		Long: `Give a principal an access policy now, with your own credentials, whatever the cluster's mode
or pauses. The stack takes it away when it expires, and leaves declared access as it was.

That takes a stack with MaxMode=enforce, which can read the cluster and has had a heartbeat in the
last 10 minutes. Without one a grant is refused, unless --manual-expiry says that you will end it
yourself; a running stack then pages on-call when it is due.

Expiry takes away only what the grant added. That includes declared access if the principal was
ignored, or the deletion of its entry was held, unless a guard keeps that access.`,
		Example: `  eksdrift grant arn:aws:iam::111122223333:role/oncall --cluster prod \
    --policy AmazonEKSEditPolicy --namespaces web,api --for 2h --reason "incident 4711"
  eksdrift grant arn:aws:iam::111122223333:role/oncall --cluster prod --end`,
		Args: oneArgument(onePrincipal),
	}
	options, flags := grantOptions{orderOptions: in.orderFlags(cmd)}, cmd.Flags()
	options.cluster.required(cmd)
	flags.StringVar(&options.policy, "policy", "", "the access `POLICY`, by name or ARN")
	flags.StringSliceVar(&options.namespaces, "namespaces", nil, "`NAMESPACES`, separated by commas (default: the whole cluster)")
	flags.Var(&options.length, "for", spanUsage)
	flags.BoolVar(&options.manualExpiry, "manual-expiry", false, "grant even if the stack cannot take the access away")
	flags.BoolVar(&options.end, "end", false, "end the principal's grants now")
	for _, name := range []string{"policy", "namespaces", "for", "manual-expiry"} {
		cmd.MarkFlagsMutuallyExclusive("end", name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := access.ParseName(args[0])
		if err != nil {
			return err
		}
		if err := options.check(flags.Changed("namespaces")); err != nil {
			return usageError(cmd, err)
		}
		return options.grant(cmd.Context(), name)
	}
	return cmd
}

func (o grantOptions) check(scoped bool) error {
	switch {
	case o.end:
	case o.policy == "":
		return errors.New("say what to grant with --policy, such as AmazonEKSEditPolicy")
	case o.length == 0:
		return errors.New("say how long the grant lasts with --for, such as 2h")
	case strings.TrimSpace(o.reason) == "":
		return errors.New("say why with --reason, which is recorded")
	case scoped && len(o.namespaces) == 0:
		// An unset shell variable must not stand for the whole cluster.
		return errors.New("--namespaces is empty; name some, or leave it out to grant on the whole cluster")
	}
	return nil
}

func (o grantOptions) grant(ctx context.Context, name access.Name) error {
	c, err := o.in.connect(ctx, o.cluster)
	if err != nil {
		return err
	}
	p, err := c.principal(ctx, name)
	if err != nil {
		return err
	}
	if name.Session {
		o.in.warn("access belongs to a role, so this applies to every session of %s", p)
	}
	if o.end {
		return o.run(ctx, c, request{
			intent: "End the grants of " + p.Name(), order: func(a order.Author) order.Order { return a.EndGrants(p) },
		})
	}
	g := order.Grant{Principal: p, Scope: access.ClusterScope(), For: time.Duration(o.length), ManualExpiry: o.manualExpiry}
	g.Policy, err = access.ParsePolicy(o.policy, c.clusters[0].Partition())
	if err != nil {
		return fmt.Errorf("--policy: %w", err)
	}
	if doubt := g.Policy.Doubt(); doubt != nil {
		o.in.warn("%v", doubt)
	}
	if len(o.namespaces) > 0 {
		g.Scope = access.Namespaces(o.namespaces...)
	}
	return o.run(ctx, c, request{
		intent: fmt.Sprintf("Grant %s (%s) to %s for %s", g.Policy.Name(), g.Scope, p.Name(), plain.Span(g.For)),
		order:  func(a order.Author) order.Order { return a.Grant(g) },
	})
}
