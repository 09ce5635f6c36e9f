package report

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

// Level ranks access by the strongest policy held. A lower level is more access.
type Level int

// The levels.
const (
	ClusterAdmin Level = iota
	// Admin is an admin policy in some namespaces, or AmazonEKSAdminPolicy anywhere.
	Admin
	Edit
	// AdminView is AmazonEKSAdminViewPolicy where that is powerful, since it reads Secrets too.
	AdminView
	View
	OtherPolicy
	// RBACOnly is an entry without a policy, whose access depends on bindings in the cluster.
	RBACOnly
	Node
)

var levelNames = []string{"cluster admin", "admin", "edit", "admin view", "view", "other policy", "RBAC only", "node"}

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
		case name == "AmazonEKSAdminViewPolicy" && policy.Powerful(e.Scope(policy)):
			level = min(level, AdminView)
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
	// Name is the principal's short name.
	Name Text
	Read time.Time
	Access
}

// Death is what IAM says has become of the principal that an entry was meant for.
type Death string

// The ways in which a principal can be dead.
const (
	Deleted Death = "deleted"
	// Recreated is a principal whose name now belongs to another.
	Recreated Death = "recreated"
)

// Access is what an entry gives. Many entries of a fleet have the same.
type Access struct {
	Level Level `json:"level"`
	// Confined is set if the entry has its level only within namespaces.
	Confined bool `json:"confined,omitempty"`
	// Powerful is set if any of the entry's policies is powerful.
	Powerful bool `json:"powerful,omitempty"`
	// Dead is empty unless the principal is known to be dead.
	Dead Death `json:"dead,omitempty"`
	Type Text  `json:"type"`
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
	// Level is what the entry's level would be with this policy alone.
	Level    Level `json:"level"`
	Powerful bool  `json:"powerful,omitempty"`
	// Can is for the CSV. The page has it from the cluster's paths.
	Can []Question `json:"-"`
}

func (r Reading) entries(now time.Time) []Entry {
	known, dead := r.Input.LastRead(r.Seen, r.At), r.deaths()
	entries := make([]Entry, 0, len(known))
	for _, p := range slices.Sorted(maps.Keys(known)) {
		live := known[p].Entry
		held := Access{
			Level: levelOf(live), Confined: confined(live), Dead: dead[p],
			Type: Text(live.Type), Username: Text(live.Brief().Username), Groups: texts(live.Groups),
			Origin: r.originOfEntry(live, now), PoliciesHidden: r.Seen.Records[p].PoliciesHidden,
		}
		for _, policy := range live.PolicyList() {
			scope, powerful := live.Scope(policy), r.powerful(live, policy)
			held.Powerful = held.Powerful || powerful
			held.Policies = append(held.Policies, Association{
				Policy: Text(policy.Name()), Scope: Text(scope.String()), Origin: r.originOfPolicy(live, policy, now),
				Level: levelOf(live.Bare().WithScope(policy, scope)), Powerful: powerful,
				Can: wayOf(effective.Path{Via: effective.Via{Policy: policy, Scope: scope}, Rules: policy.Rules()}).Can,
			})
		}
		entries = append(entries, Entry{Principal: p, Name: nameOf(p), Read: known[p].At, Access: held})
	}
	return entries
}

// powerful judges a policy as alerts do, which is by who associated the policy wherever the ledger knows that.
func (r Reading) powerful(live *access.Entry, policy access.Policy) bool {
	scope := live.Scope(policy)
	if memory := r.Input.Ledger.Principals[live.Principal]; memory != nil {
		for _, e := range memory.Exposures {
			if call := e.Cause.Change; call != nil && e.Policy == policy && policy.PowerfulFrom(call.Actor, scope) {
				return true
			}
		}
	}
	return policy.Powerful(scope)
}

// deaths returns the dead principals. A live read has IAM's answers; of a stored one, only the findings keep them.
func (r Reading) deaths() map[access.Principal]Death {
	dead := map[access.Principal]Death{}
	for p, identity := range r.Seen.Identities {
		if identity.Presence == drift.Gone {
			dead[p] = Deleted
		} else if r.Seen.Dead(p) {
			dead[p] = Recreated
		}
	}
	byKind := map[drift.Kind]Death{drift.PrincipalGone: Deleted, drift.PrincipalRecreated: Recreated}
	for _, v := range r.Plan.Findings {
		if death, found := byKind[v.Kind]; found {
			dead[v.Principal] = death
		}
	}
	return dead
}
