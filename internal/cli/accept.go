package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/format/edit"
	"eksdrift/internal/model/access"
)

type acceptOptions struct {
	*orderOptions
	length span
	end    bool
}

func (in *invocation) acceptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "accept (PRINCIPAL | --authentication-mode) --cluster CLUSTER [--for DURATION | --end]",
		Short: "Keep a change, and print what to commit",
		Long: `Let a principal's live entry, its absence, or the live authentication mode override the
sources until they agree with it. Nothing is written to EKS. Accepted access is tolerated and
never given back: when any of it is taken away, the acceptance ends.

Stdout is what to commit: HCL where the sources come from Terraform, and otherwise YAML.`,
		Example: `  eksdrift accept arn:aws:iam::111122223333:role/web-dev --cluster prod --reason "ticket 815"
  eksdrift accept arn:aws:iam::111122223333:role/contractor --cluster prod --for 8h
  eksdrift accept arn:aws:iam::111122223333:role/contractor --cluster prod --end
  eksdrift accept --authentication-mode --cluster prod`,
	}
	options := acceptOptions{orderOptions: in.orderFlags(cmd)}
	options.cluster.required(cmd)
	authMode := cmd.Flags().Bool("authentication-mode", false, "accept the cluster's authentication mode")
	cmd.Flags().Var(&options.length, "for", spanUsage+" (default: until the sources agree)")
	cmd.Flags().BoolVar(&options.end, "end", false, "end the acceptance now")
	cmd.MarkFlagsMutuallyExclusive("for", "end")
	cmd.MarkFlagsMutuallyExclusive("for", "authentication-mode")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 || *authMode == (len(args) == 1) {
			return usageError(cmd, errors.New("give either one PRINCIPAL or --authentication-mode"))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *authMode {
			return options.accept(cmd.Context(), "")
		}
		p, err := access.ParsePrincipal(args[0])
		if err != nil {
			return err
		}
		return options.accept(cmd.Context(), p)
	}
	return cmd
}

// accept accepts a principal's entry or, given none, the authentication mode. With --end it ends that acceptance.
func (o acceptOptions) accept(ctx context.Context, p access.Principal) error {
	c, err := o.in.connect(ctx, o.cluster)
	if err != nil {
		return err
	}
	if o.end {
		r := request{intent: "End the acceptance of the authentication mode", order: order.Author.EndAuthModeAcceptance}
		if p != "" {
			r = request{intent: "End the acceptance of " + p.Name(), order: func(a order.Author) order.Order { return a.EndAcceptance(p) }}
		}
		return o.run(ctx, c, r)
	}
	state, err := c.table.Load(ctx, c.clusters[0])
	if err != nil {
		return err
	}
	if !state.Stored.Managed() {
		return errUnmanaged(state.Cluster)
	}
	r := request{intent: "Accept the live authentication mode in place of the declared one", order: order.Author.AcceptAuthMode}
	if p != "" {
		r.intent = fmt.Sprintf("Accept %s as it is, in place of what is declared", p)
		r.order = func(a order.Author) order.Order { return a.AcceptFor(p, time.Duration(o.length)) }
	}
	if o.length > 0 {
		r.intent += ", for " + o.length.String()
	}
	// The preview goes to stderr, because stdout is for the text to commit.
	attempts, err := o.execute(ctx, c, r, func(text func(view.Printer)) error {
		text(o.in.stderr())
		return nil
	})
	if err != nil {
		return err
	}
	a := attempts[0]
	if a.err != nil {
		return a.err
	}
	commit := edit.OfAuthMode(state.Stored, a.preview.Live.Cluster.AuthMode)
	if p != "" {
		commit, err = edit.OfEntry(state.Stored, p, a.preview.Live.Entry(p))
		if err != nil {
			return fmt.Errorf("the entry is accepted, but the text to commit could not be generated: %w", err)
		}
	}
	result := a.result(nil)
	result.Commit = &commit
	o.in.stderr().Orders(result)
	return o.in.printResult(perCluster[view.Order]{[]view.Order{result}}, func(out view.Printer) { fmt.Fprint(out.Out, commit.Text) })
}
