// Package stack reads the resources of a deployment: the CloudFormation stack's outputs, and the
// rules, topics and queues that they name.
package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// ErrAbsent means that AWS answered that the resource does not exist.
var ErrAbsent = errors.New("the resource does not exist")

// absentIf returns ErrAbsent for an API error with one of the codes, and any other error as it is.
func absentIf(err error, codes ...string) error {
	if awserr.Is(err, codes...) {
		return ErrAbsent
	}
	return err
}

// Describe returns a stack's status and outputs.
func Describe(ctx context.Context, cfg aws.Config, name string) (status string, outputs map[string]string, err error) {
	out, err := cloudformation.NewFromConfig(cfg).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if err != nil {
		return "", nil, absentIf(err, "ValidationError")
	}
	if len(out.Stacks) == 0 {
		return "", nil, ErrAbsent
	}
	outputs = map[string]string{}
	for _, output := range out.Stacks[0].Outputs {
		outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	return string(out.Stacks[0].StackStatus), outputs, nil
}

// Rule is an EventBridge rule.
type Rule struct {
	Enabled bool
	// Calls are the event names in the rule's pattern. They are nil unless the pattern has a plain list of them.
	Calls []access.Call
}

// ReadRule reads a rule of the default event bus.
func ReadRule(ctx context.Context, cfg aws.Config, name string) (Rule, error) {
	out, err := eventbridge.NewFromConfig(cfg).DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: &name})
	if err != nil {
		return Rule{}, absentIf(err, "ResourceNotFoundException")
	}
	rule := Rule{Enabled: out.State != eventtypes.RuleStateDisabled}
	var pattern struct {
		Detail struct {
			EventName []access.Call `json:"eventName"`
		} `json:"detail"`
	}
	if json.Unmarshal([]byte(aws.ToString(out.EventPattern)), &pattern) == nil {
		rule.Calls = pattern.Detail.EventName
	}
	return rule, nil
}

// Subscribers counts subscriptions to topics.
type Subscribers struct{ Confirmed, Pending int }

// Add adds the subscriptions of one topic to the counts.
func (s *Subscribers) Add(ctx context.Context, cfg aws.Config, topic string) error {
	pages := sns.NewListSubscriptionsByTopicPaginator(sns.NewFromConfig(cfg), &sns.ListSubscriptionsByTopicInput{TopicArn: &topic})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return absentIf(err, "NotFound")
		}
		for _, subscription := range page.Subscriptions {
			// In place of an ARN, SNS puts a word: PendingConfirmation, or Deleted after an unsubscribe.
			switch arn := aws.ToString(subscription.SubscriptionArn); {
			case strings.HasPrefix(arn, "arn:"):
				s.Confirmed++
			case arn == "PendingConfirmation":
				s.Pending++
			}
		}
	}
	return nil
}

// Queue is a dead-letter queue.
type Queue struct {
	ARN     string
	Waiting int
}

// ReadQueue counts the messages in a queue. An empty URL names a queue that is absent.
func ReadQueue(ctx context.Context, cfg aws.Config, url string) (Queue, error) {
	if url == "" {
		return Queue{}, ErrAbsent
	}
	// SQS hides a message while someone looks at it, so hidden messages count too.
	counts := []sqstypes.QueueAttributeName{
		sqstypes.QueueAttributeNameApproximateNumberOfMessages, sqstypes.QueueAttributeNameApproximateNumberOfMessagesNotVisible,
	}
	out, err := sqs.NewFromConfig(cfg).GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &url, AttributeNames: append(counts, sqstypes.QueueAttributeNameQueueArn),
	})
	if err != nil {
		return Queue{}, absentIf(awserr.Wrap(err, "read "+url), "QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue")
	}
	queue := Queue{ARN: out.Attributes[string(sqstypes.QueueAttributeNameQueueArn)]}
	for _, name := range counts {
		n, err := strconv.Atoi(out.Attributes[string(name)])
		if err != nil {
			return queue, fmt.Errorf("read %s of %s: %w", name, url, err)
		}
		queue.Waiting += n
	}
	return queue, nil
}
