// Package campaign plays random histories against the real handlers in a sandbox, with faults,
// and checks eksdrift's promises at every call. docs/campaign.md states each check.
//
// The checks read the simulator's log and what the table stores. They call none of the
// product's decisions, so that they cannot share its mistakes.
package campaign

import (
	"context"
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
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/simclock"
)

// Check names one of the things that must hold.
type Check string

// The checks: one for each promise, and two for what follows from them all.
const (
	NoLockout       Check = "no lockout"
	CleanMeansRead  Check = "clean means read whole"
	NoWriteIfSame   Check = "no write without drift"
	RecordFirst     Check = "no write without a record"
	EventsOnlyPoint Check = "events only point"
	PipelineWins    Check = "the pipeline wins"
	NoAlertLost     Check = "no alert is lost"
	Removable       Check = "removal changes nothing"
	Converges       Check = "converges"
	NoStrayFailure  Check = "no failure without a fault"
)

// Checks lists the checks.
func Checks() []Check {
	return []Check{
		NoLockout, CleanMeansRead, NoWriteIfSame, RecordFirst, EventsOnlyPoint, PipelineWins, NoAlertLost, Removable, Converges, NoStrayFailure,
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

// moves is how many things people do in one history, not counting those that interrupt a run.
const moves = 10

// world is one history being played.
type world struct {
	*rig.Rig
	ctx     context.Context
	clock   *simclock.Manual
	cluster *ekssim.Cluster
	quirks  ekssim.Quirks
	maxMode desired.Mode
	// random is used only where one goroutine runs. Calls that may overlap use randomFor.
	random *rand.Rand
	seed   uint64
	turns  *turnstile
	trace  io.Writer

	// focus, if set, is the principal that most moves are about, in quick succession.
	focus         access.Principal
	faultRates    faultRates
	pendingEvents []pendingEvent
	past          past
	orders        orders
	// busy is set during a move that was made in the middle of a call.
	busy bool

	// mu guards what follows, and what sessions note of calls that may overlap.
	mu     sync.Mutex
	tally  Tally
	broken []error
}

// past is what the checks remember besides the simulator's log.
type past struct {
	// unlogged is when a principal last changed in a way that EKS does not log: its role was
	// recreated, or its node group came or went.
	unlogged       map[access.Principal]time.Time
	firstRecreated map[access.Principal]time.Time
	// bound holds the principals that have been declared from the start, and for which nobody
	// has asked for an entry since.
	bound map[access.Principal]bool
	// forcedRemoval is when eksdrift last wrote to a principal under a revocation or an expiry.
	forcedRemoval map[access.Principal]time.Time
	// granted holds what grants have given, and nothing else accounts for.
	granted map[access.Principal]rights
	// holdable holds the principals that the pipeline has written to, or an undo has named.
	holdable map[access.Principal]bool
	// writers holds the session behind each of eksdrift's writes. delivered holds when the event of a write first
	// reached the reconciler. Both are keyed by request id.
	writers   map[string]*session
	delivered map[string]time.Time
	// callers holds the calls of everyone else.
	callers map[access.RequestID]callOn
	// lastWriter is the session that last wrote to EKS.
	lastWriter *session
	sends      []send
	runs       []journal.RunID
	// nodeGroup is set while the cluster has its node group.
	nodeGroup bool
	// breakGlass is set once the break-glass role has been declared as such.
	breakGlass bool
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
		past: past{
			unlogged: map[access.Principal]time.Time{}, firstRecreated: map[access.Principal]time.Time{}, holdable: map[access.Principal]bool{},
			bound: map[access.Principal]bool{admin: true, dev: true}, granted: map[access.Principal]rights{},
			forcedRemoval: map[access.Principal]time.Time{},
			writers:       map[string]*session{}, delivered: map[string]time.Time{}, callers: map[access.RequestID]callOn{},
		},
	}
}

func (w *world) play() error {
	if err := w.deploy(); err != nil {
		return err
	}
	w.populate()
	w.faultRates, w.focus = w.randomFaultRates(), pick(w, "", "", dev, dev, admin)
	for range moves {
		w.move()
		if !w.oneIn(4) {
			w.pass(w.randomWait())
		}
	}
	w.stopFaults()
	w.checkConvergence()
	w.checkAlerts()
	w.checkAttribution()
	w.checkRemoval()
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
