package ledger

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"eksdrift/internal/decide/timeline"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// ModeKind is the kind whose one thing is the authentication mode. The first release knows that thing, so its value and its
// finding stay in the entries' item, where that release's CLI looks for them.
const ModeKind drift.Watched = "authentication-mode"

var modeKey = drift.Key{Kind: drift.AuthenticationMode}

// KindItem is the part of a ledger that is stored for one kind. A release skips an item that it does not know,
// whereas it would drop unknown fields from the entries' item.
type KindItem struct {
	Watch
	Findings []*OpenFinding `json:"findings,omitempty"`
	// Created is that of the cluster. A release that does not know the item leaves it behind when it retires the cluster.
	Created time.Time `json:"created,omitzero"`
}

// Split returns the ledger as it is stored: the entries' item, and an item for each other kind.
func (l *Ledger) Split() (entries Ledger, kinds map[drift.Watched]KindItem) {
	entries, kinds = *l, map[drift.Watched]KindItem{}
	left := l.Of(theCluster)
	for kind, w := range l.Watches {
		owns := func(f *OpenFinding) bool {
			return f.Key != modeKey && slices.ContainsFunc(w.Things, func(t Thing) bool { return t.Key == f.Key })
		}
		kinds[kind] = KindItem{Watch: w, Findings: access.Filter(left.Findings, owns), Created: l.Cluster.Created}
		left.Findings = access.Filter(left.Findings, func(f *OpenFinding) bool { return !owns(f) })
	}
	if len(left.Findings) < len(l.Of(theCluster).Findings) {
		entries.Principals = maps.Clone(l.Principals)
		entries.Principals[theCluster] = &left
	}
	return entries, kinds
}

// Join completes a ledger that was read from the entries' item.
func (l *Ledger) Join(kinds map[drift.Watched]KindItem) {
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if item := kinds[kind]; item.Created.Equal(l.Cluster.Created) {
			l.setWatch(kind, item.Watch)
			if len(item.Findings) > 0 {
				l.edit(theCluster).Findings = slices.Concat(l.Of(theCluster).Findings, item.Findings)
			}
		}
	}
	l.adoptMode()
}

// adoptMode takes the authentication mode from the entries' item, if the first release was the last to write there.
func (l *Ledger) adoptMode() {
	c := l.Cluster
	if c.AuthMode == "" || c.AuthMode.StepsTo(l.watchedMode()) >= 0 {
		return
	}
	mode := Thing{Key: modeKey, Timeline: timeline.Timeline{Value: drift.Value(strconv.Quote(string(c.AuthMode)))}}
	if c.Updated != nil && len(c.Following) > 0 {
		mode.Add(*c.Updated)
	}
	l.setWatch(ModeKind, Watch{First: c.Created, Things: []Thing{mode}})
}

// watchedMode returns the authentication mode that its own kind remembers, or "".
func (l *Ledger) watchedMode() access.AuthMode {
	for _, t := range l.Watches[ModeKind].Things {
		mode, _ := strconv.Unquote(string(t.Value)) // A thing without a value has no mode.
		return access.AuthMode(mode)
	}
	return ""
}
