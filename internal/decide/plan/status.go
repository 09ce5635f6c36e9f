package plan

import (
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Audit sums up the last attempt to read a cluster whole.
type Audit struct {
	Started time.Time `json:"started"`
	// Succeeded is when the last successful audit began.
	Succeeded time.Time          `json:"succeeded,omitzero"`
	State     State              `json:"state"`
	Reason    string             `json:"reason,omitempty"`
	AuthMode  access.AuthMode    `json:"authenticationMode,omitempty"`
	Notes     []drift.Note       `json:"notes,omitempty"`
	Admins    []access.Principal `json:"admins,omitempty"`
	// HasSuspects is set when the audit left findings, or a gap, for the reconciler to confirm.
	HasSuspects bool `json:"handed,omitempty"`
	// Gap says why a declared kind was not read. It counts until a run has tried for itself, and has put the result in the ledger.
	Gap string `json:"gap,omitempty"`
}

const (
	// keptNotes bounds an audit's summary, which every run loads.
	keptNotes = 20
	// auditGrace is how long an audit itself may take, beyond the one audit that may be missed.
	auditGrace = 15 * time.Minute
)

// Audit sums the plan up, as the successor of an earlier audit.
func (p Plan) Audit(earlier Audit, started time.Time) Audit {
	var gap string
	if p.StateIfRead != "" {
		gap = p.Reason
	}
	p = p.WithoutGaps()
	audit := Audit{
		Started: started, Succeeded: started, State: p.State, Reason: p.Reason, AuthMode: p.AuthMode, Gap: gap,
		Notes: p.Notes[:min(len(p.Notes), keptNotes)], Admins: p.Admins[:min(len(p.Admins), keptNotes)],
	}
	if p.State == Unknown {
		audit.Succeeded = earlier.Succeeded
	}
	return audit
}

// LastKnownStatus returns what is known of a cluster without reading it: its last audit, brought up to
// date by the findings that have opened and closed since.
func (in Input) LastKnownStatus(audit Audit, now time.Time) Plan {
	plan := Without(in.Stored.Cluster, Clean, "")
	plan.Mode, plan.AuthMode = in.Mode(), audit.AuthMode
	plan.Notes, plan.Admins = in.withCoverage(audit.Notes), audit.Admins
	plan.Findings = append(plan.Findings, in.openVerdicts(now)...)
	switch unconfirmed := audit.HasSuspects && in.Ledger.Cluster.Audited.Before(audit.Started); {
	case !in.Stored.Managed():
		plan.State = Unmanaged
	case in.failure(audit) != "":
		plan.State, plan.Reason = Unknown, in.failure(audit)
	case unconfirmed && audit.Gap != "":
		plan.State, plan.Reason = Unknown, audit.Gap
	case audit.State == NotCovered:
		plan.State = NotCovered
	case len(plan.Findings) > 0, unconfirmed:
		plan.State = Drift
	case in.Doubt(audit, now) != "":
		plan.State, plan.Reason = Unknown, in.Doubt(audit, now)
	case in.Stored.ChangedSince(audit.Started):
		plan.State, plan.Reason = Unknown, "not audited since the last push"
	case len(in.Ledger.Holds()) > 0:
		plan.State, plan.Reason = Unknown, "not judged since the last undo"
	}
	return plan.withGaps(in.knownGaps())
}

// withCoverage returns some notes, led by one on what is left out if the cluster now has only baselines.
func (in Input) withCoverage(others []drift.Note) []drift.Note {
	notes := []drift.Note{}
	if in.baselineOnly() {
		const message = "only baselines are declared here, so the other principals were not judged; push a source for this cluster"
		notes = append(notes, drift.Note{Kind: drift.BaselineOnly, Message: message})
	}
	return in.withDoorNotes(append(notes, access.Filter(others, func(n drift.Note) bool { return n.Kind != drift.BaselineOnly })...))
}

// openVerdicts returns the last run's verdicts, and marks those that a push or an order has made out of date.
func (in Input) openVerdicts(now time.Time) []guard.Verdict {
	findings := in.Ledger.Findings()
	if len(findings) == 0 {
		return nil // This spares most clusters a digest of every declaration.
	}
	redeclared := in.Ledger.Redeclared(in.Desired.Entries)
	var verdicts []guard.Verdict
	for _, f := range findings {
		v := f.Verdict
		var news string
		switch _, changed := slices.BinarySearch(redeclared, v.Principal); {
		case v.Trigger != guard.Drift:
		case !in.Stored.Managed() && len(in.Controls.GrantsOf(v.Principal)) == 0:
			continue
		case changed:
			news = "what is desired of this principal has changed"
		case v.Guard == guard.Paused && len(in.Pauses(now)) == 0:
			news = "the pause has ended"
		case stoppedByALowerMode(v, in.Mode()):
			news = "the mode is now " + string(in.Mode())
		}
		if news != "" {
			v = guard.Verdict{Finding: v.Finding, Action: guard.Wait, Reason: news + ", so the next run judges this again"}
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func stoppedByALowerMode(v guard.Verdict, mode desired.Mode) bool {
	stopped := (v.Guard == guard.Mode || v.Guard == guard.MaxMode) && len(v.Steps) == 0
	return stopped && (mode == desired.Enforce || (mode == desired.Repair && len(v.Restore()) > 0))
}
