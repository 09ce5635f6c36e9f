package explain

import (
	"fmt"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// withPredecessor adds to the answer of a permission set's role that has no access what an earlier role of that set had.
// IAM Identity Center gives the role a new suffix whenever the set is assigned to an account anew.
func (f Facts) withPredecessor(a Answer) Answer {
	const renewed = "The permission set's role has a new suffix, as it gets when the set is assigned to the account anew."
	if a.Cause != NoEntry && a.Cause != ConfigMapMode {
		return a
	}
	for _, m := range f.mappings() {
		if a.Principal.Succeeds(access.Principal(m.ARN)) {
			a.Notes = append(a.Notes, fmt.Sprintf("%s %s of aws-auth still names %s.", renewed, m.Place.Name, m.ARN))
		}
	}
	var latest access.Principal
	for _, p := range access.Filter(f.Live.Principals(), a.Principal.Succeeds) {
		if old := f.Live.Entry(p); old != nil {
			a.Notes = append(a.Notes, fmt.Sprintf("%s The old role, %s, still has its entry: %s.", renewed, p, old))
			if !f.Live.Records[p].Created.Before(f.Live.Records[latest].Created) {
				latest = p
			}
		}
	}
	if latest != "" {
		old := f.Live.Entry(latest)
		want := old.Brief()
		want.Principal = a.Principal
		a.Fix = f.fix("Give the new role the old entry's access, and delete the old entry. In desired state, `ssoPermissionSet` in place of "+
			"`principal` follows every such change.", want, append(drift.Steps(nil, want.Normal()), drift.Steps(old, nil)...))
	}
	return a
}
