package watch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/watch/entries"
)

// KubernetesReader reads a cluster's aws-auth and RBAC. What fails is said in the result.
type KubernetesReader func(context.Context, drift.Cluster) *effective.Snapshot

// Reader reads one cluster.
type Reader struct {
	entries.Reader
	// Kinds returns the kinds besides entries, under a cluster's desired state.
	Kinds func(plan.Input) []AnyKind
	// Denied reports whether an error is a refusal that waiting does not cure.
	Denied func(error) bool
	// Kubernetes is nil if that is not to be read.
	Kubernetes KubernetesReader
}

// Whole reads everything that is decided on. It also returns the input as Resolve does, and with what the read shows of
// aws-auth and RBAC. The error is that of the entries.
func (r Reader) Whole(ctx context.Context, in plan.Input) (plan.Input, drift.Live, error) {
	read := r.read(ctx, in, plan.KindReads{All: true}, func(cluster drift.Cluster) (live drift.Live, err error) {
		in, live, err = r.Reader.Whole(ctx, in, cluster)
		return live, err
	})
	if kubernetes := read.live.Kubernetes; kubernetes != nil {
		in = in.WithRead(read.live.Access(kubernetes.Cluster, kubernetes.Reads[effective.RBACPart].At, read.err))
	}
	return in, r.withSurveys(ctx, in, read), read.err
}

// Part reads some entries and some kinds. The error is that of the entries.
func (r Reader) Part(ctx context.Context, in plan.Input, target entries.Target, kinds plan.KindReads) (drift.Live, error) {
	read := r.read(ctx, in, kinds, func(cluster drift.Cluster) (drift.Live, error) { return r.Reader.Part(ctx, in, cluster, target) })
	return r.withSurveys(ctx, in, read), read.err
}

// Entries reads every entry, and what EKS made some of them for. It reads no other kind, and nothing that only a plan needs.
func (r Reader) Entries(ctx context.Context) (drift.Live, error) {
	read := r.read(ctx, plan.Input{}, plan.KindReads{}, func(cluster drift.Cluster) (drift.Live, error) { return r.EntriesOf(ctx, cluster) })
	return read.live, read.err
}

// reading is what the calls of one read have returned.
type reading struct {
	// cluster is zero if it could not be described.
	cluster drift.Cluster
	live    drift.Live
	err     error
	surveys map[drift.Watched]*drift.Survey
}

// read describes the cluster, and then reads its entries, Kubernetes and the kinds that make calls side by side.
// No failure touches another of them.
func (r Reader) read(ctx context.Context, in plan.Input, due plan.KindReads, readEntries func(drift.Cluster) (drift.Live, error)) reading {
	cluster, err := r.Cluster.Describe(ctx)
	read := reading{cluster: cluster, err: err, surveys: map[drift.Watched]*drift.Survey{}}
	if err != nil {
		return read
	}
	var (
		kubernetes *effective.Snapshot
		beside     sync.WaitGroup
	)
	for _, kind := range r.Kinds(in) {
		if cluster.Running() && kind.MakesCalls() && due.Includes(kind.Name(), kind) {
			survey := &drift.Survey{}
			read.surveys[kind.Name()] = survey
			beside.Go(func() { *survey = r.survey(ctx, kind, cluster) })
		}
	}
	if cluster.Running() && r.Kubernetes != nil {
		beside.Go(func() { kubernetes = r.Kubernetes(ctx, cluster) })
	}
	read.live, read.err = readEntries(cluster)
	beside.Wait()
	read.live.Kubernetes = kubernetes
	r.identifyMasks(ctx, read.live)
	return read
}

// identifyMasks asks IAM about the entries that mask a mapping, since a dead entry masks nothing.
func (r Reader) identifyMasks(ctx context.Context, live drift.Live) {
	if live.Kubernetes == nil || !live.Cluster.HasEntries() {
		return
	}
	masked := map[access.Principal]bool{}
	for _, id := range live.Access(live.Cluster.ARN, time.Time{}, nil).Masked() {
		masked[id.Principal.NameKey()] = true
	}
	maps.Copy(live.Identities, r.Directory.Lookup(ctx, access.Filter(live.Principals(), func(p access.Principal) bool {
		_, asked := live.Identities[p]
		return masked[p.NameKey()] && !asked
	})))
}

// withSurveys returns a read with a survey of every kind.
func (r Reader) withSurveys(ctx context.Context, in plan.Input, read reading) drift.Live {
	live, cluster := read.live, read.cluster
	if !live.Described() && cluster.Running() && in.Ledger.Cluster.Replaced(cluster) {
		// Without the entries' read, nothing would show that the surveys are of a successor.
		return live
	}
	for _, kind := range r.Kinds(in) {
		survey := *cmp.Or(read.surveys[kind.Name()], &drift.Survey{})
		if cluster.Running() && !kind.MakesCalls() {
			survey = r.survey(ctx, kind, cluster)
		}
		survey.Rules, survey.Cluster, survey.Kind = kind, cmp.Or(in.Stored.Cluster, cluster.ARN), kind.Name()
		live.Surveys = append(live.Surveys, survey)
	}
	return live
}

func (r Reader) survey(ctx context.Context, kind AnyKind, cluster drift.Cluster) drift.Survey {
	things, err := kind.things(ctx, cluster)
	switch stale, isStale := errors.AsType[*StaleError](err); {
	case isStale:
		return drift.Survey{Read: true, Things: things, Failure: stale.Reason, Lost: stale.Lost}
	case err != nil:
		return drift.Survey{Failure: err.Error(), Denied: r.Denied(err)}
	}
	return drift.Survey{Read: true, Things: things}
}
