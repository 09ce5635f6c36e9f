package cli

import (
	"context"
	"errors"

	"eksdrift/internal/advise/explain"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/cli/view"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

func (in *invocation) explainFleet(ctx context.Context, identity string, readKubernetes bool) error {
	c, err := in.connect(ctx, "")
	if err == nil && identity == "me" {
		identity, err = c.Person()
	}
	if err != nil {
		return err
	}
	name, err := access.ParseName(identity)
	if err != nil {
		return err
	}
	if len(c.clusters) == 0 {
		return errors.New("the table knows no cluster; name one with --cluster")
	}
	named, err := c.Resolve(ctx, name, c.clusters)
	if err != nil {
		return err
	}
	result := explain.Fleet{Identity: identity, Principals: named.All}
	result.Unlisted, err = in.unlisted(ctx, c)
	if err != nil {
		return err
	}

	c.Fleet.Kubernetes.Live = readKubernetes
	bar := in.progress("Reading clusters")
	// Each cluster's result says what failed there.
	result.Clusters, _ = table.Each(c.clusters, readsAtOnce, func(cluster access.ClusterARN) (explain.Presence, error) {
		defer bar.step(len(c.clusters))
		return in.presence(ctx, c, cluster, named.All), nil
	})
	bar.clear()
	if err := errors.Join(ctx.Err(), in.printResult(result, func(p view.Printer) { p.Presences(result) })); err != nil {
		return err
	}
	switch present, _ := result.Count(); {
	case !result.Whole():
		return errReported
	case present == 0:
		return errFindings
	}
	return nil
}

// presence reads some principals' entries now. Whatever is not read now comes from the record.
func (in *invocation) presence(
	ctx context.Context, c connection, cluster access.ClusterARN, principals []access.Principal,
) explain.Presence {
	var input plan.Input
	state, err := c.table.Load(ctx, cluster)
	if err == nil {
		input, err = state.Input()
	}
	record, recordErr := c.table.Latest(ctx, cluster)
	if err := errors.Join(err, recordErr); err != nil {
		return explain.PresenceOf(principals, effective.Unreadable(cluster, err), input)
	}
	now := in.env.Clock.Now()
	live, err := readPrincipals(ctx, c.Fleet, cluster, principals...)
	if errors.Is(err, eks.ErrNotFound) {
		return explain.AbsentFrom(cluster, principals, input)
	}
	return explain.PresenceOf(principals, live.Access(cluster, now, err).Over(record.Snapshot()), input)
}
