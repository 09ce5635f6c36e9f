package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/aws/pace"
	"eksdrift/internal/aws/stack"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/members"
)

// ErrNoTable means that no table was named, and no stack names one.
var ErrNoTable = errors.New("there is no table to use")

var errNoRegion = errors.New("no AWS region is configured; pass --region or set AWS_REGION")

// Options say how a person reaches AWS and the table.
type Options struct {
	Profile, Region string
	// DefaultRegion serves if none is given or configured.
	DefaultRegion string
	// Table is empty if it is to be found from the outputs of Stack.
	Table, Stack string
	// ReadRole and WriteRole name the roles of other accounts, in place of the stack's settings.
	ReadRole, WriteRole members.RoleName
	Concurrency         int
	Clock               clock.Clock
	// AWS, if set, stands in for the standard credential chain.
	AWS *aws.Config
}

// Session is AWS as one command sees it. It calls no service until something needs that
// service, and asks for the caller and the table at most once.
type Session struct {
	// Fleet reaches clusters with the person's credentials, or with the members' roles.
	Fleet   *Fleet
	options Options
	caller  func() (iam.Caller, error)
	store   func() (*table.Store, error)
	// usesTable is set once the command has asked for the table.
	usesTable atomic.Bool
}

// NewSession reads the local AWS configuration. The session lasts as long as ctx.
func NewSession(ctx context.Context, options Options) (*Session, error) {
	cfg, err := options.config(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the AWS configuration: %w", err)
	}
	cfg.Region = cmp.Or(options.Region, cfg.Region, options.DefaultRegion)
	s := &Session{options: options, Fleet: &Fleet{AWS: cfg, Clock: options.Clock, Concurrency: options.Concurrency}}
	s.caller = sync.OnceValues(func() (iam.Caller, error) { return iam.WhoAmI(ctx, s.Fleet.AWS) })
	s.store = sync.OnceValues(func() (*table.Store, error) { return s.openStore(ctx) })
	s.Fleet.Members = s.members(ctx)
	s.Fleet.Account = func(context.Context) (access.Account, error) {
		caller, err := s.caller()
		return caller.Account, err
	}
	return s, nil
}

func (o Options) config(ctx context.Context) (aws.Config, error) {
	if o.AWS != nil {
		return o.AWS.Copy(), nil
	}
	// Assuming a profile's role needs the region too, so it cannot just be set afterwards.
	return config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(o.Profile),
		config.WithRegion(o.Region), config.WithDefaultRegion(o.DefaultRegion))
}

// Person returns the caller's ARN, under which history records what they do.
func (s *Session) Person() (string, error) {
	caller, err := s.caller()
	return caller.ARN, err
}

// Principal returns the caller's role, without its path, or the caller's user.
func (s *Session) Principal() (access.Principal, error) {
	person, err := s.Person()
	return access.CallerOf(person), err
}

// Store returns the table.
func (s *Session) Store() (*table.Store, error) {
	s.usesTable.Store(true)
	return s.store()
}

func (s *Session) openStore(ctx context.Context) (*table.Store, error) {
	name, region := s.options.Stack, s.Fleet.AWS.Region
	switch {
	case region == "":
		return nil, errNoRegion
	case s.options.Table != "":
		return table.New(s.Fleet.AWS, s.options.Table, s.options.Clock), nil
	}
	const fix = "name the table with --table or EKSDRIFT_TABLE"
	_, outputs, err := stack.Describe(ctx, s.Fleet.AWS, name)
	switch {
	case errors.Is(err, stack.ErrAbsent):
		return nil, fmt.Errorf("%w: %s has no stack %q; deploy it, point --stack and --region at it, or %s", ErrNoTable, region, name, fix)
	case err != nil:
		return nil, fmt.Errorf("%w; to do without the stack, %s", awserr.Wrap(err, "find the table from stack "+name), fix)
	case outputs["TableName"] == "":
		return nil, fmt.Errorf("%w: stack %q in %s has no output TableName; let it finish deploying, or %s", ErrNoTable, name, region, fix)
	}
	return table.New(s.Fleet.AWS, outputs["TableName"], s.options.Clock), nil
}

// Pusher returns the pusher, which changes desired state.
func (s *Session) Pusher() (*push.Pusher, error) {
	store, err := s.Store()
	if err != nil {
		return nil, err
	}
	return &push.Pusher{Store: store, Clusters: s.Fleet, Clock: s.options.Clock}, nil
}

// Reconciler returns the reconciler for a person's runs. The CLI prints their results, so the reconciler logs nothing.
func (s *Session) Reconciler() (*reconcile.Reconciler, error) {
	store, err := s.Store()
	if err != nil {
		return nil, err
	}
	return &reconcile.Reconciler{Store: store, Clusters: s.Fleet, Clock: s.options.Clock, Log: slog.New(slog.DiscardHandler)}, nil
}

// PersonalReconciler returns the reconciler, and the caller's ARN under which its runs are recorded.
func (s *Session) PersonalReconciler() (*reconcile.Reconciler, string, error) {
	reconciler, err := s.Reconciler()
	if err != nil {
		return nil, "", err
	}
	person, err := s.Person()
	return reconciler, person, err
}

// Cluster resolves an ARN or a name. A name is looked for in the table, and then in EKS.
func (s *Session) Cluster(ctx context.Context, name string) (access.ClusterARN, error) {
	if isARN(name) {
		return access.ParseClusterARN(name)
	}
	matches, err := s.clustersNamed(ctx, name)
	switch {
	case err != nil && !errors.Is(err, ErrNoTable) && !awserr.Denied(err):
		return "", err
	case len(matches) == 0:
		return s.find(ctx, name)
	}
	return OneCluster(name, matches)
}

// LiveCluster is Cluster for a command that needs no table: it looks in one only if one is named.
func (s *Session) LiveCluster(ctx context.Context, name string) (access.ClusterARN, error) {
	if isARN(name) {
		return access.ParseClusterARN(name)
	}
	if s.options.Table != "" {
		// A table that cannot be read must not stop a command that can do without it.
		if matches, _ := s.clustersNamed(ctx, name); len(matches) > 0 {
			return OneCluster(name, matches)
		}
	}
	return s.find(ctx, name)
}

func isARN(name string) bool { return strings.Contains(name, ":") }

func (s *Session) find(ctx context.Context, name string) (access.ClusterARN, error) {
	if s.Fleet.AWS.Region == "" {
		return "", errNoRegion
	}
	arn, err := eks.Find(ctx, pace.Eager(s.options.Clock).Apply(s.Fleet.AWS), name)
	if err != nil {
		return "", fmt.Errorf("%w; check the name and --region, or give the cluster's ARN", err)
	}
	return arn, nil
}

// clustersNamed lists the table's clusters of a name: the managed ones, or all if none is managed.
func (s *Session) clustersNamed(ctx context.Context, name string) ([]access.ClusterARN, error) {
	store, err := s.Store()
	if err != nil {
		return nil, err
	}
	all, err := store.Clusters(ctx)
	matches := access.Filter(all, func(arn access.ClusterARN) bool { return arn.Name() == name })
	if err != nil || len(matches) < 2 {
		return matches, err
	}
	managed := access.Filter(matches, func(arn access.ClusterARN) bool {
		state, err := store.Load(ctx, arn)
		// A cluster that cannot be loaded may be managed, and leaving it out could pick the wrong cluster.
		return err != nil || state.Stored.Managed()
	})
	if len(managed) == 0 {
		return matches, nil
	}
	return managed, nil
}

// OneCluster returns the only one of the clusters that a name matched, or refuses to guess.
func OneCluster(name string, matches []access.ClusterARN) (access.ClusterARN, error) {
	if len(matches) == 1 {
		return matches[0], nil
	}
	var list strings.Builder
	for _, arn := range matches {
		list.WriteString("\n  " + string(arn))
	}
	return "", fmt.Errorf("%d clusters are named %s; give --cluster one of their ARNs:%s", len(matches), name, &list)
}
