package guard_test

import (
	"errors"
	"testing"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

func TestCheck(t *testing.T) {
	paused := func(s *guard.Situation) { s.Pauses = control.Pauses{pause("oncall", "", time.Hour)} }
	gone := func(s *guard.Situation) { s.Live.Identities[webDev] = drift.Identity{Presence: drift.Gone} }
	recreated := func(s *guard.Situation) {
		s.Live.Identities[webDev] = drift.Identity{Presence: drift.Present, Created: noon}
	}
	create, deleteAdmin := drift.Steps(nil, entry(webDev)), drift.Steps(entry(webDev, admin), nil)

	for name, c := range map[string]struct {
		declared, live entries
		given          func(*guard.Situation)
		order          guard.Writes
		guard          guard.Name
		message        string
	}{
		"an order that nothing forbids passes": {order: guard.Writes{Steps: create}},
		"a pause refuses an order": {
			given: paused, order: guard.Writes{Steps: create}, guard: guard.Paused,
			message: "refused: oncall paused writes until 2026-03-02T13:00:00Z",
		},
		"an urgent order passes a pause":         {given: paused, order: guard.Writes{Steps: create, Urgent: true}},
		"an order without writes passes a pause": {given: paused},
		"no flag passes AWS's own entry": {
			given: func(s *guard.Situation) { s.Live.Owners[webDev] = drift.Owner{Name: "capability argo"} },
			order: guard.Writes{Steps: create, Urgent: true, Rebind: true, Force: true},
			guard: guard.Protected, message: "refused for arn:aws:iam::111122223333:role/web-dev: AWS manages this entry",
		},
		"a recreated principal is given no policy": {
			live: entries{entry(webDev)}, given: recreated, order: guard.Writes{Steps: drift.Steps(entry(webDev), entry(webDev, view))},
			guard: guard.DeadIdentity, message: "was recreated",
		},
		"a recreated principal's entry is made anew only by a rebinding": {
			live: entries{entry(webDev)}, given: recreated, order: guard.Writes{Steps: drift.Replace(entry(webDev), entry(webDev))},
			guard: guard.DeadIdentity, message: "was recreated",
		},
		"a rebinding passes a recreated principal": {
			live: entries{entry(webDev)}, given: recreated, order: guard.Writes{Steps: drift.Replace(entry(webDev), entry(webDev)), Rebind: true},
		},
		"a rebinding does not pass a principal that is gone": {
			given: gone, order: guard.Writes{Steps: create, Rebind: true}, guard: guard.DeadIdentity, message: "does not exist in IAM",
		},
		"the last admin refuses an order": {
			live: entries{entry(webDev, admin)}, order: guard.Writes{Steps: deleteAdmin}, guard: guard.LastAdmin, message: guard.NoOtherAdmin,
		},
		"an admin that the order replaces does not vouch for itself": {
			declared: entries{entry(webDev, admin)}, live: entries{entry(webDev, admin)},
			order: guard.Writes{Steps: drift.Replace(entry(webDev, admin), entry(webDev, admin))},
			guard: guard.LastAdmin, message: guard.NoOtherAdmin,
		},
		"force passes the last admin": {live: entries{entry(webDev, admin)}, order: guard.Writes{Steps: deleteAdmin, Force: true}},
		"an entry that admits nobody is no admin to lose": {
			live: entries{entry(webDev, admin)}, given: gone, order: guard.Writes{Steps: deleteAdmin},
		},
		"an admin goes while another works": {
			declared: entries{entry(oncall, admin)}, live: entries{entry(oncall, admin), entry(webDev, admin)},
			order: guard.Writes{Steps: deleteAdmin},
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := situation(c.declared, c.live, c.given).Check(c.order)
			refuses(t, err, c.message)
			var by guard.Name
			if refused, ok := errors.AsType[*guard.RefusedError](err); ok {
				by = refused.Guard
			}
			unit.Equal(t, "refused by", by, c.guard)
		})
	}
}
