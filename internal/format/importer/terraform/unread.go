package terraform

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
)

// Door is a way in which a resource that is not read gives access to a cluster. It follows the word "it".
type Door string

// The doors.
const (
	MakesEntries  Door = "makes access entries in a form that eksdrift does not read"
	WritesAuth    Door = "writes the aws-auth ConfigMap"
	BindsRoles    Door = "binds Kubernetes roles"
	TrustsIssuer  Door = "lets an OIDC provider's users sign in"
	AdmitsService Door = "has an AWS service get access of its own"
)

// Unread is a resource that gives access, and is not read.
type Unread struct {
	// Address has no instance key.
	Address string
	Line    int
	Door    Door
	// Changes is set if a plan creates, changes or deletes the resource, and Deleted if the plan leaves none of it.
	Changes, Deleted bool
}

// doorMark is text by which some types of resource show a door.
type doorMark struct {
	// types holds how the names of those types begin.
	types []string
	door  Door
	mark  *regexp.Regexp
}

// doorMarks is in the order in which the marks are looked for. A mark without a door rules the later ones out.
var doorMarks = sync.OnceValue(func() []doorMark {
	var (
		stacks    = []string{"aws_cloudformation_", "awscc_cloudformation_", "aws_cloudcontrolapi_"}
		commands  = []string{"null_resource", "terraform_data", "shell_", "eksctl_"}
		manifests = []string{"kubernetes_manifest", "kubectl_", "kustomization_", "helm_"}
		all       = slices.Concat(stacks, commands, manifests, []string{"kubernetes_config_map"})
		mark      = regexp.MustCompile
	)
	return []doorMark{
		{manifests, "", mark(`kind[\\":\s]+CustomResourceDefinition`)},
		{stacks, MakesEntries, mark(`AWS::EKS::AccessEntry`)},
		{commands, MakesEntries, mark(`(create|associate)[- ]access-?(entry|policy)|accessEntries[\\":]`)},
		{manifests, MakesEntries, mark(`kind[\\":\s]+Access(Entry|PolicyAssociation)\b`)},
		{all, WritesAuth, mark(`name[\\":\s]+aws-auth\b|(configmaps?|cm|kube-system)[/ ]aws-auth\b|map(Roles|Users)|(?i:iamidentitymapping)`)},
		{slices.Concat(commands, manifests), BindsRoles, mark(`kind[\\":\s]+(Cluster)?RoleBinding\b|create (cluster)?rolebinding`)},
		{[]string{"aws_emrcontainers_virtual_cluster", "aws_prometheus_scraper"}, AdmitsService, mark(`(?i)eks`)},
		{[]string{"aws_batch_compute_environment"}, AdmitsService, mark(`eks_cluster_arn`)},
	}
})

// doorOf returns the door of a resource that is not read, given its JSON, or "" if the resource shows none.
func doorOf(resourceType string, text []byte) Door {
	switch {
	case strings.Contains(resourceType, "eks_access_entry"), strings.Contains(resourceType, "eks_access_policy"):
		return MakesEntries
	case strings.HasPrefix(resourceType, "kubernetes_") && strings.Contains(resourceType, "role_binding"):
		return BindsRoles
	case strings.HasSuffix(resourceType, "eks_identity_provider_config"):
		return TrustsIssuer
	}
	for _, m := range doorMarks() {
		if slices.ContainsFunc(m.types, func(start string) bool { return strings.HasPrefix(resourceType, start) }) && m.mark.Match(text) {
			return m.door
		}
	}
	return ""
}

// unreadInPlan adds to the unread resources those whose command only the configuration shows.
func (d *document) unreadInPlan() []Unread {
	unread := d.Changes.unread
	for _, command := range d.Configuration.Root.commands("") {
		if slices.ContainsFunc(d.Changes.pending, func(address string) bool { return withoutKeys(address) == command.Address }) {
			command.Changes = true
			unread = append(unread, command)
		}
	}
	return unread
}

// commands returns the resources whose provisioners give access, which only a plan's configuration shows.
func (m configModule) commands(prefix string) (found []Unread) {
	for _, unread := range m.Resources.unread {
		unread.Address = prefix + unread.Address
		found = append(found, unread)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Calls)) {
		if call := m.Calls[name]; call != nil {
			found = append(found, call.Module.commands(prefix+"module."+name+".")...)
		}
	}
	return found
}

const importAWSAuth = "run `kubectl -n kube-system get configmap aws-auth -o yaml | eksdrift import aws-auth - --cluster CLUSTER`"

// nameUnread names each resource that gives access and is not imported. Only entries make that an error, since `enforce`
// would delete those.
func nameUnread(job importer.Job, file File) {
	if !job.ControlPlane {
		for _, r := range file.Providers {
			job.Log.Note(r.place(), "left out, though it "+string(TrustsIssuer), "add --control-plane to declare that")
		}
	}
	for _, u := range access.Filter(file.Unread, func(u Unread) bool { return !u.Deleted }) {
		at, cause := importer.Place{Line: u.Line, Name: u.Address}, "left out, though it "+string(u.Door)
		switch u.Door {
		case MakesEntries:
			job.Log.Invalid(at, access.Invalid("declare those in another source, as `eksdrift import live` prints them", "it %s", u.Door))
		case WritesAuth:
			job.Log.Note(at, cause, "to convert its mappings, "+importAWSAuth)
		case BindsRoles:
			job.Log.Note(at, cause, "`eksdrift scan` and `who-can` cover RBAC")
		case AdmitsService:
			job.Log.Note(at, cause, "`eksdrift import live` shows whether that needs a declaration")
		case TrustsIssuer:
			job.Log.Note(at, cause, "`eksdrift import live --control-plane` prints the providers")
		}
	}
}
