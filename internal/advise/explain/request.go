package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/plain"
)

// These find the request in a "forbidden" error of Kubernetes.
var (
	refusedResource = regexp.MustCompile(
		`cannot (\w+) resource "([^"/]+)(?:/([^"]+))?" in API group "([^"]*)"(?: in the namespace "([^"]+)")?`)
	refusedPath   = regexp.MustCompile(`cannot (\w+) path "([^"]+)"`)
	refusedObject = regexp.MustCompile(`"([^"]+)" is forbidden: User`)
)

// unwrapped returns an error as it was before a log or a terminal escaped its quotes, and wrapped its line.
func unwrapped(message string) string {
	return strings.Join(strings.Fields(strings.NewReplacer(`\"`, `"`, "│", " ").Replace(message)), " ")
}

// parseRequest returns the request that an error says was refused, or nil.
func parseRequest(message string) *access.Request {
	message = unwrapped(message)
	if m := refusedPath.FindStringSubmatch(message); m != nil {
		return &access.Request{Verb: m[1], Path: m[2]}
	}
	m := refusedResource.FindStringSubmatch(message)
	if m == nil {
		return nil
	}
	r := &access.Request{Verb: m[1], Resource: m[2], Subresource: m[3], Group: m[4], Namespace: m[5]}
	if object := refusedObject.FindStringSubmatch(message); object != nil {
		r.Name = object[1]
	}
	return r
}

// judge returns the answer of a principal that can sign in, for the request that was refused.
func (f Facts) judge(a Answer, id effective.Identity, s Subject) Answer {
	r, snapshot, ids := *s.Request, f.snapshot(), []effective.Identity{id}
	for _, path := range snapshot.PathsOf(ids, effective.Allowing(r)) {
		// The error says which username the session has.
		if allowed, _ := path.Rules.Allow(r); allowed && (!path.ChosenName || path.Via.Username == s.Text) {
			a.Cause, a.Fix = "", nil
			a.Summary = fmt.Sprintf("it may %s, by %s", r, path.Via)
			a.Notes = append(a.Notes, "The refusal came before that access was given, or from another cluster.")
			return a
		}
	}
	if a.Cause != "" {
		return a
	}
	if id.IsNode() {
		return refusedNode(a, r)
	}
	a.Cause, a.Summary, a.Fix = Forbidden, fmt.Sprintf("it signs in, but no policy of its entry lets it %s", r), f.bind(id, r, s.Text)
	if f.RBAC != nil {
		a.Summary = fmt.Sprintf("it signs in, but neither a policy nor a binding lets it %s", r)
	}
	elsewhere := slices.IndexFunc(a.Policies, func(held PolicyAccess) bool {
		allowed, _ := held.Policy.Rules().Allow(r)
		return allowed
	})
	switch {
	case elsewhere >= 0:
		held := a.Policies[elsewhere]
		a.Summary = fmt.Sprintf("the request to %s lies outside the %s of %s", r, held.Scope, held.Policy.Name())
		// One refused request is no reason to hand out all of a policy in kube-system.
		if r.Namespace != "" && !held.Policy.Powerful(access.Namespaces(r.Namespace)) {
			want := a.Entry.WithScope(held.Policy, held.Scope.Union(access.Namespaces(r.Namespace)))
			a.Fix = f.fix("If the principal should have this access, add the namespace to the policy.", want, drift.Steps(a.Entry, want))
		}
	case r.Path == "" && !effective.IsBuiltIn(r.Group) && len(a.Policies) > 0:
		a.Notes = append(a.Notes, "Its access policies hold no custom resources, and do not gain any by aggregation as Kubernetes's roles do.")
	}
	if rule := (access.Rules{ruleFor(r)}); len(rule.Powers(access.ScopeIn(r.Namespace))) > 0 {
		a.Notes = append(a.Notes, "Allowing this request is powerful access: it exposes the cluster's Secrets, or leads to cluster admin.")
	}
	if others, own := snapshot.UnknownPolicies(ids, r); len(others)+len(own) > 0 {
		a.Unsure = true
		a.Summary += "; the rules of " + string(slices.Concat(others, own)[0].Policy.Name()) + " are not published"
	}
	return a
}

// withoutIAM returns the answer for a service account or an OIDC user, if RBAC can say whether it may make the request.
func (f Facts) withoutIAM(a Answer, s Subject) Answer {
	if f.RBAC == nil || s.Request == nil || s.Text == "system:anonymous" {
		return a
	}
	id := effective.Identity{Username: s.Text}
	if subject := effective.OfUsername(s.Text); subject.Kind == effective.ServiceAccount {
		namespace, _, _ := strings.Cut(subject.Name, "/")
		id.Groups = []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace}
	}
	if judged := f.judge(Answer{Cause: a.Cause}, id, s); judged.Cause == "" {
		return judged
	}
	a.Notes = append(a.Notes, fmt.Sprintf("No binding lets this username %s.", s.Request))
	return a
}

func ruleFor(r access.Request) rbacv1.PolicyRule {
	resource := strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/")
	return rbacv1.PolicyRule{Verbs: []string{r.Verb}, APIGroups: []string{r.Group}, Resources: []string{resource}}
}

// bind returns the fix that allows one request with RBAC.
func (f Facts) bind(id effective.Identity, r access.Request, username string) *Fix {
	fix := &Fix{Advice: "If the principal should have this access, bind a role that allows it to one of the principal's groups."}
	subject := "--user=" + username
	if groups := access.Filter(id.Groups, func(g string) bool { return !strings.HasPrefix(g, "system:") }); len(groups) > 0 {
		subject = "--group=" + groups[0]
	} else {
		fix.Advice = "If the principal should have this access, give it a group and bind a role to that. These commands bind this one username."
	}
	what := "--resource=" + strings.TrimSuffix(strings.TrimSuffix(r.Resource+"."+r.Group, ".")+"/"+r.Subresource, "/")
	if r.Path != "" {
		what = "--non-resource-url=" + r.Path
	}
	kind, place, name := "clusterrole", []string{}, r.Verb+"-"+cmp.Or(r.Resource, "url")
	if r.Namespace != "" {
		kind, place = "role", []string{"--namespace=" + r.Namespace}
	}
	kubectl := func(args ...string) string {
		return plain.Command(slices.Concat([]string{"kubectl", "--context", string(f.Live.Cluster.ARN), "create"}, args, place)...)
	}
	fix.Commands = []string{kubectl(kind, name, "--verb="+r.Verb, what), kubectl(kind+"binding", name, "--"+kind+"="+name, subject)}
	return fix
}
