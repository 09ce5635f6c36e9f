package guard

import (
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// NoOtherAdmin is the reason for which the last admin stays.
const NoOtherAdmin = "no other working admin would remain: " +
	"one that is declared, holds AmazonEKSClusterAdminPolicy on the cluster, and is confirmed in IAM"

// keepLastAdmin stops every removal of cluster admin, unless the plan as a whole leaves a working admin.
func keepLastAdmin(s Situation, cases []Case) []Case {
	var steps []drift.Step
	for _, c := range cases {
		steps = append(steps, c.Steps...)
	}
	if !removesAdmin(steps) || s.adminRemains(drift.AdditionsFirst(steps)) {
		return cases
	}
	for i, c := range cases {
		if removesAdmin(c.Steps) {
			cases[i].Verdict = c.withoutRemovals(LastAdmin, s.noOtherAdmin())
			cases[i].Severity = drift.Critical
		}
	}
	return cases
}

func removesAdmin(steps []drift.Step) bool {
	return slices.ContainsFunc(steps, func(s drift.Step) bool { return s.RemovesAdmin })
}

// adminRemains reports whether the steps leave a working admin, from whom no step takes cluster admin.
// A principal to whom the steps give cluster admin counts, since additions are written first.
func (s Situation) adminRemains(steps []drift.Step) bool {
	return slices.ContainsFunc(s.Desired.Admins(), func(p access.Principal) bool {
		own := access.Filter(steps, func(step drift.Step) bool { return step.Principal == p })
		entry := s.Live.Entry(p)
		for _, step := range own {
			entry = step.Apply(entry)
		}
		return !removesAdmin(own) && entry.IsClusterAdmin() && s.reliable(p)
	})
}

// WorkingAdmin reports whether a principal, as it was read, can be relied on to administer the cluster.
func (s Situation) WorkingAdmin(p access.Principal) bool {
	return s.Live.Entry(p).IsClusterAdmin() && s.reliable(p)
}

// reliable reports whether a principal is a declared admin whose access will last, and whom IAM confirms.
func (s Situation) reliable(p access.Principal) bool {
	// When such a grant expires, the principal loses even the access that is declared.
	temporary := slices.ContainsFunc(s.Grants, func(g control.Grant) bool { return g.Principal == p && g.SoleAccess })
	return s.Desired.Entries[p].IsClusterAdmin() && !temporary && !s.Live.OwnedByAWS(p) &&
		s.Live.Identities[p].Presence == drift.Present && !s.Live.Recreated(p, s.Bindings[p])
}

// noOtherAdmin returns NoOtherAdmin, and names an admin who fails to count only because IAM could not be asked.
func (s Situation) noOtherAdmin() string {
	for _, p := range s.Desired.Admins() {
		if identity, asked := s.Live.Identities[p]; asked && identity.Presence == drift.Unverified && s.Live.Entry(p).IsClusterAdmin() {
			return fmt.Sprintf("%s; %s could not be looked up there: %s", NoOtherAdmin, p.Name(), identity.Detail)
		}
	}
	return NoOtherAdmin
}
