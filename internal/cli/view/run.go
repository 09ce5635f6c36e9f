package view

import (
	"slices"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/model/plain"
)

// Result writes what a run wrote, and what remains. It lists the findings again only if one remains that the plan,
// shown before the run, did not say would be left alone.
func (p Printer) Result(shown plan.Plan, result reconcile.Result) {
	if len(result.Writes) == 0 && (shown.State == plan.Unknown || shown.State == plan.Unmanaged) {
		p.Line(Plain, "Nothing was written.")
		return
	}
	if len(result.Writes) > 0 {
		p.Gap()
		p.Line(Bold, "Run %s:", result.Run)
		p.Writes(result.Writes)
	}
	leftAlone := map[drift.Key]bool{}
	for _, v := range shown.Findings {
		leftAlone[v.Key] = len(v.Steps) == 0
	}
	if slices.ContainsFunc(result.Findings, func(v guard.Verdict) bool { return !leftAlone[v.Key] }) {
		p.Gap()
		p.Line(Bold, "What remains:")
		p.verdicts(result.Findings, result.AuthMode)
	}
	p.Gap()
	done := "Nothing was written."
	if made := len(access.Filter(result.Writes, journal.Written.MayHaveHappened)); made > 0 {
		done = "Made " + plain.Count(made, "write", "writes") + "."
	}
	switch n := len(result.Findings); {
	case result.State == plan.Unknown:
		p.Line(Red, "%s The cluster's state is unknown: %s", done, result.Reason)
	case n > 0:
		p.Line(Yellow, "%s %s.", done, plain.Count(n, "finding remains", "findings remain"))
	default:
		p.Line(stateColours[result.State], "%s The cluster is %s.", done, message.StateName(result.State))
	}
}

// Writes lists calls to EKS under their principals, with what became of each.
func (p Printer) Writes(writes []journal.Written) {
	for i, w := range writes {
		if i == 0 || w.Step.Principal != writes[i-1].Step.Principal {
			p.Line(Plain, "  %s", w.Step.Principal)
		}
		m := added
		switch {
		case w.Outcome == nil || w.Outcome.Effect != journal.Applied:
			m = flagged
		case w.Step.Removes:
			m = removed
		}
		p.marked(4, m, "%s: %s", w.Step, outcomeText(w.Outcome))
	}
}

func outcomeText(o *journal.Outcome) string {
	switch {
	case o == nil:
		return "not known, since the run ended before it could say"
	case o.Error != "":
		return string(o.Effect) + " (" + o.Error + ")"
	}
	return string(o.Effect)
}
