package access_test

import (
	"strings"
	"testing"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/unit"
)

func TestRulesMatchAsKubernetesDoes(t *testing.T) {
	rule := func(verbs, group, resources string, names ...string) access.Rules {
		return access.Rules{kubesim.Rule(verbs, group, resources, names...)}
	}
	getSecrets, exec := access.Request{Verb: "get", Resource: "secrets"}, access.Request{Verb: "create", Resource: "pods", Subresource: "exec"}
	logs := access.Rules{{Verbs: []string{"get"}, NonResourceURLs: []string{"/logs/*"}}}
	for name, c := range map[string]struct {
		rules   access.Rules
		request access.Request
		allowed bool
		only    []string
	}{
		"wildcards":                         {rule("*", "*", "*"), exec, true, nil},
		"another group":                     {rule("get", "apps", "*"), getSecrets, false, nil},
		"a resource is not its subresource": {rule("create", "", "pods"), exec, false, nil},
		"a subresource of any resource":     {rule("create", "", "*/exec"), exec, true, nil},
		"pods/* is no wildcard":             {rule("create", "", "pods/*"), exec, false, nil},
		"a * is asked for literally":        {rule("get,list", "", "secrets"), access.Everything, false, nil},
		"named objects":                     {rule("get", "", "secrets", "b", "a"), getSecrets, false, []string{"a", "b"}},
		"a * among names is a name": {
			rule("get", "", "secrets", "*"), access.Request{Verb: "get", Resource: "secrets", Name: "a"}, false, nil,
		},
		"another rule lifts the names":         {append(rule("get", "", "secrets", "a"), rule("get", "", "secrets")...), getSecrets, true, nil},
		"a path by its prefix":                 {logs, access.Request{Verb: "get", Path: "/logs/api"}, true, nil},
		"a rule about resources gives no path": {rule("*", "*", "*"), access.Request{Verb: "get", Path: "/metrics"}, false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			allowed, only := c.rules.Allow(c.request)
			unit.Equal(t, "allowed", allowed, c.allowed)
			unit.Equal(t, "only for", only, c.only)
		})
	}
}

func TestANamespaceScopeNeverAdmitsAllNamespacesAtOnce(t *testing.T) {
	wild := access.Namespaces("*")
	unit.Equal(t, "in one namespace", wild.Admits(access.Request{Namespace: "web"}), true)
	unit.Equal(t, "in all at once", wild.Admits(access.Request{}), false)
}

func TestThePowersOfRules(t *testing.T) {
	cluster, system := access.ClusterScope(), access.Namespaces("kube-system")
	for _, c := range []struct {
		rule  string
		scope access.Scope
		want  string
	}{
		{"*|*|*", cluster, "do everything"},
		{"*|*|*", system, "read Secrets and write ConfigMaps and create pods and bind or escalate roles and impersonate others in kube-system"},
		{"*|*|*", access.Namespaces("web"), ""},
		{"list||secrets", system, "read Secrets in kube-system"},
		{"get,list||secrets|one|two", system, "read Secrets named one or two in kube-system"},
		{"update||configmaps|aws-auth", system, "write ConfigMaps in kube-system"},
		{"update||configmaps|leader-lock", system, ""},
		{"bind|rbac.authorization.k8s.io|clusterroles|cluster-admin", cluster, "bind or escalate roles named cluster-admin everywhere"},
		{"impersonate||groups", cluster, "impersonate others everywhere"},
		{"get,list||pods,configmaps", cluster, ""},
	} {
		parts := strings.Split(c.rule, "|")
		rules := access.Rules{kubesim.Rule(parts[0], parts[1], parts[2], parts[3:]...)}
		unit.Equal(t, c.rule+" on "+c.scope.String(), rules.Powers(c.scope).String(), c.want)
	}
}
