package entries

import (
	"context"
	"fmt"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
)

// Resolve returns the input with the roles that IAM has for the declared permission sets. If IAM cannot be asked, the
// roles last known serve. That is an error only while a role has never been known, since its entry would look undeclared.
func (r Reader) Resolve(ctx context.Context, in plan.Input) (plan.Input, error) {
	sets := in.Stored.PermissionSets()
	if len(sets) == 0 {
		return in, nil
	}
	found, err := r.Directory.PermissionSets(ctx)
	roles := map[access.PermissionSet]access.Principal{}
	for _, set := range sets {
		if _, known := in.Stored.Learnt.Roles[set]; err != nil && !known {
			return in, fmt.Errorf("find the role of permission set %s: %w", set, err)
		}
		roles[set] = found[set]
	}
	if err != nil {
		return in, nil //nolint:nilerr // The roles last known serve.
	}
	return in.WithRoles(roles)
}
