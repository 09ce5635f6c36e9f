package queue

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"eksdrift/internal/aws/awserr"
)

const (
	lettersAtOnce = 10
	// hiddenSeconds is short, since the alarm on a dead-letter queue counts only the messages that are not hidden.
	hiddenSeconds = 10
)

// Letter is a message in a dead-letter queue.
type Letter struct {
	ID, Body string
	receipt  *string
}

// Letters returns a few of the queue's messages, and hides them for some seconds.
func (q *Queue) Letters(ctx context.Context) ([]Letter, error) {
	out, err := q.api.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &q.url, MaxNumberOfMessages: lettersAtOnce, VisibilityTimeout: hiddenSeconds,
	})
	if err != nil {
		return nil, awserr.Wrap(err, "read the dead-letter queue")
	}
	letters := make([]Letter, len(out.Messages))
	for i, m := range out.Messages {
		letters[i] = Letter{ID: aws.ToString(m.MessageId), Body: aws.ToString(m.Body), receipt: m.ReceiptHandle}
	}
	return letters, nil
}

// Delete takes a message out of the queue.
func (q *Queue) Delete(ctx context.Context, letter Letter) error {
	_, err := q.api.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &q.url, ReceiptHandle: letter.receipt})
	return awserr.Wrap(err, "delete a dead letter")
}
