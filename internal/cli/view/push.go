package view

import (
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// Push is what a change of desired state means for one cluster.
type Push struct {
	Cluster access.ClusterARN `json:"cluster"`
	Changed bool              `json:"changed"`
	Stored  bool              `json:"stored"`
	Managed bool              `json:"managed"`
	// Mode is the mode in effect: DeclaredMode, lowered to MaxMode if a stack has stored one.
	Mode         desired.Mode          `json:"mode"`
	DeclaredMode desired.Mode          `json:"declaredMode"`
	MaxMode      desired.Mode          `json:"maxMode,omitempty"`
	Revisions    []desired.Revision    `json:"revisions,omitempty"`
	Forgotten    []desired.SourceName  `json:"forgotten,omitempty"`
	Settings     []string              `json:"settings,omitempty"`
	Entries      []desired.EntryChange `json:"entries"`
	// BreakGlass holds the principals that gain or lose that mark.
	BreakGlass map[access.Principal]bool `json:"breakGlass,omitempty"`
	Kept       []plan.Kept               `json:"keepAccess,omitempty"`
	// Yielded holds the principals that the snapshot names, but has given up.
	Yielded []access.Principal `json:"yielded,omitempty"`
	// Granted holds the principals whose temporary grant the push declares, and so makes last.
	Granted []access.Principal `json:"granted,omitempty"`
	// Loosened holds the keys of the control plane that allow more than they did.
	Loosened []desired.PlaneKey `json:"loosened,omitempty"`
	// OnlyControlPlane is set if the cluster's own sources declare a control plane and no entry.
	OnlyControlPlane bool `json:"onlyControlPlane,omitempty"`
	// Absent is set if EKS says that there is no such cluster.
	Absent bool `json:"absent,omitempty"`
	// Enforcing is set on the push that first sets enforce.
	Enforcing *Enforcing `json:"enforcing,omitempty"`
	// Covered holds, for a baseline, each known cluster that fits it.
	Covered []Covered `json:"covered,omitempty"`
}

// Covered is what a baseline's push means for one cluster.
type Covered struct {
	Cluster access.ClusterARN `json:"cluster"`
	// Mode is the mode in effect, and Changes how many principals' desired access changes.
	Mode      desired.Mode       `json:"mode"`
	Changes   int                `json:"changes"`
	Kept      []plan.Kept        `json:"keepAccess,omitempty"`
	Yielded   []access.Principal `json:"yielded,omitempty"`
	Enforcing *Enforcing         `json:"enforcing,omitempty"`
	// Overridden holds the keys of the baseline's control plane on which another source wins.
	Overridden []desired.PlaneKey `json:"overridden,omitempty"`
}

// Enforcing is what enforce would take away, or why that is not known.
type Enforcing struct {
	Removals []guard.Verdict `json:"removals"`
	Unknown  string          `json:"unknown,omitempty"`
}

// OfPush sums a push up.
func OfPush(p push.Prepared) Push {
	summary := Push{
		Cluster: p.Request.Cluster, Changed: !p.IsEmpty(), Managed: p.Next.Managed(), Absent: p.Absent, Yielded: p.Yielded(),
		Mode: p.Mode(), DeclaredMode: p.After.Settings.ModeOrDefault(), MaxMode: p.State.Stack.Settings.MaxMode,
		Forgotten: p.Forgotten, Settings: p.Settings(), Kept: p.Kept,
		Loosened: desired.Loosened(p.Before.ControlPlane, p.After.ControlPlane), OnlyControlPlane: p.OnlyControlPlane(),
		Entries: append([]desired.EntryChange{}, p.Entries...), BreakGlass: map[access.Principal]bool{},
	}
	for _, doc := range p.Revised {
		summary.Revisions = append(summary.Revisions, p.Next.Pointer.Sources[doc.Source])
	}
	for _, principal := range p.After.Principals() {
		if marked := p.After.BreakGlass[principal]; marked != p.Before.BreakGlass[principal] {
			summary.BreakGlass[principal] = marked
		}
	}
	for _, g := range p.State.Controls.Grants {
		if p.After.Entries[g.Principal].Scope(g.Policy).Covers(g.Scope) && !p.Before.Entries[g.Principal].Scope(g.Policy).Covers(g.Scope) {
			summary.Granted = access.Set(append(summary.Granted, g.Principal))
		}
	}
	for _, c := range p.Covered {
		covered := Covered{Cluster: c.Request.Cluster, Mode: c.Mode(), Changes: len(c.Entries), Kept: c.Kept, Yielded: c.Yielded()}
		covered.Overridden = desired.Overridden(p.After, c.After)
		summary.Covered = append(summary.Covered, covered)
	}
	return summary
}
