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
	// Succeeded is when the last one that did succeed began.
	Succeeded time.Time          `json:"succeeded,omitzero"`
	State     State              `json:"state"`
	Reason    string             `json:"reason,omitempty"`
	AuthMode  access.AuthMode    `json:"authenticationMode,omitempty"`
	Notes     []drift.Note       `json:"notes,omitempty"`
	Admins    []access.Principal `json:"admins,omitempty"`
	// Handed is set when it left findings for the reconciler to confirm.
	Handed bool `json:"handed,omitempty"`
}

// keptNotes bounds a summary, which every run loads.
const keptNotes = 20

// Audit sums the plan up, as the successor of an earlier audit.
func (p Plan) Audit(earlier Audit, started time.Time) Audit {
	audit := Audit{
		Started: started, Succeeded: started, State: p.State, Reason: p.Reason, AuthMode: p.AuthMode,
		Notes: p.Notes[:min(len(p.Notes), keptNotes)], Admins: p.Admins[:min(len(p.Admins), keptNotes)],
	}
	if p.State == Unknown {
		audit.Succeeded = earlier.Succeeded
	}
	return audit
}

// Standing returns what is known of a cluster without reading it: its last audit, brought up
// to date by the findings that have opened and closed since.
func (b Basis) Standing(audit Audit, now time.Time) Plan {
	plan := Without(b.Stored.Cluster, Clean, "")
	plan.Mode, plan.AuthMode = b.Desired.Settings.ModeOrDefault().Cap(b.Stack.MaxMode), audit.AuthMode
	plan.Notes, plan.Admins = append(plan.Notes, audit.Notes...), audit.Admins
	plan.Findings = append(plan.Findings, b.openVerdicts(plan.Mode, now)...)
	switch {
	case !b.Stored.Managed():
		plan.State = Unmanaged
	case audit.Started.IsZero():
		plan.State, plan.Reason = Unknown, "not yet audited"
	case audit.State == Unknown:
		plan.State, plan.Reason = Unknown, audit.Reason
	case b.Ledger.Outage != nil:
		plan.State, plan.Reason = Unknown, b.Ledger.Outage.Reason
	case audit.State == NotCovered:
		plan.State = NotCovered
	case len(plan.Findings) > 0, audit.Handed && b.Ledger.Cluster.Audited.Before(audit.Started):
		plan.State = Drift
	case audit.Started.Before(b.Stack.AuditedSince):
		plan.State, plan.Reason = Unknown, "not audited since "+audit.Started.UTC().Format(time.RFC3339)
	case b.Stored.ChangedSince(audit.Started):
		plan.State, plan.Reason = Unknown, "not audited since the last push"
	case len(b.Ledger.Holds()) > 0:
		plan.State, plan.Reason = Unknown, "not judged since the last undo"
	}
	return plan
}

// openVerdicts returns the ledger's verdicts that still apply. They are those of the last run, so
// until the next one they may give a reason that a push or an order has ended.
func (b Basis) openVerdicts(mode desired.Mode, now time.Time) []guard.Verdict {
	records := b.Ledger.Records()
	if len(records) == 0 {
		return nil // Most clusters, which are spared a digest of every declaration.
	}
	// No time has come at the zero time, which leaves those whose declaration has changed.
	redeclared := b.Ledger.Due(b.Desired.Entries, time.Time{})
	var verdicts []guard.Verdict
	for _, record := range records {
		v := record.Verdict
		var news string
		switch _, changed := slices.BinarySearch(redeclared, v.Principal); {
		case v.Mandate != "":
		case !b.Stored.Managed() && len(b.Controls.GrantsOf(v.Principal)) == 0:
			continue
		case changed:
			news = "what is desired of this principal has changed"
		case v.Guard == guard.Paused && len(b.Pauses(now)) == 0:
			news = "the pause has ended"
		case stoppedByALowerMode(v, mode):
			news = "the mode is now " + string(mode)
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
