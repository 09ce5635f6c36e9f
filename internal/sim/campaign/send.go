package campaign

import (
	"encoding/json"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/gateway"
)

// send is a message that SNS has taken.
type send struct {
	message.Message
	// blamed holds the message's findings, and body its JSON.
	blamed []blamedItem
	body   string
	at     time.Time
	by     *session
}

// blamedItem is a finding with everyone whom it names.
type blamedItem struct {
	message.Item
	Everyone []drift.Cause `json:"causes"`
}

// changes returns the calls that a finding blames.
func (item blamedItem) changes() []*access.Change {
	var changes []*access.Change
	for _, cause := range append(slices.Clone(item.Everyone), item.Cause) {
		if cause.Change != nil {
			changes = append(changes, cause.Change)
		}
	}
	return changes
}

func (item blamedItem) names(actor string) bool {
	return slices.ContainsFunc(item.changes(), func(change *access.Change) bool { return change.Actor.ARN == actor })
}

// pages reports whether a finding wakes on-call.
func (item blamedItem) pages() bool {
	return item.Severity == drift.Critical && item.Status != alert.Resolved
}

func (w *world) parseMessage(body []byte) send {
	sent := send{body: string(body)}
	var findings struct{ Findings []blamedItem }
	w.must(json.Unmarshal(body, &sent.Message))
	w.must(json.Unmarshal(body, &findings))
	sent.blamed = findings.Findings
	return sent
}

// noteSend checks that a message is repeated only after a fault.
func (w *world) noteSend(s *session, call *gateway.Call) {
	var variants struct{ Default string }
	w.must(json.Unmarshal([]byte(call.Params.Get("Message")), &variants))
	sent := w.parseMessage([]byte(variants.Default))
	sent.at, sent.by = call.Time, s
	w.say("  #%d tells %s (%s) of %s: %s", s.number, sent.Type, sent.Severity, sent.Cluster.Name(), sent.Title)
	for _, item := range sent.blamed {
		var actors []string
		for _, change := range item.changes() {
			actors = append(actors, change.Actor.Principal.Name())
		}
		w.say("    %s %s %s %s %s %s (%s) by %v %v: %s", item.ID, item.Status, item.Severity, item.Kind,
			item.Principal.Name(), item.Policy.Name(), item.Guard, access.Set(actors), item.Done, item.Reason)
	}
	for _, earlier := range slices.Backward(w.log.sends) {
		if earlier.ID == sent.ID {
			// A fault in either sender may have kept the first send's success from being stored in time.
			w.require(NoAlertLost, earlier.by.faults+s.faults > 0, "%q was sent again after a confirmed send", sent.Title)
			break
		}
	}
	w.log.sends = append(w.log.sends, sent)
	for _, c := range w.clusters {
		c.dropPagedGains()
	}
}
