// Package timeline works out who changed a thing from what to what. EKS takes minutes over an update, and its event marks
// only the start. So reads may come before a change shows, or after it has been undone, and events may be late or lost.
package timeline

import (
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/drift"
)

// How many calls, and how many former values, a timeline remembers.
const (
	keptCalls  = 16
	keptValues = 8
)

// Timeline is what is remembered of one thing. Every JSON name here is part of the table's format.
type Timeline struct {
	// Value is the thing's last known state.
	Value drift.Value `json:"value,omitempty"`
	// First is when the thing was first read, and Changed when a run last found its value changed.
	First   time.Time `json:"first,omitzero"`
	Changed time.Time `json:"changed,omitzero"`
	// Former holds the last few values before Value, oldest first. A late event is judged on these.
	Former []Former `json:"former,omitempty"`
	// Calls holds, oldest first, the calls that have changed nothing so far.
	Calls []Call `json:"calls,omitempty"`
}

// Former is a value that the thing has had.
type Former struct {
	Value drift.Value `json:"value,omitempty"`
	// Until is the time of the call that replaced the value. Without such a call, it is when the next value was first read.
	Until time.Time `json:"until"`
	// Unexplained is set while no such call is known.
	Unexplained bool `json:"unexplained,omitempty"`
	// Read is when the next value was first known, if that call was not followed to a read that showed its change. The change
	// may then have been undone unheard, and made again by any call up to this time.
	Read time.Time `json:"read,omitzero"`
}

// Call is a call that may change the thing.
type Call struct {
	access.Change
	// Ended is when the call's update was first known to have ended.
	Ended time.Time `json:"ended,omitzero"`
}

// Step is one change of a thing.
type Step struct {
	Before, After drift.Value
	// Call is nil if no event explains the step.
	Call *access.Change
	// Repeat is set if the step is all or the first part of one that was reported before, when no call was known. That one led to Then.
	Repeat bool
	Then   drift.Value
	// Past is set if the step did not lead to the thing's value: a later step was reported already, or no read has shown this one.
	Past bool
}

// Look is what one run knows of a thing.
type Look struct {
	Now time.Time
	// Live is nil if the thing was not read.
	Live *drift.Value
	// Blind is set if no read is to be expected soon, so that events have to be taken at their word.
	Blind bool
	// Apply is drift.Rules.Apply.
	Apply func(update access.Update, before, live drift.Value) drift.Value
}

// Add remembers a call.
func (t *Timeline) Add(call access.Change) {
	calls := append(slices.Clone(t.Calls), Call{Change: call})
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Time.Compare(b.Time) })
	t.Calls = calls[max(0, len(calls)-keptCalls):]
}

// Follow notes which calls' updates have ended, and forgets the calls whose updates have failed.
func (t *Timeline) Follow(status func(access.UpdateID) access.UpdateStatus, now time.Time) {
	t.Calls = access.Filter(t.Calls, func(call Call) bool { return status(call.Update) != access.UpdateFailed })
	for i, call := range t.Calls {
		if status(call.Update) == access.UpdateEnded && call.Ended.IsZero() {
			t.Calls[i].Ended = now
		}
	}
}

// Advance brings the timeline up to date, and returns the steps that led there, oldest first. EKS makes one update at a
// time, so the calls are replayed in their order. Whatever a read shows beyond them is a step of unknown cause.
func (t *Timeline) Advance(look Look) (steps []Step) {
	calls, stale := t.Calls, t.stale(look)
	t.Calls = nil
	for i, call := range calls {
		// A later call proves that this one has ended, and before that one did.
		later := calls[i+1:]
		for _, next := range later {
			call.Ended = clock.Earliest(call.Ended, next.Ended, look.Now)
		}
		switch step, judged := t.replay(call, later, look); {
		case step.Before != step.After:
			steps = append(steps, step)
		case !judged && (call.Ended.IsZero() || look.Now.Sub(call.Ended) < timing.QuietHold):
			t.Calls = append(t.Calls, call)
		}
	}
	if look.Live != nil && *look.Live != t.Value && !stale {
		// An update without an id is never seen to end. One that set what was there already is taken to be over.
		t.Calls = access.Filter(t.Calls, func(c Call) bool {
			met, _ := t.valueAt(c, look)
			return c.Update != "" || c.Sets == nil || look.changes(c, met)
		})
		steps = append(steps, t.step(*look.Live, t.takeVagueCall(), look.Now))
	}
	return steps
}

// replay returns the step that a call has made, if that can be told yet. The first row that applies wins.
func (t *Timeline) replay(call Call, later []Call, look Look) (step Step, judged bool) {
	if step, explained := t.explain(call, look); explained {
		return step, true
	}
	// A read that shows no change gets its time to catch up, unless the update is known to have succeeded before another began.
	mayLag := look.Now.Sub(call.Ended) < timing.Lag && (look.Live == nil || *look.Live == t.Value)
	over := (len(later) > 0 && call.Update != "") || look.Blind || (!call.Ended.IsZero() && !mayLag)
	before, late := t.valueAt(call, look)
	overtaken := late && look.redone(call, later, t.Value)
	switch after := look.after(call, t.Value); {
	case after != t.Value && look.shows(call) && !overtaken:
		return t.step(after, &call.Change, look.Now), true
	case !over:
	case late, call.Update == "" && look.Live != nil && !look.follows(after, later):
		// An update without an id cannot be followed, and may have failed. Unless the read bears it out, it is only told of.
		after = look.after(call, before)
		t.passedThrough(call, before, after)
		// A late call that is known to have set something, and changed nothing, is kept: the call before it may be later still.
		return Step{Before: before, After: after, Call: &call.Change, Past: true}, late && (call.Sets == nil || call.Update == "")
	case after != t.Value && (call.Update != "" || look.Live != nil || look.Blind):
		step = t.step(after, &call.Change, look.Now)
		t.Former[len(t.Former)-1].Read = look.Now
		return step, true
	}
	return Step{}, false
}

// after returns what a call makes of a value.
func (l Look) after(call Call, before drift.Value) drift.Value {
	if call.Sets == nil {
		return before
	}
	if l.Live == nil {
		return l.Apply(*call.Sets, before, "")
	}
	return l.Apply(*call.Sets, before, *l.Live)
}

// changes reports whether a call makes another value of this one.
func (l Look) changes(call Call, value drift.Value) bool { return l.after(call, value) != value }

// shows reports whether the live value is as a call would leave it.
func (l Look) shows(call Call) bool { return l.Live != nil && !l.changes(call, *l.Live) }

// redone reports whether a call was known to have ended before a later one was made, which leads from a value to the live one too.
func (l Look) redone(call Call, later []Call, value drift.Value) bool {
	return slices.ContainsFunc(later, func(next Call) bool { return next.Time.After(call.Ended) && l.changes(next, value) && l.shows(next) })
}

// follows reports whether the first few of some calls lead from a value to the live one.
func (l Look) follows(value drift.Value, calls []Call) bool {
	return slices.ContainsFunc(calls, func(call Call) bool {
		value = l.after(call, value)
		return value == *l.Live
	})
}

func (t *Timeline) step(after drift.Value, call *access.Change, now time.Time) Step {
	former := Former{Value: t.Value, Until: now, Unexplained: call == nil}
	if call != nil {
		former.Until = call.Time
		if call.Update == "" {
			former.Read = now
		}
	}
	t.Former = append(slices.Clip(t.Former[max(0, len(t.Former)+1-keptValues):]), former)
	t.Value, t.Changed = after, now
	// What had ended without effect on the earlier value says nothing of this one.
	t.Calls = access.Filter(t.Calls, func(c Call) bool { return c.Sets == nil || (call == nil && c.Ended.IsZero()) })
	return Step{Before: former.Value, After: after, Call: call}
}

// stale reports whether a read shows the earlier value so soon after a change that the read may only be lagging.
func (t *Timeline) stale(look Look) bool {
	return look.Live != nil && len(t.Former) > 0 && *look.Live == t.Former[len(t.Former)-1].Value && look.Now.Sub(t.Changed) < timing.Lag
}

// takeVagueCall takes the newest call whose record does not say what it sets, and which may so explain any change.
func (t *Timeline) takeVagueCall() *access.Change {
	for i, call := range slices.Backward(t.Calls) {
		if call.Sets == nil {
			t.Calls = slices.Concat(t.Calls[:i], t.Calls[i+1:])
			return &call.Change
		}
	}
	return nil
}

// UnderWay lists the calls whose updates have not been seen to end or to show.
func (t *Timeline) UnderWay() []Call {
	return access.Filter(t.Calls, func(c Call) bool { return c.Ended.IsZero() })
}

// NextRead returns when a read may next settle something, or the zero time.
func (t *Timeline) NextRead(now time.Time) time.Time {
	recent := func(at time.Time) bool { return now.Sub(at) < timing.Lag }
	if recent(t.Changed) || slices.ContainsFunc(t.Calls, func(c Call) bool { return c.Ended.IsZero() || recent(c.Ended) }) {
		return now.Add(timing.Lag)
	}
	return time.Time{}
}
