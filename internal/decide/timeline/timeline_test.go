package timeline_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/timeline"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// run is one run, so many seconds after noon.
type run struct {
	at int
	// calls arrive now. Each is "WHO SECOND WIDTH", with ? for a record without parameters.
	// The update's id is WHO, unless that starts with "noid".
	calls []string
	// underWay and failed name updates. Every other has ended.
	underWay, failed access.UpdateID
	// live is empty if the gate is not read.
	live  drift.Value
	blind bool
	// want has each step as "BEFORE>AFTER WHO".
	want []string
}

func second(n int) time.Time { return noon.Add(time.Duration(n) * time.Second) }

func callOf(text string) access.Change {
	fields := strings.Fields(text)
	at, _ := strconv.Atoi(fields[1])
	call := access.Change{Time: second(at), Actor: access.Actor{ARN: fields[0]}}
	if !strings.HasPrefix(fields[0], "noid") {
		call.Update = access.UpdateID(fields[0])
	}
	if width, err := strconv.Atoi(fields[2]); err == nil {
		call.Sets = unit.SetGate(width)
	}
	return call
}

func (r run) play(t *timeline.Timeline) (steps []string) {
	for _, call := range r.calls {
		t.Add(callOf(call))
	}
	t.Follow(func(id access.UpdateID) access.UpdateStatus {
		switch {
		case cmp.Or(id, "noid") == r.underWay:
			return access.UpdateUnderWay
		case id != "" && id == r.failed:
			return access.UpdateFailed
		}
		return access.UpdateEnded
	}, second(r.at))
	look := timeline.Look{Now: second(r.at), Blind: r.blind, Apply: unit.Gates{}.Apply}
	if r.live != "" {
		look.Live = &r.live
	}
	for _, step := range t.Advance(look) {
		text := fmt.Sprintf("%s>%s %s", step.Before, step.After, cmp.Or(drift.CausedBy(step.Call).Author(), "unknown"))
		if step.Repeat {
			text += " again"
		}
		if step.Past {
			text += " earlier"
		}
		steps = append(steps, text)
	}
	return steps
}

// In each case the gate has had the width 1 for an hour.
func TestWhoChangedAThingFromWhatToWhat(t *testing.T) {
	type s = []string
	for name, runs := range map[string][]run{
		"a change counts once it shows, even before its update ends": {
			{at: 10, calls: s{"ann 0 5"}, underWay: "ann", live: "1"},
			{at: 70, underWay: "ann", live: "5", want: s{"1>5 ann"}},
			{at: 130, live: "5"},
		},
		"a read may trail the update's end": {
			{at: 100, calls: s{"ann 0 5"}, live: "1"}, {at: 130, live: "5", want: s{"1>5 ann"}},
		},
		"a failed update is no change": {{at: 100, calls: s{"ann 0 5"}, failed: "ann", live: "1"}, {at: 200, live: "1"}},
		"a call that repeats what is set is no change, and explains no later one": {
			{at: 100, calls: s{"ann 0 1"}, live: "1"}, {at: 200, live: "5", want: s{"1>5 unknown"}}, {at: 300, live: "5"},
		},
		"two updates in a row have their own actors": {
			{at: 400, calls: s{"bob 200 9", "ann 0 5"}, live: "9", want: s{"1>5 ann", "5>9 bob"}},
		},
		"a change that is undone between reads is seen": {
			{at: 400, calls: s{"ann 0 5", "bob 200 1"}, live: "1", want: s{"1>5 ann", "5>1 bob"}},
		},
		"so it is if the events come in the wrong order": {
			{at: 400, calls: s{"bob 200 1"}, live: "1"}, {at: 500, calls: s{"ann 0 5"}, live: "1", want: s{"1>5 ann", "5>1 bob"}},
		},
		"so it is if the event that undoes it is lost": {
			{at: 400, calls: s{"ann 0 5"}, live: "1"}, {at: 430, live: "1", want: s{"1>5 ann", "5>1 unknown"}},
		},
		"a call is not blamed for more than it set": {
			{at: 400, calls: s{"ann 0 5"}, live: "9", want: s{"1>5 ann", "5>9 unknown"}},
		},
		"an event that comes after a later change is judged on the value of its time": {
			{at: 400, calls: s{"bob 200 0"}, live: "0", want: s{"1>0 bob"}}, {at: 500, calls: s{"ann 0 5"}, live: "0"},
			{at: 530, live: "0", want: s{"1>5 ann earlier"}},
		},
		"a late event explains a change that was read": {
			{at: 100, live: "5", want: s{"1>5 unknown"}}, {at: 200, calls: s{"ann 0 5"}, live: "5", want: s{"1>5 ann again"}}, {at: 300, live: "5"},
		},
		"so it does after further changes": {
			{at: 100, live: "5", want: s{"1>5 unknown"}}, {at: 300, calls: s{"bob 200 1"}, live: "1", want: s{"5>1 bob"}},
			{at: 400, calls: s{"ann 0 5"}, live: "1", want: s{"1>5 ann again"}},
		},
		"so does a late record without parameters": {
			{at: 400, live: "9", want: s{"1>9 unknown"}}, {at: 500, calls: s{"ann 0 ?"}, live: "9", want: s{"1>9 ann again"}},
		},
		"a late call that would have done nothing before a change of unknown cause came after that change": {
			{at: 100, live: "0", want: s{"1>0 unknown"}}, {at: 200, calls: s{"ann 99 1"}, live: "0"},
			{at: 300, live: "0", want: s{"0>1 ann", "1>0 unknown"}},
		},
		"a call is judged before it is forgotten, however late the next run is": {
			{at: 100, calls: s{"ann 0 5"}, live: "1"}, {at: 4000, live: "1", want: s{"1>5 ann", "5>1 unknown"}},
		},
		"an update that began before the last read may yet take effect": {
			{at: 100, live: "5", want: s{"1>5 unknown"}},
			{at: 110, calls: s{"bob 95 9"}, underWay: "bob", live: "5"},
			{at: 200, live: "9", want: s{"5>9 bob"}},
		},
		"a read that goes back at once is stale": {
			{at: 100, calls: s{"ann 0 5"}, live: "5", want: s{"1>5 ann"}}, {at: 110, live: "1"}, {at: 130, live: "1", want: s{"5>1 unknown"}},
		},
		"a record without parameters explains the next change": {
			{at: 10, calls: s{"ann 0 ?"}, underWay: "ann", live: "1"}, {at: 100, live: "5", want: s{"1>5 ann"}},
			{at: 200, live: "9", want: s{"5>9 unknown"}},
		},
		"it does not explain one of an hour later": {
			{at: 100, calls: s{"ann 0 ?"}, live: "1"}, {at: 3700, live: "5", want: s{"1>5 unknown"}},
		},
		"an update that cannot be followed, and that no read shows, is told of and changes nothing": {
			{at: 10, calls: s{"noid 0 5"}, underWay: "noid", live: "1"}, {at: 700, live: "1"},
			{at: 800, live: "1", want: s{"1>5 noid earlier"}}, {at: 900, live: "1"},
		},
		"it has its actor however late the first read is": {
			{at: 10, calls: s{"noid 0 5"}, underWay: "noid", live: "1"}, {at: 700}, {at: 800, live: "5", want: s{"1>5 noid"}},
		},
		"it is built on if the later calls lead from it to what is read": {
			{at: 400, calls: s{"noid 0 9", "noid2 200 5"}, underWay: "noid", live: "5", want: s{"1>9 noid", "9>5 noid2"}},
		},
		"it does not hide a later call that may have made the same change again": {
			{at: 100, calls: s{"noid 0 5"}, underWay: "noid", live: "1"},
			{at: 210, calls: s{"noid2 200 5"}, underWay: "noid", live: "5", want: s{"1>5 noid"}},
			{at: 900, live: "5"}, {at: 950, live: "5", want: s{"1>5 noid2 earlier"}},
		},
		"nor does a late event": {
			{at: 900, live: "5", want: s{"1>5 unknown"}}, {at: 910, calls: s{"ann 0 5"}, live: "5", want: s{"1>5 ann again"}},
			{at: 920, calls: s{"bob 800 5"}, live: "5"}, {at: 950, live: "5", want: s{"1>5 bob earlier"}},
		},
		"nor does one that comes after a further change": {
			{at: 900, live: "5", want: s{"1>5 unknown"}}, {at: 910, calls: s{"ann 0 5"}, live: "5", want: s{"1>5 ann again"}},
			{at: 1000, live: "2", want: s{"5>2 unknown"}},
			{at: 1100, calls: s{"bob 800 5"}, live: "2"}, {at: 1150, live: "2", want: s{"1>5 bob earlier"}},
		},
		"an update without an id that set what was there is not replayed on a later value": {
			{at: 10, calls: s{"noid 0 1"}, underWay: "noid", live: "1"},
			{at: 300, underWay: "noid", live: "0", want: s{"1>0 unknown"}},
			{at: 400, calls: s{"noid2 390 2"}, underWay: "noid", live: "2", want: s{"0>2 noid2"}},
		},
		"a read may trail an update without an id, though the next has begun": {
			{at: 210, calls: s{"noid 0 5", "noid2 200 9"}, underWay: "noid", live: "1"},
			{at: 240, underWay: "noid", live: "5", want: s{"1>5 noid"}},
		},
		"a call in the second of the first read may have come after that read": {
			{at: -3000, calls: s{"ann -3600 5", "bob -3400 1"}, live: "1", want: s{"1>5 ann", "5>1 bob"}},
		},
		"a late call meets what the late call before it left": {
			{at: 900, live: "5", want: s{"1>5 unknown"}}, {at: 910, calls: s{"ann 0 0"}, live: "5"},
			{at: 950, live: "5", want: s{"1>0 ann earlier"}}, {at: 960, calls: s{"bob 400 5"}, live: "5", want: s{"0>5 bob again"}},
		},
		"a call in the second of a read that showed a change may have come after that read": {
			{at: 100, live: "0", want: s{"1>0 unknown"}},
			{at: 400, calls: s{"noid 100 5", "noid2 300 9"}, underWay: "noid", live: "9", want: s{"0>5 noid", "5>9 noid2"}},
		},
		"a change that no read has shown may have been undone unheard, and made again": {
			{at: 900, calls: s{"ann 0 5", "bob 400 5", "cat 600 1"}, live: "1", want: s{"1>5 ann", "1>5 bob earlier", "5>1 cat"}},
		},
		"a late call meets what the one before it left, before a change whose call is known too": {
			{at: 700, calls: s{"cat 600 0"}, live: "0", want: s{"1>0 cat"}},
			{at: 800, calls: s{"ann 0 0", "bob 200 1"}, live: "0", want: s{"1>0 ann earlier"}},
			{at: 830, live: "0", want: s{"0>1 bob earlier"}},
		},
		"and if the two late calls come in the wrong order": {
			{at: 700, calls: s{"cat 600 0"}, live: "0", want: s{"1>0 cat"}},
			{at: 800, calls: s{"bob 200 1"}, live: "0"}, {at: 830, live: "0"},
			{at: 900, calls: s{"ann 0 0"}, live: "0", want: s{"1>0 ann earlier", "0>1 bob earlier"}},
		},
		"a call from before the first read, which no read has shown, is not blamed for a later call's change": {
			{at: 10, calls: s{"ann -4000 5"}, live: "1"}, {at: 100, live: "1", want: s{">5 ann earlier"}},
			{at: 200, calls: s{"bob 190 5"}, live: "5", want: s{"1>5 bob"}},
		},
		"a late call has ended no later than the calls after it": {
			{at: 1000, calls: s{"noid2 100 1", "noid3 800 5", "noid4 900 1"}},
			{at: 2000, calls: s{"noid 0 5"}, live: "1", want: s{"1>5 noid", "5>1 noid2", "1>5 noid3 earlier", "5>1 noid4 earlier"}},
		},
		"without a read, an update is waited for": {{at: 100, calls: s{"ann 0 5"}, underWay: "ann"}},
		"unless no read is to be expected":        {{at: 100, calls: s{"ann 0 5"}, underWay: "ann", blind: true, want: s{"1>5 ann"}}},
	} {
		t.Run(name, func(t *testing.T) {
			line := timeline.Timeline{Value: "1", First: second(-3600).Add(time.Second / 2)}
			for _, r := range runs {
				unit.Equal(t, fmt.Sprint("steps at ", r.at), r.play(&line), r.want)
			}
		})
	}
}

func TestWhenAThingIsReadAgain(t *testing.T) {
	line := timeline.Timeline{Value: "1"}
	for _, c := range []struct {
		why  string
		run  run
		soon bool
	}{
		{"nothing has happened", run{at: 0, live: "1"}, false},
		{"an update is under way", run{at: 10, calls: []string{"ann 0 1"}, underWay: "ann", live: "1"}, true},
		{"it has just ended", run{at: 100, live: "1"}, true},
		{"reads have had their time", run{at: 130, live: "1"}, false},
		{"the value has just changed", run{at: 200, live: "2"}, true},
	} {
		c.run.play(&line)
		unit.Equal(t, c.why, line.NextRead(second(c.run.at)).Equal(second(c.run.at+30)), c.soon)
		unit.Equal(t, c.why+": calls under way", len(line.UnderWay()) > 0, c.run.underWay != "")
	}
}

func TestOnlyACallSinceTheFirstReadExplainsPartOfAChange(t *testing.T) {
	// A call can only widen this gate, so any wider one shows the call.
	widen := func(update access.Update, before, _ drift.Value) drift.Value {
		return max(before, drift.Value(update.Others[0]))
	}
	for first, explains := range map[int]bool{-60: true, 60: false} {
		line := timeline.Timeline{Value: "1", First: second(first)}
		look := timeline.Look{Now: second(300), Live: new(drift.Value("9")), Apply: widen}
		line.Advance(look)
		line.Add(callOf("ann 0 5"))
		unit.Equal(t, fmt.Sprint("first read at ", first), len(line.Advance(look)) == 1, explains)
	}
}
