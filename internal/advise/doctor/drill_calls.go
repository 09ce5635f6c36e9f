package doctor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"eksdrift/internal/format/redact"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drill"
	"eksdrift/internal/model/journal"
)

// Field is something that intake reads from a CloudTrail record.
type Field string

// DrillCall is what became of one of a drill's calls.
type DrillCall struct {
	Call    access.Call      `json:"call"`
	Request access.RequestID `json:"requestId"`
	Arrived bool             `json:"arrived"`
	Served  bool             `json:"served"`
	// Seconds passed from the call to the event's arrival. Both times are AWS's, and CloudTrail's is in whole seconds.
	Seconds *int    `json:"seconds,omitempty"`
	Read    []Field `json:"read,omitempty"`
	Misread []Field `json:"misread,omitempty"`
	// Broken is the first hop that the event did not pass, and Problem the function's error there.
	Broken  drill.Hop `json:"brokenHop,omitempty"`
	Problem string    `json:"problem,omitempty"`
}

// awaited reports whether a function has yet to say anything of the call's event.
func (c DrillCall) awaited() bool { return c.Broken != "" && c.Problem == "" }

// Record is the event of one of a drill's calls, without its identities.
type Record struct {
	Call    access.Call     `json:"call"`
	Misread []Field         `json:"misread,omitempty"`
	Event   json.RawMessage `json:"event"`
}

// Records returns the events that arrived, in a form that can go into a public bug report.
func (f DrillFacts) Records() []Record {
	records := []Record{}
	for _, made := range f.Made {
		traces := f.tracesOf(made)
		if i := slices.IndexFunc(traces, func(t drill.Trace) bool { return t.Event != nil }); i >= 0 {
			records = append(records, Record{Call: made.Call, Misread: f.follow(made).Misread, Event: redact.JSON(traces[i].Event)})
		}
	}
	return records
}

func (f DrillFacts) calls() []DrillCall {
	calls := make([]DrillCall, len(f.Made))
	for i, made := range f.Made {
		calls[i] = f.follow(made)
	}
	return calls
}

// decided reports whether waiting longer can change nothing.
func (f DrillFacts) decided() bool { return !slices.ContainsFunc(f.calls(), DrillCall.awaited) }

// tracesOf finds a call's traces by the request id, which it also looks for in the event's text, in case intake misread the id.
func (f DrillFacts) tracesOf(made Made) []drill.Trace {
	return access.Filter(f.Traces, func(t drill.Trace) bool {
		return t.Change.Request == made.Request || bytes.Contains(t.Event, []byte(made.Request))
	})
}

// testMessage returns the id of the message that the topics took in answer to the last call, if they took one.
func (f DrillFacts) testMessage() (id journal.ID) {
	for _, t := range f.tracesOf(f.Made[len(f.Made)-1]) {
		id = cmp.Or(id, t.Message)
	}
	return id
}

func (f DrillFacts) follow(made Made) DrillCall {
	call, traces := DrillCall{Call: made.Call, Request: made.Request}, f.tracesOf(made)
	if len(traces) == 0 {
		call.Broken = drill.Intake
		return call
	}
	first := traces[0]
	call.Arrived = true
	call.Read, call.Misread = f.compare(made, first)
	if !first.Change.Time.IsZero() {
		call.Seconds = new(max(int(first.At.Sub(first.Change.Time)/time.Second), 0))
	}
	for _, t := range traces {
		call.Served = call.Served || t.From == drill.Reconcile
		if call.Broken == "" {
			call.Broken, call.Problem = t.Broken, t.Problem
		}
	}
	switch {
	case len(call.Misread) > 0 && call.Broken != drill.Record:
		call.Broken, call.Problem = drill.Record, "intake misread the "+access.Join(call.Misread)
	case call.Broken == "" && !call.Served:
		call.Broken = drill.Reconcile
	}
	return call
}

// compare sorts the fields that a call has by whether intake read them as they were sent.
func (f DrillFacts) compare(made Made, t drill.Trace) (read, misread []Field) {
	for _, field := range []struct {
		name        Field
		sent, right bool
	}{
		{"cluster", true, t.Cluster == f.Cluster},
		{"principal", true, t.Change.Principal == made.Principal},
		{"policy", made.Policy != "", t.Change.Policy == made.Policy},
		{"scope", !made.Scope.IsZero(), t.Change.Scope.Equal(made.Scope)},
		{"request id", true, t.Change.Request == made.Request},
	} {
		if !field.right {
			misread = append(misread, field.name)
		} else if field.sent {
			read = append(read, field.name)
		}
	}
	return read, misread
}
