package ledger

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
)

// The kinds of problem that on-call hears of, but that no plan shows.
const (
	KindFight      drift.Kind = "fight"
	KindUnreadable drift.Kind = "cluster-unreadable"
	// KindUnlisted is about an account or the organisation, which Detail names.
	KindUnlisted drift.Kind = "account-unreadable"
	// KindNoEvents is about the path of events from the place that Detail names.
	KindNoEvents drift.Kind = "no-events"
	KindDeleted  drift.Kind = "cluster-deleted"
)

// Status says where an update leaves its problem.
type Status string

// The statuses.
const (
	// Open problems need a person. A later update with the same ID ends them.
	Open Status = "open"
	// Repaired problems were ended by eksdrift, and Resolved ones by someone else.
	Repaired Status = "repaired"
	Resolved Status = "resolved"
	// Noticed is said of a change that is no problem, and so has no end.
	Noticed Status = "noticed"
)

// Update is one thing that on-call is told.
type Update struct {
	// Finding is the problem as it was found.
	drift.Finding
	ID     ID        `json:"id"`
	Status Status    `json:"status"`
	Since  time.Time `json:"since"`
	// After is the principal's entry as it was read last.
	After *access.Entry `json:"after,omitempty"`
	// Closes is the severity with which an ended problem had been reported.
	Closes  drift.Severity `json:"closes,omitempty"`
	Cause   Cause          `json:"cause"`
	Guard   guard.Name     `json:"guard,omitempty"`
	Mandate guard.Mandate  `json:"mandate,omitempty"`
	Reason  string         `json:"reason"`
	// Done holds the confirmed writes of Run.
	Done []drift.Step  `json:"done,omitempty"`
	Run  journal.RunID `json:"run,omitempty"`
}

// Summary says what happened in a few words, without naming the principal.
func (u Update) Summary() string {
	var summary string
	switch {
	case u.Kind == KindFight:
		summary = "another writer keeps undoing repairs"
	case u.Kind == KindUnreadable:
		summary = "the cluster cannot be read"
	case u.Kind == KindUnlisted:
		return u.Detail + " cannot be listed"
	case u.Kind == KindNoEvents:
		return "the event path looks broken: no events from " + u.Detail
	case u.Kind == KindDeleted:
		summary = "the cluster was deleted"
	case u.Kind == drift.AuthenticationMode && u.Status == Noticed:
		return "the authentication mode changed from " + string(u.WantMode) + " to " + string(u.LiveMode)
	default:
		return u.Finding.Summary()
	}
	if u.Detail != "" {
		summary += " (" + u.Detail + ")"
	}
	return summary
}

// Conclude keeps a run's last verdicts, and owes on-call those that are news.
func (l *Ledger) Conclude(verdicts []guard.Verdict) {
	for _, v := range verdicts {
		record := l.memory(v.Principal).record(v.Key)
		record.Verdict = v
		if !record.Attempt.mayHaveWritten() {
			record.Attempt = nil
		}
		if v.Action == guard.Alert && record.isNews() {
			l.tell(record)
		}
	}
}

// tripped reports whether a guard stopped something that the cluster's mode asks for.
func tripped(name guard.Name) bool {
	return name == guard.LastAdmin || name == guard.RemovalLimit || name == guard.WriteFailed
}

// isNews reports whether on-call has yet to hear of a finding, of its getting worse, or of a
// write that ended only part of it.
func (r *Record) isNews() bool {
	told := r.Told
	if told == nil || (r.Attempt != nil && len(r.Attempt.Done) > 0) {
		return true
	}
	if r.Attempt.mayHaveWritten() && !r.Attempt.Told && r.Guard != guard.WriteFailed {
		// The write was not confirmed, and the finding may now stay open for good.
		return true
	}
	before := r.Finding
	before.Live = told.Live
	widened := !r.Kind.FromIAM() && !told.Live.Covers(r.Live) && !sameLiveSide(before, r.Finding)
	return widened || r.alertSeverity().Compare(told.Severity) > 0 || (tripped(r.Guard) && !slices.Contains(told.Guards, r.Guard))
}

// alertSeverity spares on-call a page for access that a push has only just asked for.
func (r *Record) alertSeverity() drift.Severity {
	if r.Cause.Kind == Push && r.Severity == drift.Critical && r.Mandate == "" && !tripped(r.Guard) {
		return drift.Warning
	}
	return r.Severity
}

func (r *Record) update(status Status, after *access.Entry) Update {
	u := Update{Finding: r.Finding, ID: r.ID, Status: status, Since: r.Since, After: after, Cause: r.Cause, Mandate: r.Mandate, Reason: r.Reason}
	if a := r.Attempt; a.mayHaveWritten() {
		u.Finding, u.Done, u.Run = a.Found, a.Done, a.Run
	}
	return u
}

func (l *Ledger) tell(record *Record) {
	u := record.update(Open, record.Live)
	u.Severity, u.Guard = record.alertSeverity(), record.Guard
	if attempt := record.Attempt; attempt.mayHaveWritten() && len(attempt.Done) == 0 {
		attempt.Told = true
		if record.Guard != guard.WriteFailed {
			u.Reason += "; an earlier repair was begun, and may have taken effect for a while"
		}
	}
	l.Owed = append(l.Owed, u)
	told := &Told{Severity: u.Severity, Guards: []guard.Name{u.Guard}, Live: record.Live}
	if record.Told != nil {
		told.Guards = access.Set(append(told.Guards, record.Told.Guards...))
		told.Severity = slices.MaxFunc([]drift.Severity{told.Severity, record.Told.Severity}, drift.Severity.Compare)
	}
	record.Told = told
	if len(u.Done) > 0 {
		record.Attempt = nil
	}
}

// close owes on-call the end of a finding, unless they never heard of it and nothing was written.
func (l *Ledger) close(record *Record, after *access.Entry, reason string) {
	attempt := record.Attempt
	if !attempt.mayHaveWritten() && record.Told == nil {
		return
	}
	u := record.update(Resolved, after)
	u.Reason = reason
	switch {
	case !attempt.mayHaveWritten():
	case len(attempt.Done) == 0:
		u.Status, u.Reason = Repaired, "eksdrift's write was not confirmed, but a later read no longer finds this"
	case attempt.By != "":
		u.Status, u.Reason = Repaired, attempt.By+" ran reconcile"
	default:
		u.Status, u.Reason = Repaired, attempt.Reason
	}
	switch {
	case record.Told != nil:
		u.Severity, u.Closes = drift.Info, record.Told.Severity
	case record.Cause.Kind == Push, record.Cause.Kind == Order, record.Mandate == guard.Expiry, attempt.By != "":
		u.Severity = drift.Info
	case u.Severity == drift.Critical && l.memory(record.Principal).Fight.covers(record.Key):
		// The fight has paged already.
		u.Severity = drift.Warning
	}
	l.Owed = append(l.Owed, u)
}
