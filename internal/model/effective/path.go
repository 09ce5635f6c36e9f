package effective

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"eksdrift/internal/model/access"
)

// Door is a way into a cluster.
type Door string

// The doors. Access that aws-auth admits to goes by that door, although a binding then says what is allowed.
const (
	PolicyDoor  Door = "access-policy"
	RBACDoor    Door = "rbac"
	AWSAuthDoor Door = "aws-auth"
)

// Via says how a subject comes by some access.
type Via struct {
	Door   Door          `json:"door"`
	Policy access.Policy `json:"policy,omitempty"`
	// Mapping is the row of aws-auth, such as mapRoles[2].
	Mapping string `json:"mapping,omitempty"`
	// Group or Username is what the binding knows an IAM principal as.
	Group    string `json:"group,omitempty"`
	Username string `json:"username,omitempty"`
	// Binding and Role read like RoleBinding/readers and ClusterRole/view. The group system:masters needs neither.
	Binding string `json:"binding,omitempty"`
	Role    string `json:"role,omitempty"`
	// Scope is the policy's, or else the binding's namespace or the cluster.
	Scope access.Scope `json:"scope"`
	// ResourceNames is set if only those objects are allowed, and ChosenName if only some sessions have that username or group.
	ResourceNames []string `json:"resourceNames,omitempty"`
	ChosenName    bool     `json:"chosenName,omitempty"`
}

// Conditional reports whether the access is to named objects only, or only under a chosen session name.
func (v Via) Conditional() bool { return len(v.ResourceNames) > 0 || v.ChosenName }

// Through returns the subject of the binding that an IAM principal's access rests on.
func (v Via) Through() Subject {
	if v.Group != "" {
		return Subject{Group, v.Group}
	}
	return OfUsername(v.Username)
}

// Route words the steps from the subject to the rules.
func (v Via) Route() string {
	var steps []string
	for _, step := range [][2]string{
		{"access policy ", string(v.Policy.Name())}, {"aws-auth ", v.Mapping}, {"group ", v.Group}, {"username ", v.Username},
		{"", v.Binding}, {"", v.Role},
	} {
		if step[1] != "" {
			steps = append(steps, step[0]+step[1])
		}
	}
	return cmp.Or(strings.Join(steps, " > "), "built into Kubernetes")
}

// Condition words what makes the access conditional. It is empty if nothing does.
func (v Via) Condition() string {
	var limits []string
	if len(v.ResourceNames) > 0 {
		limits = append(limits, "only for "+access.Join(v.ResourceNames))
	}
	if v.ChosenName {
		limits = append(limits, "only in a session that is named to fit")
	}
	return access.Join(limits)
}

func (v Via) String() string {
	return strings.TrimSuffix(v.Route()+" ("+v.Scope.String()+"), "+v.Condition(), ", ")
}

// Path is one way in which a subject holds some rules.
type Path struct {
	Subject
	Via
	// Rules is nil for a policy whose rules are unknown.
	Rules access.Rules
}

// Powers returns the powers that the path gives.
func (p Path) Powers() access.Powers { return p.Rules.Powers(p.Scope) }

// IsPowerful reports whether the path gives powerful access. A policy with unknown rules is judged as alerts judge it.
func (p Path) IsPowerful() bool {
	if p.Policy != "" {
		return p.Policy.Powerful(p.Scope)
	}
	return len(p.Powers()) > 0
}

// IsEveryones reports whether the path is one of those that let whoever signs in ask about the API and about themselves.
// It goes by the rules, since a role of any name can be edited.
func (p Path) IsEveryones() bool {
	group := p.Group
	if p.Kind == Group {
		group = p.Name
	}
	return (group == Authenticated || group == "system:unauthenticated") && !slices.ContainsFunc(p.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.ContainsFunc(rule.Resources, func(resource string) bool { return !strings.HasPrefix(resource, "selfsubject") })
	})
}

// Filter chooses paths by what they give, and where.
type Filter func(access.Rules, access.Scope) bool

// All is the filter that chooses every path.
func All(access.Rules, access.Scope) bool { return true }

// Powerful is the filter that chooses the paths which are known to be powerful.
func Powerful(rules access.Rules, scope access.Scope) bool { return len(rules.Powers(scope)) > 0 }

// Paths returns the paths of all subjects that pass a filter, sorted by subject.
func (s Snapshot) Paths(keep Filter) []Path { return s.paths(s.Identities(), keep, s.RBAC != nil) }

// PathsOf is Paths for some identities alone, which need not be the cluster's.
func (s Snapshot) PathsOf(identities []Identity, keep Filter) []Path {
	return s.paths(identities, keep, false)
}

func (s Snapshot) paths(identities []Identity, keep Filter, withOthers bool) (paths []Path) {
	for _, id := range identities {
		for _, policy := range id.Entry.PolicyList() {
			if scope := id.Entry.Scope(policy); keep(policy.Rules(), scope) {
				paths = append(paths, Path{Subject{IAM, string(id.Principal)}, Via{Door: PolicyDoor, Policy: policy, Scope: scope}, policy.Rules()})
			}
		}
	}
	roster := newRoster(identities)
	for bound := range s.RBAC.bound(keep) {
		if withOthers {
			paths = append(paths, bound)
		}
		roster.each(bound.Subject, func(id *Identity, chosen bool) { paths = append(paths, bound.reachedBy(id, chosen)) })
	}
	slices.SortStableFunc(paths, func(a, b Path) int { return a.Compare(b.Subject) })
	return paths
}

// reachedBy returns the path of an IAM identity that is this path's user, or in its group.
func (p Path) reachedBy(id *Identity, chosen bool) Path {
	if p.Kind == Group {
		p.Group = p.Name
	} else {
		p.Via.Username = p.Subject.Username()
	}
	if id.Row != "" {
		p.Door, p.Mapping = AWSAuthDoor, id.Row
	}
	p.Subject, p.ChosenName = Subject{IAM, string(id.Principal)}, chosen
	return p
}

// bound yields a path for each subject of each binding that passes a filter. A binding to a missing role gives nothing.
// Even if RBAC is not known, which r then shows by being nil, system:masters is known to be allowed everything.
func (r *RBAC) bound(keep Filter) iter.Seq[Path] {
	type key struct{ namespace, name string }
	return func(yield func(Path) bool) {
		r := cmp.Or(r, &RBAC{})
		roles := make(map[key]access.Rules, len(r.Roles))
		for _, role := range r.Roles {
			roles[key{role.Namespace, role.Name}] = role.Rules
		}
		masters := Path{Subject{Group, Masters}, Via{Door: RBACDoor, Scope: access.ClusterScope()}, access.ClusterAdminPolicy.In("aws").Rules()}
		shown := !keep(masters.Rules, masters.Scope)
		for i := range r.Bindings {
			b := &r.Bindings[i]
			role, scope := key{name: b.RoleRef.Name}, access.ScopeIn(b.Namespace)
			if b.RoleRef.Kind == "Role" {
				role.namespace = b.Namespace
			}
			rules := roles[role]
			if len(rules) == 0 || !keep(rules, scope) {
				continue
			}
			via := Via{Door: RBACDoor, Scope: scope}
			via.Binding, via.Role = kindIn(b.Namespace, "RoleBinding/")+b.Name, b.RoleRef.Kind+"/"+b.RoleRef.Name
			for _, named := range b.Subjects {
				subject, valid := subjectOf(b, named)
				if subject == masters.Subject && scope.Cluster && coversAll(rules) {
					shown = true
				}
				if valid && !yield(Path{subject, via, rules}) {
					return
				}
			}
		}
		if !shown {
			yield(masters)
		}
	}
}

func coversAll(rules access.Rules) bool {
	resources, _ := rules.Allow(access.Everything)
	urls, _ := rules.Allow(access.Request{Verb: "*", Path: "*"})
	return resources && urls
}
