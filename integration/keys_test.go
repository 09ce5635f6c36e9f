//go:build integration

package integration

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// These functions ask moto which key encrypts each resource. One without a key gives an empty string.

func tableKey(t *testing.T, m moto, table string) string {
	t.Helper()
	described, err := dynamodb.NewFromConfig(m.config).DescribeTable(t.Context(), &dynamodb.DescribeTableInput{TableName: &table})
	check(t, err)
	if described.Table.SSEDescription == nil {
		return ""
	}
	return aws.ToString(described.Table.SSEDescription.KMSMasterKeyArn)
}

func queueKeys(t *testing.T, m moto) (keys []string) {
	t.Helper()
	api := sqs.NewFromConfig(m.config)
	listed, err := api.ListQueues(t.Context(), &sqs.ListQueuesInput{})
	check(t, err)
	for _, url := range listed.QueueUrls {
		got, err := api.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
			QueueUrl: &url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
		})
		check(t, err)
		keys = append(keys, got.Attributes["KmsMasterKeyId"])
	}
	return keys
}

func topicKeys(t *testing.T, m moto) (keys []string) {
	t.Helper()
	api := sns.NewFromConfig(m.config)
	listed, err := api.ListTopics(t.Context(), &sns.ListTopicsInput{})
	check(t, err)
	for _, topic := range listed.Topics {
		got, err := api.GetTopicAttributes(t.Context(), &sns.GetTopicAttributesInput{TopicArn: topic.TopicArn})
		check(t, err)
		keys = append(keys, got.Attributes["KmsMasterKeyId"])
	}
	return keys
}

func logGroupKeys(t *testing.T, m moto) []string {
	t.Helper()
	return decode[[]string](t, awsCLI(t, m.env).run(t, "logs", "describe-log-groups", "--query", "logGroups[].not_null(kmsKeyId, '')"))
}
