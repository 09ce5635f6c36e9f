package kubesim

import (
	"encoding/json"
	"maps"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cluster is one cluster's API server. Its methods seed state, as kubectl would.
type Cluster struct {
	// URL and Authority are what DescribeCluster gives.
	URL, Authority string

	name     string
	mu       sync.Mutex
	objects  map[string]map[string]json.RawMessage // by kind, and by namespace and name
	awsAuth  map[string]string
	refusal  int
	requests int
}

// newCluster returns a cluster with a few of the roles and bindings that every cluster has.
func newCluster(name string) *Cluster {
	c, all := &Cluster{name: name, objects: map[string]map[string]json.RawMessage{}}, []string{"*"}
	c.PutRole("", "cluster-admin", Rule("*", "*", "*"), rbacv1.PolicyRule{Verbs: all, NonResourceURLs: all})
	c.Bind("", "cluster-admin", "ClusterRole/cluster-admin", "Group/system:masters")
	c.Bind("", "eks:addon-cluster-admin", "ClusterRole/cluster-admin", "User/eks:addon-manager")
	c.PutRole("", "system:basic-user", Rule("create", "authorization.k8s.io", "selfsubjectaccessreviews"))
	c.Bind("", "system:basic-user", "ClusterRole/system:basic-user", "Group/system:authenticated")
	for _, controller := range []string{"generic-garbage-collector", "namespace-controller"} {
		role := "system:controller:" + controller
		c.PutRole("", role, Rule("get,list,watch,delete", "*", "*"))
		c.Bind("", role, "ClusterRole/"+role, "ServiceAccount/kube-system/"+controller)
	}
	return c
}

// Rule returns a rule. Its verbs and its resources have commas between them.
func Rule(verbs, group, resources string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		Verbs: strings.Split(verbs, ","), APIGroups: []string{group}, Resources: strings.Split(resources, ","), ResourceNames: names,
	}
}

// PutRole seeds a Role or, without a namespace, a ClusterRole.
func (c *Cluster) PutRole(namespace, name string, rules ...rbacv1.PolicyRule) {
	object, _ := json.Marshal(rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Rules: rules})
	c.put("Role", namespace, name, object)
}

// Bind seeds a RoleBinding or, without a namespace, a ClusterRoleBinding. The role reads like ClusterRole/view, and
// each subject like Group/sre or ServiceAccount/NAMESPACE/NAME.
func (c *Cluster) Bind(namespace, name, role string, subjects ...string) {
	binding := rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	binding.RoleRef.APIGroup = rbacv1.GroupName
	binding.RoleRef.Kind, binding.RoleRef.Name, _ = strings.Cut(role, "/")
	for _, text := range subjects {
		s := rbacv1.Subject{APIGroup: rbacv1.GroupName}
		s.Kind, s.Name, _ = strings.Cut(text, "/")
		if s.Kind == rbacv1.ServiceAccountKind {
			s.Namespace, s.Name, _ = strings.Cut(s.Name, "/")
			s.APIGroup = ""
		}
		binding.Subjects = append(binding.Subjects, s)
	}
	object, _ := json.Marshal(binding)
	c.put("RoleBinding", namespace, name, object)
}

// Unbind deletes a binding.
func (c *Cluster) Unbind(namespace, name string) { c.put("RoleBinding", namespace, name, nil) }

func (c *Cluster) put(kind, namespace, name string, object json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if namespace == "" {
		kind = "Cluster" + kind
	}
	if c.objects[kind] == nil {
		c.objects[kind] = map[string]json.RawMessage{}
	}
	c.objects[kind][namespace+"/"+name] = object
	if object == nil {
		delete(c.objects[kind], namespace+"/"+name)
	}
}

// SetAWSAuth seeds the data of aws-auth. With nil, there is no such ConfigMap.
func (c *Cluster) SetAWSAuth(data map[string]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awsAuth = maps.Clone(data)
}

// Refuse answers every request with an HTTP status. Zero ends that.
func (c *Cluster) Refuse(status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusal = status
}

// Requests counts the requests that have arrived.
func (c *Cluster) Requests() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests
}
