package plan_test

import (
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

// In each case a grant made web-dev's entry, which has only the granted policy, and has expired.
func TestWhatAnExpiryLeaves(t *testing.T) {
	breakGlass := own(enforce)
	breakGlass.Pointer.BreakGlass = principals{webDev}
	deletionHeld := ledger.Memory{Hold: &ledger.Hold{Frozen: true}}
	for name, c := range map[string]struct {
		stored     desired.Stored
		memory     ledger.Memory
		soleAccess bool
		want       *access.Entry
	}{
		"an undeclared entry goes":                          {stored: own(enforce)},
		"a break-glass entry is emptied":                    {stored: breakGlass, want: entry(webDev)},
		"declared access stays":                             {stored: own(enforce, entry(webDev, edit)), want: entry(webDev, edit)},
		"an ignored declaration keeps nothing":              {stored: own(ignoresWebDev, entry(webDev, edit)), soleAccess: true},
		"a declaration under a held deletion keeps nothing": {stored: own(enforce, entry(webDev, edit)), memory: deletionHeld, soleAccess: true},
		"a declaration that counts again keeps its access": {
			stored: own(enforce, entry(webDev, edit)), soleAccess: true, want: entry(webDev, edit),
		},
		"a declaration that counted at the grant keeps its access": {stored: own(ignoresWebDev, entry(webDev, edit)), want: entry(webDev, edit)},
	} {
		t.Run(name, func(t *testing.T) {
			g := grant(noon)
			g.OwnsEntry, g.SoleAccess = true, c.soleAccess
			unit.Equal(t, "left", input(c.stored, granting(g), remembering(c.memory)).AfterExpiry(webDev, entry(webDev, edit), noon), c.want)
		})
	}
}

func TestTidyControls(t *testing.T) {
	lagged := noon.Add(-30 * time.Second)
	for name, c := range map[string]struct {
		controls control.Controls
		live     drift.Live
		dropped  bool
	}{
		"a grant is over once a late enough read shows it gone": {granting(grant(lagged)), read(entry(webDev, view)), true},
		"a read that may lag does not end it":                   {granting(grant(lagged.Add(time.Second))), read(entry(webDev, view)), false},
		"a read that still shows the access does not end it":    {granting(grant(lagged)), read(entry(webDev, view, edit)), false},
		"a read of others does not end it":                      {granting(grant(lagged)), read(entry(oncall)), false},
		"an acceptance that the sources agree with ends":        {accepting(entry(webDev, view)), read(), true},
	} {
		t.Run(name, func(t *testing.T) {
			controls, changed := input(own(enforce, entry(webDev, view)), c.controls, ledger.Ledger{}).TidyControls(c.live, noon)
			unit.Equal(t, "changed", changed, c.dropped)
			unit.Equal(t, "dropped", len(controls.Principals()) == 0, c.dropped)
		})
	}
}

func TestOverdue(t *testing.T) {
	seen := func(e *access.Entry, at time.Time) ledger.Memory {
		return ledger.Memory{Recent: ledger.Recent{Seen: &ledger.Sighting{Entry: e, At: at}}}
	}
	expiry := func(told *ledger.Told) ledger.Memory {
		return ledger.Memory{Findings: []*ledger.OpenFinding{{Verdict: guard.Verdict{Trigger: guard.Expiry}, Told: told}}}
	}
	for name, c := range map[string]struct {
		until  time.Time
		memory ledger.Memory
		live   drift.Live
		want   bool
	}{
		"an expired grant on an unreadable cluster is overdue": {until: noon, want: true},
		"so is one whose own read failed":                      {until: noon, live: read(entry(oncall)), want: true},
		"a grant in force is not":                              {until: minute(1)},
		"a grant that was read is not":                         {until: noon, live: read(entry(webDev, edit))},
		"a grant whose read was not due is not":                {until: noon, memory: expiry(nil), live: read(entry(oncall))},
		"a grant that was seen gone is not":                    {until: minute(-5), memory: seen(entry(webDev), minute(-5))},
		"a read from before the expiry proves nothing":         {until: minute(-5), memory: seen(entry(webDev), minute(-6)), want: true},
		"a read that showed the access proves nothing":         {until: minute(-5), memory: seen(entry(webDev, edit), minute(-1)), want: true},
		"a finding that was never told does not excuse it":     {until: noon, memory: expiry(nil), want: true},
		"a grant that on-call knows of is not":                 {until: noon, memory: expiry(&ledger.Told{})},
	} {
		t.Run(name, func(t *testing.T) {
			overdue := input(own(enforce), granting(grant(c.until)), remembering(c.memory)).Overdue(c.live, noon)
			unit.Equal(t, "overdue", len(overdue) == 1, c.want)
		})
	}
}

// In each case a grant of the edit policy was web-dev's sole access, and has expired.
func TestABlockedExpiryYieldsToTheDeclaration(t *testing.T) {
	for name, c := range map[string]struct {
		stored desired.Stored
		action guard.Action
		yields bool
	}{
		"declared access is not overdue":         {own(enforce, entry(webDev, view, edit)), guard.Alert, true},
		"an expiry that can be written goes on":  {own(enforce, entry(webDev, view, edit)), guard.Repair, false},
		"a policy that is not declared stays so": {own(enforce, entry(webDev, view)), guard.Alert, false},
		"and so does an undeclared entry":        {own(enforce), guard.Alert, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, expiry := grant(noon), &ledger.OpenFinding{}
			g.SoleAccess, expiry.Trigger, expiry.Action, expiry.Live = true, guard.Expiry, c.action, entry(webDev, edit)
			in := input(c.stored, granting(g), remembering(ledger.Memory{Findings: []*ledger.OpenFinding{expiry}}))
			controls, changed := in.YieldToDeclarations()
			unit.Equal(t, "changed", changed, c.yields)
			unit.Equal(t, "sole access", controls.Grants[0].SoleAccess, !c.yields)
		})
	}
}
