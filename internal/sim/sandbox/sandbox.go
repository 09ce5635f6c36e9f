// Package sandbox is a local AWS with eksdrift's stack deployed in it. Table, queues, topic, rules, schedule, roles
// and function environments all come from template.yaml; the functions' code comes from a Factory.
//
// Nothing happens by itself. Tests step it with Settle and Advance, or more finely with TakeEvents, Deliver, Poll
// and Tick, on a manual clock. Run drives it in real time.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/cfnsim"
	"eksdrift/internal/sim/dynamosim"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/eventsim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/iamsim"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/orgsim"
	"eksdrift/internal/sim/simclock"
	"eksdrift/internal/sim/snssim"
	"eksdrift/internal/sim/sqssim"
	"eksdrift/internal/sim/stssim"
	"eksdrift/internal/sim/template"
	"eksdrift/internal/sim/trailsim"
)

// Where the stack is, unless Options say otherwise.
const (
	DefaultAccount = "111122223333"
	DefaultRegion  = "eu-west-1"
	StackName      = "eksdrift"
)

// Scope is how much of the template is deployed.
type Scope int

// Scopes. EKS, IAM and STS are in all of them.
const (
	WholeStack Scope = iota
	TableOnly
	NoStack
)

// Options describe a sandbox. The zero value is the whole stack, with default parameters, on a manual clock.
type Options struct {
	// Factory makes the functions' handlers. Without one, nothing can be invoked.
	Factory Factory
	Scope   Scope
	// Parameters are the stack's, such as MaxMode.
	Parameters map[string]string
	// Template replaces the text of template.yaml.
	Template        string
	Account, Region string
	// Clock defaults to a simclock.Manual. Run needs clock.System.
	Clock  clock.Clock
	Quirks ekssim.Quirks
	// Latency is added to every call, on Clock.
	Latency time.Duration
	// InMemory opens no socket: only clients made from Config can reach the sandbox.
	InMemory bool
	// Address is a loopback address and port to listen on; by default, a free port of 127.0.0.1.
	Address string
	// ForwardEvents lets the rules see every account's and region's events, as if those forwarded them.
	ForwardEvents bool
	// OnInvocation, if set, is told of each invocation when it ends. Under Run, calls may overlap.
	OnInvocation func(Invocation)
}

// Sandbox is a running sandbox. Its fields are for reading.
type Sandbox struct {
	Account, Region, Endpoint string
	Clock                     clock.Clock
	// Operator is who calls when the access key is not one that the sandbox issued.
	Operator gateway.Caller
	// Stack is the evaluated template; with NoStack it is empty.
	Stack *template.Stack
	// Table is the name of the stack's table.
	Table string

	Gateway *gateway.Gateway
	EKS     *ekssim.Service
	IAM     *iamsim.Service
	SQS     *sqssim.Service
	SNS     *snssim.Service
	Bus     *eventsim.Service
	// Organization starts with no accounts.
	Organization *orgsim.Service
	// Trails starts with one multi-region trail, "management-events". While none logs, the rules get no events.
	Trails *trailsim.Service
	// Policies holds each function to its role in the template. Other callers may do anything
	// until a policy is attached to them.
	Policies *iamcheck.Checker

	options    Options
	client     *http.Client
	server     *http.Server
	apiServers kubesim.Service

	// What deploy found in the template; fixed afterwards.
	functions []*function
	rules     []rule
	pollers   []poller
	schedules []*schedule
	queues    map[string]*sqssim.Queue

	mu         sync.Mutex
	forwarders []forwarder
	pending    []eventsim.Event
	retries    []asyncCall
	failures   []Invocation
	processes  int
	running    map[int]context.CancelCauseFunc // by process
}

// New starts a sandbox, which the caller must Close.
func New(ctx context.Context, o Options) (*Sandbox, error) {
	s := &Sandbox{
		Account: cmp.Or(o.Account, DefaultAccount), Region: cmp.Or(o.Region, DefaultRegion), Clock: o.Clock,
		Stack: &template.Stack{}, SNS: &snssim.Service{}, Trails: &trailsim.Service{}, Organization: &orgsim.Service{},
		options: o, queues: map[string]*sqssim.Queue{}, running: map[int]context.CancelCauseFunc{},
	}
	if s.Clock == nil {
		s.Clock = simclock.New()
	}
	s.Operator = s.Session("operator", "sandbox")
	s.IAM, s.SQS, s.Bus = iamsim.New(s.Clock), sqssim.New(s.Clock), eventsim.New(s.collect)
	s.IAM.Ensure(s.Operator.ARN)
	s.Trails.Set(trailsim.Trail{
		ARN: "arn:" + gateway.Partition(s.Region) + ":cloudtrail:" + s.Region + ":" + s.Account + ":trail/management-events", MultiRegion: true,
	})
	s.EKS = ekssim.New(s.Clock, s.IAM, s.Bus.Put)
	s.EKS.SetQuirks(o.Quirks)
	s.Gateway = gateway.New(gateway.Config{Clock: s.Clock, Default: s.Operator, Latency: o.Latency, OnCrash: s.kill})
	s.Policies = iamcheck.New(s.IAM)
	s.Policies.Organization = s.Organization.Of
	s.Gateway.SetAuthorizer(s.Policies.Authorize)

	listener, err := s.listen(ctx)
	if err != nil {
		return nil, err
	}
	tables := dynamosim.New()
	if err := s.deploy(ctx, tables); err != nil {
		if listener != nil {
			err = errors.Join(err, listener.Close())
		}
		return nil, err
	}
	s.mount(tables)
	if listener != nil {
		s.server = &http.Server{Handler: s.Gateway, ReadHeaderTimeout: time.Minute}
		go func() { _ = s.server.Serve(listener) }() // Serve always ends in an error, once Close is called.
	}
	return s, nil
}

// listen sets the endpoint and the client that reaches it. In memory, there is no listener.
func (s *Sandbox) listen(ctx context.Context) (net.Listener, error) {
	if s.options.InMemory {
		s.Endpoint, s.client = "http://sandbox.invalid", &http.Client{Transport: s.Gateway}
		return nil, nil
	}
	address := cmp.Or(s.options.Address, "127.0.0.1:0")
	if parsed, err := netip.ParseAddrPort(address); err != nil || !parsed.Addr().IsLoopback() {
		return nil, fmt.Errorf("cannot listen on %q: the sandbox checks no credentials, so give a loopback address such as 127.0.0.1:4566",
			address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	s.Endpoint = "http://" + listener.Addr().String()
	s.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	return listener, nil
}

func (s *Sandbox) mount(tables *dynamosim.Service) {
	var stack cfnsim.Stack
	if s.options.Scope == WholeStack {
		stack = cfnsim.Stack{
			Name: StackName, Account: s.Account, Region: s.Region, Created: s.Clock.Now(),
			Parameters: s.Stack.Parameters, Outputs: s.Stack.Outputs,
		}
	}
	for name, service := range map[string]gateway.Service{
		"eks": s.EKS, "iam": s.IAM, "sts": stssim.Service{IAM: s.IAM, AccessKey: s.Gateway.AccessKey},
		"dynamodb": tables, "sqs": s.SQS, "sns": s.SNS, "events": s.Bus, "cloudformation": stack, "cloudtrail": s.Trails,
		"organizations": s.Organization,
	} {
		s.Gateway.Mount(name, service)
	}
}

// Close stops listening.
func (s *Sandbox) Close() error {
	s.apiServers.Close()
	if s.server == nil {
		return nil
	}
	s.client.CloseIdleConnections()
	return s.server.Close()
}

// AddKubernetes gives a cluster an API server, which listens on loopback even if the sandbox is InMemory.
func (s *Sandbox) AddKubernetes(cluster *ekssim.Cluster) *kubesim.Cluster {
	server := s.apiServers.Add(cluster.Name())
	cluster.SetAPIServer(server.URL, server.Authority)
	return server
}

// RoleARN names a role in the stack's account. The name may have a path.
func (s *Sandbox) RoleARN(name string) string {
	return "arn:" + gateway.Partition(s.Region) + ":iam::" + s.Account + ":role/" + name
}

// ClusterARN names a cluster in the stack's account and region.
func (s *Sandbox) ClusterARN(name string) string {
	return "arn:" + gateway.Partition(s.Region) + ":eks:" + s.Region + ":" + s.Account + ":cluster/" + name
}

// Session is a caller who has assumed a role in the stack's account.
func (s *Sandbox) Session(role, session string) gateway.Caller {
	return gateway.Caller{ARN: s.RoleARN(role), Session: session}
}

// Config returns an SDK configuration that acts as caller, in the caller's account and the stack's region.
// It retries as the SDK does, but without waiting.
func (s *Sandbox) Config(caller gateway.Caller) aws.Config {
	return aws.Config{
		Region:       s.Region,
		BaseEndpoint: aws.String(s.Endpoint),
		Credentials:  credentials.NewStaticCredentialsProvider(s.Gateway.AccessKey(caller), "sandbox", ""),
		HTTPClient:   s.client,
		Retryer: func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
				o.RateLimiter = ratelimit.None
			})
		},
	}
}

// Env returns the NAME=value pairs that point eksdrift, the AWS CLI or Terraform at the sandbox, as the Operator.
func (s *Sandbox) Env() []string { return s.EnvFor(s.Operator) }

// EnvFor is Env for any caller.
func (s *Sandbox) EnvFor(caller gateway.Caller) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.Endpoint,
		"AWS_REGION=" + s.Region,
		"AWS_DEFAULT_REGION=" + s.Region,
		"AWS_ACCESS_KEY_ID=" + s.Gateway.AccessKey(caller),
		"AWS_SECRET_ACCESS_KEY=sandbox",
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Queue returns a queue by its logical id, such as "RepairQueue", or nil.
func (s *Sandbox) Queue(id string) *sqssim.Queue { return s.queues[id] }
