package relay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/secret"
	"eksdrift/internal/sim/unit"
)

// paging returns an alert with a critical finding for each id.
func paging(ids ...string) string {
	var findings []string
	for _, id := range ids {
		findings = append(findings, fmt.Sprintf(`{"id": %q, "status": "open", "severity": "critical", "summary": "trouble"}`, id))
	}
	return `{"version": "1", "id": "m", "type": "findings", "severity": "critical", "findings": [` + strings.Join(findings, ",") + `]}`
}

func TestEachAnswerOfPagerDuty(t *testing.T) {
	for name, c := range map[string]struct {
		faults           []int
		posts, incidents int
		waited           time.Duration
		logged           string
	}{
		"both events are taken":              {nil, 2, 2, 0, "has taken an event"},
		"a server error is retried":          {[]int{500, 503}, 4, 2, 6 * time.Second, "has taken an event"},
		"no answer is retried":               {[]int{hangUp}, 3, 2, time.Second, "has taken an event"},
		"throttling is waited out":           {slices.Repeat([]int{429}, 4), 6, 2, 66 * time.Second, "has taken an event"},
		"an outage is left to the queue":     {slices.Repeat([]int{502}, 5), 5, 0, 66 * time.Second, "check PagerDuty's status"},
		"a refusal holds up no other event":  {[]int{400}, 2, 1, 0, "no luck for [routing key]"},
		"a redirect is not followed":         {[]int{307}, 2, 1, 0, "answered 307"},
		"no success but 202 counts as taken": {[]int{200}, 2, 1, 0, "answered 200"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPager(t, c.faults...)
			began := p.clock.Now()
			left := p.deliver(paging("a", "b"))
			_, posts := p.calls()
			unit.Equal(t, "requests", posts, c.posts)
			unit.Equal(t, "incidents", p.open(), c.incidents)
			unit.Equal(t, "left in the queue", len(left) > 0, c.incidents < 2)
			unit.Equal(t, "waited", p.clock.Now().Sub(began).Round(time.Second), c.waited)
			unit.Contains(t, p.log.String(), c.logged)

			unit.Equal(t, "left after it came again", p.deliver(paging("a", "b")), nil)
			unit.Equal(t, "incidents after it came again", p.open(), 2)
		})
	}
}

func TestAnUnreadableMessageIsKeptAndHoldsUpNoOther(t *testing.T) {
	p := newPager(t)
	unit.Equal(t, "left in the queue", p.deliver("hello", paging("a")), []string{"0"})
	unit.Equal(t, "incidents", p.open(), 1)
}

func TestAMessageThatPagesNobodyCostsNoCall(t *testing.T) {
	p := newPager(t)
	unit.Equal(t, "left in the queue", p.deliver(`{"version": "1", "id": "m", "type": "push", "severity": "warning"}`), nil)
	reads, posts := p.calls()
	unit.Equal(t, "calls", reads+posts, 0)
}

func TestAChangedSecretTakesEffectWithTheNextMessage(t *testing.T) {
	p := newPager(t)
	p.deliver(paging("a"))
	p.store(secondKey + "\n")
	p.deliver(paging("b"))
	var keys []string
	for _, incident := range p.Incidents() {
		keys = append(keys, incident.RoutingKey)
	}
	unit.Equal(t, "routing keys", keys, []string{firstKey, secondKey})
}

func TestAPageWaitsForASecretThatCanBeUsed(t *testing.T) {
	for stored, logged := range map[string]string{
		"":                            "AccessDeniedException: not allowed; check that the secret exists",
		`{"key": "` + firstKey + `"}`: "store only the 32 characters",
	} {
		p := newPager(t)
		p.store(stored)
		unit.Equal(t, "left in the queue", p.deliver(paging("a")), []string{"0"})
		unit.Contains(t, p.log.String(), logged)
		p.store(firstKey)
		p.deliver(paging("a"))
		unit.Equal(t, "incidents", p.open(), 1)
	}
}

func TestTheFunctionDoesNotStartWithoutItsSettings(t *testing.T) {
	_, err := app.PagerDuty(secret.Reader)(app.Runtime{Getenv: func(string) string { return "" }})
	unit.Contains(t, fmt.Sprint(err), "infra/pagerduty.yaml sets them")
}

func TestTheTemplateChoosesTheEndpointAndGivesTheKeyOnlyToTheSecret(t *testing.T) {
	for region, host := range map[string]string{"us": "events.pagerduty.com", "eu": "events.eu.pagerduty.com"} {
		stack, env := deploy(t, region)
		unit.Equal(t, "endpoint", env["EKSDRIFT_PAGERDUTY_URL"], "https://"+host+"/v2/enqueue")
		for _, r := range stack.Resources {
			unit.Equal(t, r.ID+" has the key", strings.Contains(string(r.Properties), firstKey), r.ID == "RoutingKeySecret")
		}
		unit.Equal(t, "an output has the key", strings.Contains(fmt.Sprint(stack.Outputs), firstKey), false)
	}
}
