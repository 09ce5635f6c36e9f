//go:build integration

package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/drift"
)

func TestTheDocumentedPagerFilterPassesCriticalAlertsAndTheirEnds(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(readFile(t, inCheckout(t, "docs/alerts.md")), "\n## Paging\n")
	_, block, _ := strings.Cut(section, "```json\n")
	policy, _, _ := strings.Cut(block, "```")

	m := startMoto(t)
	d, api := &deployment{moto: m, sqs: sqs.NewFromConfig(m.config)}, sns.NewFromConfig(m.config)
	pager := d.createQueue(t, "pager")
	topic, err := api.CreateTopic(t.Context(), &sns.CreateTopicInput{Name: new("pager")})
	check(t, err)
	_, err = api.Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: pager.arn(),
		Attributes: map[string]string{"RawMessageDelivery": "true", "FilterPolicy": policy},
	})
	check(t, err)

	sender := notify.NewSender(m.config, notify.Topics{notify.Pager: *topic.TopicArn}, "")
	for _, severity := range []drift.Severity{drift.Warning, drift.Critical} {
		opening := alert.Update{
			ID: alert.ID(severity), Status: alert.Open, Finding: drift.Finding{Key: drift.Key{Kind: drift.NoAdmin}, Severity: severity},
		}
		end := opening
		end.Status, end.Severity, end.Closes = alert.Resolved, drift.Info, severity
		for _, update := range []alert.Update{opening, end} {
			check(t, sender.Publish(t.Context(), &notify.Delivery{
				Message: message.OfUpdates(drift.Cluster{ARN: prod}, []alert.Update{update}, time.Now()),
			}))
		}
	}
	var got []string
	for _, body := range d.drain(t, pager) {
		item := decode[message.Message](t, body).Findings[0]
		got = append(got, string(item.ID)+" "+string(item.Status))
	}
	if diff := cmp.Diff([]string{"critical open", "critical resolved"}, got); diff != "" {
		t.Errorf("the pager got (-want +got):\n%s", diff)
	}
}
