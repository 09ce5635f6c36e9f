package effective

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"eksdrift/internal/model/access"
)

type apiGroup struct{ group, namespaced, clusterWide string }

// builtIn lists the resources of Kubernetes itself by API group, each with kubectl's short name after a colon.
// A bare name means the first group that has it.
var builtIn = []apiGroup{
	{
		"", "bindings configmaps:cm endpoints:ep events:ev limitranges:limits namespaces:ns persistentvolumeclaims:pvc pods:po " +
			"podtemplates replicationcontrollers:rc resourcequotas:quota secrets serviceaccounts:sa services:svc",
		"componentstatuses:cs groups nodes:no persistentvolumes:pv users",
	},
	{"apps", "controllerrevisions daemonsets:ds deployments:deploy replicasets:rs statefulsets:sts", ""},
	{"batch", "cronjobs:cj jobs", ""},
	{"autoscaling", "horizontalpodautoscalers:hpa", ""},
	{"policy", "poddisruptionbudgets:pdb", ""},
	{"networking.k8s.io", "ingresses:ing networkpolicies:netpol", "ingressclasses ipaddresses:ip servicecidrs"},
	{"rbac.authorization.k8s.io", "rolebindings roles", "clusterrolebindings clusterroles"},
	{"coordination.k8s.io", "leases", ""},
	{"discovery.k8s.io", "endpointslices", ""},
	{"storage.k8s.io", "csistoragecapacities", "csidrivers csinodes storageclasses:sc volumeattachments volumeattributesclasses:vac"},
	{"certificates.k8s.io", "", "certificatesigningrequests:csr signers"},
	{"apiextensions.k8s.io", "", "customresourcedefinitions:crd"},
	{"apiregistration.k8s.io", "", "apiservices"},
	{"scheduling.k8s.io", "", "priorityclasses:pc"},
	{"node.k8s.io", "", "runtimeclasses"},
	{"authentication.k8s.io", "", "selfsubjectreviews tokenreviews"},
	{"authorization.k8s.io", "localsubjectaccessreviews", "selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews"},
	{
		"admissionregistration.k8s.io", "",
		"mutatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations",
	},
}

var (
	verbs = strings.Fields("* get list watch create update patch delete deletecollection " +
		"bind escalate impersonate approve sign use proxy")
	verbsWithoutObject = strings.Fields("create list watch deletecollection")
	// The resource's parts are its name, a version that plays no part in authorization, its group and its subresource.
	resourceForm = regexp.MustCompile(`^([a-z0-9-]+|\*)(?:\.v\d+(?:(?:alpha|beta)\d+)?)?(?:\.([a-z0-9.-]+|\*))?(?:/([a-z0-9.-]+|\*))?$`)
	subresources = strings.Fields("* approval attach binding ephemeralcontainers eviction exec finalize finalizers log metrics " +
		"portforward proxy resize rollback scale stats status token")
)

// ParseRequest takes a verb and a resource as kubectl writes them. The warnings say why the request may not be the one meant.
func ParseRequest(verb, resource, namespace string) (r access.Request, warnings []string, err error) {
	r = access.Request{Verb: strings.ToLower(verb), Namespace: namespace}
	parts := resourceForm.FindStringSubmatch(strings.ToLower(resource))
	switch {
	case namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0:
		return r, nil, access.Invalid("name one namespace, or leave -n out to ask about all at once", "%q is not a namespace", namespace)
	case slices.Contains([]string{"exec", "attach", "port-forward", "logs", "read", "write", "edit", "describe", "apply", ""}, r.Verb):
		return r, nil, access.Invalid("write one such as get, list, create or patch; `kubectl exec` is create pods/exec",
			"%q is no verb of the Kubernetes API", verb)
	case strings.HasPrefix(resource, "/"):
		return access.Request{Verb: r.Verb, Path: resource}, nil, nil
	case parts == nil:
		return r, nil, access.Invalid("write it like secrets, deployments.apps, pods/exec or deployments.apps/scale",
			"%q is not a resource", resource)
	case !slices.Contains(verbs, r.Verb):
		warnings = append(warnings, r.Verb+" is none of Kubernetes's own verbs, and is taken as written")
	}
	r.Resource, r.Group, r.Subresource = parts[1], parts[2], parts[3]
	known, clusterWide := resolve(&r)
	bare := access.Request{Resource: r.Resource}
	if isBuiltIn, _ := resolve(&bare); !isBuiltIn || r.Group == "*" {
		bare.Resource = ""
	}
	switch {
	case r.Resource == "*" && r.Group == "":
		r.Group = "*"
	case !known && r.Group == "":
		warnings = append(warnings, r.Resource+" is no resource of Kubernetes itself; write a custom resource as PLURAL.GROUP")
	case !known && bare.Resource != "":
		warnings = append(warnings, fmt.Sprintf("the group %s is taken as written; Kubernetes's own resource is %s", r.Group,
			strings.TrimSuffix(bare.Resource+"."+bare.Group, ".")))
	case namespace != "" && ((clusterWide && r.Verb != "bind") || (r.Resource == "namespaces" && slices.Contains(verbsWithoutObject, r.Verb))):
		// Only bind is asked of a ClusterRole within a namespace, and only a Namespace that exists lies in itself.
		warnings = append(warnings, fmt.Sprintf("%s lie in no namespace, so -n %s is left out", r.Resource, namespace))
		r.Namespace = ""
	}
	if known && r.Subresource != "" && !slices.Contains(subresources, r.Subresource) {
		warnings = append(warnings, fmt.Sprintf("%s is taken as a subresource of %s, and not as an object's name", r.Subresource, r.Resource))
	}
	return r, warnings, nil
}

// IsBuiltIn reports whether an API group is one of Kubernetes itself.
func IsBuiltIn(group string) bool {
	return slices.ContainsFunc(builtIn, func(api apiGroup) bool { return api.group == group })
}

// resolve gives a request the plural and the group of the built-in resource that it names, if it names one.
func resolve(r *access.Request) (known, clusterWide bool) {
	spellings := []string{r.Resource, r.Resource + "s", r.Resource + "es", strings.TrimSuffix(r.Resource, "y") + "ies"}
	for _, api := range builtIn {
		namespaced := strings.Fields(api.namespaced)
		for i, names := range append(namespaced, strings.Fields(api.clusterWide)...) {
			plural, short, _ := strings.Cut(names, ":")
			if (r.Group == "" || r.Group == api.group) && (slices.Contains(spellings, plural) || r.Resource == short) {
				r.Resource, r.Group = plural, api.group
				return true, i >= len(namespaced)
			}
		}
	}
	return false, false
}
