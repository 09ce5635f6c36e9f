package cli

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const advisedRole = "arn:aws:iam::111122223333:role/web"

// advice returns every eksdrift command that an alert can suggest.
func advice() []string {
	var updates []alert.Update
	entry := (&access.Entry{Principal: advisedRole}).Normal()
	for _, kind := range append(drift.Kinds(), alert.KindFight, alert.KindUnreadable, alert.KindDeleted) {
		f := drift.Finding{
			Key: drift.Key{Kind: kind, Principal: advisedRole}, Want: entry, Live: entry,
			WantMode: access.AuthAPIAndConfigMap, LiveMode: access.AuthAPI,
		}
		for _, status := range []alert.Status{alert.Open, alert.Repaired, alert.Resolved, alert.Noticed} {
			for _, name := range append(guard.Names(), "") {
				for _, trigger := range []guard.Trigger{"", guard.Revocation, guard.Expiry} {
					updates = append(updates, alert.Update{
						Finding: f, After: entry, Status: status, Guard: name, Trigger: trigger, Run: "20260131-094500-k3xq7a",
					})
				}
			}
		}
	}
	var commands []string
	prod := drift.Cluster{ARN: "arn:aws:eks:eu-west-1:111122223333:cluster/prod"}
	for _, item := range message.OfUpdates(prod, updates, time.Time{}).Findings {
		for _, next := range item.Next {
			if strings.HasPrefix(next.Command, "eksdrift ") {
				commands = append(commands, next.Command)
			}
		}
	}
	return access.Set(commands)
}

// offline is an HTTP client that sends nothing, and notes that it was asked to.
type offline struct{ asked atomic.Bool }

func (o *offline) Do(*http.Request) (*http.Response, error) {
	o.asked.Store(true)
	return nil, errors.New("offline")
}

// A command that gets as far as calling AWS has passed every check of its arguments.
func TestEveryCommandThatAnAlertSuggestsIsValid(t *testing.T) {
	commands, word := advice(), regexp.MustCompile(`'[^']*'|\S+`)
	if len(commands) == 0 {
		t.Fatal("no alert suggests anything")
	}
	for _, command := range commands {
		env, out := testEnv(map[string]string{"EKSDRIFT_TABLE": "eksdrift"})
		client := &offline{}
		env.AWS = &aws.Config{Region: "eu-west-1", HTTPClient: client, Retryer: func() aws.Retryer { return aws.NopRetryer{} }}
		for _, arg := range word.FindAllString(strings.ReplaceAll(command, "PRINCIPAL", advisedRole), -1)[1:] {
			env.Args = append(env.Args, strings.Trim(arg, "'"))
		}
		Run(t.Context(), env)
		if !client.asked.Load() {
			t.Errorf("%s\n%s", command, out)
		}
	}
}
