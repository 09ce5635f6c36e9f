package message_test

import (
	"strings"
	"testing"

	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

func TestEKSCommandPassesRiskyValuesAsJSON(t *testing.T) {
	for _, c := range []struct{ username, group, want string }{
		{"ci:{{SessionName}}", "web", "--username ci:{{SessionName}} --kubernetes-groups web"},
		{"file://notes.txt", "web", `--cli-input-json {"username":"file://notes.txt","kubernetesGroups":["web"]}`},
		{"--debug", "web", `--cli-input-json {"username":"--debug","kubernetesGroups":["web"]}`},
		{"ci", "fileb://notes.txt", `--cli-input-json {"username":"ci","kubernetesGroups":["fileb://notes.txt"]}`},
		{"ci", "--debug", `--cli-input-json {"username":"ci","kubernetesGroups":["--debug"]}`},
		{"ci", "[]", `--cli-input-json {"username":"ci","kubernetesGroups":["[]"]}`},
	} {
		entry := &access.Entry{Principal: "arn:aws:iam::111122223333:role/ci", Username: c.username, Groups: []string{c.group}}
		for _, call := range []access.Call{access.CreateEntry, access.UpdateEntry} {
			_, flags := message.EKSCommand(drift.Step{Call: call, Entry: entry.Normal()}, message.ShortFlags)
			if got := strings.Join(flags, " "); got != c.want {
				t.Errorf("%s has %s, want %s", call, got, c.want)
			}
		}
	}
}

func TestEKSCommandStyles(t *testing.T) {
	entry := (&access.Entry{Principal: "arn:aws:iam::111122223333:role/ci", Username: "ci", Groups: []string{"web"}}).Normal()
	associate := func(namespaces ...string) drift.Step {
		return drift.Step{Call: access.AssociatePolicy, Scope: access.Namespaces(namespaces...)}
	}
	for _, c := range []struct {
		step  drift.Step
		style message.FlagStyle
		want  string
	}{
		{
			drift.Step{Call: access.CreateEntry, Entry: entry}, message.JSONFlags,
			`--type STANDARD --cli-input-json {"username":"ci","kubernetesGroups":["web"]}`,
		},
		{associate("web"), message.JSONFlags, `--access-scope {"type":"namespace","namespaces":["web"]}`},
		{associate("dev-*", "web"), message.ShortFlags, "--access-scope type=namespace,namespaces=dev-*,web"},
		{associate("a,type=cluster"), message.ShortFlags, `--access-scope {"type":"namespace","namespaces":["a,type=cluster"]}`},
	} {
		if _, flags := message.EKSCommand(c.step, c.style); !strings.HasSuffix(strings.Join(flags, " "), c.want) {
			t.Errorf("got %q, want it to end in %s", flags, c.want)
		}
	}
}

func TestEKSCommandHasNoneForOtherCalls(t *testing.T) {
	for _, call := range []access.Call{access.UpdateCluster, access.CreateCluster, access.DeleteCluster, "TagResource", ""} {
		if subcommand, _ := message.EKSCommand(drift.Step{Call: call}, message.JSONFlags); subcommand != "" {
			t.Errorf("the call %q is advised as %s", call, subcommand)
		}
	}
}
