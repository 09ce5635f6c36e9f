package campaign

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/sim/gateway"
)

// Fault is something that goes wrong.
type Fault string

// The faults.
const (
	EventDropped    Fault = "event dropped"
	EventRepeated   Fault = "event repeated"
	EventDelayed    Fault = "event delayed"
	EventsReordered Fault = "events reordered"
	Throttled       Fault = "throttled"
	Denied          Fault = "denied"
	ErrorBefore     Fault = "5xx without effect"
	ErrorAfter      Fault = "5xx after the effect"
	AnswerLost      Fault = "answer lost"
	CrashBefore     Fault = "crash before a write"
	CrashAfter      Fault = "crash after a write"
	// Interrupted has someone else act in the middle of a run.
	Interrupted Fault = "interrupted"
	// Stalled freezes a run until its lease has expired, and has another take over.
	Stalled Fault = "lease expired"
	// FalseNotFound has EKS say once that a cluster does not exist, although it does.
	FalseNotFound Fault = "false 404"
	// These last for up to three hours.
	EKSDenied    Fault = "EKS denied"
	SQSDown      Fault = "SQS down"
	DynamoDBDown Fault = "DynamoDB down"
	SNSDown      Fault = "SNS down"
)

// Faults lists the faults.
func Faults() []Fault {
	return []Fault{
		EventDropped, EventRepeated, EventDelayed, EventsReordered,
		Throttled, Denied, ErrorBefore, ErrorAfter, AnswerLost, CrashBefore, CrashAfter, Interrupted, Stalled,
		FalseNotFound, EKSDenied, SQSDown, DynamoDBDown, SNSDown,
	}
}

// faultRates says how often faults are injected in a history. The zero value has no faults.
type faultRates struct {
	unreliablePost bool
	// rate is the chance that a fault strikes a write to the table.
	rate float64
}

func (w *world) randomFaultRates() faultRates {
	rates := faultRates{unreliablePost: !w.oneIn(4), rate: pick(w, 0, 0.02, 0.05, 0.05, 0.1)}
	if (w.plot.player || w.plot.outage != "") && w.oneIn(2) {
		// Faults pause deadlines, so these histories are judged more sharply without them.
		rates.rate = 0
	}
	return rates
}

func (w *world) inject(fault Fault, where string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally.Struck[fault]++
	w.say("  FAULT %s: %s", fault, where)
}

func isRead(call *gateway.Call) bool {
	return slices.ContainsFunc([]string{"Describe", "List", "Get", "Query"},
		func(verb string) bool { return strings.HasPrefix(call.Action, verb) })
}

// identityOf distinguishes a call from the others that its session may have under way, since a function works for
// several clusters, the baseline and the stack at once.
func identityOf(call *gateway.Call, about *cluster) string {
	identity := fmt.Sprint(call.Action, call.Request.URL, call.Params.Get("RoleName"), bytes.Contains(call.Body, []byte(everyCluster)),
		isRead(call) && bytes.Contains(call.Body, []byte(`"stack"`)))
	if about != nil {
		identity += string(about.arn)
	}
	return identity
}

// randomFor returns a call's own random source. The source depends on the seed, the session and the call, and not on
// which goroutine comes first.
func (w *world) randomFor(s *session, identity string) *rand.Rand {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.tries[identity]++
	sum := sha256.Sum256(fmt.Append(nil, s.number, identity, s.tries[identity]))
	return rand.New(rand.NewPCG(w.seed, binary.LittleEndian.Uint64(sum[:])))
}

// chooseFault returns the brief fault to inject into a call, or "".
func (w *world) chooseFault(s *session, call *gateway.Call, identity string, random *rand.Rand) Fault {
	if again := s.failing[identity]; len(again) > 0 {
		s.failing[identity] = again[1:]
		return again[0]
	}
	rate := w.faultRates.rate
	faults := []Fault{Throttled, ErrorBefore, ErrorAfter, AnswerLost, CrashBefore, CrashAfter, Interrupted, Interrupted, Stalled}
	switch {
	case isRead(call):
		rate, faults = rate/4, faults[:2]
	case call.Service == "eks", call.Service == "sns":
		// These are rare among the calls, and matter most.
		rate *= 3
	}
	if call.Service == "eks" || call.Service == "iam" {
		faults = append(faults, Denied)
	}
	if random.Float64() >= rate {
		return ""
	}
	fault := faults[random.IntN(len(faults))]
	if slices.Contains([]Fault{Throttled, ErrorBefore, ErrorAfter, AnswerLost}, fault) && random.IntN(4) > 0 {
		// Outlast the SDK's retries.
		s.failing[identity] = []Fault{ErrorBefore, Throttled}
		if fault == Throttled {
			s.failing[identity][0] = Throttled
		}
	}
	return fault
}

// intercept is the gateway's hook. Only eksdrift's own calls meet faults.
func (w *world) intercept(call *gateway.Call, serve func() error) error {
	s := sessionOf(call.Request.Context())
	if s == nil {
		return w.observeOther(call, serve)
	}
	c := w.clusterOf(call)
	identity := identityOf(call, c)
	random := w.randomFor(s, identity)
	w.turns.wait(random.Uint64())
	defer w.turns.leave()

	if refusal := w.outage.refusal(s, call, c); refusal != nil {
		s.faults++
		return refusal
	}
	observed := func() error { return w.observe(s, c, call, serve) }
	fault := w.chooseFault(s, call, identity, random)
	if c != nil && c.lieOnce && call.Action == "DescribeCluster" && !s.byPerson && c.deletion == nil {
		fault, c.lieOnce = FalseNotFound, false
	}
	if fault == "" || (w.busy && (fault == Interrupted || fault == Stalled)) {
		delete(s.refusals, identity)
		return observed()
	}
	w.inject(fault, fmt.Sprintf("#%d %s", s.number, call.Action))
	s.faults++
	s.refusals[identity]++
	if retried := fault == Throttled || fault == ErrorBefore; !retried || s.refusals[identity] >= retry.DefaultMaxAttempts {
		s.hindered = true
		defer w.hinder(fault, call, w.clock.Now())
	}
	return w.strike(fault, s, c, call, observed)
}

// strike makes a brief fault happen to a call. c is nil if the call is about no cluster.
func (w *world) strike(fault Fault, s *session, c *cluster, call *gateway.Call, serve func() error) error {
	failure := map[Fault]error{
		Throttled: gateway.Throttled(call), Denied: gateway.Denied(call),
		ErrorBefore: gateway.ServerError(call), ErrorAfter: gateway.ServerError(call),
		CrashBefore: gateway.ErrCrash, CrashAfter: gateway.ErrCrash, AnswerLost: gateway.ErrConnectionLost,
		FalseNotFound: gateway.NotFound("ResourceNotFoundException", "No cluster found for name: %s.", call.Params.Get("name")),
	}[fault]
	switch {
	case fault == Interrupted:
		w.interrupt(c, call)
		return serve()
	case fault == Stalled:
		defer w.stall(s, c)
		return serve()
	case slices.Contains([]Fault{ErrorAfter, AnswerLost, CrashAfter}, fault):
		_ = serve() // The caller never learns how the call ended.
		if call.Service == "eks" {
			w.visit(s, c).unconfirmed = true
		}
	}
	return failure
}

// interrupt has someone act just before a write. A call to EKS has a deadline, and so only an
// edit that takes no time can come before one.
func (w *world) interrupt(c *cluster, call *gateway.Call) {
	defer w.freeze()()
	if c == nil {
		c = w.randomCluster()
	}
	if call.Service == "eks" {
		c.consoleEdit()
		return
	}
	c.move()
	w.react()
}

// stall freezes a session just after a write, while the stack or a person takes over.
func (w *world) stall(s *session, c *cluster) {
	defer w.freeze()()
	w.pass(table.LeaseTerm + time.Second)
	if c != nil && !s.byPerson {
		// The queue holds this cluster's messages back, so only a person can.
		c.reconcile()
	}
}

// freeze begins something that happens in the middle of a call, and returns the function that ends it. The session's
// work for other clusters goes first, so that the clock never jumps while a call to EKS is on its way.
func (w *world) freeze() (thaw func()) {
	w.busy = true
	w.turns.wait(math.MaxUint64)
	return func() { w.busy = false }
}
