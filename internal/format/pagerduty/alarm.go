package pagerduty

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// alarmTime is how CloudWatch writes a time, which is not as RFC 3339 does.
const alarmTime = "2006-01-02T15:04:05-0700"

// okIsNewsFor is less than the queue takes to bring a message again. By then the alarm may be firing anew, under the same key,
// so a later OK leaves the incident to a person.
const okIsNewsFor = 5 * time.Minute

// alarm is a CloudWatch alarm's change of state.
type alarm struct {
	Name        string `json:"AlarmName"`
	ARN         string `json:"AlarmArn"`
	Description string `json:"AlarmDescription"`
	Account     string `json:"AWSAccountId"`
	State       string `json:"NewStateValue"`
	Reason      string `json:"NewStateReason"`
	Time        string `json:"StateChangeTime"`
}

func readAlarm(body []byte, now time.Time) ([]Event, error) {
	const fix = "publish only alerts and CloudWatch's own alarms to the pager topic"
	var a alarm
	if err := json.Unmarshal(body, &a); err != nil {
		return nil, fmt.Errorf("it is not an alarm as CloudWatch writes one; %s: %w", fix, err)
	}
	// An alarm's ARN can be longer than a key may be.
	key := "alarm-" + access.Fingerprint(a.source())
	switch a.State {
	case "ALARM":
		return []Event{trigger(key, a.payload())}, nil
	case "OK":
		if now.Sub(a.changed()) > okIsNewsFor {
			return nil, nil
		}
		return []Event{resolve(key)}, nil
	case "INSUFFICIENT_DATA":
		return nil, nil
	}
	return nil, fmt.Errorf("the alarm %.255q has the unknown state %.20q; %s", a.Name, a.State, fix)
}

func (a alarm) source() string { return cmp.Or(a.ARN, a.Name) }

// changed is zero if the alarm has no time. PagerDuty then takes that of the event's arrival.
func (a alarm) changed() time.Time {
	changed, _ := time.Parse(alarmTime, a.Time)
	return changed.UTC()
}

func (a alarm) payload() Payload {
	return Payload{
		Summary: "[eksdrift] " + cmp.Or(a.Description, a.Name), Source: a.source(), Timestamp: a.changed(),
		Component: a.Name, Group: a.Account, Class: "alarm",
		Details: Details{
			Text: plain.Text(a.Name) + "\n" + plain.Text(a.Reason) + "\n",
			Next: []message.Command{{Purpose: "Check the stack", Command: "eksdrift doctor"}},
		},
	}
}
