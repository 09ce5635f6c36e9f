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
A FILE of - is stdin, which then cannot answer the question, so pass --yes.

--dry-run shows the change against what is stored, and stores and asks nothing. With --source,
its FILE is a Terraform plan or state, and what is unknown until apply is named. An unknown value
of a resource that exists is shown as unchanged, and a new entry's as EKS's default.

--fail-on powerful looks for:

  - a policy or a wider scope that gives powerful access; a cluster-wide policy with unpublished
    rules counts, unless it is the one for Auto Mode's nodes
  - a group or username that is powerful by the cluster's stored RBAC, if there is any
  - a pattern in trustedWriters or ignore that the stored ones do not cover
  - an association in a Terraform plan that may be powerful once its values are known

A resource that gives access and is not read, a new group that no stored RBAC explains, and a
revoked principal are only warnings.

A dry run's -o markdown is cut to fit a GitHub comment, and keeps names in a code block, so that
none becomes a link or a mention. Its -o json has clusters, risks, unknownUntilApply, warnings
and, if the push would fail, refused.

A dry run exits 0 if the push would be taken, 1 if it would be refused, and 2 if --fail-on
finds something.`,
		Example: `  eksdrift push prod.yaml
  eksdrift push clusters/*.yaml --yes --reason "release 42"
  eksdrift push clusters/*.yaml --dry-run --fail-on powerful -o markdown
  terraform show -json tfplan | eksdrift push - --dry-run --source platform --cluster prod
  eksdrift import live --cluster prod | eksdrift push - --yes`,
		Args:        someFiles,
		Annotations: takesMarkdown,
	}
	options := in.pushFlags(cmd)
	dry := options.dryRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if err := dry.check(files); err != nil {
			return usageError(cmd, err)
		}
		if dry.wanted {
			return dry.run(cmd.Context(), files)
		}
		documents, err := in.readDesired(files)
		if err != nil {
			return err
		}
		session, requests, err := in.requestsOf(cmd.Context(), documents)
		if err != nil {
			return err
		}
		return options.push(cmd.Context(), session, requests...)
	}
	return cmd
}

// requestsOf returns a request for each cluster of some documents, and a session in the region of the first.
func (in *invocation) requestsOf(ctx context.Context, documents byCluster) (session *app.Session, requests []push.Request, err error) {
	if len(documents) == 0 {
		return nil, nil, errors.New("the files hold no desired-state document")
	}
	for _, cluster := range slices.Sorted(maps.Keys(documents)) {
		requests = append(requests, push.Request{Cluster: cluster, Documents: documents[cluster]})
	}
	session, err = in.session(ctx, clusterName(requests[0].Cluster))
	return session, requests, err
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

// prepare works out every request, and stores nothing.
func (p *pushOptions) prepare(ctx context.Context, session *app.Session, requests []push.Request) (*push.Pusher, []push.Prepared, error) {
	pusher, err := session.Pusher()
	if err != nil {
		return nil, nil, err
	}
	author, err := session.Person()
	if err != nil {
		return nil, nil, err
	}
	for i := range requests {
		requests[i].Author, requests[i].Reason, requests[i].Force = author, p.reason, p.force
	}
	prepared, err := pusher.PrepareAll(ctx, requests)
	if err != nil {
		return nil, nil, fmt.Errorf("nothing was stored: %w", err)
	}
	return pusher, prepared, nil
}

// push prepares every request, shows them all, asks once, and stores each.
func (p *pushOptions) push(ctx context.Context, session *app.Session, requests ...push.Request) error {
	pusher, prepared, err := p.prepare(ctx, session, requests)
	if err != nil {
		return err
	}
	summaries := summarize(ctx, pusher, prepared)
	err = p.in.printChange(func(out view.Printer) {
		for _, summary := range summaries {
			out.Push(summary)
		}
	})
	if err != nil {
		return err
	}
	p.in.warnIfStopped(prepared[0].State.Stack.Settings)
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

func summarize(ctx context.Context, pusher *push.Pusher, prepared []push.Prepared) []view.Push {
	summaries := make([]view.Push, len(prepared))
	for i, one := range prepared {
		summaries[i] = view.OfPush(one)
		summaries[i].Enforcing = enforcing(ctx, pusher, one)
		for j, covered := range one.Covered {
			summaries[i].Covered[j].Enforcing = enforcing(ctx, pusher, covered)
		}
	}
	return summaries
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
