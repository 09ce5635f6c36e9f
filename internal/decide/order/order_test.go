package order_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/decide/order"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/unit"
)

func TestAnOrderChangesNothingThatItIsGiven(t *testing.T) {
	const contractor access.Principal = "arn:aws:iam::111122223333:role/contractor"
	asJSON := func(values ...any) string {
		text, err := json.Marshal(values)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	for name, o := range map[string]order.Order{
		"a grant":             oncall.Grant(grantOf(view)),
		"the end of a grant":  oncall.EndGrants(webDev),
		"a revocation":        oncall.Revoke(webDev, false),
		"a lifted revocation": oncall.Lift(contractor),
		"an acceptance":       oncall.Accept(platformAdmin),
		"an accepted mode":    oncall.AcceptAuthMode(),
		"an undo":             oncall.Undo("1", wrote(entry(webDev), entry(webDev, edit), journal.Applied)),
		"a replacement":       oncall.Replace(webDev),
	} {
		t.Run(name+" leaves its facts alone, and is repeatable", func(t *testing.T) {
			f := facts(entry(webDev), entry(webDev, edit), func(f *order.Facts) {
				grantedEdit(f)
				f.Controls.Grants = slices.Grow(f.Controls.Grants, 1)
				f.Controls.Revoke(contractor, signature)
				f.Controls.Accept(webDev, control.Override{Signature: signature, Entry: entry(webDev, view), Declared: true})
				f.Controls.Accept(platformAdmin, control.Override{Signature: signature, Declared: true})
				f.Controls.AuthMode = &control.ModeOverride{Mode: access.AuthAPIAndConfigMap}
				f.Ledger.Hold(webDev, "platform-admin", yesterday)
			})
			// An append to the given grants would show in the room that they have to spare.
			given := func() string { return asJSON(f, f.Live.Identities, f.Controls.Grants[:2]) }
			before := given()
			d := decide(t, o, f)
			o.LedgerAfter(f, d)
			unit.Equal(t, "the facts", given(), before)
			unit.Equal(t, "the same decision again", asJSON(decide(t, o, f)), asJSON(d))
		})
	}
}

func TestLedgerAfter(t *testing.T) {
	byOncall := drift.Cause{Kind: drift.OrderCause, By: "oncall"}
	for name, c := range map[string]struct {
		order     order.Order
		hold      *ledger.Hold
		replacing *drift.Cause
		bound     access.UniqueID
	}{
		"an undo holds its principal": {
			order: oncall.Undo("1", wrote(entry(webDev), entry(webDev, view), journal.Applied)),
			hold:  &ledger.Hold{Cause: byOncall, Made: noon, Began: noon},
		},
		"a replacement binds the principal that IAM has now": {order: oncall.Replace(webDev), replacing: &byOncall, bound: "second"},
		"a revocation leaves the ledger alone":               {order: oncall.Revoke(webDev, false)},
	} {
		t.Run(name, func(t *testing.T) {
			f := facts(entry(webDev, view), entry(webDev, view), recreated)
			next := c.order.LedgerAfter(f, decide(t, c.order, f))
			unit.Equal(t, "hold", next.Of(webDev).Hold, c.hold)
			unit.Equal(t, "replacing", next.Of(webDev).Replacing, c.replacing)
			unit.Equal(t, "bound", next.Of(webDev).Binding.ID, c.bound)
		})
	}
}

func TestOnlyAnOrderThatAdoptsAnEntryAnswersForItsEarlierAdmin(t *testing.T) {
	f := facts(nil, entry(webDev, admin), nil)
	for _, adopts := range []bool{true, false} {
		next := oncall.Order(nil).LedgerAfter(f, order.Decision{Holds: []access.Principal{webDev}, Adopts: adopts})
		unit.Equal(t, "vouched for", len(next.Of(webDev).Exposures) > 0, adopts)
	}
}

func TestADecisionMustMatchWhatWasShown(t *testing.T) {
	for name, c := range map[string]struct {
		order      order.Order
		shown, now *access.Entry
		want       string
	}{
		"the same writes match":           {oncall.Grant(grantOf(edit)), entry(webDev), entry(webDev, view), "<nil>"},
		"other writes do not":             {oncall.Grant(grantOf(edit)), entry(webDev), nil, "the cluster has changed"},
		"the same accepted entry matches": {oncall.Accept(webDev), entry(webDev, view), entry(webDev, view), "<nil>"},
		"another accepted entry does not": {oncall.Accept(webDev), entry(webDev, view), entry(webDev, admin), "the entry has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			err := decide(t, c.order, facts(nil, c.now, nil)).Matches(decide(t, c.order, facts(nil, c.shown, nil)))
			if !strings.HasPrefix(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestHistorySaysWhoOrderedAndWhy(t *testing.T) {
	unit.Equal(t, "record", oncall.Record("1", "revoked web-dev", noon), journal.Record{
		ID: "1", Kind: journal.Order, Time: noon, Cluster: prod, By: "oncall", Reason: "an incident", Summary: "revoked web-dev",
	})
}
