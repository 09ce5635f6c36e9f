package intake_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/eventsim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// deliver starts a stack, and passes an event through the template's rule.
func deliver(t *testing.T, payload []byte) *rig.Rig {
	t.Helper()
	r, err := rig.New(t.Context(), sandbox.Options{InMemory: true})
	ok(t, err)
	t.Cleanup(func() { ok(t, r.Close()) })
	var event eventsim.Event
	ok(t, json.Unmarshal(payload, &event))
	ok(t, r.Deliver(t.Context(), event))
	return r
}

func TestEveryWatchedCallPassesTheRuleAndReachesTheQueue(t *testing.T) {
	byCall := map[access.Call][]byte{}
	for name, event := range samples(t) {
		byCall[access.Call(strings.ReplaceAll(name, "-", ""))] = event
	}
	for _, call := range access.Calls() {
		t.Run(string(call), func(t *testing.T) {
			queued := deliver(t, byCall[access.Call(strings.ToLower(string(call)))]).Queue("RepairQueue").Messages()
			if len(queued) != 1 || !strings.Contains(queued[0].Body, string(call)) {
				t.Errorf("got %d requests, want one; does the rule in template.yaml name %s?", len(queued), call)
			}
		})
	}
}

func TestTheStackKnowsItsOwnRole(t *testing.T) {
	if r := deliver(t, samples(t)["own-call"]); len(r.Queue("RepairQueue").Messages()) > 0 || len(r.Failures()) > 0 {
		t.Error("the event was not dropped")
	}
}

func TestAMalformedEventIsKeptAsADeadLetterAndChangesNothing(t *testing.T) {
	r := deliver(t, samples(t)["malformed"])
	// Time passes without the schedule, whose heartbeat is a write.
	for range 3 {
		ok(t, r.Clock.Sleep(t.Context(), 2*time.Minute))
		ok(t, r.Settle(t.Context()))
	}
	dead := r.DeadLetters()["IntakeDeadLetterQueue"]
	if len(dead) != 1 || !strings.Contains(dead[0].Body, `"eventName":"DeleteAccessEntry"`) {
		t.Errorf("got the dead letters %v, want the event", dead)
	}
	if calls := r.Gateway.Count(gateway.Tally{}); calls > 0 {
		t.Errorf("got the calls %v, want none to the table or anything else", r.Gateway.Counts())
	}
}
