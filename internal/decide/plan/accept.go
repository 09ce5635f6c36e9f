package plan

import (
	"maps"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// WithoutLapsed returns the input without the accepted changes whose time is up, or of which a read shows that access has
// been taken away. Every decision starts from that input, so accepted access is tolerated and never given back.
func (in Input) WithoutLapsed(live drift.Live, now time.Time) Input {
	lapsed := map[access.Principal]control.Override{}
	for p, o := range in.Controls.Overrides {
		if o.Expired(now) || (live.Read(p) && o.Lost(in.Declared.Entries[p], live.Entry(p))) {
			lapsed[p] = o
		}
	}
	if len(lapsed) == 0 {
		return in
	}
	controls := in.Controls.Clone()
	maps.DeleteFunc(controls.Overrides, func(p access.Principal, _ control.Override) bool {
		_, ended := lapsed[p]
		return ended
	})
	in.lapsed = lapsed
	return in.WithControls(controls)
}

// isAccepted reports whether a principal has an accepted change, which a read may show to have lapsed.
func (in Input) isAccepted(p access.Principal) bool {
	_, accepted := in.Controls.Overrides[p]
	return accepted
}
