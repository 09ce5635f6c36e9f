package desired_test

import (
	"cmp"
	"slices"
	"testing"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// timeline is a cluster's stored state, with every revision that it has had.
type timeline struct {
	t       *testing.T
	stored  desired.Stored
	history []desired.Revision
	pushes  int
	// rollbackTo is the revision that a rollback names, or zero.
	rollbackTo int
}

func (l *timeline) apply(push desired.Push) {
	change, err := l.stored.Apply(push)
	if err != nil {
		l.t.Fatal(err)
	}
	l.stored = change.Next
	for _, doc := range change.Revised {
		l.history = slices.Insert(l.history, 0, l.stored.Pointer.Sources[doc.Source])
	}
}

// push always makes a revision, by declaring a principal that no other has.
func (l *timeline) push(source desired.SourceName, settings *desired.Settings) {
	l.pushes++
	entry := access.Entry{Principal: access.Principal("arn:aws:iam::111122223333:role/r" + string(rune('a'+l.pushes)))}
	l.apply(desired.Push{Documents: []desired.Document{{Cluster: l.stored.Cluster, Source: source, Settings: settings,
		Entries: []desired.Declaration{{Entry: entry}}}}})
}

func (l *timeline) forget() {
	var push desired.Push
	for _, doc := range l.stored.Documents {
		push.Forget = append(push.Forget, doc.Source)
	}
	l.apply(push)
}

func (l *timeline) rollback(source desired.SourceName) *desired.Settings {
	rollback, err := l.stored.Pointer.Rollback(l.history, source, l.rollbackTo)
	if err != nil {
		l.t.Fatal(err)
	}
	l.push(source, rollback.Settings)
	return rollback.Settings
}

func TestSettingsAfterARollback(t *testing.T) {
	teleport := access.Patterns{"arn:aws:iam::111122223333:role/teleport-*"}
	var (
		enforce  = &desired.Settings{Mode: desired.Enforce}
		repair   = &desired.Settings{Mode: desired.Repair}
		ignore   = &desired.Settings{Ignore: teleport}
		both     = &desired.Settings{Mode: desired.Enforce, Ignore: teleport}
		defaults = &desired.Settings{}
	)
	// Each history ends in a rollback of team. Nil is for settings that it leaves alone.
	for name, c := range map[string]struct {
		before func(*timeline)
		want   *desired.Settings
	}{
		"its own change goes back":           {func(l *timeline) { l.push("team", repair); l.push("team", enforce) }, repair},
		"so do the first that it brought":    {func(l *timeline) { l.push("team", nil); l.push("team", enforce) }, defaults},
		"a second rollback undoes the first": {func(l *timeline) { l.push("team", nil); l.push("team", enforce); l.rollback("team") }, enforce},
		"another source's later change stays": {func(l *timeline) {
			l.push("team", defaults)
			l.push("team", enforce)
			l.push("other", both)
		}, ignore},
		"another source's reset stays": {func(l *timeline) {
			l.push("team", enforce)
			l.push("other", defaults)
			l.push("team", nil)
		}, nil},
		"a forget between equal settings changes none": {func(l *timeline) { l.push("team", enforce); l.forget(); l.push("team", enforce) }, nil},
		"a forgotten cluster gets them back whole":     {func(l *timeline) { l.push("other", ignore); l.push("team", both); l.forget() }, both},
		"even from a revision that brought none":       {func(l *timeline) { l.push("team", both); l.push("team", nil); l.forget() }, both},
		"even after another source came back": {func(l *timeline) {
			l.push("team", both)
			l.push("other", nil)
			l.forget()
			l.rollback("other")
		}, both},
		"but not with a source that brought none":   {func(l *timeline) { l.push("other", enforce); l.push("team", nil); l.forget() }, nil},
		"nor with one whose settings were replaced": {func(l *timeline) { l.push("team", enforce); l.push("other", both); l.forget() }, nil},
		"a forget is not the source's change": {func(l *timeline) {
			l.push("team", nil)
			l.push("other", enforce)
			l.forget()
			l.push("team", nil)
		}, nil},
		"part of what was forgotten does not come back": {func(l *timeline) {
			l.push("other", both)
			l.push("team", nil)
			l.push("team", ignore)
			l.forget()
			l.push("team", nil)
			l.rollbackTo = 2
		}, nil},
		"nor part of what another source cleared": {func(l *timeline) {
			l.push("other", both)
			l.push("team", nil)
			l.push("team", ignore)
			l.push("other", defaults)
		}, nil},
		"and a forgotten source's settings stay gone": {func(l *timeline) {
			l.push("team", nil)
			l.push("other", enforce)
			l.forget()
			l.push("team", repair)
		}, defaults},
	} {
		t.Run(name, func(t *testing.T) {
			l := &timeline{t: t, stored: desired.Stored{Cluster: "arn:aws:eks:eu-west-1:111122223333:cluster/prod"}}
			c.before(l)
			if got := l.rollback("team"); (got == nil) != (c.want == nil) || !cmp.Or(got, defaults).Equal(*cmp.Or(c.want, defaults)) {
				t.Errorf("the settings become %+v, want %+v", got, c.want)
			}
		})
	}
}
