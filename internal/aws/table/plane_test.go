package table_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
)

// newerItems lists the kinds of item that the first release would refuse.
func (f *fixture) newerItems() (kinds []string) {
	items, _ := f.items()
	for _, item := range items {
		if item["format"].(*types.AttributeValueMemberN).Value != "1" {
			kind, _, _ := strings.Cut(text(item, "sk"), "#")
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func TestOnlyADocumentWithAControlPlaneHasTheNewerFormat(t *testing.T) {
	for name, plane := range map[string]access.ControlPlane{
		"no log":      {Logging: []access.LogType{}},
		"no provider": {Providers: []access.Provider{}},
		"the rest": {
			Endpoint: access.EndpointSpec{Public: new(true), Private: new(false), Blocks: access.Internet()}, DeletionProtection: new(false),
			Providers: []access.Provider{{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, doc := newFixture(t), document("platform", 1, 0)
			check(t, f.push(f.load(prod), doc))
			equal(t, "newer items", f.newerItems(), nil)
			doc.ControlPlane = plane
			check(t, f.push(f.load(prod), doc))
			equal(t, "newer items", f.newerItems(), []string{"DOCUMENT"})
			if got := f.load(prod).Stored.Documents[0]; !reflect.DeepEqual(got, doc) {
				t.Errorf("got %#v, want %#v", got, doc)
			}
		})
	}
}

func TestAnOlderStackGetsNoControlPlane(t *testing.T) {
	f, doc := newFixture(t), document("platform", 1, 0)
	under := func(format int) *table.State {
		state := f.load(prod)
		state.Stack.Settings.Heartbeat, state.Stack.Settings.Format = f.clock.Now(), format
		return state
	}
	check(t, f.push(under(0), doc))
	doc.ControlPlane.DeletionProtection = new(true)
	wantError(t, f.push(under(0), doc), table.ErrOlderStack)
	equal(t, "newer items", f.newerItems(), nil)
	check(t, f.push(under(table.Format), doc))
}
