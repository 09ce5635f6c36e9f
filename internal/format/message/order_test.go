package message_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
)

func TestATopicThatFailsCatchesUpInOrderAndHoldsUpNoOther(t *testing.T) {
	for failing, working := range map[string]string{"PagerTopicArn": "AlertTopicArn", "AlertTopicArn": "PagerTopicArn"} {
		t.Run(failing, func(t *testing.T) {
			s := New(t, In(desired.Alert))
			wantBoth := func(output string) {
				t.Helper()
				var got []alert.Status
				for _, published := range s.SNS.MessagesTo(s.Stack.Outputs[output]) {
					var m message.Message
					s.Must(json.Unmarshal([]byte(published.Body), &m))
					for _, item := range m.Findings {
						got = append(got, item.Status)
					}
				}
				if diff := cmp.Diff([]alert.Status{alert.Open, alert.Resolved}, got); diff != "" {
					t.Errorf("%s, -want +got:\n%s", output, diff)
				}
			}
			// Only the opening fails, so nothing but the order keeps the end from going first.
			s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
				if c.Params.Get("TopicArn") == s.Stack.Outputs[failing] &&
					c.Params.Get("Subject") == "[eksdrift warning] prod: web-dev: AmazonEKSEditPolicy is missing" {
					return gateway.ServerError(c)
				}
				return nil
			})
			s.Must(s.Console.Disassociate(s.Ctx, Dev, Edit))
			s.Pass(2 * time.Minute)
			s.Must(s.Console.Associate(s.Ctx, Dev, Edit, "dev-*", "web"))
			s.Pass(2 * time.Minute)
			wantBoth(working)
			s.Heal()
			s.Pass(5 * time.Minute)
			wantBoth(failing)
			wantBoth(working)
		})
	}
}
