package campaign

import (
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/eventsim"
)

// pendingEvent is an event on its way to the stack.
type pendingEvent struct {
	event eventsim.Event
	due   time.Time
}

func (w *world) randomWait() time.Duration {
	if w.plot.focus != "" && w.oneIn(2) {
		return pick(w, 0, 2*time.Second, 15*time.Second)
	}
	return pick(w, 0, 2*time.Second, 2*time.Second, 31*time.Second, time.Minute, 6*time.Minute, 6*time.Minute, 31*time.Minute)
}

// pass lets the stack react, moves the clock, and lets it react again. The schedule does not fire every minute, which
// would be far dearer, but at the end of the wait and wherever a deadline or an outage calls for it.
func (w *world) pass(d time.Duration) {
	w.react()
	for left := d; left > 0; {
		step, punctual := left, false
		if stop := w.nextStop(); !w.busy && !stop.IsZero() {
			// Steps are whole seconds, like waits.
			until := max(stop.Sub(w.clock.Now()), 0).Truncate(time.Second) + time.Second
			step, punctual = min(left, until), until <= left
		}
		left -= step
		w.clock.Add(step)
		w.say("== %s later", step)
		if !punctual && step <= timing.Lag && !w.oneIn(3) {
			w.react()
			continue
		}
		fired := w.clock.Now()
		w.must(w.Tick(w.ctx))
		w.react()
		if !w.busy {
			w.checkPages(fired)
		}
	}
}

// nextStop returns when the schedule must next fire, or the zero time.
func (w *world) nextStop() time.Time {
	now := w.clock.Now()
	stop := w.outage.nextStop(now)
	for _, c := range w.clusters {
		for _, g := range c.gains {
			stop = clock.Earliest(stop, g.nextStop(now))
		}
	}
	return stop
}

// poll hands a function one batch from its queue, and reports whether there was one.
func (w *world) poll(function string) bool {
	if w.outage.stopsQueues(w.clock.Now()) {
		return false
	}
	polled, err := w.Poll(w.ctx, function)
	w.must(err)
	return polled
}

// react runs the functions until nothing more can happen without time passing.
func (w *world) react() {
	const maxRounds = 100
	for range maxRounds {
		delivered := w.deliver()
		retried, err := w.Retry(w.ctx)
		w.must(err)
		audited, reconciled := w.poll("audit"), w.poll("reconcile")
		if !delivered && !retried && !audited && !reconciled {
			return
		}
	}
	w.require(Converges, false, "the functions feed each other")
}

// deliver decides the fate of new events, hands over those that are due, and reports whether any was.
func (w *world) deliver() bool {
	now := w.clock.Now()
	for _, event := range w.TakeEvents() {
		delays := []time.Duration{0}
		if w.faultRates.unreliablePost && w.oneIn(2) {
			late := pick(w, time.Second, 40*time.Second, 3*time.Minute, 20*time.Minute)
			fault := pick(w, EventDropped, EventRepeated, EventDelayed, EventDelayed)
			delays = map[Fault][]time.Duration{EventRepeated: {0, late}, EventDelayed: {late}}[fault]
			w.inject(fault, event.Time.Format(time.TimeOnly)+" by "+late.String())
		}
		for _, delay := range delays {
			w.pendingEvents = append(w.pendingEvents, pendingEvent{event: event, due: now.Add(delay)})
		}
	}
	var due []eventsim.Event
	w.pendingEvents = slices.DeleteFunc(w.pendingEvents, func(l pendingEvent) bool {
		if !l.due.After(now) {
			due = append(due, l.event)
		}
		return !l.due.After(now)
	})
	if w.faultRates.unreliablePost && len(due) > 1 && w.oneIn(2) {
		slices.Reverse(due)
		w.inject(EventsReordered, "")
	}
	w.must(w.Deliver(w.ctx, due...))
	return len(due) > 0
}
