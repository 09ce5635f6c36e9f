package effective

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"eksdrift/internal/model/access"
)

// Content holds the parts. A part that is not known is nil. Every JSON name in them belongs to the table's format.
type Content struct {
	Entries *Entries `json:"entries,omitempty"`
	RBAC    *RBAC    `json:"rbac,omitempty"`
	AWSAuth *AWSAuth `json:"awsAuth,omitempty"`
}

// Entries are a cluster's access entries, sorted by principal.
type Entries struct {
	List []*access.Entry `json:"list,omitempty"`
	// Owned lists the principals for which EKS made an entry by itself.
	Owned []access.Principal `json:"owned,omitempty"`
	// Dead lists those that IAM is known to have deleted or recreated. Such an entry does not mask a namesake's mapping.
	Dead []access.Principal `json:"dead,omitempty"`
}

// RBAC holds a cluster's roles and bindings. Those without a namespace are ClusterRoles and ClusterRoleBindings.
type RBAC struct {
	Roles    []Role    `json:"roles,omitempty"`
	Bindings []Binding `json:"bindings,omitempty"`
}

// RBACKinds lists the kinds of object that RBAC consists of.
func RBACKinds() []string {
	return []string{"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"}
}

// MissingKinds lists the kinds of object of which there are none. Every cluster has some of each.
func (r *RBAC) MissingKinds() (kinds []string) {
	has := map[string]bool{}
	for _, role := range r.Roles {
		has[kindIn(role.Namespace, "Role")] = true
	}
	for _, binding := range r.Bindings {
		has[kindIn(binding.Namespace, "RoleBinding")] = true
	}
	return access.Filter(RBACKinds(), func(kind string) bool { return !has[kind] })
}

// isFragment reports whether there is no binding, or none of the kind of role that some binding refers to.
func (r *RBAC) isFragment() bool {
	missing := r.MissingKinds()
	return len(r.Bindings) == 0 || slices.ContainsFunc(r.Bindings, func(b Binding) bool { return slices.Contains(missing, b.RoleRef.Kind) })
}

func kindIn(namespace, kind string) string {
	if namespace == "" {
		return "Cluster" + kind
	}
	return kind
}

// Role is a Role or a ClusterRole.
type Role struct {
	Namespace string       `json:"namespace,omitempty"`
	Name      string       `json:"name"`
	Rules     access.Rules `json:"rules,omitempty"`
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	Namespace string           `json:"namespace,omitempty"`
	Name      string           `json:"name"`
	RoleRef   rbacv1.RoleRef   `json:"roleRef"`
	Subjects  []rbacv1.Subject `json:"subjects,omitempty"`
}

// AWSAuth is what the aws-auth ConfigMap says. A cluster without that ConfigMap has an empty one.
type AWSAuth struct {
	// Mappings holds the rows of mapUsers and then those of mapRoles. Of the rows for one principal, the last applies.
	Mappings []Mapping        `json:"mappings,omitempty"`
	Accounts []access.Account `json:"accounts,omitempty"`
	// Faults says what in the ConfigMap could not be understood, and is left out.
	Faults []string `json:"faults,omitempty"`
	// NodeRoles holds the roles whose mappings EKS keeps for managed nodes, and says whether those nodes are in service.
	// It is nil if that is not known.
	NodeRoles map[access.Principal]bool `json:"nodeRoles"`
	// FargateUnknown is set if NodeRoles may lack those of Fargate profiles.
	FargateUnknown bool `json:"fargateUnknown,omitempty"`
}

// Mapping is one row of aws-auth, as it is written.
type Mapping struct {
	// Row reads like mapRoles[2].
	Row      string   `json:"row"`
	ARN      string   `json:"arn"`
	Username string   `json:"username,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

// Has reports whether anything is known of a part.
func (c Content) Has(part Part) bool { return c.Only(part) != Content{} }

// Only returns one part by itself.
func (c Content) Only(part Part) Content { return Content{}.With(part, c) }

// With returns the content with one part taken from another.
func (c Content) With(part Part, from Content) Content {
	switch part {
	case EntriesPart:
		c.Entries = from.Entries
	case RBACPart:
		c.RBAC = from.RBAC
	case AWSAuthPart:
		c.AWSAuth = from.AWSAuth
	}
	return c
}
