package table_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/control"
)

func TestAnAcceptanceKeepsItsTimeWhenTheFirstReleaseRewritesTheControls(t *testing.T) {
	f, dev := newFixture(t), principal("dev")
	var controls control.Controls
	until := f.clock.Now().Add(time.Hour)
	controls.Accept(dev, control.Override{Signature: control.Signature{By: "oncall", At: f.clock.Now()}, Until: until})
	f.commit(prod, func(tx *table.Tx) { tx.SetControls(controls) })
	asReleased := func(old, next string) time.Time {
		f.rewrite("STATE#controls", func(item rawItem) {
			if text(item, "sk") == "STATE#controls" {
				item["json"] = &types.AttributeValueMemberS{Value: regexp.MustCompile(old).ReplaceAllString(text(item, "json"), next)}
			}
		})
		return f.load(prod).Controls.Overrides[dev].Until
	}
	equal(t, "the time after a rewrite", asReleased(`,"until":"[^"]+"`, ""), until)
	equal(t, "the time of a later acceptance", asReleased(`"at":"[^"]+"`, `"at":"2027-01-01T00:00:00Z"`), time.Time{})

	f.commit(prod, func(tx *table.Tx) { tx.SetControls(control.Controls{}) })
	items, _ := f.items()
	equal(t, "items once nothing is accepted", len(items), 1)
}
