//go:build integration

package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
)

// What random worlds are made of. The pools are small, so that things meet.
var (
	poolNamespaces = []string{"kube-system", "payments", "dev-a", "dev-b"}
	poolPatterns   = append([]string{"dev-*", "pay*", "*", "absent"}, poolNamespaces...)
	poolVerbs      = []string{"get", "list", "create", "patch", "delete", "impersonate", "*"}
	poolResources  = []string{
		"/secrets", "/configmaps", "/pods", "/pods/exec", "/pods/log", "/serviceaccounts", "/services/proxy", "apps/deployments",
		"apps/deployments/scale", "batch/jobs", "rbac.authorization.k8s.io/rolebindings", "example.com/widgets", "example.com/widgets/scale",
	}
	poolObjects  = []string{"one", "two"}
	poolPaths    = []string{"/healthz", "/metrics", "/logs/api", "/apis/apps"}
	poolSessions = []string{"kim", "lee@example.com", "lee-example.com"}
	poolGroups   = []string{"dev", "ops", "audit", "team:kim"}
	// The last is in an account that only mapAccounts admits.
	poolPrincipals = []string{
		roles + "plain", roles + "Mixed-Case", roles + "teams/pathful", roles + "teams/other", roles + "rare",
		"arn:aws:iam::" + account + ":user/staff/ann", "arn:aws:iam::" + account + ":user/bob", "arn:aws:iam::444455556666:role/ci/guest",
	}
	poolUsernames = []string{"alice", "dev:{{SessionName}}", "raw:{{SessionNameRaw}}"}
	poolUsers     = []string{
		"alice", "dev:kim", "dev:lee-example.com", "dev:lee@example.com", "raw:lee@example.com", "kim", account + ":kim",
		"arn:aws:sts::" + account + ":assumed-role/pathful/kim", "arn:aws:iam::" + account + ":user/bob",
		"arn:aws:iam::444455556666:role/guest", "arn:aws:iam::444455556666:role/ci/guest", "system:serviceaccount:payments:api",
	}
	poolPolicies = []access.PolicyName{
		"AmazonEKSClusterAdminPolicy", "AmazonEKSAdminPolicy", "AmazonEKSAdminViewPolicy", "AmazonEKSEditPolicy", "AmazonEKSViewPolicy",
		"AmazonEKSSecretReaderPolicy", "AmazonEKSSecretAdminPolicy", "AWSBackupFullAccessPolicyForBackup", "AWSBackupFullAccessPolicyForRestore",
	}
)

const (
	rbacAPI   = "/apis/rbac.authorization.k8s.io/v1"
	worldMark = "oracle-world"
)

// randomWorld is one cluster's entries, mappings, roles and bindings.
type randomWorld struct {
	*rand.Rand
	server *apiServer

	mode               string
	entries            map[string]ekssim.Entry
	mapRoles, mapUsers []mappingRow
	accounts           []string
}

type mappingRow struct {
	arn, username string
	groups        []string
}

func pick[T any](r *rand.Rand, pool []T) T { return pool[r.IntN(len(pool))] }

func some[T any](r *rand.Rand, pool []T, least, most int) (picked []T) {
	for _, i := range r.Perm(len(pool))[:least+r.IntN(most-least+1)] {
		picked = append(picked, pool[i])
	}
	return picked
}

// installWorld replaces what the last world left in EKS and in Kubernetes.
func installWorld(t *testing.T, server *apiServer, seed uint64) *randomWorld {
	t.Helper()
	modes := []string{ekssim.APIAndConfigMap, ekssim.API, ekssim.APIAndConfigMap, ekssim.ConfigMap, ekssim.APIAndConfigMap}
	w := &randomWorld{Rand: rand.New(rand.NewPCG(seed, 0)), server: server, mode: modes[seed%5], entries: map[string]ekssim.Entry{}}
	for _, namespace := range append([]string{""}, poolNamespaces...) {
		for _, resource := range []string{"roles", "rolebindings"} {
			server.must(t, http.MethodDelete, collection(namespace, resource)+"?labelSelector="+worldMark, nil)
		}
	}
	server.cluster.SetAuthenticationMode(w.mode)
	w.installEntries(t)
	w.installMappings(t)
	w.installRBAC(t)
	w.awaitAuthorizer(t, seed)
	return w
}

func collection(namespace, resource string) string {
	if namespace == "" {
		return rbacAPI + "/cluster" + resource
	}
	return rbacAPI + "/namespaces/" + namespace + "/" + resource
}

func (w *randomWorld) putRole(t *testing.T, namespace, name string, rules ...rbacv1.PolicyRule) {
	t.Helper()
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{worldMark: ""}}
	w.server.must(t, http.MethodPost, collection(namespace, "roles"), rbacv1.Role{ObjectMeta: meta, Rules: rules})
}

func (w *randomWorld) bind(t *testing.T, namespace, roleKind, role string, subjects ...rbacv1.Subject) {
	t.Helper()
	w.server.must(t, http.MethodPost, collection(namespace, "rolebindings"), rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("binding-", w.Uint64()), Labels: map[string]string{worldMark: ""}},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: roleKind, Name: role}, Subjects: subjects,
	})
}

// policyGroup is a group that the oracle alone gives a principal. Its bindings stand for the principal's access policies.
func policyGroup(principal string) string { return "policies of " + principal }

// installEntries also installs each access policy as a role, and each association as a binding in every namespace that it matches.
func (w *randomWorld) installEntries(t *testing.T) {
	t.Helper()
	for _, policy := range poolPolicies {
		w.putRole(t, "", string(policy), policy.In("aws").Rules()...)
	}
	for _, principal := range poolPrincipals {
		w.server.cluster.RemoveEntry(principal)
		if w.mode == ekssim.ConfigMap || w.IntN(5) < 2 {
			continue
		}
		entry := ekssim.Entry{Principal: principal, Groups: some(w.Rand, poolGroups, 0, 2)}
		if strings.Contains(principal, ":role/") && w.IntN(2) == 0 {
			entry.Username = pick(w.Rand, poolUsernames)
		}
		for _, policy := range some(w.Rand, poolPolicies, 0, 2) {
			patterns, holder := some(w.Rand, poolPatterns, 0, 2), rbacv1.Subject{Kind: rbacv1.GroupKind, Name: policyGroup(principal)}
			entry.Policies = append(entry.Policies, ekssim.Policy(string(policy), patterns...))
			if len(patterns) == 0 {
				w.bind(t, "", "ClusterRole", string(policy), holder)
			}
			for _, namespace := range poolNamespaces {
				if slices.ContainsFunc(patterns, func(pattern string) bool { return globs(pattern, namespace) }) {
					w.bind(t, namespace, "ClusterRole", string(policy), holder)
				}
			}
		}
		w.server.cluster.PutEntry(entry)
		w.entries[principal], _ = w.server.cluster.Entry(principal)
	}
}

func globs(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched
}

func (w *randomWorld) installMappings(t *testing.T) {
	t.Helper()
	data := map[string]string{}
	for range 8 {
		principal := pick(w.Rand, poolPrincipals)
		spellings := []string{
			principal, pathless(principal), pathless(principal), strings.ToLower(pathless(principal)), strings.ToUpper(principal),
		}
		usernames := append([]string{"{{SessionName}}", "{{AccountID}}:{{SessionName}}", "system:serviceaccount:payments:api"}, poolUsernames...)
		row := mappingRow{
			pick(w.Rand, spellings), pick(w.Rand, usernames), some(w.Rand, append([]string{"team:{{SessionName}}"}, poolGroups...), 0, 2),
		}
		if w.IntN(8) == 0 {
			row.groups = append(row.groups, "system:masters")
		}
		list, key, rows := "mapRoles", "rolearn", &w.mapRoles
		if w.IntN(3) == 0 {
			list, key, rows = "mapUsers", "userarn", &w.mapUsers
		}
		*rows = append(*rows, row)
		data[list] += fmt.Sprintf("- %s: %s\n  username: %q\n  groups: %s\n", key, row.arn, row.username, encode(t, row.groups))
	}
	w.accounts = some(w.Rand, []string{"444455556666", account}, 0, 1)
	data["mapAccounts"] = string(encode(t, w.accounts))
	w.server.setAWSAuth(t, data)
}

func pathless(principal string) string {
	prefix, _, _ := strings.Cut(principal, "/")
	return prefix + "/" + path.Base(principal)
}

func (w *randomWorld) installRBAC(t *testing.T) {
	t.Helper()
	names := []string{"a", "b", "c", "d", "e", "f"}
	for _, namespace := range append([]string{""}, poolNamespaces...) {
		for _, name := range some(w.Rand, names, 3, 5) {
			rules := []rbacv1.PolicyRule{w.rule(), w.rule()}
			if namespace == "" && w.IntN(2) == 0 {
				rules = append(rules, rbacv1.PolicyRule{
					Verbs: some(w.Rand, poolVerbs, 1, 3), NonResourceURLs: some(w.Rand, append([]string{"*", "/logs/*"}, poolPaths...), 1, 2),
				})
			}
			w.putRole(t, namespace, name, rules...)
		}
		for range 7 {
			kind, subjects := "ClusterRole", []rbacv1.Subject{}
			if namespace != "" && w.IntN(2) == 0 {
				kind = "Role"
			}
			for range w.IntN(4) {
				subjects = append(subjects, w.subject(namespace))
			}
			w.bind(t, namespace, kind, pick(w.Rand, names), subjects...)
		}
	}
}

func (w *randomWorld) rule() rbacv1.PolicyRule {
	rule := rbacv1.PolicyRule{Verbs: some(w.Rand, poolVerbs, 1, 3)}
	for _, text := range some(w.Rand, append([]string{"/*", "*/*", "apps/*/scale", "/pods/*", "*/secrets"}, poolResources...), 1, 4) {
		group, resource, _ := strings.Cut(text, "/")
		rule.APIGroups, rule.Resources = append(rule.APIGroups, group), append(rule.Resources, resource)
	}
	if w.IntN(3) == 0 {
		rule.ResourceNames = some(w.Rand, append([]string{"*"}, poolObjects...), 1, 2)
	}
	return rule
}

func (w *randomWorld) subject(namespace string) rbacv1.Subject {
	switch n := w.IntN(20); {
	case n == 0:
		return rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "system:authenticated"}
	case n < 7:
		return rbacv1.Subject{Kind: rbacv1.GroupKind, Name: pick(w.Rand, poolGroups)}
	case n < 17:
		return rbacv1.Subject{Kind: rbacv1.UserKind, Name: pick(w.Rand, poolUsers)}
	case namespace != "" && n < 19:
		// The binding's own namespace is meant.
		return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: "api"}
	}
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "payments", Name: "api"}
}

// awaitAuthorizer waits until the authorizer's caches hold the world. Each kind of object reaches them in order.
func (w *randomWorld) awaitAuthorizer(t *testing.T, seed uint64) {
	t.Helper()
	for kind, namespace := range map[string]string{"ClusterRole": "", "Role": "payments"} {
		user := fmt.Sprint("last ", kind, seed)
		w.putRole(t, namespace, "last", rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{user}})
		w.bind(t, namespace, kind, "last", rbacv1.Subject{Kind: rbacv1.UserKind, Name: user})
		defer eventually(t, "the authorizer knows the world", func() bool {
			allowed, err := w.server.allows(authorizationv1.SubjectAccessReviewSpec{
				User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Resource: user},
			})
			check(t, err)
			return allowed
		})
	}
}

// signIn returns what EKS makes of a principal's session. It follows the Amazon EKS User Guide and aws-iam-authenticator,
// and shares no code with eksdrift.
func (w *randomWorld) signIn(principal, session string) (username string, groups []string, admitted bool) {
	canonical, account := principal, strings.Split(principal, ":")[4]
	if strings.Contains(principal, ":role/") {
		canonical = pathless(principal)
	} else {
		session = ""
	}
	expand := strings.NewReplacer(
		"{{SessionName}}", strings.ReplaceAll(session, "@", "-"), "{{SessionNameRaw}}", session, "{{AccountID}}", account,
	).Replace
	if entry, found := w.entries[principal]; found {
		return expand(entry.Username), append([]string{"system:authenticated", policyGroup(principal)}, entry.Groups...), true
	}
	if w.mode == ekssim.API {
		return "", nil, false
	}
	groups = []string{"system:authenticated"}
	for _, rows := range [][]mappingRow{w.mapRoles, w.mapUsers} {
		for _, row := range slices.Backward(rows) {
			if strings.EqualFold(row.arn, canonical) {
				for _, group := range row.groups {
					groups = append(groups, expand(group))
				}
				return expand(row.username), groups, true
			}
		}
	}
	return canonical, groups, slices.Contains(w.accounts, account)
}
