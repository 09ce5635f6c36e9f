package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/simclock"
)

// Check names one of the things that must hold.
type Check string

// The checks: one for each promise, three for what follows from them all, and three for the control plane.
const (
	NoLockout       Check = "no lockout"
	CleanMeansRead  Check = "clean means read whole"
	NoWriteIfSame   Check = "no write without drift"
	RecordFirst     Check = "no write without a record"
	EventsOnlyPoint Check = "events only point"
	PipelineWins    Check = "the pipeline wins"
	NoAlertLost     Check = "no alert is lost"
	Removable       Check = "removal changes nothing"
	NeverSilent     Check = "powerful access is never silent"
	FewPages        Check = "one cause, few pages"
	RetiresRightly  Check = "only a deleted cluster's sources are retired"
	Converges       Check = "converges"
	NoStrayFailure  Check = "no failure without a fault"
	PlaneUnwritten  Check = "the control plane is never written"
	WeakeningsTold  Check = "a weakening is told"
	PlaneAlertsTrue Check = "an alert about the control plane is true"
)

// Checks lists the checks.
func Checks() []Check {
	return []Check{
		NoLockout, CleanMeansRead, NoWriteIfSame, RecordFirst, EventsOnlyPoint, PipelineWins, NoAlertLost, Removable,
		NeverSilent, FewPages, RetiresRightly, Converges, NoStrayFailure, PlaneUnwritten, WeakeningsTold, PlaneAlertsTrue,
	}
}

// Tally counts how often each check was evaluated, and how often each fault was injected.
type Tally struct {
	Judged map[Check]int
	Struck map[Fault]int
}

// NewTally returns a tally of nothing.
func NewTally() Tally { return Tally{Judged: map[Check]int{}, Struck: map[Fault]int{}} }

// Add adds another tally to this one.
func (t Tally) Add(other Tally) {
	for check, n := range other.Judged {
		t.Judged[check] += n
	}
	for fault, n := range other.Struck {
		t.Struck[fault] += n
	}
}

// world is one history being played.
type world struct {
	*rig.Rig
	ctx     context.Context
	clock   *simclock.Manual
	quirks  ekssim.Quirks
	maxMode desired.Mode
	// random is used only where one goroutine runs. Calls that may overlap use randomFor.
	random *rand.Rand
	seed   uint64
	turns  *turnstile
	trace  io.Writer

	plot     plot
	clusters []*cluster
	// baseline is what has been pushed for every cluster.
	baseline sources
	// firstRecreated is when IAM first made a role anew.
	firstRecreated map[access.Principal]time.Time

	faultRates    faultRates
	outage        outage
	hindrances    []hindrance
	pendingEvents []pendingEvent
	log           callLog
	// busy is set during a move that was made in the middle of a call.
	busy bool

	// mu guards what follows, and what sessions note of calls that may overlap.
	mu     sync.Mutex
	tally  Tally
	broken []error
}

// callLog is what the checks remember of the calls that passed the gateway, besides EKS's own log.
type callLog struct {
	// heard is when the event of a write first reached intake, and served when it first reached the reconciler.
	// A run that cannot serve an event gets it again, and lastServed is when one last did.
	heard, served, lastServed map[access.RequestID]time.Time
	// callers holds the calls to EKS of everyone but eksdrift.
	callers map[access.RequestID]callOn
	sends   []send
	// sessions counts the sessions begun, and failures the invocations that failed.
	sessions, failures int
}

// Play plays the history of a seed, and returns an error for each check that failed. If trace
// is not nil, all that happens is written to it. A seed's history is the same every time.
func Play(t *testing.T, seed uint64, trace io.Writer) (tally Tally, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t.Context(), seed, trace)
		w.turns.during(func() { err = w.play() })
		tally = w.tally
	})
	return tally, err
}

func newWorld(ctx context.Context, seed uint64, trace io.Writer) *world {
	return &world{
		ctx: ctx, clock: simclock.New(), random: rand.New(rand.NewPCG(seed, 0)),
		seed: seed, turns: newTurnstile(), trace: trace, tally: NewTally(),
		firstRecreated: map[access.Principal]time.Time{},
		log: callLog{
			heard: map[access.RequestID]time.Time{}, served: map[access.RequestID]time.Time{},
			lastServed: map[access.RequestID]time.Time{}, callers: map[access.RequestID]callOn{},
		},
	}
}

func (w *world) play() error {
	if err := w.deploy(); err != nil {
		return err
	}
	w.plot = w.randomPlot()
	w.populate()
	w.faultRates = w.randomFaultRates()
	for _, act := range w.randomActs() {
		act()
		if !w.oneIn(4) {
			w.pass(w.randomWait())
		}
	}
	w.stopFaults()
	w.checkConvergence()
	for _, c := range w.clusters {
		c.checkAlerts()
		c.checkRetired()
		c.checkPlaneFindings()
		c.checkWeakeningsTold()
		c.checkPlaneAlerts()
	}
	if w.plot.fleet {
		w.strikeFleet()
	} else {
		w.checkRemoval()
	}
	w.awaitPages()
	w.checkAttribution()
	w.checkDeadLetters()
	return errors.Join(append(w.broken, w.Close())...)
}

func (w *world) deploy() (err error) {
	log := slog.New(slog.DiscardHandler)
	if w.trace != nil {
		log = slog.New(slog.NewTextHandler(w.trace, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	w.quirks = w.randomQuirks()
	w.maxMode = pick(w, desired.Enforce, desired.Enforce, desired.Enforce, desired.Enforce,
		desired.Enforce, desired.Enforce, desired.Repair, desired.Alert)
	w.Rig, err = rig.New(w.ctx, sandbox.Options{
		InMemory: true, Clock: w.clock, Quirks: w.quirks, Factory: w.watched(rig.Factory(log)),
		Parameters: map[string]string{"MaxMode": string(w.maxMode), "DigestHour": "off"},
	})
	if err == nil {
		w.Gateway.Mount("dynamodb", &prefixQueries{table: w.Gateway.Mounted("dynamodb"), items: map[itemKey]json.RawMessage{}})
		w.Gateway.SetHook(w.intercept)
		w.say("MaxMode %s, %+v", w.maxMode, w.quirks)
	}
	return err
}

// say writes to the trace. It does not read the clock, since that would move it.
func (w *world) say(format string, args ...any) {
	if w.trace != nil {
		fmt.Fprintf(w.trace, format+"\n", args...)
	}
}

// require evaluates one case of a check.
func (w *world) require(check Check, holds bool, format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally.Judged[check]++
	if !holds {
		w.broken = append(w.broken, fmt.Errorf("%s: %s", check, fmt.Sprintf(format, args...)))
		w.say("VIOLATION %v", w.broken[len(w.broken)-1])
	}
}

// must fails the history on an error of the sandbox itself.
func (w *world) must(err error) {
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.broken = append(w.broken, err)
	}
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }
