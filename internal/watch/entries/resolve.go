package entries

import (
	"context"
	"fmt"
	"slices"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
)

// Resolve asks IAM for the roles of the permission sets that a cluster declares, and brings
// the basis up to date. If IAM cannot be asked, the roles last known serve; that is an error
// only while one has never been known, since its entry would then look undeclared.
func (s Surveyor) Resolve(ctx context.Context, basis *plan.Basis) error {
	sets := basis.Stored.PermissionSets()
	if len(sets) == 0 {
		return nil
	}
	found, err := s.Directory.PermissionSets(ctx)
	if err != nil {
		unknown := func(set access.PermissionSet) bool {
			_, known := basis.Stored.Learnt.Roles[set]
			return !known
		}
		if at := slices.IndexFunc(sets, unknown); at >= 0 {
			return fmt.Errorf("find the role of permission set %s: %w", sets[at], err)
		}
		return nil
	}
	roles := map[access.PermissionSet]access.Principal{}
	for _, set := range sets {
		roles[set] = found[set]
	}
	return basis.Resolve(roles)
}
