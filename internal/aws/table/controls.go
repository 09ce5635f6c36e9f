package table

import (
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
)

// acceptanceEnds repeats the times of the acceptances that have one. The first release's CLI drops those times whenever it
// rewrites the controls, as for a pause, and would so make accepted access last. That CLI leaves this item alone.
type acceptanceEnds map[access.Principal]acceptanceSpan

type acceptanceSpan struct {
	// At tells the acceptance from a later one of the same principal.
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
}

// restoreTo gives the acceptances their times back.
func (ends acceptanceEnds) restoreTo(controls control.Controls) {
	for p, span := range ends {
		if o, accepted := controls.Overrides[p]; accepted && o.At.Equal(span.At) {
			o.Until = span.Until
			controls.Overrides[p] = o
		}
	}
}

// SetControls replaces the controls, unless someone else has since they were loaded.
func (t *Tx) SetControls(controls control.Controls) {
	replace(t, t.key(skControls), t.state.tokens, controls)
	ends := acceptanceEnds{}
	for p, o := range controls.Overrides {
		if !o.Until.IsZero() {
			ends[p] = acceptanceSpan{At: o.At, Until: o.Until}
		}
	}
	if len(ends) > 0 {
		putValue(t, newItem(t.key(skEnds)), ends)
	} else if _, stored := t.state.tokens[skEnds]; stored {
		t.delete(t.key(skEnds))
	}
}
