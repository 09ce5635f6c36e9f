package watch

import (
	"cmp"
	"context"
	"sync"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch/entries"
)

// Reader reads one cluster.
type Reader struct {
	entries.Reader
	// Kinds returns the kinds besides entries, under a cluster's desired state.
	Kinds func(plan.Input) []AnyKind
	// Denied reports whether an error is a refusal that waiting does not cure.
	Denied func(error) bool
}

// Whole reads everything that is decided on. It also returns the input as Resolve does. The error is that of the entries.
func (r Reader) Whole(ctx context.Context, in plan.Input) (plan.Input, drift.Live, error) {
	resolved := in
	live, err := r.read(ctx, in, plan.KindReads{All: true}, func(cluster drift.Cluster) (live drift.Live, err error) {
		resolved, live, err = r.Reader.Whole(ctx, in, cluster)
		return live, err
	})
	return resolved, live, err
}

// Part reads some entries and some kinds. The error is that of the entries.
func (r Reader) Part(ctx context.Context, in plan.Input, target entries.Target, kinds plan.KindReads) (drift.Live, error) {
	return r.read(ctx, in, kinds, func(cluster drift.Cluster) (drift.Live, error) { return r.Reader.Part(ctx, in, cluster, target) })
}

// read describes the cluster, and then reads its entries and the other kinds side by side. Neither's failure touches the other.
func (r Reader) read(
	ctx context.Context, in plan.Input, due plan.KindReads, readEntries func(drift.Cluster) (drift.Live, error),
) (live drift.Live, err error) {
	cluster, err := r.Cluster.Describe(ctx)
	readable := err == nil && cluster.Running()
	kinds := r.Kinds(in)
	surveys := make([]drift.Survey, len(kinds))
	var reading sync.WaitGroup
	for i, kind := range kinds {
		surveys[i] = drift.Survey{Rules: kind, Cluster: cmp.Or(in.Stored.Cluster, cluster.ARN), Kind: kind.Name()}
		if readable && (!kind.MakesCalls() || due.Includes(kind.Name(), kind)) {
			reading.Go(func() { r.survey(ctx, &surveys[i], kind, cluster) })
		}
	}
	if err == nil {
		live, err = readEntries(cluster)
	}
	reading.Wait()
	if live.Described() || !readable || !in.Ledger.Cluster.Replaced(cluster) {
		// Without the entries' read, nothing would show that these surveys are of a successor.
		live.Surveys = surveys
	}
	return live, err
}

func (r Reader) survey(ctx context.Context, s *drift.Survey, kind AnyKind, cluster drift.Cluster) {
	things, err := kind.things(ctx, cluster)
	if err != nil {
		s.Failure, s.Denied = err.Error(), r.Denied(err)
		return
	}
	s.Read, s.Things = true, things
}
