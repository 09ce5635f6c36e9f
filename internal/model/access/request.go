package access

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Request is a request to Kubernetes, as far as authorization looks at it.
type Request struct {
	Verb string `json:"verb"`
	// Group is empty for the core API group.
	Group       string `json:"apiGroup,omitempty"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Name is empty if the request is about any object.
	Name string `json:"name,omitempty"`
	// Namespace is empty for all namespaces at once, and for what lies in none.
	Namespace string `json:"namespace,omitempty"`
	// Path takes the place of all but the verb, for a URL such as /metrics.
	Path string `json:"path,omitempty"`
}

// Everything is the request that only a cluster admin may make. A * in a request matches nothing but a * in a rule.
var Everything = Request{Verb: rbacv1.VerbAll, Group: rbacv1.APIGroupAll, Resource: rbacv1.ResourceAll}

// String words the request as kubectl would take it, followed by its place.
func (r Request) String() string {
	if r.Path != "" {
		return r.Verb + " " + r.Path
	}
	text := strings.TrimSuffix(r.Verb+" "+r.Resource+"."+r.Group, ".")
	if text == "* *.*" {
		text = "do everything"
	}
	if r.Subresource != "" {
		text += "/" + r.Subresource
	}
	if r.Name != "" {
		text += " named " + r.Name
	}
	if r.Namespace == "" {
		return text + " cluster-wide"
	}
	return text + " in namespace " + r.Namespace
}

// Rules are what a role or an access policy allows.
type Rules []rbacv1.PolicyRule

// Allow reports whether the rules allow a request, wherever it is made. If they do not, onlyNames lists the objects
// for which they would allow a request that names none.
func (rules Rules) Allow(r Request) (allowed bool, onlyNames []string) {
	for i := range rules {
		switch rule := &rules[i]; {
		case !r.fits(rule):
		case r.Path != "", len(rule.ResourceNames) == 0, slices.Contains(rule.ResourceNames, r.Name):
			return true, nil
		case r.Name == "":
			onlyNames = append(onlyNames, rule.ResourceNames...)
		}
	}
	return false, Set(onlyNames)
}

// fits reports whether a rule is about the request's verb and its resource or path.
func (r Request) fits(rule *rbacv1.PolicyRule) bool {
	has := func(values []string, value string) bool {
		return slices.Contains(values, "*") || slices.Contains(values, value)
	}
	switch {
	case !has(rule.Verbs, r.Verb):
		return false
	case r.Path != "":
		return slices.ContainsFunc(rule.NonResourceURLs, func(url string) bool {
			return url == r.Path || (strings.HasSuffix(url, "*") && strings.HasPrefix(r.Path, strings.TrimRight(url, "*")))
		})
	case !has(rule.APIGroups, r.Group):
		return false
	case r.Subresource == "":
		return has(rule.Resources, r.Resource)
	}
	// Kubernetes knows */scale, but not pods/*.
	return has(rule.Resources, r.Resource+"/"+r.Subresource) || slices.Contains(rule.Resources, "*/"+r.Subresource)
}

// Admits reports whether what is given at the scope applies to a request.
func (s Scope) Admits(r Request) bool {
	return s.Cluster || (r.Namespace != "" && s.Reaches(r.Namespace))
}
