package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/edit"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/watch/oidc"

	"github.com/spf13/cobra"
)

type acceptOptions struct {
	*orderOptions
	length                             span
	end                                bool
	authMode, controlPlane, kubernetes bool
}

func (in *invocation) acceptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "accept (PRINCIPAL | --authentication-mode | --control-plane [KIND] | --kubernetes [SUBJECT]) " +
			"--cluster CLUSTER [--for DURATION | --end]",
		Short: "Keep a change, and print what to commit",
		Long: `Let a principal's live entry, its absence, the live authentication mode or the live control
plane override the sources until they agree with it. Nothing is written to EKS. Accepted access is
tolerated and never given back.

The acceptance ends, and what is left of the change is drift again, when:
  - any access that was accepted beyond the declaration is taken away, or is given anew;
  - the time given with --for is up, or you run --end;
  - a push agrees with it, or stops declaring the principal;
  - a trusted writer changes the entry; or
  - an accepted setting of the control plane changes again, a provider's claims aside.

With --control-plane, KIND is endpoint-access, logging, deletion-protection or oidc-provider.
Without a KIND, every open finding about the control plane is accepted.

--kubernetes makes an open finding about aws-auth or RBAC part of the reference, until that
access is taken away. SUBJECT is a PRINCIPAL, User/NAME or Group/NAME; without one, every such
finding is accepted. There is nothing to commit, and neither --for nor --end.

Stdout is what to commit: HCL where the sources come from Terraform, and otherwise YAML.
HCL comes with import blocks for what Terraform does not have yet. For an absence, comments say
what to delete from which source.`,
		Example: `  eksdrift accept arn:aws:iam::111122223333:role/web-dev --cluster prod --reason "ticket 815"
  eksdrift accept arn:aws:iam::111122223333:role/contractor --cluster prod --for 8h
  eksdrift accept arn:aws:iam::111122223333:role/contractor --cluster prod --end
  eksdrift accept --authentication-mode --cluster prod
  eksdrift accept --control-plane endpoint-access --cluster prod --for 2h
  eksdrift accept --kubernetes Group/sre --cluster prod`,
	}
	options := &acceptOptions{orderOptions: in.orderFlags(cmd)}
	options.cluster.required(cmd)
	cmd.Flags().BoolVar(&options.authMode, "authentication-mode", false, "accept the cluster's authentication mode")
	cmd.Flags().BoolVar(&options.controlPlane, "control-plane", false,
		"accept the cluster's endpoint, logs, deletion protection or OIDC providers")
	cmd.Flags().Var(&options.length, "for", spanUsage+" (default: until the sources agree)")
	cmd.Flags().BoolVar(&options.end, "end", false, "end the acceptance now")
	cmd.Flags().BoolVar(&options.kubernetes, "kubernetes", false, "accept what has changed in aws-auth or RBAC")
	cmd.MarkFlagsMutuallyExclusive("for", "end", "kubernetes")
	cmd.MarkFlagsMutuallyExclusive("for", "authentication-mode")
	cmd.MarkFlagsMutuallyExclusive("control-plane", "authentication-mode", "kubernetes")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 || (!options.controlPlane && !options.kubernetes && options.authMode == (len(args) == 1)) {
			return usageError(cmd, errors.New("give either one PRINCIPAL or --authentication-mode, or --control-plane with at most one KIND, "+
				"or --kubernetes with at most one SUBJECT"))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.kubernetes {
			return options.acceptDoors(cmd.Context(), effective.Label(strings.Join(args, "")))
		}
		subject, err := options.subject(args)
		if err != nil {
			return err
		}
		return options.accept(cmd.Context(), subject)
	}
	return cmd
}

// acceptable is something that can be accepted.
type acceptable struct {
	// named is set in place of all else while the principal has yet to be found.
	named      access.Name
	begin, end request
	// commit returns what to commit so that the sources agree with what was accepted.
	commit func(desired.Stored, reconcile.Preview) (edit.Edit, error)
}

func (o *acceptOptions) subject(args []string) (acceptable, error) {
	switch {
	case o.authMode:
		return acceptableMode(), nil
	case o.controlPlane && len(args) == 0:
		return acceptablePlane(drift.PlaneKinds(), time.Duration(o.length)), nil
	case o.controlPlane && slices.Contains(drift.PlaneKinds(), drift.Kind(args[0])):
		return acceptablePlane([]drift.Kind{drift.Kind(args[0])}, time.Duration(o.length)), nil
	case o.controlPlane:
		return acceptable{}, fmt.Errorf("%q is no kind of finding about the control plane; write one of %s",
			args[0], access.Join(drift.PlaneKinds()))
	}
	name, err := access.ParseName(args[0])
	return acceptable{named: name}, err
}

func acceptableEntry(p access.Principal, lasts time.Duration) acceptable {
	return acceptable{
		begin: request{
			intent: fmt.Sprintf("Accept %s as it is, in place of what is declared", p),
			order:  func(a order.Author) order.Order { return a.AcceptFor(p, lasts) },
		},
		end: request{intent: "End the acceptance of " + p.Name(), order: func(a order.Author) order.Order { return a.EndAcceptance(p) }},
		commit: func(stored desired.Stored, shown reconcile.Preview) (edit.Edit, error) {
			return edit.OfEntry(stored, p, shown.Live.Entry(p))
		},
	}
}

func acceptableMode() acceptable {
	return acceptable{
		begin: request{intent: "Accept the live authentication mode in place of the declared one", order: order.Author.AcceptAuthMode},
		end:   request{intent: "End the acceptance of the authentication mode", order: order.Author.EndAuthModeAcceptance},
		commit: func(stored desired.Stored, shown reconcile.Preview) (edit.Edit, error) {
			return edit.OfAuthMode(stored, shown.Live.Cluster.AuthMode), nil
		},
	}
}

func acceptablePlane(kinds []drift.Kind, lasts time.Duration) acceptable {
	return acceptable{
		begin: request{
			intent: "Accept the live control plane in place of the declared one",
			order:  func(a order.Author) order.Order { return a.AcceptThings(kinds, lasts) },
		},
		end: request{
			intent: "End the acceptance of the control plane",
			order:  func(a order.Author) order.Order { return a.EndThingAcceptance(kinds) },
		},
		commit: func(stored desired.Stored, shown reconcile.Preview) (edit.Edit, error) {
			declared, err := stored.State()
			if err != nil {
				return edit.Edit{}, err
			}
			accepted := shown.Decision.AcceptedPlane(declared.ControlPlane, shown.Live.Cluster.Configuration, oidc.Providers(shown.Live))
			return edit.OfControlPlane(stored, accepted)
		},
	}
}

// accept begins an acceptance or, with --end, ends one.
func (o *acceptOptions) accept(ctx context.Context, subject acceptable) error {
	c, err := o.in.connect(ctx, o.cluster)
	if err != nil {
		return err
	}
	if subject.named.Text != "" {
		p, err := c.principal(ctx, subject.named)
		if err != nil {
			return err
		}
		subject = acceptableEntry(p, time.Duration(o.length))
	}
	if o.end {
		return o.run(ctx, c, subject.end)
	}
	state, err := c.table.Load(ctx, c.clusters[0])
	if err != nil {
		return err
	}
	if !state.Stored.Managed() {
		return errUnmanaged(state.Cluster)
	}
	if o.length > 0 {
		subject.begin.intent += ", for " + o.length.String()
	}
	// The preview goes to stderr, because stdout is for the text to commit.
	attempts, err := o.execute(ctx, c, subject.begin, func(text func(view.Printer)) error {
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
	commit, err := subject.commit(state.Stored, a.preview)
	if err != nil {
		return fmt.Errorf("the change is accepted, but the text to commit could not be generated: %w", err)
	}
	result := a.result(nil)
	result.Commit = &commit
	o.in.stderr().Orders(result)
	return o.in.printResult(perCluster[view.Order]{[]view.Order{result}}, func(out view.Printer) { fmt.Fprint(out.Out, commit.Text) })
}

func (o *acceptOptions) acceptDoors(ctx context.Context, subject effective.Label) error {
	c, err := o.in.connect(ctx, o.cluster)
	if err != nil {
		return err
	}
	return o.run(ctx, c, request{
		intent: "Accept what has changed in Kubernetes as the reference",
		order:  func(a order.Author) order.Order { return a.AcceptDoors(subject) },
	})
}
