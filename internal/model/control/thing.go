package control

import (
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// ThingOverride is an accepted value of a thing that is no entry. It ends when the thing's declared keys
// change, or the sources agree with it.
type ThingOverride struct {
	Signature
	drift.Key
	Watched drift.Watched `json:"watched"`
	Value   drift.Value   `json:"value,omitempty"`
	// Text words the value.
	Text string `json:"live"`
	// Until is zero if no time was set.
	Until time.Time `json:"until,omitzero"`
}

func (o ThingOverride) String() string { return o.Label() + ": " + o.Text }

// Expired reports whether the override has a time, and that time is up.
func (o ThingOverride) Expired(now time.Time) bool { return !o.Until.IsZero() && !o.Until.After(now) }

// Tolerates reports whether a value is accepted at a time.
func (o ThingOverride) Tolerates(rules drift.Rules, value drift.Value, now time.Time) bool {
	return !o.Expired(now) && drift.DifferAlike(rules, o.Key, o.Value, value)
}

// AcceptedThing returns the override of a thing, which may have expired.
func (c Controls) AcceptedThing(key drift.Key) (ThingOverride, bool) {
	if at := slices.IndexFunc(c.Things, func(o ThingOverride) bool { return o.Key == key }); at >= 0 {
		return c.Things[at], true
	}
	return ThingOverride{}, false
}

// AcceptThing lets a thing's value override the sources.
func (c *Controls) AcceptThing(override ThingOverride) {
	c.Things = append(access.Filter(c.Things, func(o ThingOverride) bool { return o.Key != override.Key }), override)
}

// DropEndedThings ends the overrides that a read shows to be of no more use, and reports whether there were any.
func (c *Controls) DropEndedThings(surveys []drift.Survey, now time.Time) bool {
	before := len(c.Things)
	c.Things = access.Filter(c.Things, func(o ThingOverride) bool {
		return !slices.ContainsFunc(surveys, func(s drift.Survey) bool {
			return s.Kind == o.Watched && s.Read && !o.Tolerates(s, s.Thing(o.Key).Value, now)
		})
	})
	return len(c.Things) < before
}
