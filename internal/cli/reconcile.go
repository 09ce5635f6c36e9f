package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/plain"
)

type reconcileOptions struct {
	*orderOptions
	overLimit bool
	// replaced is empty in a plain run.
	replaced nameFlag
}

func (in *invocation) reconcileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reconcile --cluster CLUSTER [--over-limit] [--replace PRINCIPAL]",
		Short: "Repair a cluster now, in its mode",
		Long: `Read a cluster whole, show the plan, and make its writes with your own credentials.

The cluster's mode, pauses and guards apply as they do to the stack, but nothing waits to
settle, and held principals are repaired too, after a warning. Each write is journalled first.

--replace deletes one entry and creates it as declared, which changes its type or binds it to a
principal that was recreated in IAM. It then reports what remains, and repairs nothing else.

Exit codes: 0 clean, 2 findings remain, 1 error or incomplete.`,
		Example: `  eksdrift reconcile --cluster prod
  eksdrift reconcile --cluster prod --over-limit --yes
  eksdrift reconcile --cluster prod --replace arn:aws:iam::111122223333:role/web-dev`,
		Args: cobra.NoArgs,
	}
	options := reconcileOptions{orderOptions: in.orderFlags(cmd)}
	options.cluster.required(cmd)
	cmd.Flags().BoolVar(&options.overLimit, "over-limit", false, "remove access even above the hourly removal limits")
	cmd.Flags().Var(&options.replaced, "replace", "delete and create the entry of this principal")
	cmd.Flag("reason").Usage = "with --replace: why, for history and the announcement"
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.replaced.Text == "" && options.reason != "" {
			return usageError(cmd, errors.New("--reason is recorded only with --replace"))
		}
		return options.reconcile(cmd.Context())
	}
	return cmd
}

func (o reconcileOptions) reconcile(ctx context.Context) error {
	c, err := o.in.connect(ctx, o.cluster)
	if err != nil {
		return err
	}
	reconciler, person, err := o.in.writer(c.Session)
	if err != nil {
		return err
	}
	actor := control.Person(person)
	actor.RepairsHeld, actor.OverLimit = true, o.overLimit
	planNow := func() plan.Plan {
		return o.in.planEach(c.Fleet, c.clusters, func(cluster access.ClusterARN) (plan.Plan, error) {
			return reconciler.Plan(ctx, cluster, actor)
		})[0]
	}
	if o.replaced.Text != "" {
		return o.replace(ctx, c, planNow)
	}
	shown := planNow()
	if err := o.in.printChange(func(p view.Printer) { p.Plans(shown) }); err != nil {
		return err
	}
	result := reconcile.NewResult(nil, shown, nil)
	if shown.WithoutGaps().State != plan.Unknown && (shown.State != plan.Unmanaged || len(shown.Findings) > 0) {
		if err := o.approveWrites(ctx, c, shown); err != nil {
			return err
		}
		result, err = reconciler.Run(ctx, shown, actor)
	}
	return o.printRun(shown, result, err)
}

// replace deletes and creates one entry, and reports what then remains. It writes nothing else.
func (o reconcileOptions) replace(ctx context.Context, c connection, planNow func() plan.Plan) error {
	p, err := c.principal(ctx, access.Name(o.replaced))
	if err != nil {
		return fmt.Errorf("--replace: %w", err)
	}
	before := planNow()
	attempts, err := o.execute(ctx, c, request{
		intent: "Replace the entry of " + p.Name() + ", who has no access in between",
		order:  func(author order.Author) order.Order { return author.Replace(p) },
	}, o.in.printChange)
	if err != nil {
		return err
	}
	a, after := attempts[0], planNow()
	if a.err != nil || after.State == plan.Unknown {
		// Without a complete order and a complete read, nothing is known to be repaired.
		before.Findings = nil
	}
	result := reconcile.NewResult(before.Findings, after, a.done.Writes)
	// No plan was shown, so an empty one makes the result list every finding that remains.
	return o.printRun(plan.Plan{}, result, a.err)
}

// printRun prints a run's result, and returns the run's error or else what sets the exit code.
func (o reconcileOptions) printRun(shown plan.Plan, result reconcile.Result, runErr error) error {
	printErr := o.in.printResult(perCluster[reconcile.Result]{[]reconcile.Result{result}}, func(p view.Printer) { p.Result(shown, result) })
	return cmp.Or(errors.Join(runErr, printErr), outcomeOf(o.cluster, result.Plan))
}

// approveWrites asks about a plan's writes, if it has any, and first names the holds that they end.
func (o reconcileOptions) approveWrites(ctx context.Context, c connection, shown plan.Plan) error {
	steps := shown.Steps()
	if len(steps) == 0 {
		return nil
	}
	state, err := c.table.Load(ctx, shown.Cluster)
	if err != nil {
		return err
	}
	holds := state.Ledger.Holds()
	for _, step := range steps {
		if hold := holds[step.Principal]; hold != nil {
			o.in.warn("%s is held as %s left it at %s, and this undoes that change; to keep it, push it instead",
				step.Principal, hold.Cause.Author(), view.Time(hold.Made))
			delete(holds, step.Principal)
		}
	}
	return o.consent.ask(fmt.Sprintf("Make %s to %s?", plain.Count(len(steps), "write", "writes"), shown.Cluster.Name()))
}
