package pagersim_test

import (
	"strings"
	"testing"

	"eksdrift/internal/sim/pagersim"
)

func TestTheSchemaRefusesWhatTheDocumentationRulesOut(t *testing.T) {
	const payload = `, "payload": {"summary": "SUMMARY", "severity": "critical", "source": "prod",
		"timestamp": "2026-03-02T09:10:00Z", "custom_details": {"alert": "TEXT"}}`
	const valid = `{"routing_key": "0123456789abcdef0123456789abcdef", "event_action": "trigger", "dedup_key": "KEY"` + payload + `}`
	if err := pagersim.Validate([]byte(valid)); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ old, next string }{
		"a short routing key":       {"0123", ""},
		"an unknown action":         {"trigger", "close"},
		"a long key":                {"KEY", strings.Repeat("k", 256)},
		"a trigger without payload": {payload, ""},
		"a long summary":            {"SUMMARY", strings.Repeat("s", 1025)},
		"an unknown severity":       {"critical", "fatal"},
		"an empty source":           {"prod", ""},
		"a date for a time":         {"T09:10:00Z", ""},
		"a large event":             {"TEXT", strings.Repeat("t", 512_000)},
	} {
		if pagersim.Validate([]byte(strings.Replace(valid, c.old, c.next, 1))) == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}
