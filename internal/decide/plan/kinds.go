package plan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// KindReads says which of the kinds besides entries a run has to read.
type KindReads struct {
	All bool
	Due []drift.Watched
	// Calls are the new events. A kind is read if one of them is about its things.
	Calls []access.Change
}

// Includes reports whether a kind has to be read.
func (k KindReads) Includes(kind drift.Watched, rules drift.Rules) bool {
	return k.All || slices.Contains(k.Due, kind) || slices.ContainsFunc(k.Calls, func(c access.Change) bool { return len(rules.About(c)) > 0 })
}

func (in Input) kindsToRead(events Events, now time.Time) KindReads {
	// A push or an order can change any verdict.
	reads := KindReads{All: in.Ledger.Cluster.InputVersion != events.InputVersion, Due: in.Ledger.DueKinds(now), Calls: in.newUpdates(&events)}
	if audit := events.Audit; audit != nil {
		// An audit that could not read the entries has judged nothing.
		reads.All, reads.Due = reads.All || audit.Failure != nil, append(reads.Due, audit.Kinds...)
	}
	for _, override := range in.Controls.Things {
		if override.Expired(now) {
			reads.Due = append(reads.Due, override.Watched)
		}
	}
	return reads
}

// newUpdates returns the events that start an update, and that the ledger has not recorded.
func (in Input) newUpdates(events *Events) []access.Change {
	if events == nil {
		return nil
	}
	return access.Filter(in.Ledger.NewEvents(events.Changes), func(c access.Change) bool { return c.Call.StartsUpdate() })
}

// watching returns what the ledger has to know of the kinds besides their read. It is asked before the events are recorded.
func (in Input) watching(events *Events) ledger.Watching {
	known := ledger.Watching{Calls: in.newUpdates(events), Trusts: in.Trusts, LastPush: in.lastPush()}
	if events != nil {
		known.Failed = events.FailedUpdates
	}
	return known
}

// gap is a kind besides entries that could not be read.
type gap struct {
	kind     drift.Watched
	reason   string
	declared bool
}

func gapsOf(surveys []drift.Survey) (gaps []gap) {
	for _, s := range surveys {
		if s.Failure != "" {
			gaps = append(gaps, gap{s.Kind, s.Failure, s.Declared()})
		}
	}
	return gaps
}

// knownGaps returns the kinds that the stack's last try could not read.
func (in Input) knownGaps() (gaps []gap) {
	for _, kind := range slices.Sorted(maps.Keys(in.Ledger.Watches)) {
		if g := in.Ledger.Watches[kind].Gap; g != nil {
			gaps = append(gaps, gap{kind, g.Reason, g.Declared})
		}
	}
	return gaps
}

// withGaps returns the plan with a note on each kind that was not checked. Only a declared kind makes the cluster unknown.
func (p Plan) withGaps(gaps []gap) Plan {
	for _, g := range gaps {
		message := fmt.Sprintf("%s were not checked: %s", g.kind, g.reason)
		p.Notes = append(p.Notes, drift.Note{Kind: drift.NotChecked, Message: message, Watched: g.kind})
		if g.declared && p.State != Unknown {
			p.StateIfRead, p.State, p.Reason = p.State, Unknown, fmt.Sprintf("%s are declared, and could not be read: %s", g.kind, g.reason)
		}
	}
	return p
}

// WithoutGaps returns the plan as far as it was read. One unreadable kind holds up no repair, audit or sweep of the entries.
func (p Plan) WithoutGaps() Plan {
	if p.StateIfRead != "" {
		p.State, p.Reason, p.StateIfRead = p.StateIfRead, "", ""
	}
	p.Notes = slices.DeleteFunc(slices.Clone(p.Notes), func(n drift.Note) bool { return n.Kind == drift.NotChecked })
	return p
}

// NotChecked returns the notes on the kinds that could not be read.
func (p Plan) NotChecked() []drift.Note {
	return access.Filter(p.Notes, func(n drift.Note) bool { return n.Kind == drift.NotChecked })
}
