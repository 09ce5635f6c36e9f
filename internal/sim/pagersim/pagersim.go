// Package pagersim stands in for PagerDuty's Events API v2, as its documentation describes it.
package pagersim

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
)

// Incident is what a trigger opened.
type Incident struct {
	RoutingKey, Key, Summary string
	Resolved                 bool
}

// Service is the API. The zero value is ready, and is safe for concurrent use.
type Service struct {
	mu        sync.Mutex
	incidents []Incident
}

// Incidents returns every incident, oldest first.
func (s *Service) Incidents() []Incident {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.incidents)
}

// ServeHTTP takes one event.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.Path != "/v2/enqueue" {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = s.take(body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

func (s *Service) take(body []byte) error {
	if err := Validate(body); err != nil {
		return err
	}
	var event struct {
		RoutingKey string `json:"routing_key"`
		Action     string `json:"event_action"`
		Key        string `json:"dedup_key"`
		Payload    struct{ Summary string }
	}
	if err := json.Unmarshal(body, &event); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	open := slices.IndexFunc(s.incidents, func(i Incident) bool {
		return !i.Resolved && i.RoutingKey == event.RoutingKey && i.Key == event.Key
	})
	switch {
	case event.Action == "trigger" && open < 0:
		s.incidents = append(s.incidents, Incident{RoutingKey: event.RoutingKey, Key: event.Key, Summary: event.Payload.Summary})
	case event.Action == "resolve" && open >= 0:
		s.incidents[open].Resolved = true
	}
	return nil
}
