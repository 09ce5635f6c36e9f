package members_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eksdrift"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
)

func module(t *testing.T) string {
	t.Helper()
	paths, _ := filepath.Glob("../../../infra/terraform/*.tf")
	var text strings.Builder
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text.Write(content)
	}
	return text.String()
}

// `make integration` compares the two whole, which takes Terraform.
func TestTemplateAndModuleNameTheSameActions(t *testing.T) {
	action := regexp.MustCompile(`\b(eks|iam|sts|sqs|events):[A-Za-z]+\b`)
	want := access.Set(action.FindAllString(eksdrift.MemberTemplate(), -1))
	if diff := cmp.Diff(want, access.Set(action.FindAllString(module(t), -1))); diff != "" || len(want) == 0 {
		t.Errorf("-infra/member.yaml +the module:\n%s", diff)
	}
}

func TestEveryRulePassesTheCallsThatIntakeReads(t *testing.T) {
	list, name := regexp.MustCompile(`eventName(?::(?:\s+- \w+\n)+| = \[[^\]]+)`), regexp.MustCompile(`\b[A-Z]\w+`)
	rules := list.FindAllString(eksdrift.Template()+eksdrift.MemberTemplate()+module(t), -1)
	if len(rules) != 4 {
		t.Fatalf("found %d rules, want the hub's two, the template's and the module's", len(rules))
	}
	for i, rule := range rules {
		var calls []access.Call
		for _, call := range name.FindAllString(rule, -1) {
			calls = append(calls, access.Call(call))
		}
		if diff := cmp.Diff(access.Set(access.Calls()), access.Set(calls)); diff != "" {
			t.Errorf("rule %d, -intake +rule:\n%s", i+1, diff)
		}
	}
}

func TestTheModuleUsesTheNamesThatTheHubLooksFor(t *testing.T) {
	for _, name := range []string{members.StackSession, members.ForwardRule, string(members.DefaultWriteRole)} {
		if !strings.Contains(module(t), `"`+name+`"`) {
			t.Errorf("the module lacks %s", name)
		}
	}
}
