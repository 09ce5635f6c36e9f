package view

import (
	"cmp"
	"maps"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/plain"
)

// Push writes a change of desired state as a diff, and what will come of it.
func (p Printer) Push(s Push) {
	p.heading(s.Cluster)
	for _, revision := range s.Revisions {
		p.Line(Plain, "  Source %s becomes revision %d, with %s.",
			revision.Source, revision.Number, Contents(revision.Entries, revision.ControlPlane))
	}
	for _, source := range s.Forgotten {
		p.Line(Plain, "  Source %s is forgotten.", source)
	}
	if !s.Changed {
		p.Line(Plain, "  No changes: the same desired state is already stored.")
	}
	if s.Cluster.IsPattern() {
		p.diff(s)
		p.covered(s.Covered)
		return
	}
	if !s.Managed {
		p.Line(Yellow, "  The cluster becomes unmanaged: it is no longer watched, and everyone keeps their access.")
		p.Gap()
		return
	}
	p.mode(s)
	if s.Absent {
		p.Line(Yellow, "  EKS has no such cluster. Check the ARN, unless the cluster is about to be created.")
	}
	p.diff(s)
	if s.OnlyControlPlane {
		p.Gap()
		p.Line(Red, "  The cluster's own sources declare no entry, so every entry that no baseline declares is drift.")
		p.Line(Plain, "  To watch the control plane alone, declare it in a baseline: a document with a * in its cluster.")
	}
	for _, principal := range s.Granted {
		p.Line(Red, "  This declares what a temporary grant gave %s, so that access will no longer expire.", principal)
	}
	if len(s.Kept) > 0 {
		p.Gap()
		p.Line(Yellow, "  Dropped, but keeping access:")
	}
	for _, kept := range s.Kept {
		p.Line(Plain, "    %s: %s", kept.Principal, kept.Reason)
	}
	if len(s.Yielded) > 0 {
		p.Gap()
		p.Line(Plain, "  Another source now declares these principals, so the snapshot never applies to them again:")
	}
	for _, principal := range s.Yielded {
		p.Line(Plain, "    %s", principal)
	}
	if s.Enforcing != nil {
		p.Gap()
		p.enforcing(*s.Enforcing)
	}
	p.Gap()
}

func (p Printer) covered(clusters []Covered) {
	p.Gap()
	p.Line(Plain, "  This baseline covers %s, and any that fit it later.", plain.Count(len(clusters), "known cluster", "known clusters"))
	for _, c := range clusters {
		p.Line(Plain, "    %s: mode %s, %s", c.Cluster, c.Mode, plain.Count(c.Changes, "principal changes", "principals change"))
		if len(c.Overridden) > 0 {
			p.Line(Yellow, "      Its own source, or another baseline, wins on the control plane's %s.", access.Join(c.Overridden))
		}
		for _, kept := range c.Kept {
			p.Line(Yellow, "      %s keeps access: %s", kept.Principal, kept.Reason)
		}
		for _, principal := range c.Yielded {
			p.Line(Yellow, "      Another source now declares %s, so the snapshot never applies to it again.", principal)
		}
		if c.Enforcing != nil {
			p.enforcing(*c.Enforcing)
		}
	}
	p.Gap()
}

func (p Printer) mode(s Push) {
	switch {
	case s.Mode != s.DeclaredMode:
		p.Line(Yellow, "  Mode in effect: %s (%s is declared, but the stack's MaxMode caps it)", s.Mode, s.DeclaredMode)
	case s.MaxMode == "":
		p.Line(Plain, "  Mode in effect: %s (no stack has stored a cap)", s.Mode)
	default:
		p.Line(Plain, "  Mode in effect: %s (the stack's MaxMode is %s)", s.Mode, s.MaxMode)
	}
}

func (p Printer) diff(s Push) {
	changes := map[access.Principal]desired.EntryChange{}
	principals := slices.Collect(maps.Keys(s.BreakGlass))
	for _, change := range s.Entries {
		changes[change.Principal], principals = change, append(principals, change.Principal)
	}
	if len(s.Settings)+len(principals) > 0 {
		p.Gap()
	}
	for _, setting := range s.Settings {
		p.marked(2, changed, "%s", setting)
	}
	for _, principal := range access.Set(principals) {
		change, m := changes[principal], changed
		switch {
		case change.Before == nil && change.After != nil:
			m = added
		case change.Before != nil && change.After == nil:
			m = removed
		}
		p.marked(2, m, "%s", principal)
		if marked, differs := s.BreakGlass[principal]; marked {
			p.marked(6, added, "breakGlass")
		} else if differs {
			p.marked(6, removed, "breakGlass")
		}
		p.entryDiff(6, change.Before, change.After)
	}
}

// entryDiff writes the parts in which two entries differ. Either may be nil.
func (p Printer) entryDiff(indent int, from, to *access.Entry) {
	before, after := cmp.Or(from.Brief(), &access.Entry{}), cmp.Or(to.Brief(), &access.Entry{})
	p.partDiff(indent, "type", string(before.Type), string(after.Type))
	p.partDiff(indent, "username", before.Username, after.Username)
	p.partDiff(indent, "groups", access.List(before.Groups), access.List(after.Groups))
	for _, policy := range access.Set(slices.Concat(from.PolicyList(), to.PolicyList())) {
		p.partDiff(indent, string(policy.Name()), scopeText(from.Scope(policy)), scopeText(to.Scope(policy)))
	}
}

func (p Printer) partDiff(indent int, name, before, after string) {
	switch {
	case before == after:
	case before == "":
		p.marked(indent, added, "%s: %s", name, after)
	case after == "":
		p.marked(indent, removed, "%s: %s", name, before)
	default:
		p.marked(indent, changed, "%s: %s -> %s", name, before, after)
	}
}

func scopeText(s access.Scope) string {
	if s.IsZero() {
		return ""
	}
	return s.String()
}

func (p Printer) enforcing(e Enforcing) {
	switch {
	case e.Unknown != "":
		p.Line(Red, "  What mode enforce would remove is not known, since the cluster could not be read: %s", e.Unknown)
	case len(e.Removals) == 0:
		p.Line(Plain, "  Mode enforce would remove nothing from the cluster as it is now.")
	default:
		p.Line(Red, "  Mode enforce would take this away from the cluster as it is now:")
	}
	for _, v := range e.Removals {
		_, live := v.Sides()
		p.marked(4, removed, "%s: %s; live: %s", v.Principal, v.Summary(), live)
	}
}

// Pushed says which changes were stored.
func (p Printer) Pushed(pushes []Push) {
	for _, s := range pushes {
		switch {
		case !s.Stored:
			p.Line(Red, "Not stored: %s", s.Cluster)
		case s.Changed:
			p.Line(Green, "Stored: %s", s.Cluster)
		default:
			p.Line(Plain, "Unchanged: %s", s.Cluster)
		}
	}
}
