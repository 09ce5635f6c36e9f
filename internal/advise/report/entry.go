package report

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

// Level ranks access by the strongest policy held. A lower level is more access.
type Level int

// The levels.
const (
	ClusterAdmin Level = iota
	// Admin is an admin policy in some namespaces, or AmazonEKSAdminPolicy anywhere.
	Admin
	Edit
	View
	OtherPolicy
	// RBACOnly is an entry without a policy, whose access depends on bindings in the cluster.
	RBACOnly
	Node
)

var levelNames = []string{"cluster admin", "admin", "edit", "view", "other policy", "RBAC only", "node"}

func (l Level) String() string { return levelNames[l] }

func levelOf(e *access.Entry) Level {
	if e.IsClusterAdmin() {
		return ClusterAdmin
	}
	level := RBACOnly
	for _, policy := range e.PolicyList() {
		switch name := policy.Name(); {
		case policy.IsAdmin():
			level = min(level, Admin)
		case name == "AmazonEKSEditPolicy":
			level = min(level, Edit)
		case name == "AmazonEKSViewPolicy", name == "AmazonEKSAdminViewPolicy":
			level = min(level, View)
		default:
			level = min(level, OtherPolicy)
		}
	}
	if e.IsNode() && level >= OtherPolicy {
		return Node
	}
	return level
}

// confined reports whether an entry has its level only within namespaces.
func confined(e *access.Entry) bool {
	clusterWide := e
	for _, policy := range e.PolicyList() {
		if !e.Scope(policy).Cluster {
			clusterWide = clusterWide.WithScope(policy, access.Scope{})
		}
	}
	return levelOf(clusterWide) != levelOf(e)
}

// Entry is an access entry as it was last read.
type Entry struct {
	Principal access.Principal
	Read      time.Time
	Access
}

// Access is what an entry gives. Many entries of a fleet have the same.
type Access struct {
	Level Level `json:"level"`
	// Confined is set if the entry has its level only within namespaces.
	Confined bool `json:"confined,omitempty"`
	Type     Text `json:"type"`
	// Username is empty where it is EKS's default.
	Username Text   `json:"username,omitempty"`
	Groups   []Text `json:"groups,omitempty"`
	// Origin accounts for the entry itself: its type, username and groups.
	Origin   Origin        `json:"origin"`
	Policies []Association `json:"policies,omitempty"`
	// PoliciesHidden is set where EKS refuses to list a node entry's policies.
	PoliciesHidden bool `json:"policiesHidden,omitempty"`
}

// Association is a policy that an entry holds.
type Association struct {
	Policy Text   `json:"policy"`
	Scope  Text   `json:"scope"`
	Origin Origin `json:"origin"`
}

func (r Reading) entries(now time.Time) []Entry {
	known := r.Input.LastRead(r.Seen, r.At)
	entries := make([]Entry, 0, len(known))
	for _, p := range slices.Sorted(maps.Keys(known)) {
		live := known[p].Entry
		held := Access{
			Level: levelOf(live), Confined: confined(live), Type: Text(live.Type), Username: Text(live.Brief().Username), Groups: texts(live.Groups),
			Origin: r.originOfEntry(live, now), PoliciesHidden: r.Seen.Records[p].PoliciesHidden,
		}
		for _, policy := range live.PolicyList() {
			held.Policies = append(held.Policies, Association{
				Text(policy.Name()), Text(live.Scope(policy).String()), r.originOfPolicy(live, policy, now),
			})
		}
		entries = append(entries, Entry{Principal: p, Read: known[p].At, Access: held})
	}
	return entries
}
