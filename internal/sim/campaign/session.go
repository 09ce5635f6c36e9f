package campaign

import (
	"bytes"
	"context"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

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
	// started is when the session began or, if it took the lease, when it did.
	started, lastRead time.Time
	// listed and read note the reads that EKS answered.
	listed bool
	read   map[readOf]bool
	// run is the run of the last journal record that the session tried to store.
	run journal.RunID
	// tries counts calls by their identity, and failing holds the faults that are to recur.
	tries   map[string]int
	failing map[string][]Fault
	faults  int
	// unconfirmed is set once a write to EKS has taken effect without the session learning so.
	unconfirmed bool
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
	w.past.sessions++
	s := &session{
		name: name, number: w.past.sessions, byPerson: byPerson, started: w.clock.Now(),
		read: map[readOf]bool{}, tries: map[string]int{}, failing: map[string][]Fault{},
	}
	w.say("%s %s #%d", s.started.Format(time.TimeOnly), name, s.number)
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
		for _, write := range w.EKS.Writes() {
			if w.past.delivered[write.RequestID].IsZero() && bytes.Contains(payload, []byte(write.RequestID)) {
				w.say("  gets the event of %s %s at %s", write.Action, access.Principal(write.Principal).Name(), write.Time.Format(time.TimeOnly))
				w.past.delivered[write.RequestID] = s.started
			}
		}
	}
	result, err := f.handler.Invoke(ctx, payload)
	if err != nil || bytes.Contains(result, []byte("itemIdentifier")) {
		w.require(NoStrayFailure, s.faults > 0, "%s #%d failed: %v %s", s.name, s.number, err, result)
		w.past.failures++
	}
	return result, err
}

// checkDeadLetters allows only as many dead letters as failures, each of which a fault explained.
func (w *world) checkDeadLetters() {
	for queue, letters := range w.DeadLetters() {
		w.require(NoStrayFailure, len(letters) <= w.past.failures, "%s holds %v", queue, letters)
	}
}
