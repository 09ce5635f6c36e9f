// Package timeline works out who changed a thing from what to what. EKS takes minutes over an update, and its event marks
// only the start. So reads may come before a change shows, or after it has been undone, and events may be late or lost.
package timeline

import (
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// keptCalls bounds the calls that a timeline remembers.
const keptCalls = 16

// Timeline is what is remembered of one thing. Every JSON name here is part of the table's format.
type Timeline struct {
	// Value is the thing's last known state, and Earlier the state before that.
	Value   drift.Value `json:"value,omitempty"`
	Earlier drift.Value `json:"earlier,omitempty"`
	// Made is the time of the call that made Value. Without such a call, it is when Value was first read.
	Made time.Time `json:"made,omitzero"`
	// Changed is when a run last found the value changed.
	Changed time.Time `json:"changed,omitzero"`
	// Unexplained is set while no call is known for the change from Earlier to Value.
	Unexplained bool `json:"unexplained,omitempty"`
	// Calls holds, oldest first, the calls that have changed nothing so far.
	Calls []Call `json:"calls,omitempty"`
}

// Call is a call that may change the thing.
type Call struct {
	access.Change
	// Ended is when the call's update was first known to have ended.
	Ended time.Time `json:"ended,omitzero"`
}

// confirmed reports whether EKS is known to have taken the call. A record without an update's id may be of a server error.
func (c Call) confirmed() bool { return c.Sets == nil || c.Update != "" }

// Step is one change of a thing.
type Step struct {
	Before, After drift.Value
	// Call is nil if no event explains the step.
	Call *access.Change
	// Repeat is set if the step was reported before, when its call was not known.
	Repeat bool
	// Past is set if the step came before one that was reported already, and so did not lead to the thing's value.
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

// Follow notes which calls' updates have ended, and forgets the calls that can no longer explain a change: those whose
// update failed, and those that ended long ago.
func (t *Timeline) Follow(status func(access.UpdateID) access.UpdateStatus, now time.Time) {
	var calls []Call
	for _, call := range t.Calls {
		status := status(call.Update)
		if status == access.UpdateEnded && call.Ended.IsZero() {
			call.Ended = now
		}
		if status != access.UpdateFailed && (call.Ended.IsZero() || now.Sub(call.Ended) < timing.QuietHold) {
			calls = append(calls, call)
		}
	}
	t.Calls = calls
}

// Advance brings the timeline up to date, and returns the steps that led there, oldest first. EKS makes one update at a
// time, so the calls are replayed in their order. Whatever a read shows beyond them is a step of unknown cause.
func (t *Timeline) Advance(look Look) (steps []Step) {
	calls, stale := t.Calls, t.stale(look)
	t.Calls = nil
	for i, call := range calls {
		// A later call proves that this one has ended. Otherwise a read that shows no change gets its time to catch up.
		mayLag := look.Now.Sub(call.Ended) < timing.Lag && (look.Live == nil || *look.Live == t.Value)
		ended := !call.Ended.IsZero()
		over := i < len(calls)-1 || look.Blind || (ended && !mayLag && call.confirmed())
		past := call.Time.Before(t.Made)
		switch after := look.after(call, t.Value); {
		case past && t.Unexplained && (call.Sets == nil || (after == t.Value && look.after(call, t.Earlier) != t.Earlier)):
			steps = append(steps, Step{Before: t.Earlier, After: t.Value, Call: &call.Change, Repeat: true})
			t.Made, t.Unexplained = call.Time, false
		case after != t.Value && (look.shows(call) || (over && !past)):
			steps = append(steps, t.step(after, &call.Change, look.Now))
		case past && over:
			if after := look.after(call, t.Earlier); after != t.Earlier {
				steps = append(steps, Step{Before: t.Earlier, After: after, Call: &call.Change, Past: true})
			}
		case ended && !call.confirmed() && look.Live != nil:
			// The call has had its time, and the read shows nothing of it.
		default:
			t.Calls = append(t.Calls, call)
		}
	}
	if look.Live != nil && *look.Live != t.Value && !stale {
		steps = append(steps, t.step(*look.Live, t.takeVagueCall(), look.Now))
	}
	return steps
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

// shows reports whether the live value is as a call would leave it.
func (l Look) shows(call Call) bool { return l.Live != nil && l.after(call, *l.Live) == *l.Live }

func (t *Timeline) step(after drift.Value, call *access.Change, now time.Time) Step {
	t.Earlier, t.Value, t.Made, t.Unexplained, t.Changed = t.Value, after, now, call == nil, now
	if call != nil {
		t.Made = call.Time
	}
	// What had ended without effect on the earlier value says nothing of this one.
	t.Calls = access.Filter(t.Calls, func(c Call) bool { return c.Sets == nil || (call == nil && c.Ended.IsZero()) })
	return Step{Before: t.Earlier, After: after, Call: call}
}

// stale reports whether a read shows the earlier value so soon after a change that the read may only be lagging.
func (t *Timeline) stale(look Look) bool {
	return look.Live != nil && *look.Live == t.Earlier && look.Now.Sub(t.Changed) < timing.Lag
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
