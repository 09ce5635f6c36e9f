package effective_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/unit"
)

const iam = "arn:aws:iam::111122223333:"

var getSecrets = access.Request{Verb: "get", Resource: "secrets", Namespace: "payments"}

// cluster returns a snapshot in which some subjects may read the Secrets of payments.
func cluster(mode access.AuthMode, subjects ...rbacv1.Subject) effective.Snapshot {
	return effective.Snapshot{Cluster: "arn:aws:eks:eu-west-1:111122223333:cluster/prod", AuthMode: mode, Content: effective.Content{
		Entries: &effective.Entries{}, AWSAuth: &effective.AWSAuth{},
		RBAC: &effective.RBAC{
			Roles: []effective.Role{{Name: "reader", Rules: access.Rules{kubesim.Rule("get", "", "secrets")}}},
			Bindings: []effective.Binding{
				{Namespace: "payments", Name: "readers", RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "reader"}, Subjects: subjects},
			},
		},
	}}
}

// principals words the IAM principals of an answer, each with its doors, and with ? if it is conditional.
func principals(holders []effective.Holder) string {
	var words []string
	for _, h := range holders {
		for _, via := range h.Via {
			if h.Kind == effective.IAM {
				words = append(words, fmt.Sprint(strings.TrimPrefix(h.Name, iam), map[bool]string{true: "?"}[h.Conditional], " by ", via.Door))
			}
		}
	}
	return strings.Join(words, ", ")
}

func TestFromAPrincipalToItsSubjects(t *testing.T) {
	group, user := func(name string) rbacv1.Subject { return rbacv1.Subject{Kind: "Group", Name: name} },
		func(name string) rbacv1.Subject { return rbacv1.Subject{Kind: "User", Name: name} }
	row := func(arn, username string, groups ...string) effective.Mapping {
		return effective.Mapping{Row: "mapRoles[0]", ARN: arn, Username: username, Groups: groups}
	}
	rows := func(rows ...effective.Mapping) []effective.Mapping { return rows }
	web, both := iam+"role/web", access.AuthAPIAndConfigMap
	for name, c := range map[string]struct {
		mode     access.AuthMode
		entry    *access.Entry
		mappings []effective.Mapping
		accounts []access.Account
		bound    rbacv1.Subject
		want     string
	}{
		"an entry's group": {
			mode: both, entry: &access.Entry{Principal: iam + "role/web", Groups: []string{"g"}}, bound: group("g"), want: "role/web by rbac",
		},
		"a node's entry": {
			mode: both, entry: &access.Entry{Principal: iam + "role/n", Type: access.EC2Linux}, bound: group("system:nodes"), want: "role/n by rbac",
		},
		"an entry masks a mapping, whatever its path": {
			mode: both, entry: &access.Entry{Principal: iam + "role/teams/Web"}, mappings: rows(row(web, "", "g")), bound: group("g"),
		},
		"one session of a role": {
			mode: both, entry: &access.Entry{Principal: iam + "role/teams/web"},
			bound: user("arn:aws:sts::111122223333:assumed-role/web/kim"), want: "role/teams/web? by rbac",
		},
		"a mapping":                       {mode: both, mappings: rows(row(web, "", "g")), bound: group("g"), want: "role/web by aws-auth"},
		"mode API ignores a mapping":      {mode: access.AuthAPI, mappings: rows(row(web, "", "g")), bound: group("g")},
		"a role's path never matches":     {mode: both, mappings: rows(row(iam+"role/teams/web", "", "g")), bound: group("g")},
		"the last row applies":            {mode: both, mappings: rows(row(web, "", "g"), row(strings.ToUpper(web), "")), bound: group("g")},
		"system:masters needs no binding": {mode: both, mappings: rows(row(web, "", "system:masters")), want: "role/web by aws-auth"},
		"everyone who signs in": {
			mode: access.AuthConfigMap, mappings: rows(row(web, "")), accounts: []access.Account{"111122223333"},
			bound: group("system:authenticated"), want: "* by aws-auth, role/web by aws-auth",
		},
		"an account's principal by its ARN": {
			mode: both, accounts: []access.Account{"111122223333"}, bound: user(web), want: "role/web by aws-auth",
		},
		"a session's name has no @": {mode: both, mappings: rows(row(web, "{{SessionName}}")), bound: user("kim@example.com")},
		"its raw form has": {
			mode: both, mappings: rows(row(web, "{{SessionNameRaw}}")), bound: user("kim@example.com"), want: "role/web? by aws-auth",
		},
		"an account's id is no choice": {
			mode: both, mappings: rows(row(web, "a:{{AccountID}}")), bound: user("a:111122223333"), want: "role/web by aws-auth",
		},
		"a service account's username": {
			mode: both, mappings: rows(row(web, "system:serviceaccount:payments:api")),
			bound: rbacv1.Subject{Kind: "ServiceAccount", Name: "api"}, want: "role/web by aws-auth",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := cluster(c.mode, c.bound)
			s.AWSAuth.Mappings, s.AWSAuth.Accounts = c.mappings, c.accounts
			if c.entry != nil {
				s.Entries.List = append(s.Entries.List, c.entry.Normal())
			}
			unit.Equal(t, "who can", principals(s.WhoCan(getSecrets)), c.want)
		})
	}
}

func TestAPolicyOfUnknownRulesIsNamedAndNeverGuessed(t *testing.T) {
	s := cluster(access.AuthAPI)
	unknown := func(p access.Principal, name access.PolicyName, scope access.Scope) *access.Entry {
		return unit.Entry(p).WithScope(name.In("aws"), scope)
	}
	s.Entries.Owned = []access.Principal{iam + "role/auto"}
	s.Entries.List = []*access.Entry{
		unknown(iam+"role/auto", access.AutoNodePolicy, access.ClusterScope()),
		unknown(iam+"role/elsewhere", "AmazonEKSNewPolicy", access.Namespaces("web")),
		unknown(iam+"role/person", access.AutoNodePolicy, access.Namespaces("pay*")),
	}
	unit.Equal(t, "who can", principals(s.WhoCan(getSecrets)), "")
	others, own := s.UnknownPolicies(s.Identities(), getSecrets)
	if len(others) != 1 || others[0].Name != iam+"role/person" || len(own) != 1 || own[0].Name != iam+"role/auto" {
		t.Errorf("got %v and, of EKS's own roles, %v", others, own)
	}
}

func TestAPartThatFailsKeepsItsOlderContentAndStaysUnread(t *testing.T) {
	older := cluster(access.AuthAPIAndConfigMap)
	older.Reads = map[effective.Part]effective.Read{effective.RBACPart: {At: time.Unix(1, 0)}}
	s := effective.Unreadable(older.Cluster, errors.New("denied")).Over(older)
	unit.Equal(t, "content", s.Content, older.Content)
	unit.Equal(t, "unread", s.Unread(), effective.Parts())
	unit.Equal(t, "read at", s.ReadAt(), time.Unix(1, 0))

	successor := effective.Snapshot{Created: time.Unix(2, 0)}.Over(older)
	unit.Equal(t, "a successor's content", successor.Content, effective.Content{})
}

func TestRequestsAsKubectlWritesThem(t *testing.T) {
	for text, want := range map[string]string{
		"get secrets web":                   "get secrets in namespace web",
		"GET Secret":                        "get secrets cluster-wide",
		"create pods/exec web":              "create pods/exec in namespace web",
		"patch deployments.apps/scale":      "patch deployments.apps/scale cluster-wide",
		"list deploy":                       "list deployments.apps cluster-wide",
		"list ingress.v1.networking.k8s.io": "list ingresses.networking.k8s.io cluster-wide",
		"get networkpolicy":                 "get networkpolicies.networking.k8s.io cluster-wide",
		"get widgets.example.com":           "get widgets.example.com cluster-wide",
		"get deployments.app":               "get deployments.app cluster-wide, with a warning",
		"get namespaces web":                "get namespaces in namespace web",
		"create namespaces web":             "create namespaces cluster-wide, with a warning",
		"* *":                               "do everything cluster-wide",
		"get /metrics":                      "get /metrics",
		"bind clusterroles web":             "bind clusterroles.rbac.authorization.k8s.io in namespace web",
		"get nodes web":                     "get nodes cluster-wide, with a warning",
		"get secrets/tls":                   "get secrets/tls cluster-wide, with a warning",
		"frob widgets":                      "frob widgets cluster-wide, with a warning",
		"exec pods":                         "refused",
		"get pods,secrets":                  "refused",
		"get pods dev-*":                    "refused",
	} {
		words := append(strings.Fields(text), "")
		request, warnings, err := effective.ParseRequest(words[0], words[1], words[2])
		got := request.String() + map[bool]string{true: ", with a warning"}[len(warnings) > 0]
		if err != nil {
			got = "refused"
		}
		unit.Equal(t, text, got, want)
	}
}
