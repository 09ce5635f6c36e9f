package explain

import (
	"slices"

	"eksdrift/internal/advise/whocan"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/effective"
)

// Fleet is what a principal has on every cluster.
type Fleet struct {
	Identity string `json:"identity"`
	// Principals has several items for a permission set, which has a role in each account.
	Principals []access.Principal `json:"principals"`
	Clusters   []Presence         `json:"clusters"`
	// Unlisted holds the accounts that may have further clusters.
	Unlisted []health.Gap `json:"unlisted,omitempty"`
}

// Presence is what a principal has on one cluster.
type Presence struct {
	Cluster access.ClusterARN `json:"cluster"`
	// SignsIn is set if an entry or aws-auth admits the principal. Identities says as whom, and Via what that allows.
	SignsIn    bool                 `json:"signsIn"`
	Identities []effective.Identity `json:"identities,omitempty"`
	Via        []effective.Via      `json:"via,omitempty"`
	Powerful   bool                 `json:"powerful,omitempty"`
	// Masked is the row of aws-auth that would admit the principal if its entry were deleted.
	Masked string `json:"masked,omitempty"`
	// Gaps holds only what could change this answer.
	whocan.Gaps
	Reads   map[effective.Part]effective.Read `json:"reads"`
	Revoked *control.Signature                `json:"revoked,omitempty"`
	// DeclaredBy lists the sources that declare the principal, and so give it access unless it is revoked.
	DeclaredBy []desired.SourceName `json:"declaredBy,omitempty"`
}

// PresenceOf says what some principals have on a cluster.
func PresenceOf(principals []access.Principal, s effective.Snapshot, in plan.Input) Presence {
	found := Presence{Cluster: s.Cluster, Reads: s.Reads}
	for _, p := range principals {
		found.Identities = append(found.Identities, s.IdentitiesOf(p)...)
		for _, id := range access.Filter(s.Masked(), func(id effective.Identity) bool { return id.Principal.SameName(p) }) {
			found.Masked = id.Row
		}
		if order, revoked := in.Controls.Revocation(p); revoked {
			found.Revoked = &order
		}
		for _, declared := range access.Filter(in.Declared.Principals(), p.SameName) {
			found.DeclaredBy = append(found.DeclaredBy, in.Declared.Sources[declared]...)
		}
	}
	found.SignsIn = len(found.Identities) > 0
	for _, path := range s.PathsOf(found.Identities, effective.All) {
		if !path.IsEveryones() {
			found.Via = append(found.Via, path.Via)
			found.Powerful = found.Powerful || path.IsPowerful()
		}
	}
	hasEntry := slices.ContainsFunc(found.Identities, func(id effective.Identity) bool { return id.Entry != nil })
	found.Gaps = whocan.GapsOf(s, access.Filter(s.Unread(), func(part effective.Part) bool {
		// Bindings give nothing to whoever cannot sign in, and an entry masks aws-auth.
		return (part != effective.RBACPart || found.SignsIn) && (part != effective.AWSAuthPart || !hasEntry)
	}))
	if s.AuthMode == access.AuthConfigMap && !found.SignsIn {
		const creator = "creator"
		found.Unread = append(found.Unread, creator)
		found.Reasons[creator] = "in mode CONFIG_MAP the cluster's creator is an admin that nothing lists; look up CreateCluster in CloudTrail"
	}
	return found
}

// AbsentFrom is PresenceOf for a cluster that does not exist.
func AbsentFrom(cluster access.ClusterARN, principals []access.Principal, in plan.Input) Presence {
	nothing := effective.Content{Entries: &effective.Entries{}}
	return PresenceOf(principals, effective.Snapshot{Cluster: cluster, AuthMode: access.AuthAPI, Content: nothing}, in)
}

// Count returns on how many clusters the principal can sign in, and on how many others that is not known.
func (f Fleet) Count() (present, unknown int) {
	for _, c := range f.Clusters {
		if c.SignsIn {
			present++
		} else if len(c.Unread) > 0 {
			unknown++
		}
	}
	return present, unknown
}

// Whole reports whether nothing was left unread that could change the answer.
func (f Fleet) Whole() bool {
	return len(f.Unlisted) == 0 && !slices.ContainsFunc(f.Clusters, func(c Presence) bool { return len(c.Unread) > 0 })
}
