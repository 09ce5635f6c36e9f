package sqssim

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/sim/gateway"
)

const (
	maxBodyBytes = 1 << 20
	maxBatch     = 10
	maxID        = 128
	maxEntryID   = 80
	maxDelay     = 900
)

type entry struct {
	ID              string `json:"Id"`
	MessageBody     string
	Group           string `json:"MessageGroupId"`
	DeduplicationID string `json:"MessageDeduplicationId"`
	DelaySeconds    int
}

type request struct {
	entry

	QueueURL string `json:"QueueUrl"`
	Entries  []entry

	MaxNumberOfMessages, VisibilityTimeout int
	ReceiptHandle                          string
}

type receipt struct {
	ID               string `json:"Id,omitempty"`
	MessageID        string `json:"MessageId"`
	MD5OfMessageBody string
}

type failure struct {
	ID            string `json:"Id"`
	Code, Message string
	SenderFault   bool
}

// Serve implements gateway.Service.
func (s *Service) Serve(c *gateway.Call) (gateway.Response, error) {
	if !slices.Contains([]string{"SendMessage", "SendMessageBatch", "GetQueueAttributes", "ReceiveMessage", "DeleteMessage"}, c.Action) {
		return gateway.Response{}, gateway.Unsupported(c)
	}
	in, err := gateway.Decode[request](c)
	if err != nil {
		return gateway.Response{}, err
	}
	account, name := path.Base(path.Dir(in.QueueURL)), path.Base(in.QueueURL)
	q := s.Queue(strings.Join([]string{"arn", gateway.Partition(c.Region), "sqs", c.Region, account, name}, ":"))
	switch {
	case q == nil:
		return gateway.Response{}, gateway.BadRequest("QueueDoesNotExist", "The specified queue does not exist.")
	case c.Action == "GetQueueAttributes":
		return gateway.JSON(struct{ Attributes map[string]string }{q.attributes(c.Time)})
	case c.Action == "SendMessageBatch":
		return q.sendBatch(in.Entries)
	case c.Action == "ReceiveMessage":
		return q.hand(in)
	case c.Action == "DeleteMessage":
		q.Delete(in.ReceiptHandle)
		return gateway.JSON(struct{}{})
	}
	if problem := q.check(in.entry); problem != "" {
		return gateway.Response{}, gateway.BadRequest("InvalidParameterValue", "%s", problem)
	}
	return gateway.JSON(q.accept(in.entry))
}

func (q *Queue) hand(in request) (gateway.Response, error) {
	type handed struct {
		MessageID                      string `json:"MessageId"`
		ReceiptHandle, Body, MD5OfBody string
	}
	var messages []handed
	for _, m := range q.receive(max(in.MaxNumberOfMessages, 1), cmp.Or(time.Duration(in.VisibilityTimeout)*time.Second, q.Visibility)) {
		messages = append(messages, handed{MessageID: m.ID, ReceiptHandle: m.ID, Body: m.Body, MD5OfBody: m.MD5()})
	}
	return gateway.JSON(struct{ Messages []handed }{messages})
}

func (q *Queue) sendBatch(entries []entry) (gateway.Response, error) {
	if err := checkBatch(entries); err != nil {
		return gateway.Response{}, err
	}
	successful, failed := []receipt{}, []failure{}
	for _, e := range entries {
		if problem := q.check(e); problem != "" {
			failed = append(failed, failure{ID: e.ID, Code: "InvalidParameterValue", Message: problem, SenderFault: true})
		} else {
			successful = append(successful, q.accept(e))
		}
	}
	return gateway.JSON(struct {
		Successful []receipt
		Failed     []failure
	}{successful, failed})
}

func checkBatch(entries []entry) error {
	const idCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	ids, size := map[string]bool{}, 0
	for _, e := range entries {
		if e.ID == "" || len(e.ID) > maxEntryID || strings.Trim(e.ID, idCharacters) != "" {
			return gateway.BadRequest("InvalidBatchEntryId", "An entry id is 1 to 80 letters, digits, hyphens and underscores.")
		}
		ids[e.ID] = true
		size += len(e.MessageBody)
	}
	switch {
	case len(entries) == 0:
		return gateway.BadRequest("EmptyBatchRequest", "The batch has no entries.")
	case len(entries) > maxBatch:
		return gateway.BadRequest("TooManyEntriesInBatchRequest", "A batch holds at most 10 entries.")
	case len(ids) < len(entries):
		return gateway.BadRequest("BatchEntryIdsNotDistinct", "Two entries have the same id.")
	case size > maxBodyBytes:
		return gateway.BadRequest("BatchRequestTooLong", "A batch holds at most 1 MiB.")
	}
	return nil
}

// check says what is wrong with a message, if anything.
func (q *Queue) check(e entry) string {
	switch {
	case e.MessageBody == "" || len(e.MessageBody) > maxBodyBytes:
		return "The message body must be 1 byte to 1 MiB long."
	case e.DelaySeconds < 0 || e.DelaySeconds > maxDelay || q.FIFO && e.DelaySeconds != 0:
		return "DelaySeconds is at most 900, and not valid for a FIFO queue."
	case q.FIFO && (!validID(e.Group) || !validID(e.DeduplicationID)):
		return "MessageGroupId and MessageDeduplicationId must be 1 to 128 letters, digits and punctuation marks."
	case !q.FIFO && e.DeduplicationID != "":
		return "MessageDeduplicationId is valid only for a FIFO queue."
	}
	return ""
}

func validID(id string) bool {
	return id != "" && len(id) <= maxID && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })
}

func (q *Queue) accept(e entry) receipt {
	m := Message{Body: e.MessageBody, Group: e.Group, DeduplicationID: e.DeduplicationID}
	return receipt{ID: e.ID, MessageID: q.send(m, time.Duration(e.DelaySeconds)*time.Second), MD5OfMessageBody: m.MD5()}
}

func (q *Queue) attributes(now time.Time) map[string]string {
	messages, hidden := q.Messages(), 0
	for _, m := range messages {
		if m.visibleAt.After(now) {
			hidden++
		}
	}
	return map[string]string{
		"QueueArn":                              q.ARN,
		"VisibilityTimeout":                     strconv.Itoa(int(q.Visibility.Seconds())),
		"ApproximateNumberOfMessages":           strconv.Itoa(len(messages) - hidden),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(hidden),
	}
}
