package campaign

import (
	"bytes"
	"context"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/sandbox"
)

// session is one invocation of a function, or one command. It travels in the context, which
// is how a call is known to be eksdrift's.
type session struct {
	name     string
	number   int
	byPerson bool
	// ordered holds the principals that an incident command names.
	ordered []access.Principal
	// pushes is what a push asks for, and record notes what an order asks for. Each is dropped once it has been stored.
	pushes *push.Request
	record func(*visit)
	began  time.Time
	visits map[*cluster]*visit
	// tries counts calls by their identity, and refusals those that have failed in a row. failing holds the faults that are to recur.
	tries, refusals map[string]int
	failing         map[string][]Fault
	faults          int
	// hindered is set by a brief fault that the SDK's retries may not have hidden.
	hindered bool
}

// visit is a session's work on one cluster.
type visit struct {
	*session
	// started is when the session began or, if it took the cluster's lease, when it did.
	started, lastRead time.Time
	// listed and read note the reads that EKS answered, and shown the powerful access that they showed.
	listed bool
	read   map[readOf]bool
	shown  []*gain
	// run is the run of the last journal record that the session tried to store.
	run journal.RunID
	// unconfirmed is set once a write to EKS has taken effect without the session learning so.
	unconfirmed bool
	// retired is set once the session has retired the cluster's sources.
	retired bool
}

func (w *world) visit(s *session, c *cluster) *visit {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.visits[c] == nil {
		s.visits[c] = &visit{session: s, started: s.began, read: map[readOf]bool{}}
	}
	return s.visits[c]
}

type readOf struct {
	action    string
	principal access.Principal
}

type sessionKey struct{}

func sessionOf(ctx context.Context) *session {
	s, _ := ctx.Value(sessionKey{}).(*session)
	return s
}

func (w *world) begin(ctx context.Context, name string, byPerson bool) (context.Context, *session) {
	w.log.sessions++
	s := &session{
		name: name, number: w.log.sessions, byPerson: byPerson, began: w.clock.Now(),
		visits: map[*cluster]*visit{}, tries: map[string]int{}, refusals: map[string]int{}, failing: map[string][]Fault{},
	}
	w.say("%s %s #%d", s.began.Format(time.TimeOnly), name, s.number)
	return context.WithValue(ctx, sessionKey{}, s), s
}

// watched gives each invocation of a factory's functions its session.
func (w *world) watched(factory sandbox.Factory) sandbox.Factory {
	return func(f sandbox.Function) (lambda.Handler, error) {
		handler, err := factory(f)
		return watchedFunction{world: w, name: f.Name, handler: handler}, err
	}
}

type watchedFunction struct {
	world   *world
	name    string
	handler lambda.Handler
}

func (f watchedFunction) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	w := f.world
	ctx, s := w.begin(ctx, f.name, false)
	if f.name == "reconcile" {
		w.noteEvents(s, payload, w.log.served)
		for id := range w.log.served {
			if bytes.Contains(payload, []byte(id)) {
				w.log.lastServed[id] = s.began
			}
		}
	}
	result, err := f.handler.Invoke(ctx, payload)
	if err != nil || bytes.Contains(result, []byte("itemIdentifier")) {
		w.require(NoStrayFailure, s.faults > 0, "%s #%d failed: %v %s", s.name, s.number, err, result)
		w.log.failures++
	}
	if f.name == "intake" && (err == nil || !s.hindered) {
		// An outage of one service is no reason to lose an event.
		w.noteEvents(s, payload, w.log.heard)
	}
	for c, v := range s.visits {
		c.noteVisit(v)
	}
	return result, err
}

// noteEvents notes when each event in a payload first reached a function.
func (w *world) noteEvents(s *session, payload []byte, reached map[access.RequestID]time.Time) {
	for _, write := range w.EKS.Writes() {
		if id := access.RequestID(write.RequestID); reached[id].IsZero() && bytes.Contains(payload, []byte(id)) {
			w.say("  #%d gets the event of %s %s at %s",
				s.number, write.Action, access.Principal(write.Principal).Name(), write.Time.Format(time.TimeOnly))
			reached[id] = s.began
		}
	}
}

// checkDeadLetters allows only as many dead letters as failures, each of which a fault explained.
func (w *world) checkDeadLetters() {
	for queue, letters := range w.DeadLetters() {
		w.require(NoStrayFailure, len(letters) <= w.log.failures, "%s holds %v", queue, letters)
	}
}
