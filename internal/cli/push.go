package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"eksdrift/internal/app"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/engine/push"
)

func (in *invocation) pushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push FILE...",
		Short: "Store desired state",
		Long: `Store desired state. Each document replaces one source of one cluster with a new revision.

Every file is checked and every change shown before anything is stored. A push that changes
nothing asks nothing, and still ends the holds on the principals that it names.
A FILE of - is stdin, which then cannot answer the question, so pass --yes.`,
		Example: `  eksdrift push prod.yaml
  eksdrift push clusters/*.yaml --yes --reason "release 42"
  eksdrift import live --cluster prod | eksdrift push - --yes`,
		Args: someFiles,
	}
	options := in.pushFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		documents, err := in.readDesired(files)
		if err != nil {
			return err
		}
		var requests []push.Request
		for _, cluster := range slices.Sorted(maps.Keys(documents)) {
			requests = append(requests, push.Request{Cluster: cluster, Documents: documents[cluster]})
		}
		session, err := in.session(cmd.Context(), clusterName(requests[0].Cluster))
		if err != nil {
			return err
		}
		return options.push(cmd.Context(), session, requests...)
	}
	return cmd
}

// pushOptions holds the flags of the commands that change desired state, and has the steps that they share.
type pushOptions struct {
	in      *invocation
	consent *confirmation
	force   bool
	reason  string
}

func (in *invocation) pushFlags(cmd *cobra.Command) *pushOptions {
	p := &pushOptions{in: in, consent: in.confirmation(cmd)}
	cmd.Flags().BoolVar(&p.force, "force", false,
		fmt.Sprintf("allow dropping every admin, or more than %d live entries over all clusters", guard.MaxDropped))
	cmd.Flags().StringVar(&p.reason, "reason", "", "why, for history and the announcement")
	return p
}

// push prepares every request, shows them all, asks once, and stores each.
func (p *pushOptions) push(ctx context.Context, session *app.Session, requests ...push.Request) error {
	pusher, err := session.Pusher()
	if err != nil {
		return err
	}
	author, err := session.Person()
	if err != nil {
		return err
	}
	for i := range requests {
		requests[i].Author, requests[i].Reason, requests[i].Force = author, p.reason, p.force
	}
	prepared, err := pusher.PrepareAll(ctx, requests)
	if err != nil {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	summaries, err := p.show(ctx, pusher, prepared)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(summaries, func(s view.Push) bool { return s.Changed }) {
		if err := p.consent.ask("Store this?"); err != nil {
			return err
		}
	}
	err = pusher.CommitAll(ctx, prepared, func(i int, stored push.Prepared) {
		asShown := summaries[i]
		summaries[i] = view.OfPush(stored)
		summaries[i].Stored, summaries[i].Enforcing, summaries[i].Covered = true, asShown.Enforcing, asShown.Covered
	})
	return errors.Join(err, p.in.printResult(perCluster[view.Push]{summaries}, func(out view.Printer) { out.Pushed(summaries) }))
}

func (p *pushOptions) show(ctx context.Context, pusher *push.Pusher, prepared []push.Prepared) ([]view.Push, error) {
	summaries := make([]view.Push, len(prepared))
	for i, one := range prepared {
		summaries[i] = view.OfPush(one)
		summaries[i].Enforcing = enforcing(ctx, pusher, one)
		for j, covered := range one.Covered {
			summaries[i].Covered[j].Enforcing = enforcing(ctx, pusher, covered)
		}
	}
	err := p.in.printChange(func(out view.Printer) {
		for _, summary := range summaries {
			out.Push(summary)
		}
	})
	p.in.warnIfStopped(prepared[0].State.Stack.Settings)
	return summaries, err
}

// enforcing returns what would be removed, if this is the push that sets a cluster to enforce.
func enforcing(ctx context.Context, pusher *push.Pusher, prepared push.Prepared) *view.Enforcing {
	if !prepared.StartsEnforcing() {
		return nil
	}
	removals, err := pusher.Removals(ctx, prepared)
	if err != nil {
		return &view.Enforcing{Unknown: err.Error()}
	}
	return &view.Enforcing{Removals: removals}
}
