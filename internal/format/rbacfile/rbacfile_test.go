package rbacfile_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	rbacv1 "k8s.io/api/rbac/v1"

	"eksdrift/internal/format/rbacfile"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/unit"
)

func sample(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/rbac.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func read(text string) (*effective.RBAC, textfile.Problems) {
	report := &textfile.Report{File: "rbac.yaml"}
	return rbacfile.Read(report, strings.NewReader(text)), report.Problems()
}

func TestAFileGivesTheSameHoweverItWasSaved(t *testing.T) {
	want := &effective.RBAC{
		Roles: []effective.Role{
			{Name: "reader", Rules: access.Rules{kubesim.Rule("get", "", "secrets", "007")}}, {Namespace: "web", Name: "empty"},
		},
		Bindings: []effective.Binding{
			{Name: "readers", RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "reader"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "Zoë"}}},
			{Namespace: "web", Name: "nobody", RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "empty"}},
		},
	}
	powerShell, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sample(t), "\n", "\r\n"))
	for name, text := range map[string]string{
		"by kubectl": sample(t), "by PowerShell": powerShell, "beside another object": sample(t) + "---\nkind: ConfigMap\n",
	} {
		got, problems := read(text)
		unit.Equal(t, name, got, want)
		unit.Equal(t, "problems", len(problems), 0)
	}
}

func TestAFileThatIsCutShortNeverPassesForAWholeOne(t *testing.T) {
	text := sample(t)
	for end := range strings.Index(text, "kind: List") + len("kind: Lis") {
		if _, problems := read(text[:end]); !problems.Failed() {
			t.Fatalf("the first %d bytes pass", end)
		}
	}
}

func TestFaultsNameTheirLineAndTheirFix(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"    resourceNames:", "    resourceName:", `rbac.yaml:10: unknown key "resourceName" in a rule; did you mean "resourceNames"?`},
		{"  subjects:", "  subject:", `unknown key "subject" in a binding`},
		{"kind: User", "kind: user", `rbac.yaml:26: the kind "user" is not allowed here; write one of User, Group, ServiceAccount`},
		{"    name: nobody\n    namespace: web\n", "    name: nobody\n", `the RoleBinding "nobody" has no namespace`},
		{"  kind: Role\n  metadata:\n    name: empty", "  kind: ClusterRole\n  metadata:\n    name: reader", "is already on line 3"},
		{"  kind: ClusterRole\n", "  kind: clusterrole\n", `rbac.yaml:4: RBAC has no kind "clusterrole"; write one of ClusterRole,`},
		{"rbac.authorization.k8s.io/v1\n  kind: Role\n", "v1\n  kind: Secret\n", "warning: the file holds no Role"},
	} {
		_, problems := read(strings.Replace(sample(t), c.old, c.new, 1))
		unit.Contains(t, fmt.Sprint(problems), c.want)
	}
}
