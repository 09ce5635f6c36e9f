// Package rbacfile reads a cluster's roles and bindings as kubectl prints them, in YAML or JSON.
package rbacfile

import (
	"fmt"
	"io"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// MaxFileSize is the limit on a file.
const MaxFileSize = 16 * textfile.MiB

const howToSave = "save it with `kubectl get clusterroles,clusterrolebindings,roles,rolebindings -A -o yaml`"

var kinds = effective.RBACKinds()

// Read returns the roles and bindings in a file, and skips objects of other APIs. The result is of no use if the report has errors.
func Read(r *textfile.Report, file io.Reader) *effective.RBAC {
	type identity struct{ kind, namespace, name string }
	rbac, lines := &effective.RBAC{}, map[identity]int{}
	for _, object := range r.Read(file, MaxFileSize) {
		kind := r.Text(object.Get("kind"), "`kind`")
		if !slices.Contains(kinds, kind) {
			switch {
			case kind == "":
				// kubectl prints a list's kind after its items.
				r.Error(object.Line, "this has no `kind`, so the file may be cut short", howToSave)
			case strings.HasPrefix(r.Text(object.Get("apiVersion"), "`apiVersion`"), rbacv1.GroupName):
				r.Error(object.LineOf("kind"), fmt.Sprintf("RBAC has no kind %q", kind), "write one of "+access.Join(kinds))
			}
			continue
		}
		namespace, name := nameOf(r, object, kind)
		if first, repeated := lines[identity{kind, namespace, name}]; repeated {
			r.Error(object.Line, fmt.Sprintf("the %s %q is already on line %d", kind, name, first), "keep the one that the cluster has")
		}
		lines[identity{kind, namespace, name}] = object.Line
		if kind == "Role" || kind == "ClusterRole" {
			rbac.Roles = append(rbac.Roles, effective.Role{Namespace: namespace, Name: name, Rules: rulesOf(r, object)})
		} else {
			rbac.Bindings = append(rbac.Bindings, bindingOf(r, object, namespace, name))
		}
	}
	switch missing := rbac.MissingKinds(); {
	case r.Errors() > 0, len(missing) == 0:
	case len(missing) == len(kinds):
		r.Error(0, "the file holds no role and no binding", howToSave)
	default:
		r.Warn(0, fmt.Sprintf("the file holds no %s, so the answer lacks whatever those give", access.Join(missing)), howToSave)
	}
	return rbac
}

func nameOf(r *textfile.Report, object *textfile.Node, kind string) (namespace, name string) {
	metadata := object.Get("metadata")
	name = r.Text(metadata.Get("name"), "`name`")
	if name == "" {
		r.Error(object.LineOf("metadata"), fmt.Sprintf("the %s has no name", kind), howToSave)
	}
	if kind == "ClusterRole" || kind == "ClusterRoleBinding" {
		return "", name
	}
	namespace = r.Text(metadata.Get("namespace"), "`namespace`")
	if namespace == "" {
		r.Error(object.LineOf("metadata"), fmt.Sprintf("the %s %q has no namespace", kind, name), "add one to its metadata, or "+howToSave)
	}
	return namespace, name
}

func rulesOf(r *textfile.Report, role *textfile.Node) (rules access.Rules) {
	r.Mapping(role, "a role", "apiVersion", "kind", "metadata", "rules", "aggregationRule")
	for _, rule := range r.List(role.Get("rules"), "`rules`") {
		if !r.Mapping(rule, "a rule", "verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs") {
			continue
		}
		r.Require(rule, "verbs", "check that the file is whole")
		texts := func(key string) (texts []string) {
			for _, item := range r.List(rule.Get(key), "`"+key+"`") {
				texts = append(texts, r.Text(item, "an item of `"+key+"`"))
			}
			return texts
		}
		rules = append(rules, rbacv1.PolicyRule{
			Verbs: texts("verbs"), APIGroups: texts("apiGroups"), Resources: texts("resources"),
			ResourceNames: texts("resourceNames"), NonResourceURLs: texts("nonResourceURLs"),
		})
	}
	return rules
}

func bindingOf(r *textfile.Report, binding *textfile.Node, namespace, name string) effective.Binding {
	r.Mapping(binding, "a binding", "apiVersion", "kind", "metadata", "roleRef", "subjects")
	r.Require(binding, "roleRef", "check that the file is whole")
	b, roleKinds := effective.Binding{Namespace: namespace, Name: name}, []string{"ClusterRole"}
	if namespace != "" {
		roleKinds = append(roleKinds, "Role")
	}
	if role := binding.Get("roleRef"); r.Mapping(role, "`roleRef`", "apiGroup", "kind", "name") {
		b.RoleRef.Kind, b.RoleRef.Name = referenceOf(r, role, roleKinds...)
	}
	for _, subject := range r.List(binding.Get("subjects"), "`subjects`") {
		if r.Mapping(subject, "a subject", "apiGroup", "kind", "name", "namespace") {
			s := rbacv1.Subject{Namespace: r.Text(subject.Get("namespace"), "`namespace`")}
			s.Kind, s.Name = referenceOf(r, subject, rbacv1.UserKind, rbacv1.GroupKind, rbacv1.ServiceAccountKind)
			b.Subjects = append(b.Subjects, s)
		}
	}
	return b
}

// referenceOf reads the kind and the name of a role or a subject.
func referenceOf(r *textfile.Report, reference *textfile.Node, kinds ...string) (kind, name string) {
	r.Require(reference, "name", "check that the file is whole")
	kind = r.Text(reference.Get("kind"), "`kind`")
	if !slices.Contains(kinds, kind) {
		r.Error(reference.LineOf("kind"), fmt.Sprintf("the kind %q is not allowed here", kind), "write one of "+access.Join(kinds))
	}
	return kind, r.Text(reference.Get("name"), "`name`")
}
