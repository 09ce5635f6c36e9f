package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

// orderOptions holds the flags of the commands that give an order, and has the steps that they share.
type orderOptions struct {
	in      *invocation
	cluster clusterName
	reason  string
	consent *confirmation
}

// orderFlags leaves it to the command to say whether --cluster is required.
func (in *invocation) orderFlags(cmd *cobra.Command) *orderOptions {
	o := &orderOptions{in: in, consent: in.confirmation(cmd)}
	cmd.Flags().StringVar(&o.reason, "reason", "", "why, for history and the announcement")
	return o
}

// request is an order before its cluster and its author are filled in.
type request struct {
	// intent describes the order, such as "Revoke web-dev".
	intent string
	order  func(order.Author) order.Order
	// skip, if set, is the refusal that means there is nothing to do on a cluster.
	skip error
	// sumUp, if set, has the last word on the results.
	sumUp func([]view.Order) error
}

// attempt is an order's progress on one cluster.
type attempt struct {
	preview reconcile.Preview
	done    reconcile.Done
	err     error
}

// run executes an order, and prints its writes as the command's result.
func (o *orderOptions) run(ctx context.Context, c connection, r request) error {
	attempts, err := o.execute(ctx, c, r, o.in.printChange)
	if err != nil {
		return err
	}
	results, errs := make([]view.Order, len(attempts)), make([]error, len(attempts))
	for i, a := range attempts {
		results[i] = a.result(r.skip)
		if results[i].Outcome == view.Failed {
			errs[i] = fmt.Errorf("%s: %w", a.done.Cluster, a.err)
		}
	}
	err = o.in.printResult(perCluster[view.Order]{results}, func(p view.Printer) { p.Orders(results...) })
	if err == nil && r.sumUp != nil {
		err = r.sumUp(results)
	}
	return errors.Join(append(errs, err)...)
}

// execute previews an order on each cluster, shows the previews, asks once, and executes the order on each. One
// cluster's refusal or failure stops no other. If execute returns an error, nothing was done on any cluster.
func (o *orderOptions) execute(ctx context.Context, c connection, r request, show func(func(view.Printer)) error) ([]*attempt, error) {
	reconciler, person, err := o.in.writer(c.Session)
	if err != nil {
		return nil, err
	}
	// Each attempt keeps its own error.
	attempts, _ := table.Each(c.clusters, readsAtOnce, func(cluster access.ClusterARN) (*attempt, error) {
		a := &attempt{done: reconcile.Done{Cluster: cluster, Writes: []journal.Written{}}}
		a.preview, a.err = reconciler.Preview(ctx, r.order(order.Author{Cluster: cluster, By: person, Reason: o.reason}))
		return a, nil
	})
	if o.cluster != "" && attempts[0].err != nil {
		return nil, attempts[0].err
	}
	if err := o.approve(r, attempts, show); err != nil {
		return nil, err
	}
	return table.Each(c.clusters, readsAtOnce, func(cluster access.ClusterARN) (*attempt, error) {
		a := attempts[slices.Index(c.clusters, cluster)]
		if a.err == nil {
			a.done, a.err = reconciler.Execute(ctx, a.preview)
		}
		return a, nil
	})
}

// approve shows the orders that can be carried out, if there are any, and asks about them.
func (o *orderOptions) approve(r request, attempts []*attempt, show func(func(view.Printer)) error) error {
	ready := access.Filter(attempts, func(a *attempt) bool { return a.err == nil })
	if len(ready) == 0 {
		return nil
	}
	err := show(func(p view.Printer) {
		for _, a := range ready {
			p.Preview(r.intent, a.preview)
		}
	})
	if err != nil {
		return err
	}
	for _, a := range attempts {
		switch name := a.done.Cluster.Name(); {
		case a.err == nil:
			for _, warning := range a.preview.Decision.Warnings {
				o.in.warn("%s: %s", name, warning)
			}
		case !errors.Is(a.err, r.skip):
			o.in.warn("%s is left out: %s", name, oneLine(a.err))
		}
	}
	where := ready[0].done.Cluster.Name()
	if len(attempts) > 1 {
		where = fmt.Sprintf("%d of %d clusters", len(ready), len(attempts))
	}
	return o.consent.ask(fmt.Sprintf("Do this on %s?", where))
}

func (a *attempt) result(skip error) view.Order {
	decision := a.preview.Decision
	result := view.Order{Done: a.done, Outcome: view.Done, Summary: decision.Summary, Warnings: decision.Warnings, Mapped: decision.Mapped}
	if a.err != nil {
		result.Outcome, result.Summary = view.Failed, oneLine(a.err)
		if errors.Is(a.err, skip) {
			result.Outcome = view.Skipped
		}
	}
	return result
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }

const onePrincipal = "give one PRINCIPAL: an ARN, the name of a role or a user, or a permission set"
