package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"

	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/sqssim"
	"eksdrift/internal/sim/template"
)

// ErrTimeout is how an invocation fails when it outlasts its function's timeout on the sandbox's clock.
var ErrTimeout = errors.New("the function timed out")

// Factory makes a function's handler. It is called for each cold start: at first use, after a crash or a timeout,
// and when invocations overlap.
type Factory func(Function) (lambda.Handler, error)

// Function is what a function's process starts with.
type Function struct {
	// Name is "intake", "schedule", "audit" or "reconcile": the logical id without "Function", in lower case.
	Name string
	// AWS holds the credentials of the function's role.
	AWS    aws.Config
	Getenv func(string) string
	Clock  clock.Clock
}

// Invocation is one run of a function.
type Invocation struct {
	Function        string
	Start, End      time.Time
	Payload, Result []byte
	// Err is the handler's error, gateway.ErrCrash or ErrTimeout. For a batch, it also tells of failed items.
	Err error
}

type function struct {
	name, role  string
	resource    template.Resource
	env         map[string]string
	timeout     time.Duration
	retries     int
	deadLetters *sqssim.Queue

	idle []*process // guarded by Sandbox.mu
}

// process is an execution environment, which runs one invocation at a time.
type process struct {
	id          int
	handler     lambda.Handler
	invocations int
}

// Failures returns the invocations that have failed, oldest first. Lambda retries those, so they are not errors
// of Settle or Advance.
func (s *Sandbox) Failures() []Invocation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.failures)
}

// Invoke runs a function once with any payload, and no retry.
func (s *Sandbox) Invoke(ctx context.Context, name string, payload []byte) (Invocation, error) {
	i := slices.IndexFunc(s.functions, func(f *function) bool { return f.name == name })
	if i < 0 {
		return Invocation{}, fmt.Errorf("the stack has no function %q", name)
	}
	inv, err := s.invoke(ctx, s.functions[i], payload)
	if err == nil {
		s.report(inv)
	}
	return inv, err
}

// invoke fails only if ctx ends, or the function cannot start or panics. The function's own failure is in the Invocation.
func (s *Sandbox) invoke(ctx context.Context, f *function, payload []byte) (Invocation, error) {
	p, err := s.acquire(f)
	if err != nil {
		return Invocation{}, err
	}
	p.invocations++
	// The deadline is on the machine's clock, as every context's is.
	limited, stop := context.WithTimeoutCause(ctx, f.timeout, ErrTimeout)
	defer stop()
	alive, kill := context.WithCancelCause(lambdacontext.NewContext(limited, &lambdacontext.LambdaContext{
		AwsRequestID:       gateway.UUID(strconv.Itoa(p.id) + "/" + strconv.Itoa(p.invocations)),
		InvokedFunctionArn: f.resource.ARN,
	}))
	defer kill(nil)
	s.mu.Lock()
	s.running[p.id] = kill
	s.mu.Unlock()

	inv := Invocation{Function: f.name, Start: s.Clock.Now(), Payload: payload}
	panicked := p.run(alive, &inv)
	inv.End = s.Clock.Now()
	if inv.End.Sub(inv.Start) > f.timeout {
		kill(ErrTimeout)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, p.id)
	if death := context.Cause(alive); death != nil {
		inv.Result, inv.Err = nil, death
	} else if panicked == nil {
		f.idle = append(f.idle, p)
	}
	return inv, errors.Join(panicked, ctx.Err())
}

// run returns an error if the handler panics: that is a fault in the code, which a retry must not hide.
func (p *process) run(ctx context.Context, inv *Invocation) (panicked error) {
	defer func() {
		if value := recover(); value != nil {
			panicked = fmt.Errorf("%s panicked: %v\n%s", inv.Function, value, debug.Stack())
		}
	}()
	result, err := p.handler.Invoke(ctx, inv.Payload)
	inv.Result, inv.Err = slices.Clone(result), err // The runtime library reuses its buffer.
	return nil
}

func (s *Sandbox) acquire(f *function) (*process, error) {
	s.mu.Lock()
	if last := len(f.idle) - 1; last >= 0 {
		defer s.mu.Unlock()
		p := f.idle[last]
		f.idle = f.idle[:last]
		return p, nil
	}
	s.processes++
	id := s.processes
	s.mu.Unlock()

	if s.options.Factory == nil {
		return nil, fmt.Errorf("start %s: the sandbox was given no Factory", f.name)
	}
	handler, err := s.options.Factory(Function{
		Name:   f.name,
		AWS:    s.Config(gateway.Caller{ARN: f.role, Session: f.resource.Name, Function: f.name, Process: id}),
		Getenv: func(name string) string { return f.env[name] },
		Clock:  s.Clock,
	})
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", f.name, err)
	}
	return &process{id: id, handler: handler}, nil
}

// kill ends the invocation of a function's process that a hook has crashed.
func (s *Sandbox) kill(caller gateway.Caller) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kill := s.running[caller.Process]; kill != nil && caller.Function != "" {
		kill(gateway.ErrCrash)
	}
}

func (s *Sandbox) report(inv Invocation) {
	if inv.Err != nil {
		s.mu.Lock()
		s.failures = append(s.failures, inv)
		s.mu.Unlock()
	}
	if s.options.OnInvocation != nil {
		s.options.OnInvocation(inv)
	}
}
