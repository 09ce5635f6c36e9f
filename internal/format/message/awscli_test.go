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
		subcommand, flags := message.EKSCommand(drift.Step{Call: access.CreateEntry, Entry: entry.Normal()})
		if got := strings.Join(flags, " "); subcommand != "create-access-entry" || got != c.want {
			t.Errorf("got %s %s, want create-access-entry %s", subcommand, got, c.want)
		}
	}
}

func TestEKSCommandHasNoneForOtherCalls(t *testing.T) {
	for _, call := range []access.Call{access.UpdateCluster, access.CreateCluster, access.DeleteCluster, "TagResource", ""} {
		if subcommand, _ := message.EKSCommand(drift.Step{Call: call}); subcommand != "" {
			t.Errorf("the call %q is advised as %s", call, subcommand)
		}
	}
}
