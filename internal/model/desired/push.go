package desired

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

// Push replaces some of a cluster's sources and forgets others.
type Push struct {
	Documents []Document
	Forget    []SourceName
	// Rollback is set if the documents are earlier revisions.
	Rollback bool
	Author   string
	Time     time.Time
}

// Change is what a push does to a cluster's desired state.
type Change struct {
	// Next is what will be stored.
	Next          Stored
	Before, After State
	// Revised holds the documents that need a new revision.
	Revised   []Document
	Forgotten []SourceName
	Entries   []EntryChange
	// StillDeclared holds the principals that a pushed source drops but another declares.
	StillDeclared []access.Principal
}

// EntryChange is one principal's declaration before and after a push; nil is undeclared.
type EntryChange struct {
	Principal access.Principal `json:"principal"`
	Before    *access.Entry    `json:"before"`
	After     *access.Entry    `json:"after"`
}

// NewlyPowerful returns the policies that give the principal powerful access which it was not declared to have.
func (c EntryChange) NewlyPowerful() []access.Policy {
	return access.Filter(c.After.PolicyList(), func(policy access.Policy) bool {
		return policy.PowerfulWhenDeclared(c.After.Scope(policy).Without(c.Before.Scope(policy)))
	})
}

// IsEmpty reports whether the push only repeats what is stored.
func (c Change) IsEmpty() bool {
	return len(c.Revised) == 0 && len(c.Forgotten) == 0 && len(c.Settings()) == 0
}

// KeepsAccess reports whether the push changes at most which source declares what.
func (c Change) KeepsAccess() bool {
	return len(c.Entries)+len(c.Settings())+len(c.Forgotten) == 0 && maps.Equal(c.Before.BreakGlass, c.After.BreakGlass)
}

// Settings describes, one line each, the settings in effect and the keys of the control plane that change.
func (c Change) Settings() []string {
	return append(c.Before.Settings.Changes(c.After.Settings), PlaneChanges(c.Before.ControlPlane, c.After.ControlPlane)...)
}

// ChangesSettings reports whether a setting in effect changes. The control plane is none, and decides no write.
func (c Change) ChangesSettings() bool { return len(c.Before.Settings.Changes(c.After.Settings)) > 0 }

// OnlyControlPlane reports whether the push leaves a cluster with sources that declare a control plane and no entry. Whoever
// wrote those may not expect that the cluster's entries are compared too.
func (c Change) OnlyControlPlane() bool {
	documents := c.Next.Documents
	return !c.Next.Cluster.IsPattern() && !c.IsEmpty() &&
		slices.ContainsFunc(documents, func(d Document) bool { return !d.ControlPlane.IsZero() }) &&
		!slices.ContainsFunc(documents, func(d Document) bool { return len(d.Entries) > 0 })
}

// Dropped lists the principals that are no longer declared at all.
func (c Change) Dropped() []access.Principal {
	var dropped []access.Principal
	for _, change := range c.Entries {
		if change.After == nil {
			dropped = append(dropped, change.Principal)
		}
	}
	return dropped
}

// Lines describes the change, for its announcement and for history.
func (c Change) Lines() []string {
	var lines []string
	for _, doc := range c.Revised {
		lines = append(lines, fmt.Sprintf("source %s is now revision %d", doc.Source, c.Next.Pointer.Sources[doc.Source].Number))
	}
	for _, name := range c.Forgotten {
		lines = append(lines, fmt.Sprintf("source %s is forgotten", name))
	}
	lines = append(lines, c.Settings()...)
	if c.OnlyControlPlane() {
		lines = append(lines, "the cluster's own sources declare no entry, so every entry that no baseline declares is drift")
	}
	for _, e := range c.Entries {
		switch {
		case e.Before == nil:
			lines = append(lines, fmt.Sprintf("+ %s: %s", e.Principal, e.After))
		case e.After == nil:
			lines = append(lines, fmt.Sprintf("- %s: %s", e.Principal, e.Before))
		default:
			lines = append(lines, fmt.Sprintf("~ %s: %s -> %s", e.Principal, e.Before, e.After))
		}
	}
	for _, p := range c.After.Principals() {
		if c.After.BreakGlass[p] != c.Before.BreakGlass[p] {
			lines = append(lines, fmt.Sprintf("~ %s: breakGlass %t -> %t", p, c.Before.BreakGlass[p], c.After.BreakGlass[p]))
		}
	}
	return lines
}

// Apply works out what a push would change, or why it is refused.
func (s Stored) Apply(push Push) (Change, error) {
	settings, err := settingsOf(push.Documents)
	if err != nil {
		return Change{}, err
	}
	change := Change{Next: Stored{Cluster: s.Cluster, Pointer: s.Pointer, Baselines: s.Baselines, Unwatched: s.Unwatched, Learnt: s.Learnt}}
	change.Before, err = s.State()
	if err != nil {
		return Change{}, fmt.Errorf("stored state of %s: %w", s.Cluster, err)
	}
	change.Next.Pointer.Settings = *cmp.Or(settings, &s.Pointer.Settings)
	if err := change.replaceSources(s, push); err != nil {
		return Change{}, err
	}
	// The list outlasts the snapshot, or a rollback to it would bring back principals that were removed since.
	change.Next.Pointer.Yielded = yieldedPrincipals(change.Next.Pointer.Yielded, change.Next.Documents, asWritten)
	change.Next.Pointer.BreakGlass = nil
	change.After, err = change.Next.State()
	if err != nil {
		return Change{}, err
	}
	change.keepBreakGlass()
	change.compare()
	change.noteEdits(push)
	return change, nil
}

func (c *Change) replaceSources(s Stored, push Push) error {
	pointer := &c.Next.Pointer
	pointer.Sources = map[SourceName]Revision{}
	maps.Copy(pointer.Sources, s.Pointer.Sources)
	documents := map[SourceName]Document{}
	for _, doc := range s.Documents {
		documents[doc.Source] = doc
	}
	for _, name := range push.Forget {
		if _, ok := documents[name]; !ok {
			return fmt.Errorf("%s has no source %q; `eksdrift sources` lists them", s.Cluster, name)
		}
		delete(documents, name)
		delete(pointer.Sources, name)
		c.Forgotten = append(c.Forgotten, name)
	}
	settings := &s.Pointer.Settings
	for _, doc := range push.Documents {
		revision := pointer.Sources[doc.Source]
		old, existed := documents[doc.Source]
		if doc.OmitsEntries && len(old.Entries) > 0 {
			return fmt.Errorf("source %s declares entries, and the file has no `entries`; check that the file is whole, "+
				"give the control plane a `source` of its own, or write `entries: []` to drop them", doc.Source)
		}
		if existed && sameEntries(old.withoutYielded(s.Pointer.Yielded), doc) {
			// pull prints a snapshot without its yielded principals, and pushing that back must not count as a change.
			doc.Entries = old.Entries
		}
		if !existed && doc.Source == SnapshotSource && !push.Rollback {
			// A new snapshot has yielded nobody, whatever a forgotten one had.
			pointer.Snapshot, pointer.Yielded = pointer.Snapshot+1, nil
		}
		if !existed || !sameContent(old, doc) || (doc.Settings != nil && !sameSettings(*doc.Settings, s.Pointer.Settings)) {
			pointer.LastRevision++
			revision = Revision{
				Source: doc.Source, Number: pointer.LastRevision, Origin: doc.Origin, Entries: len(doc.Entries),
				Author: push.Author, Created: push.Time, ControlPlane: PlaneKeys(doc.ControlPlane),
			}
			if doc.Settings != nil {
				revision.Replaced, settings = settings, doc.Settings
			}
			revision.Settings = *settings
			c.Revised = append(c.Revised, doc)
		}
		if doc.Settings != nil {
			pointer.SettingsPushed = push.Time
		}
		revision.Pushed = push.Time
		pointer.Sources[doc.Source], documents[doc.Source] = revision, doc
	}
	for _, name := range slices.Sorted(maps.Keys(documents)) {
		c.Next.Documents = append(c.Next.Documents, documents[name])
	}
	if len(documents) == 0 {
		pointer.Settings = Settings{}
	}
	if len(c.Revised)+len(c.Forgotten) > 0 {
		pointer.Changed = push.Time
	}
	return nil
}

// sameSettings tells a default that is spelt out from one that is left out, since only the
// second lets a baseline decide.
func sameSettings(a, b Settings) bool {
	return a.Equal(b) && a.Mode == b.Mode && (a.Settle == nil) == (b.Settle == nil) && (a.MaxRemovals == nil) == (b.MaxRemovals == nil)
}

func sameContent(a, b Document) bool {
	return sameEntries(a, b) && len(PlaneChanges(a.ControlPlane, b.ControlPlane)) == 0
}

func sameEntries(a, b Document) bool {
	return a.Origin == b.Origin && slices.EqualFunc(a.Entries, b.Entries, func(x, y Declaration) bool {
		return x.BreakGlass == y.BreakGlass && x.Type == y.Type && x.Username == y.Username && x.Normal().Equal(y.Normal())
	})
}

// keepBreakGlass keeps a dropped break-glass entry protected, or a mistaken push could delete the
// entry that is needed to recover from it. Declaring the entry without the mark ends the protection.
func (c *Change) keepBreakGlass() {
	for p := range c.Before.BreakGlass {
		if c.After.Entries[p] == nil {
			c.After.BreakGlass[p] = true
		}
	}
	c.Next.Pointer.BreakGlass = slices.Sorted(maps.Keys(c.After.BreakGlass))
}

func (c *Change) compare() {
	for _, p := range access.Set(slices.Concat(c.Before.Principals(), c.After.Principals())) {
		before, after := c.Before.Entries[p], c.After.Entries[p]
		if !before.Equal(after) {
			c.Entries = append(c.Entries, EntryChange{Principal: p, Before: before, After: after})
		}
		remaining := access.Set(c.After.Sources[p])
		droppedBy := func(source SourceName) bool {
			_, remains := slices.BinarySearch(remaining, source)
			return source != SnapshotSource && !remains
		}
		if after != nil && slices.ContainsFunc(c.Before.Sources[p], droppedBy) {
			c.StillDeclared = append(c.StillDeclared, p)
		}
	}
}
