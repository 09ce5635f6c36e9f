package order

import (
	"cmp"
	"errors"
	"fmt"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Replace returns the order that deletes a principal's entry and creates it as declared, which
// is the only way to change its type or to bind it to a recreated principal.
func (a Author) Replace(p access.Principal) Order {
	return a.Order(func(f Facts) (Decision, error) {
		want := cmp.Or(f.Desired.Entries[p], f.Live.Implied(p))
		switch {
		case want == nil || !f.Compares(p):
			return Decision{}, errors.Join(notRevoked(f, p), fmt.Errorf("%s is not declared, so there is nothing to replace its entry with", p))
		case f.Mode() == desired.Alert:
			return Decision{}, errors.New("the mode in effect is alert, which writes nothing; " +
				"set `mode: repair`, or delete and create the entry yourself")
		}
		return Decision{
			Writes:   guard.Writes{Steps: drift.Replace(f.Live.Entry(p), f.Controls.WithGrants(p, want, f.Now)), Rebind: true},
			Replaces: p, Type: alert.Replace, Severity: drift.Warning, Summary: "replaced the entry of " + p.Name(),
		}, nil
	}, p)
}
