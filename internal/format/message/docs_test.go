package message_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/format/message"
)

func TestTheDocumentedJSONIsTheDocumentedEmail(t *testing.T) {
	page, err := os.ReadFile("../../../docs/alerts.md")
	if err != nil {
		t.Fatal(err)
	}
	firstBlock := func(language string) string {
		_, rest, _ := strings.Cut(string(page), "```"+language+"\n")
		block, _, _ := strings.Cut(rest, "```")
		return block
	}
	var shown message.Message
	decoder := json.NewDecoder(strings.NewReader(firstBlock("json")))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&shown); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(firstBlock("text"), shown.Text()); diff != "" || shown.Version != message.Version {
		t.Errorf("docs/alerts.md shows version %s; -its email +the real one:\n%s", shown.Version, diff)
	}
}
