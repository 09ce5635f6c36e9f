package doors

import (
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// How many ways and members a change lists. `who-can` lists them all.
const (
	keptWays    = 5
	keptMembers = 10
)

// holding is the powerful access of one subject.
type holding struct {
	powers  access.Powers
	via     []effective.Via
	members []access.Principal
}

func (h holding) with(path effective.Path) holding {
	h.powers = h.powers.Union(path.Powers())
	h.via = append(h.via, path.Via)[:min(len(h.via)+1, keptWays)]
	return h
}

// judgeRBAC returns the next reference of RBAC, and the changes. It goes by subjects alone, so a binding can be renamed
// or replaced in silence, and none is trusted for its name.
func judgeRBAC(reference map[effective.Label]access.Powers, now effective.Snapshot, rules Rules) (
	next map[effective.Label]access.Powers, changes []Change,
) {
	holdings := map[effective.Subject]holding{}
	for _, path := range now.Paths(effective.Powerful) {
		switch {
		case path.Kind != effective.IAM:
			holdings[path.Subject] = holdings[path.Subject].with(path)
		case path.Door != effective.PolicyDoor:
			h := holdings[path.Through()]
			h.members = append(h.members, access.Principal(path.Name))
			holdings[path.Through()] = h
		}
	}
	next = map[effective.Label]access.Powers{}
	for subject, h := range holdings {
		had, kept, members := reference[subject.Label()], h.powers, access.Set(h.members)
		// A service account counts only if an IAM principal can sign in under its name.
		watched := reference != nil && rules.Managed && (subject.Kind != effective.ServiceAccount || len(members) > 0)
		if watched && !had.Cover(h.powers) {
			changes = append(changes, Change{
				Subject: subject, Powers: h.powers, Had: had, Via: h.via, Members: members[:min(len(members), keptMembers)],
				Reserved: subject.IsReserved() && len(members) == 0,
			})
			kept = had.Intersect(h.powers)
		}
		if len(kept) > 0 {
			next[subject.Label()] = kept
		}
	}
	return next, changes
}
