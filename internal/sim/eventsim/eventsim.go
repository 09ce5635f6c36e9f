// Package eventsim stands in for EventBridge: the default bus of every account and region, and event patterns.
package eventsim

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"eksdrift/internal/sim/gateway"
)

const (
	maxEntries  = 10
	maxPutBytes = 1 << 20
)

// Event is an event in its envelope, as a target receives it.
type Event struct {
	Version    string          `json:"version"`
	ID         string          `json:"id"`
	DetailType string          `json:"detail-type"`
	Source     string          `json:"source"`
	Account    string          `json:"account"`
	Time       time.Time       `json:"time"`
	Region     string          `json:"region"`
	Resources  []string        `json:"resources"`
	Detail     json.RawMessage `json:"detail"`
}

// Service is the stand-in.
type Service struct {
	onPut func(Event)

	mu     sync.Mutex
	events []Event
	rules  map[string]rule // by ARN
}

// New returns buses that hand each event to onPut.
func New(onPut func(Event)) *Service { return &Service{onPut: onPut, rules: map[string]rule{}} }

// Put puts an event on the bus of its account and region.
func (s *Service) Put(e Event) {
	e.Version, e.Time = "0", e.Time.UTC().Truncate(time.Second)
	e.Resources = append([]string{}, e.Resources...)
	s.mu.Lock()
	s.events = append(s.events, e)
	s.mu.Unlock()
	s.onPut(e)
}

// Events returns what a source, such as "aws.eks" or "eksdrift", has put on any bus, oldest first.
func (s *Service) Events(source string) []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.events), func(e Event) bool { return e.Source != source })
}

type entry struct {
	Source, DetailType, Detail, EventBusName string
	Resources                                []string
	Time                                     float64
}

type entryResult struct {
	EventID      string `json:"EventId,omitempty"`
	ErrorCode    string `json:",omitempty"`
	ErrorMessage string `json:",omitempty"`
}

// Serve implements gateway.Service.
func (s *Service) Serve(c *gateway.Call) (gateway.Response, error) {
	if slices.Contains([]string{"DescribeRule", "EnableRule", "DisableRule"}, c.Action) {
		return s.serveRule(c)
	}
	if c.Action != "PutEvents" {
		return gateway.Response{}, gateway.Unsupported(c)
	}
	in, err := gateway.Decode[struct{ Entries []entry }](c)
	if err != nil {
		return gateway.Response{}, err
	}
	size := 0
	for _, e := range in.Entries {
		size += len(e.Source) + len(e.DetailType) + len(e.Detail) + len(strings.Join(e.Resources, ""))
	}
	if len(in.Entries) == 0 || len(in.Entries) > maxEntries || size >= maxPutBytes {
		return gateway.Response{}, gateway.BadRequest("ValidationException", "PutEvents takes 1 to 10 entries, under 1 MB in all.")
	}
	var out struct {
		FailedEntryCount int
		Entries          []entryResult
	}
	for i, e := range in.Entries {
		result := s.putEntry(c, e, gateway.UUID(c.RequestID+strconv.Itoa(i)))
		if result.ErrorCode != "" {
			out.FailedEntryCount++
		}
		out.Entries = append(out.Entries, result)
	}
	return gateway.JSON(out)
}

func (s *Service) putEntry(c *gateway.Call, e entry, id string) entryResult {
	switch {
	case e.Source == "" || e.DetailType == "" || e.Detail == "":
		return entryResult{ErrorCode: "InvalidArgument", ErrorMessage: "Source, DetailType and Detail are required."}
	case strings.HasPrefix(e.Source, "aws."):
		return entryResult{ErrorCode: "NotAuthorizedForSourceException", ErrorMessage: "Not authorized for the source."}
	case !json.Valid([]byte(e.Detail)) || !strings.HasPrefix(strings.TrimSpace(e.Detail), "{"):
		return entryResult{ErrorCode: "MalformedDetail", ErrorMessage: "Detail is malformed."}
	}
	at := c.Time
	if e.Time != 0 {
		at = time.Unix(int64(e.Time), 0)
	}
	// EventBridge accepts an event for a bus that does not exist, and drops it.
	if slices.Contains([]string{"", "default", c.ARN("event-bus/default")}, e.EventBusName) {
		s.Put(Event{
			ID: id, DetailType: e.DetailType, Source: e.Source, Account: c.Caller.Account(),
			Time: at, Region: c.Region, Resources: e.Resources, Detail: json.RawMessage(e.Detail),
		})
	}
	return entryResult{EventID: id}
}
