package ledger_test

import (
	"testing"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
)

// No event arrives in these cases, so a finding is either the push's or of unknown cause.
func TestAPushCausesOnlyWhatItChanged(t *testing.T) {
	type causes = map[drift.Kind]drift.CauseKind
	const push, unknown = drift.PushCause, drift.UnknownCause
	for name, c := range map[string]struct {
		before, after, live *access.Entry
		want                causes
	}{
		"a push that repeats the declaration causes nothing": {entry(view), entry(view), entry(), causes{drift.MissingAssociation: unknown}},
		"a new declaration causes the missing entry":         {nil, entry(view), nil, causes{drift.MissingEntry: push}},
		"a dropped declaration causes the undeclared entry":  {entry(view), nil, entry(view), causes{drift.UndeclaredEntry: push}},
		"an added policy causes its absence":                 {entry(), entry(view), entry(), causes{drift.MissingAssociation: push}},
		"a dropped policy causes its presence":               {entry(view), entry(), entry(view), causes{drift.ExtraAssociation: push}},
		"a changed scope causes the difference":              {editor("web"), editor("api"), editor("web"), causes{drift.ScopeChanged: push}},
		"an added group does not cause an extra policy": {
			entry(), inGroups(entry(), "developers"), entry(edit), causes{drift.IdentityChanged: push, drift.ExtraAssociation: unknown},
		},
		"an added group does not cause a missing policy": {
			entry(view), inGroups(entry(view), "developers"), entry(), causes{drift.IdentityChanged: push, drift.MissingAssociation: unknown},
		},
		"an added policy does not cause an extra group": {
			entry(), entry(view), inGroups(entry(), "auditors"), causes{drift.MissingAssociation: push, drift.IdentityChanged: unknown},
		},
		"a dropped policy does not cause a wider scope than it had": {
			editor("web"), entry(), entry(edit), causes{drift.ExtraAssociation: unknown},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(c.before)
			w.declared, w.live = c.after, c.live
			w.read()
			got := causes{}
			for _, f := range w.Findings() {
				got[f.Kind] = f.Cause.Kind
			}
			unit.Equal(t, "causes", got, c.want)
		})
	}
}

func TestAPushIsNoticedInALedgerOfTheReleasedFormat(t *testing.T) {
	w := newWorld(entry())
	w.Principals[webDev].Parts, w.declared = "", entry(view)
	w.read()
	unit.Equal(t, "cause", w.finding().Cause, drift.Cause{Kind: drift.PushCause, By: "platform-admin"})
}
