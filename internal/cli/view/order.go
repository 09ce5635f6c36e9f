package view

import (
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/edit"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/plain"
)

// Outcome says how an order ended on a cluster.
type Outcome string

// The outcomes. An order that failed may have been recorded, and made some of its writes.
const (
	Done    Outcome = "done"
	Skipped Outcome = "skipped"
	Failed  Outcome = "failed"
)

// Order is what became of an order on one cluster.
type Order struct {
	reconcile.Done
	Outcome Outcome `json:"outcome"`
	// Summary says what was done or, if the order was not carried out, why not.
	Summary  string   `json:"summary"`
	Warnings []string `json:"warnings,omitempty"`
	// Mapped is set by revoke where aws-auth is known to admit the principal all the same.
	Mapped bool `json:"stillMapped,omitempty"`
	// Commit is set by accept.
	Commit *edit.Edit `json:"commit,omitempty"`
}

// Preview writes what an order would do. The order's summary is in the past tense, so it is printed only afterwards.
func (p Printer) Preview(intent string, preview reconcile.Preview) {
	p.heading(preview.Order.Cluster)
	p.Line(Plain, "  %s", intent)
	steps := preview.Decision.Steps
	for i, step := range steps {
		if i == 0 || step.Principal != steps[i-1].Principal {
			p.Line(Bold, "  %s", step.Principal)
			p.Line(Plain, "    now: %s", preview.Live.Entry(step.Principal))
		}
		m := added
		if step.Removes {
			m = removed
		}
		p.marked(4, m, "%s", step)
	}
	if len(steps) == 0 {
		for _, principal := range preview.Order.Principals {
			p.Line(Plain, "    now: %s", preview.Live.Entry(principal))
		}
		for _, accepted := range preview.Decision.Things {
			p.Line(Plain, "    now: %s", accepted)
		}
		if len(preview.Order.Principals)+len(preview.Decision.Things) == 0 {
			p.Line(Plain, "    now: authentication mode %s", preview.Live.Cluster.AuthMode)
		}
		p.Line(Plain, "    This makes no write to EKS.")
	}
	p.Gap()
}

// Orders writes each cluster's result.
func (p Printer) Orders(orders ...Order) {
	colours := map[Outcome]Colour{Done: Green, Skipped: Faint, Failed: Red}
	for i, o := range orders {
		if i > 0 {
			p.Gap()
		}
		p.heading(o.Cluster)
		p.Writes(o.Writes)
		p.Line(colours[o.Outcome], "  %s: %s", o.Outcome, o.Summary)
		if o.Run != "" {
			p.Line(Plain, "  run: %s", o.Run)
		}
	}
}

// RevocationTally counts the clusters of a revocation: those where it deleted an entry, found none, or failed.
type RevocationTally struct {
	Deleted, Without, Failed int
	// Mapped names those on which aws-auth still admits the principal.
	Mapped []string
}

// TallyRevocations counts the results of a revocation.
func TallyRevocations(results []Order) (t RevocationTally) {
	for _, o := range results {
		if o.Mapped {
			t.Mapped = append(t.Mapped, o.Cluster.Name())
		}
		switch {
		case o.Outcome != Done:
			t.Failed++
		case len(o.Writes) > 0:
			t.Deleted++
		default:
			t.Without++
		}
	}
	return t
}

// Revocations writes the summary of a revocation on many clusters.
func (p Printer) Revocations(name string, t RevocationTally) {
	p.Gap()
	p.Line(Bold, "Revoked on %d of %s: an entry was deleted on %d, there was none on %d, and %d failed.", t.Deleted+t.Without,
		plain.Count(t.Deleted+t.Without+t.Failed, "cluster", "clusters"), t.Deleted, t.Without, t.Failed)
	if len(t.Mapped) > 0 {
		p.Line(Red, "aws-auth, which eksdrift never writes, still admits it on %s.", access.Join(t.Mapped))
	}
	p.Line(Plain, "To see what is left, by aws-auth too: %s", plain.Command("eksdrift", "explain", name, "--all"))
}

// Pause is a pause and its cluster. The cluster is empty for a pause on the whole stack.
type Pause struct {
	Cluster access.ClusterARN `json:"cluster,omitempty"`
	control.Pause
}

// PausesOn returns the pauses of a cluster or, given none, of the whole stack.
func PausesOn(cluster access.ClusterARN, pauses control.Pauses) []Pause {
	placed := make([]Pause, len(pauses))
	for i, pause := range pauses {
		placed[i] = Pause{Cluster: cluster, Pause: pause}
	}
	return placed
}

// Pauses writes the pauses in force, which are grouped by cluster.
func (p Printer) Pauses(pauses []Pause) {
	for i, pause := range pauses {
		if i == 0 || pause.Cluster != pauses[i-1].Cluster {
			p.Gap()
			if pause.Cluster == "" {
				p.Line(Bold, "Every cluster")
			} else {
				p.heading(pause.Cluster)
			}
		}
		p.controls(control.Controls{Pauses: control.Pauses{pause.Pause}})
	}
}
