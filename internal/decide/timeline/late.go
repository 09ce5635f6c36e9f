package timeline

import (
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/drift"
)

// explain looks for a change that was read before a late call was heard of, and that the call made in whole or in part.
func (t *Timeline) explain(call Call, look Look) (step Step, explained bool) {
	for i, former := range t.Former {
		if !former.Unexplained || !call.Time.Before(former.Until) {
			continue
		}
		then := t.successor(i)
		look.Live = &then
		after := look.after(call, former.Value)
		switch {
		case call.Sets == nil:
			after = then
		case after == former.Value, !look.shows(call):
			continue
		case after != then && call.Time.Before(t.First):
			// The first read may have shown this call already, so nothing says that the thing passed through such a value.
			continue
		}
		t.split(i, call, after)
		return Step{Before: former.Value, After: after, Call: &call.Change, Repeat: true, Then: then}, true
	}
	return Step{}, false
}

// split notes that a call made another value of a former one. The rest of the way to the next value stays unexplained.
func (t *Timeline) split(i int, call Call, after drift.Value) {
	former := t.Former[i]
	known := []Former{{Value: former.Value, Until: call.Time, Read: former.Until}}
	if after != t.successor(i) {
		known = append(known, Former{Value: after, Until: former.Until, Unexplained: true})
	}
	t.Former = slices.Concat(t.Former[:i], known, t.Former[i+1:])
}

// passedThrough notes the value that a late call's update is known to have left for a while, so that the next call meets it.
func (t *Timeline) passedThrough(call Call, before, after drift.Value) {
	i := slices.IndexFunc(t.Former, func(f Former) bool { return f.Value == before && call.Time.Before(f.Until) })
	switch {
	case i < 0, call.Update == "", after == before:
	case t.Former[i].Unexplained:
		t.split(i, call, after)
	default:
		// The call that was taken to have replaced the earlier value has in fact met this one.
		rest := t.Former[i]
		rest.Value = after
		t.Former = slices.Concat(t.Former[:i], []Former{{Value: before, Until: call.Time}, rest}, t.Former[i+1:])
	}
}

// valueAt returns the value that a call met, and whether that is no longer the thing's value. A change of unknown cause
// has no known time, so a call that would have done nothing before such a change is taken to have come after it.
func (t *Timeline) valueAt(call Call, look Look) (value drift.Value, late bool) {
	// A call in the same second as a read may have come after that read.
	surelyBefore := func(read time.Time) bool { return !call.Time.Add(timing.EventPrecision).After(read) }
	if surelyBefore(t.First) {
		return "", true
	}
	for i, former := range t.Former {
		met := call.Time.Before(former.Until) && (!former.Unexplained || (surelyBefore(former.Until) && look.changes(call, former.Value)))
		// A call that seems to repeat a change, before any read showed that change, may be the one that made it.
		repeats := call.Time.Before(former.Read) && look.changes(call, former.Value) && !look.changes(call, t.successor(i))
		if met || repeats {
			return former.Value, true
		}
	}
	return t.Value, false
}

// successor returns the value that followed a former one.
func (t *Timeline) successor(i int) drift.Value {
	if i+1 < len(t.Former) {
		return t.Former[i+1].Value
	}
	return t.Value
}
