package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"golang.org/x/sync/errgroup"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/scene"
)

// Message returns an SQS event with a request about the first cluster. Each of more is a
// further member of the request's JSON.
func (f *Fleet) Message(more ...string) []byte {
	body := fmt.Sprintf(`{%s}`, strings.Join(append(more, `"version":1`, fmt.Sprintf(`"cluster":%q`, f.ARN(0))), ","))
	event, err := json.Marshal(events.SQSEvent{Records: []events.SQSMessage{{MessageId: "bench", Body: body}}})
	f.must(err)
	return event
}

func (f *Fleet) invoke(function string, payload []byte) {
	f.t.Helper()
	invocation, err := f.Invoke(f.t.Context(), function, payload)
	f.must(err)
	var response events.SQSEventResponse
	if err := json.Unmarshal(invocation.Result, &response); err != nil || len(response.BatchItemFailures) > 0 {
		f.t.Fatalf("%s answered %s, %v", function, invocation.Result, invocation.Err)
	}
}

// Break takes the policy of a cluster's nth developer away, in the console. It returns a check
// that the policy is back.
func (f *Fleet) Break(cluster, n int) (checkRestored func()) {
	f.t.Helper()
	p := f.Entries[1+n%(len(f.Entries)-1)].Principal
	f.must(f.Console(f.ARN(cluster)).Disassociate(f.t.Context(), p, scene.Edit))
	return func() {
		f.t.Helper()
		if entry, _ := f.Clusters[cluster].Entry(string(p)); len(entry.Policies) != 1 {
			f.t.Fatalf("the policy of %s did not come back", p)
		}
	}
}

// Restored is what it took to put one association back.
type Restored struct {
	// Calls counts the EKS calls of the run, and Recheck those of the one that follows it.
	Calls, Recheck int
	// Took is the real time from the event reaching intake until EKS had the association again.
	Took time.Duration
}

// Restore has the stack repair the nth developer of the first cluster. Until the association
// is back, every call to any service, and Lambda's receipt of the message, lasts latency in real time.
func (f *Fleet) Restore(n int, latency time.Duration) Restored {
	f.t.Helper()
	var result Restored
	checkRestored := f.Break(0, n)
	pending, started := f.TakeEvents(), time.Now()
	f.Gateway.SetHook(func(c *gateway.Call, serve func() error) error {
		time.Sleep(latency)
		err := serve()
		if c.Action == "AssociateAccessPolicy" {
			result.Took = time.Since(started)
			f.Gateway.SetHook(nil)
		}
		return err
	})
	result.Calls = f.Calls("eks", func() {
		f.must(f.Deliver(f.t.Context(), pending...))
		time.Sleep(latency)
		f.must(f.Settle(f.t.Context()))
	})
	checkRestored()
	// Long enough for the next repair of this developer not to count as a fight.
	f.clock.Add(2 * time.Hour)
	result.Recheck = f.Calls("eks", func() { f.invoke("reconcile", f.Message()) })
	return result
}

// Sweep sweeps the first cluster, and returns its EKS calls.
func (f *Fleet) Sweep() int {
	f.t.Helper()
	return f.Calls("eks", func() { f.invoke("audit", f.Message(`"sweep":true`)) })
}

// Reaction is what the stack did about a burst of events.
type Reaction struct{ Repairs, Alerts, Calls int }

// Burst delivers an even number of distinct events about one developer, who ends up without
// the policy, and waits for the recheck too.
func (f *Fleet) Burst(count int) Reaction {
	f.t.Helper()
	developer := f.Entries[1]
	namespaces := developer.Scope(developer.PolicyList()[0]).Namespaces
	var checkRestored func()
	for range count / 2 {
		f.must(f.Console(f.ARN(0)).Associate(f.t.Context(), developer.Principal, scene.Edit, namespaces...))
		checkRestored = f.Break(0, 0)
	}
	writes, alerts := len(f.EKS.Writes()), len(f.SNS.MessagesTo(f.Stack.Outputs["AlertTopicArn"]))
	calls := f.Calls("eks", func() { f.Pass(2 * time.Minute) })
	checkRestored()
	return Reaction{
		Repairs: len(f.EKS.Writes()) - writes, Alerts: len(f.SNS.MessagesTo(f.Stack.Outputs["AlertTopicArn"])) - alerts, Calls: calls,
	}
}

// Wave is what the stack's first runs did about one edit on every cluster.
type Wave struct {
	// Repaired counts the clusters that were repaired, and Told those of which EventBridge got a finding.
	Repaired, Told int
	// Messages counts what the alert topic got.
	Messages int
}

// Wave gives a developer of every cluster a policy that is not declared, and makes all clusters' runs at the same
// time. No run writes before all have loaded the stack's tally of removals, and schedule does not fire.
func (f *Fleet) Wave() Wave {
	f.t.Helper()
	ctx, developer, topic := f.t.Context(), f.Entries[1].Principal, f.Stack.Outputs["AlertTopicArn"]
	for i := range f.Clusters {
		f.must(f.Console(f.ARN(i)).Associate(ctx, developer, scene.View))
	}
	f.must(f.Deliver(ctx, f.TakeEvents()...))
	events, messages := len(f.Bus.Events(notify.EventSource)), len(f.SNS.MessagesTo(topic))
	var arrived atomic.Int32
	all := make(chan struct{})
	f.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
		if c.Action != "TransactWriteItems" {
			return nil
		}
		if int(arrived.Add(1)) == len(f.Clusters) {
			close(all)
		}
		select {
		case <-all:
			return nil
		case <-c.Request.Context().Done():
			return c.Request.Context().Err()
		}
	})
	var pollers errgroup.Group
	for range f.Clusters {
		pollers.Go(func() error {
			_, err := f.Poll(ctx, "reconcile")
			return err
		})
	}
	f.must(pollers.Wait())
	f.Gateway.SetHook(nil)

	var told []string
	for _, event := range f.Bus.Events(notify.EventSource)[events:] {
		told = append(told, event.Resources...)
	}
	wave := Wave{Told: len(access.Set(told)), Messages: len(f.SNS.MessagesTo(topic)) - messages}
	for _, cluster := range f.Clusters {
		if entry, _ := cluster.Entry(string(developer)); len(entry.Policies) == 1 {
			wave.Repaired++
		}
	}
	return wave
}

// Tick is what one run of schedule read from the table, and how many requests it queued.
type Tick struct{ Read, Queued int }

// NextTick lets a minute pass.
func (f *Fleet) NextTick() Tick {
	f.t.Helper()
	sent := gateway.Tally{Service: "sqs", Function: "schedule"}
	before := f.Gateway.Count(sent)
	usage := f.meter.during(func() { f.Pass(time.Minute) })
	return Tick{Read: usage.itemsRead["schedule"], Queued: f.Gateway.Count(sent) - before}
}

// PlanBudget is how many EKS calls a plan may make of a cluster without node groups, Fargate
// profiles or capabilities.
func PlanBudget(entries int) int {
	const page = 100
	return 2*entries + (entries+page-1)/page + 10
}
