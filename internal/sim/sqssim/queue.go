// Package sqssim stands in for SQS. Functions call it over HTTP, and the sandbox receives from Go as Lambda's poller would.
package sqssim

import (
	"crypto/md5"
	"encoding/hex"
	"slices"
	"strconv"
	"sync"
	"time"

	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/gateway"
)

const deduplicationWindow = 5 * time.Minute

// Config describes a queue.
type Config struct {
	ARN        string
	FIFO       bool
	Visibility time.Duration
	// DeadLetters is the ARN of the queue that takes a message once it has been received MaxReceives times.
	DeadLetters string
	MaxReceives int
}

// Message is a message in a queue.
type Message struct {
	ID, Body               string
	Group, DeduplicationID string
	Sent                   time.Time
	Receives               int

	visibleAt time.Time
}

// MD5 is the checksum of the body.
func (m Message) MD5() string {
	sum := md5.Sum([]byte(m.Body))
	return hex.EncodeToString(sum[:])
}

// Service is the stand-in.
type Service struct {
	clock clock.Clock

	mu     sync.Mutex
	queues map[string]*Queue
	sent   int
}

// Queue is one queue.
type Queue struct {
	Config

	service  *Service
	messages []Message
	accepted map[string]Message // by deduplication id
}

// New returns an SQS with no queues.
func New(c clock.Clock) *Service { return &Service{clock: c, queues: map[string]*Queue{}} }

// CreateQueue makes a queue.
func (s *Service) CreateQueue(config Config) *Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues[config.ARN] = &Queue{Config: config, service: s, accepted: map[string]Message{}}
	return s.queues[config.ARN]
}

// Queue returns the queue with this ARN, or nil.
func (s *Service) Queue(arn string) *Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queues[arn]
}

// Send adds a message, unchecked, and returns its id. A FIFO queue drops a deduplication id that it has seen in
// the last five minutes, even if that message is gone.
func (q *Queue) Send(m Message) string { return q.send(m, 0) }

func (q *Queue) send(m Message, delay time.Duration) string {
	s := q.service
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.clock.Now()
	if first, ok := q.accepted[m.DeduplicationID]; ok && now.Sub(first.Sent) < deduplicationWindow {
		return first.ID
	}
	s.sent++
	m.ID, m.Sent, m.visibleAt = gateway.UUID("message "+strconv.Itoa(s.sent)), now, now.Add(delay)
	if q.FIFO && m.DeduplicationID != "" {
		q.accepted[m.DeduplicationID] = Message{ID: m.ID, Sent: now}
	}
	q.messages = append(q.messages, m)
	return m.ID
}

// Receive returns up to limit messages and hides them for the visibility timeout. In a FIFO queue, a hidden
// message holds back the rest of its group.
func (q *Queue) Receive(limit int) []Message { return q.receive(limit, q.Visibility) }

func (q *Queue) receive(limit int, hidden time.Duration) []Message {
	q.service.mu.Lock()
	defer q.service.mu.Unlock()
	now := q.service.clock.Now()
	q.redrive(now)
	var batch []Message
	blocked := map[string]bool{}
	for i := 0; i < len(q.messages) && len(batch) < limit; i++ {
		m := &q.messages[i]
		if m.visibleAt.After(now) {
			blocked[m.Group] = q.FIFO
		} else if !blocked[m.Group] {
			m.Receives++
			m.visibleAt = now.Add(hidden)
			batch = append(batch, *m)
		}
	}
	return batch
}

func (q *Queue) redrive(now time.Time) {
	dead := q.service.queues[q.DeadLetters]
	if dead == nil {
		return
	}
	q.messages = slices.DeleteFunc(q.messages, func(m Message) bool {
		spent := m.Receives >= q.MaxReceives && !m.visibleAt.After(now)
		if spent {
			dead.messages = append(dead.messages, m)
		}
		return spent
	})
}

// Delete acknowledges a message.
func (q *Queue) Delete(id string) {
	q.service.mu.Lock()
	defer q.service.mu.Unlock()
	q.messages = slices.DeleteFunc(q.messages, func(m Message) bool { return m.ID == id })
}

// Messages returns what the queue holds, hidden or not, oldest first.
func (q *Queue) Messages() []Message {
	q.service.mu.Lock()
	defer q.service.mu.Unlock()
	return slices.Clone(q.messages)
}
