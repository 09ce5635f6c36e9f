package app

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/aws/pace"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/watch"
	"eksdrift/internal/watch/entries"
)

// Fleet reaches clusters, and the IAM of their accounts.
type Fleet struct {
	AWS aws.Config
	// Account returns the account that the credentials in AWS belong to.
	Account func(context.Context) (access.Account, error)
	// Members is nil if those credentials are all there is.
	Members *Members
	// Clock paces reads, and dates those of Kubernetes.
	Clock      clock.Clock
	Kubernetes Kubernetes
	// Concurrency and Progress are passed on to readers.
	Concurrency int
	Progress    func(done, total int)
}

// Client returns EKS for reading a cluster.
func (f *Fleet) Client(arn access.ClusterARN) *eks.Client {
	return f.client(f.paced(arn, pace.Eager(f.Clock)), arn)
}

// paced returns the configuration for reading a cluster and its account's IAM. IAM is global, but the region picks the partition.
func (f *Fleet) paced(arn access.ClusterARN, pacer *pace.Pacer) aws.Config {
	return pacer.Apply(f.configFor(arn.Account(), arn.Region(), reading))
}

func (f *Fleet) client(cfg aws.Config, arn access.ClusterARN) *eks.Client {
	return eks.New(cfg, arn, func(ctx context.Context) (access.Account, error) { return f.ReachedAccount(ctx, arn.Account()) })
}

// Directory returns the IAM of a cluster's account.
func (f *Fleet) Directory(arn access.ClusterARN) *iam.Directory {
	return iam.NewDirectory(f.paced(arn, pace.Eager(f.Clock)), arn.Account())
}

// Reader returns a reader of a cluster.
func (f *Fleet) Reader(arn access.ClusterARN) watch.Reader {
	client := f.Client(arn)
	reader := entries.Reader{Cluster: client, Directory: f.Directory(arn), Concurrency: f.Concurrency, Progress: f.Progress}
	return f.withKinds(reader, client)
}

// The calls per second, and the calls in flight, that an audit may make to EKS.
const (
	backgroundRate        = 10
	backgroundConcurrency = 4
)

// Background returns a reader of a cluster that leaves most of any rate limit to others.
func (f *Fleet) Background(arn access.ClusterARN) watch.Reader {
	cfg := f.paced(arn, pace.Gentle(f.Clock, backgroundRate))
	client, directory := f.client(cfg, arn), iam.NewDirectory(cfg, arn.Account())
	return f.withKinds(entries.Reader{Cluster: client, Directory: directory, Concurrency: backgroundConcurrency}, client)
}

// Writer returns a writer to a cluster.
func (f *Fleet) Writer(arn access.ClusterARN) reconcile.Writer {
	return writer{Client: f.Client(arn), writes: f.client(f.configFor(arn.Account(), arn.Region(), writing), arn)}
}

// SignedWriter is Writer with a text in the user agent of each call, which CloudTrail records whatever else it leaves out.
func (f *Fleet) SignedWriter(arn access.ClusterARN, signature string) reconcile.Writer {
	signed := *f
	signed.AWS.AppID = signature
	return signed.Writer(arn)
}

// writer uses a member's write role for writes alone, since a member need not have one.
type writer struct {
	*eks.Client
	writes *eks.Client
}

func (w writer) Write(ctx context.Context, step drift.Step) journal.Outcome {
	return w.writes.Write(ctx, step)
}
