package guard

import (
	"fmt"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// NoOtherAdmin is the reason for which the last admin stays.
const NoOtherAdmin = "no other working admin would remain: one that is declared, holds AmazonEKSClusterAdminPolicy on the cluster, and is confirmed in IAM"

// noOtherAdmin adds, where it is so, that an admin fails to count only because of IAM.
func (s Situation) noOtherAdmin() string {
	for _, p := range s.Desired.Admins() {
		if identity, asked := s.Live.Identities[p]; asked && identity.Presence == drift.Unverified && s.Live.Entry(p).IsClusterAdmin() {
			return fmt.Sprintf("%s; %s could not be looked up there: %s", NoOtherAdmin, p.Name(), identity.Detail)
		}
	}
	return NoOtherAdmin
}

// WorkingAdmin reports whether a principal, as it was read, can be relied on to administer
// the cluster. A temporary grant does not count.
func (s Situation) WorkingAdmin(p access.Principal) bool {
	return s.Live.Entry(p).IsClusterAdmin() && s.couldWork(p)
}

func (s Situation) couldWork(p access.Principal) bool {
	// Where the declaration did not count, the grant's end takes even declared access away.
	lent := slices.ContainsFunc(s.Grants, func(g control.Grant) bool { return g.Principal == p && g.Alone })
	return s.Desired.Entries[p].IsClusterAdmin() && !lent && !s.Live.OwnedByAWS(p) &&
		s.Live.Identities[p].Presence == drift.Present && !s.Live.Recreated(p, s.Bindings[p])
}

// adminRemains reports whether the steps leave a working admin whom they never take admin from.
// One whom they give it to counts, since grants are written first.
func (s Situation) adminRemains(steps []drift.Step) bool {
	return slices.ContainsFunc(s.Desired.Admins(), func(p access.Principal) bool {
		entry := s.Live.Entry(p)
		for _, step := range steps {
			if step.Principal == p && step.RemovesAdmin {
				return false
			}
			if step.Principal == p {
				entry = step.Apply(entry)
			}
		}
		return entry.IsClusterAdmin() && s.couldWork(p)
	})
}

// RemovesAdmin reports whether any of the steps takes cluster admin away.
func RemovesAdmin(steps []drift.Step) bool {
	return slices.ContainsFunc(steps, func(s drift.Step) bool { return s.RemovesAdmin })
}

func (s Situation) keepLastAdmin(verdicts []Verdict) {
	if steps := Steps(verdicts); !RemovesAdmin(steps) || s.adminRemains(steps) {
		return
	}
	for i := range verdicts {
		if v := &verdicts[i]; RemovesAdmin(v.Steps) {
			v.keep(LastAdmin, s.noOtherAdmin())
			v.Severity = drift.Critical
		}
	}
}
