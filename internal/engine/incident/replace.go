package incident

import (
	"cmp"
	"errors"
	"fmt"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Replace returns the order that deletes a principal's entry and creates it as declared, which
// is the only way to change its type or to bind it to a recreated principal.
func (w Who) Replace(p access.Principal) reconcile.Order {
	return w.order(func(f reconcile.Facts) (reconcile.Decision, error) {
		want := cmp.Or(f.Desired.Entries[p], f.Live.Implied(p))
		switch mode := f.Desired.Settings.ModeOrDefault().Cap(f.Stack.MaxMode); {
		case want == nil || !f.Judges(p):
			return reconcile.Decision{}, errors.Join(notRevoked(f, p), fmt.Errorf("%s is not declared, so there is nothing to replace its entry with", p))
		case mode == desired.Alert:
			return reconcile.Decision{}, errors.New("the mode in effect is alert, which writes nothing; set `mode: repair`, or delete and create the entry yourself")
		}
		f.Ledger.Ask(p, f.Live.Identities[p].ID, w.By, f.Now)
		return reconcile.Decision{
			Order: guard.Order{Steps: drift.Replace(f.Live.Entry(p), f.Controls.WithGrants(p, want, f.Now)), Rebind: true},
			Type:  message.Replace, Severity: drift.Warning, Summary: "replaced the entry of " + p.Name(),
		}, nil
	}, p)
}
