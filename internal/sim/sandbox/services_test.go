package sandbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"eksdrift/internal/sim/sandbox"
)

func TestTheTableHasTheTemplatesIndex(t *testing.T) {
	s := start(t, sandbox.Options{Scope: sandbox.TableOnly})
	client := dynamodb.NewFromConfig(s.Config(s.Operator))
	v := &dynamotypes.AttributeValueMemberS{Value: "v"}
	put := &dynamodb.PutItemInput{
		TableName: &s.Table, ConditionExpression: new("attribute_not_exists(pk)"),
		Item: map[string]dynamotypes.AttributeValue{"pk": v, "sk": v, "gpk": v, "gsk": v},
	}
	ok(t, errorOf(client.PutItem(t.Context(), put)))
	equal(t, code(errorOf(client.PutItem(t.Context(), put))), "ConditionalCheckFailedException")
	out, err := client.Query(t.Context(), &dynamodb.QueryInput{
		TableName: &s.Table, IndexName: new("index"), KeyConditionExpression: new("gpk = :v"),
		ExpressionAttributeValues: map[string]dynamotypes.AttributeValue{":v": v},
	})
	ok(t, err)
	equal(t, len(out.Items), 1)
}

func TestOnlyAWholeStackIsDescribed(t *testing.T) {
	describe := func(scope sandbox.Scope) (*cloudformation.DescribeStacksOutput, error) {
		s := start(t, sandbox.Options{Scope: scope})
		return cloudformation.NewFromConfig(s.Config(s.Operator)).DescribeStacks(t.Context(),
			&cloudformation.DescribeStacksInput{StackName: new("eksdrift")})
	}
	equal(t, code(errorOf(describe(sandbox.TableOnly))), "ValidationError")
	out, err := describe(sandbox.WholeStack)
	ok(t, err)
	outputs := map[string]string{}
	for _, o := range out.Stacks[0].Outputs {
		outputs[*o.OutputKey] = *o.OutputValue
	}
	equal(t, []string{outputs["TableName"], outputs["MaxMode"]}, []string{"eksdrift-Table", "alert"})
}

func TestSQSJudgesEachMessageOfABatch(t *testing.T) {
	s := start(t, sandbox.Options{})
	client, url := sqs.NewFromConfig(s.Config(s.Operator)), new(s.Stack.Outputs["RepairQueueUrl"])
	entry := func(id, group, deduplication string) sqstypes.SendMessageBatchRequestEntry {
		return sqstypes.SendMessageBatchRequestEntry{
			Id: &id, MessageBody: new("é"), MessageGroupId: &group, MessageDeduplicationId: &deduplication,
		}
	}
	out, err := client.SendMessageBatch(t.Context(),
		&sqs.SendMessageBatchInput{QueueUrl: url, Entries: []sqstypes.SendMessageBatchRequestEntry{
			entry("first", "g", "1"), entry("repeat", "g", "1"), entry("long", strings.Repeat("g", 129), "2"), entry("space", "g", "a b"),
		}})
	ok(t, err)
	equal(t, []int{len(out.Successful), len(out.Failed)}, []int{2, 2})
	queue, err := client.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: url})
	ok(t, err)
	equal(t, queue.Attributes["ApproximateNumberOfMessages"], "1")
	equal(t, code(errorOf(client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: url, MessageBody: new("no group")}))),
		"InvalidParameterValue")
}

func TestSNSKeepsOnlyWhatIsWithinItsLimits(t *testing.T) {
	s := start(t, sandbox.Options{})
	publish := func(in sns.PublishInput) error {
		in.TopicArn = new(s.Stack.Outputs["AlertTopicArn"])
		return errorOf(sns.NewFromConfig(s.Config(s.Operator)).Publish(t.Context(), &in))
	}
	for name, in := range map[string]sns.PublishInput{
		"long subject": {Message: new("m"), Subject: new(strings.Repeat("s", 100))},
		"line break":   {Message: new("m"), Subject: new("a\nb")},
		"long message": {Message: new(strings.Repeat("m", 256<<10+1))},
		"no default":   {Message: new(`{"email":"m"}`), MessageStructure: new("json")},
	} {
		if got := code(publish(in)); got != "InvalidParameter" {
			t.Errorf("%s: got %q, want InvalidParameter", name, got)
		}
	}
	ok(t, publish(sns.PublishInput{
		Message: new(`{"default":"text","sqs":"data"}`), MessageStructure: new("json"),
		MessageAttributes: map[string]snstypes.MessageAttributeValue{"severity": {DataType: new("String"), StringValue: new("info")}},
	}))
	equal(t, len(s.SNS.Messages()), 1)
	m := s.SNS.Messages()[0]
	equal(t, []string{m.For("email"), m.For("sqs"), m.Attributes["severity"]}, []string{"text", "data", ""})
}

func TestPutEventsFailsEntryByEntry(t *testing.T) {
	s := start(t, sandbox.Options{})
	out, err := eventbridge.NewFromConfig(s.Config(s.Operator)).PutEvents(t.Context(),
		&eventbridge.PutEventsInput{Entries: []eventtypes.PutEventsRequestEntry{
			{Source: new("eksdrift"), DetailType: new("Outcome"), Detail: new(`{"a":1}`), EventBusName: new("default"), Time: new(s.Clock.Now())},
			{Source: new("eksdrift"), DetailType: new("Outcome"), Detail: new(`{`)},
		}})
	ok(t, err)
	equal(t, out.FailedEntryCount, 1)
	equal(t, string(s.Bus.Events("eksdrift")[0].Detail), `{"a":1}`)
	equal(t, len(s.TakeEvents()), 0)
}

func TestAnAssumedRoleSeesItsOwnAccountsIAM(t *testing.T) {
	s, ctx := start(t, sandbox.Options{Scope: sandbox.NoStack}), t.Context()
	const member = "arn:aws:iam::444455556666:"
	assume := func(role string) aws.Config {
		config := s.Config(s.Operator)
		config.Credentials = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(config), member+"role/"+role)
		return config
	}
	for i := range 150 {
		s.IAM.Ensure(fmt.Sprint(member, "role/team/r", i))
	}
	user := s.IAM.Create(member + "user/auditor")
	equal(t, code(errorOf(sts.NewFromConfig(assume("absent")).GetCallerIdentity(ctx, nil))), "AccessDenied")

	client, listed := iam.NewFromConfig(assume("team/r0")), 0
	for pages := iam.NewListRolesPaginator(client, &iam.ListRolesInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		ok(t, err)
		listed += len(page.Roles)
	}
	equal(t, listed, 150)
	role, err := client.GetRole(ctx, &iam.GetRoleInput{RoleName: new("R7")})
	ok(t, err)
	equal(t, []string{*role.Role.Path, *role.Role.Arn}, []string{"/team/", member + "role/team/r7"})
	found, err := client.GetUser(ctx, &iam.GetUserInput{UserName: new("auditor")})
	ok(t, err)
	equal(t, *found.User.UserId, user.ID)
	equal(t, found.User.CreateDate.Unix(), user.Created.Unix())

	s.IAM.Delete(user.ARN)
	equal(t, code(errorOf(client.GetUser(ctx, &iam.GetUserInput{UserName: new("auditor")}))), "NoSuchEntity")
}
