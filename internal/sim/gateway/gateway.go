// Package gateway is the one endpoint of the simulated AWS. It learns service, region and caller from a request's
// signature, which it does not verify, and is where calls are counted, delayed, authorised and made to fail.
package gateway

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"eksdrift/internal/model/clock"
)

var (
	// ErrConnectionLost from a Hook leaves the caller with no answer.
	ErrConnectionLost = errors.New("connection lost")
	// ErrCrash from a Hook ends the calling process: no later call by that Caller arrives.
	ErrCrash = errors.New("the calling process crashed")
)

// Service is a simulated AWS service.
type Service interface {
	Serve(c *Call) (Response, error)
}

// Router is a Service whose operation is found from the request's method and path.
type Router interface {
	// Route fills in the call's Action and Params.
	Route(c *Call)
}

// Recorder is a Service that reports to CloudTrail.
type Recorder interface {
	// Record is told how each call ended, even one that never reached Serve. The refusal is nil on success.
	Record(c *Call, answer Response, refusal *Error)
}

// Hook surrounds every call. It may run serve, which lets the call take effect and returns the service's refusal,
// if any. An error from the hook replaces the service's answer. With nil, the call is served if it was not yet.
// No lock is held, so a hook may make calls of its own; those pass through it too.
type Hook func(c *Call, serve func() error) error

// Authorizer plays IAM: it returns Denied for a call that is not allowed.
type Authorizer func(c *Call) error

// Tally is what calls are counted by.
type Tally struct {
	Service, Action string
	// Function and Principal are the Caller's Function and ARN.
	Function, Principal string
}

// Config describes a Gateway.
type Config struct {
	Clock clock.Clock
	// Default is the caller behind any access key that was not issued here.
	Default Caller
	// Latency is added to every call, on Clock.
	Latency time.Duration
	// OnCrash, if set, is told when a Hook crashes a caller.
	OnCrash func(Caller)
}

// Gateway is an http.Handler and, for use without a socket, an http.RoundTripper.
type Gateway struct {
	config   Config
	services map[string]Service

	mu        sync.Mutex
	hook      Hook
	authorize Authorizer
	callers   map[string]Caller
	keys      map[Caller]string
	crashed   map[Caller]bool
	counts    map[Tally]int
	requests  int
}

// New returns a gateway with no services.
func New(config Config) *Gateway {
	return &Gateway{
		config:   config,
		services: map[string]Service{},
		callers:  map[string]Caller{},
		keys:     map[Caller]string{},
		crashed:  map[Caller]bool{},
		counts:   map[Tally]int{},
	}
}

// Mount serves a signing name. It must not be called once requests arrive.
func (g *Gateway) Mount(name string, service Service) { g.services[name] = service }

// Mounted returns the service of a signing name, or nil.
func (g *Gateway) Mounted(name string) Service { return g.services[name] }

// AccessKey returns the access key id that stands for caller.
func (g *Gateway) AccessKey(caller Caller) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	key, ok := g.keys[caller]
	if !ok {
		key = fmt.Sprintf("SANDBOX%013d", len(g.keys)+1)
		g.keys[caller], g.callers[key] = key, caller
	}
	return key
}

// SetHook replaces the hook; nil removes it.
func (g *Gateway) SetHook(hook Hook) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hook = hook
}

// SetAuthorizer replaces the authorizer; with nil, every call is allowed.
func (g *Gateway) SetAuthorizer(authorize Authorizer) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.authorize = authorize
}

// Counts returns how many calls of each kind have arrived, refused ones included.
func (g *Gateway) Counts() map[Tally]int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.counts)
}

// Count adds up the calls that match filter, whose empty fields match anything.
func (g *Gateway) Count(filter Tally) int {
	matches := func(want, got string) bool { return want == "" || want == got }
	total := 0
	for tally, n := range g.Counts() {
		if matches(filter.Service, tally.Service) && matches(filter.Action, tally.Action) &&
			matches(filter.Function, tally.Function) && matches(filter.Principal, tally.Principal) {
			total += n
		}
	}
	return total
}

// ResetCounts starts counting afresh.
func (g *Gateway) ResetCounts() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.counts)
}

// dispatch returns the answer to c. Its error is an *Error, ErrConnectionLost, ErrCrash or the request context's.
func (g *Gateway) dispatch(c *Call) (Response, error) {
	g.mu.Lock()
	hook, authorize, crashed := g.hook, g.authorize, g.crashed[c.Caller]
	if !crashed {
		g.counts[Tally{Service: c.Service, Action: c.Action, Function: c.Caller.Function, Principal: c.Caller.ARN}]++
	}
	g.mu.Unlock()
	if crashed {
		return Response{}, ErrCrash
	}
	if g.config.Latency > 0 {
		if err := g.config.Clock.Sleep(c.Request.Context(), g.config.Latency); err != nil {
			return Response{}, err
		}
	}

	x := exchange{call: c, service: g.services[c.Service], authorize: authorize, clock: g.config.Clock}
	var fault error
	if hook != nil {
		fault = hook(c, x.serve)
	}
	if errors.Is(fault, ErrCrash) {
		g.crash(c.Caller)
	}
	return x.finish(fault)
}

func (g *Gateway) crash(caller Caller) {
	g.mu.Lock()
	g.crashed[caller] = true
	g.mu.Unlock()
	if g.config.OnCrash != nil {
		g.config.OnCrash(caller)
	}
}

// exchange is one call on its way to a service and back.
type exchange struct {
	call      *Call
	service   Service
	authorize Authorizer
	clock     clock.Clock

	served bool
	answer Response
	err    error
}

// serve lets the call take effect, once.
func (x *exchange) serve() error {
	if x.served {
		return x.err
	}
	x.served = true
	x.call.Time = x.clock.Now() // A hook may have moved the clock.
	if x.service == nil {
		x.err = Unsupported(x.call)
	} else if x.authorize != nil {
		x.err = x.authorize(x.call)
	}
	if x.err == nil {
		x.answer, x.err = x.service.Serve(x.call)
		x.call.Answer = x.answer
	}
	return x.err
}

// finish settles what CloudTrail and the caller are told, given the hook's verdict.
func (x *exchange) finish(fault error) (Response, error) {
	if errors.Is(fault, ErrCrash) || errors.Is(fault, ErrConnectionLost) {
		if x.served {
			x.record(x.err)
		}
		return Response{}, fault
	}
	if fault == nil {
		fault = x.serve()
	}
	x.record(fault)
	if fault != nil {
		return Response{}, asRefusal(fault)
	}
	return x.answer, nil
}

func (x *exchange) record(err error) {
	recorder, ok := x.service.(Recorder)
	switch {
	case !ok:
	case err != nil:
		recorder.Record(x.call, Response{}, asRefusal(err))
	default:
		recorder.Record(x.call, x.answer, nil)
	}
}
