package queue

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"eksdrift/internal/aws/awserr"
)

// Queue is the repair queue or the audit queue.
type Queue struct {
	api *sqs.Client
	url string
}

// New returns the queue at a URL.
func New(cfg aws.Config, url string) *Queue { return &Queue{api: sqs.NewFromConfig(cfg), url: url} }

// Send queues a request. On a FIFO queue each cluster is a group, and deduplicationID tells a repeat
// from a new request. That id must name the event or the due item and never the principal: SQS drops
// repeats for five minutes, in which a repaired edit can well be made again.
func (q *Queue) Send(ctx context.Context, request Request, deduplicationID string) error {
	body, err := json.Marshal(envelope{Version: version, Request: request})
	if err != nil {
		return fmt.Errorf("encode the request for %s: %w", request.Cluster, err)
	}
	input := &sqs.SendMessageInput{QueueUrl: &q.url, MessageBody: aws.String(string(body))}
	if strings.HasSuffix(q.url, ".fifo") {
		input.MessageGroupId, input.MessageDeduplicationId = fit(string(request.Cluster)), fit(string(request.Cluster)+" "+deduplicationID)
	}
	_, err = q.api.SendMessage(ctx, input)
	return awserr.Wrap(err, fmt.Sprintf("queue a request for %s", request.Cluster))
}

// fit makes an id of SQS's length and alphabet from any text.
func fit(s string) *string { return aws.String(fmt.Sprintf("%x", sha256.Sum256([]byte(s)))) }
