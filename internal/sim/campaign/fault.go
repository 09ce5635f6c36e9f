package campaign

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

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
)

// Faults lists the faults.
func Faults() []Fault {
	return []Fault{
		EventDropped, EventRepeated, EventDelayed, EventsReordered,
		Throttled, Denied, ErrorBefore, ErrorAfter, AnswerLost, CrashBefore, CrashAfter, Interrupted, Stalled,
	}
}

// faultRates says how often faults are injected in a history. The zero value has no faults.
type faultRates struct {
	unreliablePost bool
	// rate is the chance that a fault strikes a write to the table.
	rate float64
}

func (w *world) randomFaultRates() faultRates {
	return faultRates{unreliablePost: !w.oneIn(4), rate: pick(w, 0, 0.02, 0.05, 0.05, 0.1)}
}

func (w *world) inject(fault Fault, where string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally.Struck[fault]++
	w.say("  FAULT %s: %s", fault, where)
}

func isRead(c *gateway.Call) bool {
	return slices.ContainsFunc([]string{"Describe", "List", "Get", "Query"},
		func(verb string) bool { return strings.HasPrefix(c.Action, verb) })
}

// identityOf distinguishes a call from the others that its session may have under way, since the schedule function
// works for the cluster and for the stack at once.
func identityOf(c *gateway.Call) string {
	return fmt.Sprint(c.Action, c.Request.URL, c.Params.Get("RoleName"), bytes.Contains(c.Body, []byte(prod)),
		c.Action == "Query" && bytes.Contains(c.Body, []byte(`"stack"`)))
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

// chooseFault waits for a call's turn, and returns the fault to inject into the call, or "".
func (w *world) chooseFault(s *session, c *gateway.Call) Fault {
	identity := identityOf(c)
	random := w.randomFor(s, identity)
	w.turns.wait(random.Uint64())
	if again := s.failing[identity]; len(again) > 0 {
		s.failing[identity] = again[1:]
		return again[0]
	}
	rate := w.faultRates.rate
	faults := []Fault{Throttled, ErrorBefore, ErrorAfter, AnswerLost, CrashBefore, CrashAfter, Interrupted, Interrupted, Stalled}
	switch {
	case isRead(c):
		rate, faults = rate/4, faults[:2]
	case c.Service == "eks", c.Service == "sns":
		// These are rare among the calls, and matter most.
		rate *= 3
	}
	if c.Service == "eks" || c.Service == "iam" {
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
func (w *world) intercept(c *gateway.Call, serve func() error) error {
	s := sessionOf(c.Request.Context())
	if s == nil {
		return w.observeOther(c, serve)
	}
	observed := func() error { return w.observe(s, c, serve) }
	fault := w.chooseFault(s, c)
	defer w.turns.leave()
	if fault == "" || (w.busy && (fault == Interrupted || fault == Stalled)) {
		return observed()
	}
	w.inject(fault, fmt.Sprintf("#%d %s", s.number, c.Action))
	w.mu.Lock()
	s.faults++
	w.mu.Unlock()

	switch fault {
	case Throttled:
		return gateway.Throttled(c)
	case Denied:
		return gateway.Denied(c)
	case ErrorBefore:
		return gateway.ServerError(c)
	case CrashBefore:
		return gateway.ErrCrash
	case Interrupted:
		w.interrupt(c)
		return observed()
	case ErrorAfter, AnswerLost, CrashAfter, Stalled: // These faults follow the call.
	case EventDropped, EventRepeated, EventDelayed, EventsReordered: // These faults are never chosen for a call.
	}
	refusal := observed()
	if fault == Stalled {
		w.stall(s)
		return refusal
	}
	s.unconfirmed = s.unconfirmed || c.Service == "eks"
	return map[Fault]error{ErrorAfter: gateway.ServerError(c), AnswerLost: gateway.ErrConnectionLost, CrashAfter: gateway.ErrCrash}[fault]
}

// interrupt has someone act just before a write. A call to EKS has a deadline, and so only an
// edit that takes no time can come before one.
func (w *world) interrupt(c *gateway.Call) {
	w.busy = true
	defer func() { w.busy = false }()
	if c.Service == "eks" {
		w.consoleEdit()
		return
	}
	w.move()
	w.react()
}

// stall freezes a session just after a write, while the stack or a person takes over.
func (w *world) stall(s *session) {
	w.busy = true
	defer func() { w.busy = false }()
	w.pass(table.LeaseTerm + time.Second)
	if !s.byPerson {
		// The queue holds this cluster's messages back, so only a person can.
		w.reconcile()
	}
}
