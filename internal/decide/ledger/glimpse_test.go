package ledger_test

import (
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

// In each case an audit read at noon that web-dev had cluster admin, and a run follows a minute later.
func TestWhatBecomesOfAGlimpse(t *testing.T) {
	applied := journal.Outcome{Effect: journal.Applied}
	for name, c := range map[string]struct {
		happens func(*world)
		// want is all that is told until settle has passed since the audit.
		want []string
	}{
		"access that has gone still pages":                   {func(*world) {}, []string{"transient-access noticed critical"}},
		"access that the run reads too is left to that read": {func(w *world) { w.live = entry(admin) }, nil},
		"access that a push has declared does not page":      {func(w *world) { w.declared, w.live = entry(admin), entry(admin) }, nil},
		"access still pages if eksdrift has removed its entry since": {
			func(w *world) {
				w.RecordWrite(prod, w.Run, drift.Step{Call: access.DeleteEntry, Principal: webDev, Removes: true}, applied)
			},
			[]string{"transient-access noticed critical"},
		},
		"a read that may have trailed a removal does not page": {
			func(w *world) { w.deliver(event(pipeline, access.DisassociatePolicy, admin, noon.Add(-time.Second))) }, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			audit := newWorld(entry())
			audit.live = entry(admin)
			audit.read()
			glimpses := audit.Glimpses(noon)
			unit.Equal(t, "glimpses", len(glimpses), 1)

			w := newWorld(entry())
			w.wait(time.Minute)
			c.happens(w)
			w.read()
			w.RecordGlimpse(glimpses[0], w.allowance(), w.Live, desired.DefaultSettle, w.Now)
			w.wait(4 * time.Minute)
			alerts(t, w.tell(), c.want...)
		})
	}
}
