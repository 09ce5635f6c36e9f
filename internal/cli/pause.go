package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/engine/incident"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// pauseFlags gives pause and resume their flags. Neither command asks for confirmation, because pipelines run them.
func (in *invocation) pauseFlags(cmd *cobra.Command) *orderOptions {
	o := in.orderFlags(cmd)
	o.cluster.optional(cmd, "the whole stack")
	// A pipeline that passes --yes to every command should not fail for it.
	cmd.Flag("yes").Hidden = true
	return o
}

func (in *invocation) pauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause [--cluster CLUSTER] [--for DURATION]",
		Short: "Stop repairs for a while",
		Long: `Stop repairs on one cluster, or on all, until the pause expires or is ended. Detection and
alerts go on, and so do grants, their expiry and revocations.

It returns once a write that was already on its way has ended, so an apply can start at once.
Pauses stack: each lasts until its own resume. It never asks, and needs no access to EKS.`,
		Example: `  eksdrift pause --cluster prod --for 30m --reason "terraform apply"
  eksdrift pause --for 1d --reason "incident 4711"`,
		Args: cobra.NoArgs,
	}
	options, length := in.pauseFlags(cmd), span(time.Hour)
	cmd.Flags().Var(&length, "for", spanUsage)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return options.pause(cmd.Context(), time.Duration(length)) }
	return cmd
}

func (in *invocation) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [--cluster CLUSTER] [--all]",
		Short: "End a pause",
		Long: `End one of your own pauses, and list those that remain. A pause is yours if it was made under
the same caller ARN, session name included. Having none to end is no error: it may have expired.

With --cluster it ends a pause on that cluster, and without it a pause on the whole stack.
It never asks.`,
		Example: `  eksdrift resume --cluster prod
  eksdrift resume --cluster prod --all --reason "the pipeline died"`,
		Args: cobra.NoArgs,
	}
	options := in.pauseFlags(cmd)
	all := cmd.Flags().Bool("all", false, "end everyone's pauses there, not only one of yours")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return options.resume(cmd.Context(), *all) }
	return cmd
}

// pauser resolves the cluster, the table and the caller. It does not list the clusters, so that a pause is stored even
// if listing fails.
func (o *orderOptions) pauser(ctx context.Context) (incident.Pauser, order.Author, error) {
	pauser, who := incident.Pauser{Clock: o.in.env.Clock}, order.Author{Reason: o.reason}
	session, err := o.in.session(ctx, o.cluster)
	if err == nil && o.cluster != "" {
		who.Cluster, err = session.Cluster(ctx, string(o.cluster))
	}
	if err == nil {
		pauser.Store, err = session.Store()
	}
	if err == nil {
		who.By, err = session.Person()
	}
	return pauser, who, err
}

func (o *orderOptions) pause(ctx context.Context, length time.Duration) error {
	pauser, who, err := o.pauser(ctx)
	if err != nil {
		return err
	}
	active, err := pauser.Pause(ctx, who, length)
	if err != nil {
		return err
	}
	where := "every cluster"
	if who.Cluster != "" {
		where = who.Cluster.Name()
		if state, err := pauser.Store.Load(ctx, who.Cluster); err == nil && !state.Stored.Managed() {
			o.in.warn("%s is unmanaged, so nothing there is repaired anyway; check the ARN", who.Cluster)
		}
	}
	result := struct {
		Pauses []view.Pause `json:"pauses"`
	}{view.PausesOn(who.Cluster, active)}
	return o.in.printResult(result, func(out view.Printer) {
		out.Line(view.Plain, "Paused repairs on %s. Detection and alerts go on.", where)
		out.Pauses(result.Pauses)
	})
}

func (o *orderOptions) resume(ctx context.Context, all bool) error {
	pauser, who, err := o.pauser(ctx)
	if err != nil {
		return err
	}
	left, ended, err := pauser.Resume(ctx, who, all)
	if err != nil {
		return err
	}
	others, listErr := otherPauses(ctx, pauser, who.Cluster)
	if listErr != nil {
		listErr = fmt.Errorf("more pauses may remain: %w", listErr)
	}
	result := struct {
		Ended  int          `json:"ended"`
		Pauses []view.Pause `json:"pauses"`
	}{ended, append(view.PausesOn(who.Cluster, left), others...)}
	return errors.Join(listErr, o.in.printResult(result, func(out view.Printer) {
		done := "Ended " + plain.Count(ended, "pause", "pauses")
		if ended == 0 && !all {
			done = "There was no pause by " + who.By + " to end on " + cmp.Or(string(o.cluster), "the whole stack")
		}
		switch {
		case len(result.Pauses) > 0:
			out.Line(view.Yellow, "%s. %s:", done, plain.Count(len(result.Pauses), "pause remains", "pauses remain"))
			out.Pauses(result.Pauses)
			out.Gap()
			out.Line(view.Plain, "`eksdrift resume --all` ends the stack-wide ones; with --cluster, it ends that cluster's.")
		case listErr == nil:
			out.Line(view.Green, "%s. No pause remains.", done)
		default:
			out.Line(view.Plain, "%s.", done)
		}
	}))
}

// otherPauses returns the pauses that this resume cannot end: the stack's for a resume on a cluster, and every
// cluster's for a resume on the stack.
func otherPauses(ctx context.Context, pauser incident.Pauser, cluster access.ClusterARN) ([]view.Pause, error) {
	now, store := pauser.Clock.Now(), pauser.Store
	stack, err := store.LoadStack(ctx)
	if err != nil || cluster != "" {
		return view.PausesOn("", stack.Controls.Pauses.Active(now)), err
	}
	clusters, err := store.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	active := func(state *table.State) ([]view.Pause, error) {
		return view.PausesOn(state.Cluster, state.Controls.Pauses.Active(now)), nil
	}
	byCluster, err := table.LoadEach(ctx, store, stack, clusters, active, func(access.ClusterARN, error) []view.Pause { return nil })
	return slices.Concat(byCluster...), err
}
