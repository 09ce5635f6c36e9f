package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/stack"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/aws/trail"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// Gatherer reads a deployment's facts.
type Gatherer struct {
	// AWS is for the target's region.
	AWS    aws.Config
	Clock  clock.Clock
	Target Target
	// TestAlert sends one message through each of the stack's topics. Nothing else is ever written.
	TestAlert bool
}

// Gather asks AWS. A call that fails becomes part of the facts, and stops no other.
func (g Gatherer) Gather(ctx context.Context) Facts {
	f := Facts{Target: g.Target, Now: g.Clock.Now(), Deployed: g.stack(ctx)}
	deployed := f.Deployed.Value
	var group sync.WaitGroup
	group.Go(func() {
		caller, err := iam.WhoAmI(ctx, g.AWS)
		f.Account = factOf(caller.Account, err)
		if g.TestAlert {
			f.TestAlert = new(g.sendTestAlert(ctx, deployed.Topics, caller.ARN))
		}
	})
	group.Go(func() { f.Trails = factOf(trail.Covering(ctx, g.AWS)) })
	if deployed.usable() {
		group.Go(func() {
			rule, err := stack.ReadRule(ctx, g.AWS, deployed.Rule)
			f.Rule = factOf(rule, awserr.Wrap(err, "describe the rule"))
		})
		group.Go(func() { f.Subscribers = factOf(g.subscribers(ctx, deployed.Topics)) })
		group.Go(func() {
			f.DeadLetters = map[Function]Fact[stack.Queue]{}
			for _, function := range functions {
				f.DeadLetters[function] = factOf(stack.ReadQueue(ctx, g.AWS, deployed.DeadLetterURLs[function]))
			}
		})
	}
	if name := cmp.Or(g.Target.Table, deployed.Table); name != "" {
		f.readTable(ctx, table.New(g.AWS, name, g.Clock))
	}
	group.Wait()
	return f
}

func factOf[T any](value T, err error) Fact[T] {
	if errors.Is(err, stack.ErrAbsent) {
		return Fact[T]{Absent: true}
	}
	return Fact[T]{Value: value, Err: err}
}

func (g Gatherer) stack(ctx context.Context) Fact[Stack] {
	status, outputs, err := stack.Describe(ctx, g.AWS, g.Target.Stack)
	found := Stack{
		Status: status, Table: outputs["TableName"], Rule: outputs["RuleName"], MaxMode: desired.Mode(outputs["MaxMode"]),
		Topics: notify.Topics{
			notify.Alerts: outputs["AlertTopicArn"], notify.Pager: outputs["PagerTopicArn"], notify.Chat: outputs["ChatTopicArn"],
		},
		DrillRole: access.Principal(outputs["DrillRoleArn"]), DeadLetterURLs: map[Function]string{}, LogGroups: map[Log]string{},
	}
	for _, log := range []Log{intakeLog, scheduleLog, auditLog, reconcileLog} {
		found.LogGroups[log] = outputs[string(log)+"LogGroup"]
	}
	for _, function := range functions {
		found.DeadLetterURLs[function] = outputs[string(function)+"DeadLetterQueueUrl"]
	}
	return factOf(found, awserr.Wrap(err, "describe the stack"))
}

func (g Gatherer) subscribers(ctx context.Context, topics notify.Topics) (found stack.Subscribers, err error) {
	for _, channel := range notify.Channels() {
		if topics[channel] != "" && err == nil {
			err = found.Add(ctx, g.AWS, topics[channel])
		}
	}
	return found, awserr.Wrap(err, "list the topic's subscriptions")
}

func (g Gatherer) sendTestAlert(ctx context.Context, topics notify.Topics, person string) Fact[journal.ID] {
	if topics[notify.Alerts] == "" {
		return Fact[journal.ID]{Err: errors.New("none was sent, since no stack names a topic")}
	}
	now := g.Clock.Now()
	test := message.OfOrder(alert.Test, drift.Info, journal.Record{
		ID: journal.NewID(now), Time: now, By: person, Summary: "a test alert; nothing needs doing",
		Details: []string{fmt.Sprintf("Alerts of stack %s in %s reach you.", g.Target.Stack, g.Target.Region)},
	})
	return factOf(test.ID, notify.NewSender(g.AWS, topics, "").Publish(ctx, &notify.Delivery{Message: test}))
}

func (f *Facts) readTable(ctx context.Context, store *table.Store) {
	stored, err := store.LoadStack(ctx)
	f.Settings = factOf(stored.Settings, err)
	if err != nil {
		return
	}
	arns, err := store.Clusters(ctx)
	// A cluster that cannot be loaded gets a check of its own, which carries the error.
	clusters, _ := table.LoadEach(ctx, store, stored, arns, clusterOf, func(arn access.ClusterARN, err error) Cluster {
		return Cluster{ARN: arn, State: factOf(ClusterState{}, err)}
	})
	f.Clusters = factOf(access.Filter(clusters, func(c Cluster) bool { return !c.State.Absent }), err)
	f.Listings = factOf(store.Listings(ctx))
}

// clusterOf gives an unmanaged cluster an absent state.
func clusterOf(stored *table.State) (Cluster, error) {
	if !stored.Stored.Managed() {
		return Cluster{State: Fact[ClusterState]{Absent: true}}, nil
	}
	input, err := stored.Input()
	state := ClusterState{Mode: input.Desired.Settings.ModeOrDefault(), Audit: stored.Audit}
	for _, revision := range stored.Stored.Pointer.Revisions() {
		state.Pushed = clock.Earliest(state.Pushed, revision.Created)
	}
	if stored.Audit.State == plan.Unknown {
		state.Unreadable = stored.Audit.Reason
	} else if outage := stored.Ledger.Outage; outage != nil {
		state.Unreadable = outage.Reason
	}
	return Cluster{ARN: stored.Cluster, State: Fact[ClusterState]{Value: state}}, err
}
