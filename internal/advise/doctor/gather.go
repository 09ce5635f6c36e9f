package doctor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/aws/notify"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/format/message"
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
	stack, name := f.Deployed.Value, f.table()
	var group sync.WaitGroup
	group.Go(func() {
		caller, err := iam.WhoAmI(ctx, g.AWS)
		f.Account = factOf(caller.Account, err)
		if g.TestAlert {
			f.TestAlert = new(g.sendTestAlert(ctx, stack.Topics, caller.ARN))
		}
	})
	group.Go(func() { f.Trails = g.trails(ctx) })
	if stack.usable() {
		group.Go(func() { f.RuleEnabled = g.ruleEnabled(ctx, stack.Rule) })
		group.Go(func() { f.Subscribers = g.subscribers(ctx, stack.Topics) })
		group.Go(func() {
			f.DeadLetters = map[Function]Fact[Queue]{}
			for _, function := range functions() {
				f.DeadLetters[function] = g.queue(ctx, stack.DeadLetterURLs[function])
			}
		})
	}
	if name != "" {
		store := table.New(g.AWS, name, g.Clock)
		if f.Settings, f.Clusters = readTable(ctx, store); f.Settings.known() {
			f.Listings = factOf(store.Listings(ctx))
		}
	}
	group.Wait()
	return f
}

// factOf takes an error with one of the absent codes for an answer.
func factOf[T any](value T, err error, absent ...string) Fact[T] {
	if awserr.Is(err, absent...) {
		return Fact[T]{Absent: true}
	}
	return Fact[T]{Value: value, Err: err, Denied: awserr.Denied(err)}
}

func (g Gatherer) stack(ctx context.Context) Fact[Stack] {
	out, err := cloudformation.NewFromConfig(g.AWS).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &g.Target.Stack})
	if err != nil {
		return factOf(Stack{}, awserr.Wrap(err, "describe the stack"), "ValidationError")
	}
	if len(out.Stacks) == 0 {
		return Fact[Stack]{Absent: true}
	}
	outputs := map[string]string{}
	for _, output := range out.Stacks[0].Outputs {
		outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	stack := Stack{
		Status: string(out.Stacks[0].StackStatus), Table: outputs["TableName"],
		Topics: notify.Topics{notify.Alerts: outputs["AlertTopicArn"], notify.Pager: outputs["PagerTopicArn"], notify.Chat: outputs["ChatTopicArn"]},
		Rule:   outputs["RuleName"], MaxMode: desired.Mode(outputs["MaxMode"]), DeadLetterURLs: map[Function]string{},
	}
	for _, function := range functions() {
		stack.DeadLetterURLs[function] = outputs[string(function)+"DeadLetterQueueUrl"]
	}
	return Fact[Stack]{Value: stack}
}

func (g Gatherer) ruleEnabled(ctx context.Context, name string) Fact[bool] {
	out, err := eventbridge.NewFromConfig(g.AWS).DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: &name})
	return factOf(err == nil && out.State != eventtypes.RuleStateDisabled, awserr.Wrap(err, "describe the rule"), "ResourceNotFoundException")
}

func (g Gatherer) subscribers(ctx context.Context, topics notify.Topics) Fact[Subscribers] {
	var found Subscribers
	for _, channel := range notify.Channels() {
		if topics[channel] == "" {
			continue
		}
		if err := g.countSubscribers(ctx, topics[channel], &found); err != nil {
			return factOf(found, err, "NotFound")
		}
	}
	return Fact[Subscribers]{Value: found}
}

func (g Gatherer) countSubscribers(ctx context.Context, topic string, found *Subscribers) error {
	pages := sns.NewListSubscriptionsByTopicPaginator(sns.NewFromConfig(g.AWS), &sns.ListSubscriptionsByTopicInput{TopicArn: &topic})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return awserr.Wrap(err, "list the topic's subscriptions")
		}
		for _, subscription := range page.Subscriptions {
			// In place of an ARN, SNS puts a word: PendingConfirmation, or Deleted after an unsubscribe.
			switch arn := aws.ToString(subscription.SubscriptionArn); {
			case strings.HasPrefix(arn, "arn:"):
				found.Confirmed++
			case arn == "PendingConfirmation":
				found.Pending++
			}
		}
	}
	return nil
}

func (g Gatherer) queue(ctx context.Context, url string) Fact[Queue] {
	if url == "" {
		return Fact[Queue]{Absent: true}
	}
	// A message that someone is looking at is hidden, and still waits.
	counts := []sqstypes.QueueAttributeName{
		sqstypes.QueueAttributeNameApproximateNumberOfMessages, sqstypes.QueueAttributeNameApproximateNumberOfMessagesNotVisible,
	}
	out, err := sqs.NewFromConfig(g.AWS).GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &url, AttributeNames: append(counts, sqstypes.QueueAttributeNameQueueArn),
	})
	if err != nil {
		return factOf(Queue{}, awserr.Wrap(err, "read "+url), "QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue")
	}
	queue := Queue{ARN: out.Attributes[string(sqstypes.QueueAttributeNameQueueArn)]}
	for _, name := range counts {
		n, err := strconv.Atoi(out.Attributes[string(name)])
		if err != nil {
			return factOf(queue, fmt.Errorf("read %s of %s: %w", name, url, err))
		}
		queue.Waiting += n
	}
	return Fact[Queue]{Value: queue}
}

func (g Gatherer) sendTestAlert(ctx context.Context, topics notify.Topics, person string) Fact[journal.ID] {
	if topics[notify.Alerts] == "" {
		return Fact[journal.ID]{Err: errors.New("none was sent, since no stack names a topic")}
	}
	now := g.Clock.Now()
	message := message.OfOrder(message.Test, drift.Info, journal.Record{
		ID: journal.NewID(now), Time: now, By: person, Summary: "a test alert; nothing needs doing",
		Details: []string{fmt.Sprintf("Alerts of stack %s in %s reach you.", g.Target.Stack, g.Target.Region)},
	})
	return factOf(message.ID, notify.NewSender(g.AWS, topics, "").Publish(ctx, &notify.Delivery{Message: message}))
}
