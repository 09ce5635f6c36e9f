// Package pagerduty turns the pager topic's messages into events of PagerDuty's Events API v2.
package pagerduty

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/format/message"
)

// Events returns what one message of the pager topic means for PagerDuty, in the order in which to send it. Most
// messages mean nothing. A repeat of a message gives the same events, unless it is an alarm's OK that has grown old.
func Events(body []byte, now time.Time) ([]Event, error) {
	var envelope struct {
		Version   string `json:"version"`
		AlarmName string `json:"AlarmName"`
	}
	if err := json.Unmarshal(body, &envelope); err != nil {
		return nil, fmt.Errorf("it is not the JSON of an alert or an alarm; publish nothing else to the pager topic: %w", err)
	}
	switch {
	case envelope.AlarmName != "":
		return readAlarm(body, now)
	case envelope.Version == "":
		return nil, errors.New("it has neither version nor AlarmName; publish only alerts and alarms to the pager topic, with raw delivery on")
	case envelope.Version != message.Version:
		return nil, fmt.Errorf("it is an alert of version %.20q; deploy the pagerduty function of the hub's release", envelope.Version)
	}
	var m message.Message
	if err := json.Unmarshal(body, &m); err != nil {
		return nil, fmt.Errorf("it is not an alert as eksdrift writes one; deploy the pagerduty function of the hub's release: %w", err)
	}
	if m.ID == "" || slices.ContainsFunc(m.Findings, func(item message.Item) bool { return item.ID == "" }) {
		return nil, errors.New("it lacks an id, so it is not from eksdrift; publish only alerts and alarms to the pager topic")
	}
	return ofAlert(m), nil
}
