package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestRecordMissedEvents(t *testing.T) {
	for name, c := range map[string]struct {
		declared *access.Entry
		story    func(*world)
		want     []time.Time
	}{
		"what one run finds without an event is one miss": {entry(view), func(w *world) { w.live = entry(edit) }, []time.Time{noon}},
		"a change with an event is no miss":               {entry(view), func(w *world) { w.change(stranger, access.DeleteEntry, "", nil) }, nil},
		"a finding of an earlier run is no new miss":      {entry(view), func(w *world) { w.live = nil; w.read(); w.wait(time.Minute) }, nil},
		"what a push brings to light is no miss":          {entry(), func(w *world) { w.declared = entry(view) }, nil},
		"a change in IAM is no miss":                      {entry(), func(w *world) { w.identity = drift.Identity{Presence: drift.Gone} }, nil},
		"an entry that was just made is a miss":           {nil, func(w *world) { w.live, w.created = entry(), minute(-29) }, []time.Time{noon}},
		"an older entry was merely not looked for":        {nil, func(w *world) { w.live, w.created = entry(), minute(-30) }, nil},
		"an entry from before the push is no miss": {
			nil, func(w *world) { w.live, w.created, w.Pushed = entry(), minute(-5), minute(-1) }, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(c.declared)
			c.story(w)
			// A run may read more than once.
			for range 2 {
				w.read()
				w.RecordMissedEvents(w.Reading, w.verdicts)
			}
			unit.Equal(t, "missed", w.Cluster.EventPath.Missed, c.want)
		})
	}
}
