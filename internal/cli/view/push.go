package view

import (
	"fmt"
	"slices"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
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
	Kept       []Kept                    `json:"keepAccess,omitempty"`
	// Yielded holds the principals that the snapshot names, but has given up.
	Yielded []access.Principal `json:"yielded,omitempty"`
	// Granted holds the principals whose temporary grant the push declares, and so makes last.
	Granted []access.Principal `json:"granted,omitempty"`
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
	Kept      []Kept             `json:"keepAccess,omitempty"`
	Yielded   []access.Principal `json:"yielded,omitempty"`
	Enforcing *Enforcing         `json:"enforcing,omitempty"`
}

// Kept is a principal that a push drops, and that keeps its access all the same.
type Kept struct {
	Principal access.Principal `json:"principal"`
	Reason    string           `json:"reason"`
}

// Enforcing is what enforce would take away, or why that is not known.
type Enforcing struct {
	Removals []guard.Verdict `json:"removals"`
	Unknown  string          `json:"unknown,omitempty"`
}

// OfPush sums a push up.
func OfPush(p push.Prepared) Push {
	summary := Push{
		Cluster: p.Request.Cluster, Changed: !p.IsEmpty(), Managed: p.Next.Managed(), Absent: p.Absent, Yielded: yielded(p),
		Mode: p.Mode(), DeclaredMode: p.After.Settings.ModeOrDefault(), MaxMode: p.State.Stack.Settings.MaxMode,
		Forgotten: p.Forgotten, Settings: p.Settings(),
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
	if !summary.Cluster.IsPattern() {
		summary.Kept = kept(p)
	}
	for _, c := range p.Covered {
		summary.Covered = append(summary.Covered, Covered{Cluster: c.Request.Cluster, Mode: c.Mode(), Changes: len(c.Entries), Kept: kept(c), Yielded: yielded(c)})
	}
	return summary
}

// yielded returns the principals that the snapshot gives up with this push, or names in vain.
func yielded(p push.Prepared) []access.Principal {
	before := slices.Concat(p.State.Stored.Pointer.Yielded, p.Before.Learnt.Yielded)
	return slices.DeleteFunc(access.Set(slices.Concat(p.Next.Pointer.Yielded, p.After.Learnt.Yielded)), func(principal access.Principal) bool {
		pushedAgain := func(d desired.Document) bool { return d.Source == desired.SnapshotSource && d.Names(principal) }
		return slices.Contains(before, principal) && !slices.ContainsFunc(p.Revised, pushedAgain)
	})
}

func kept(p push.Prepared) (all []Kept) {
	for _, principal := range access.Set(slices.Concat(p.StillDeclared, p.Dropped())) {
		if reason := whyKept(p, principal); reason != "" {
			all = append(all, Kept{principal, reason})
		}
	}
	return all
}

// whyKept says why a dropped principal keeps its access, or returns "" if it does not.
func whyKept(p push.Prepared, principal access.Principal) string {
	_, revoked := p.State.Controls.Revocation(principal)
	switch was := p.Before.Entries[principal]; {
	case revoked:
		return ""
	case !p.Next.Managed():
		return "nothing is removed from an unmanaged cluster"
	case p.After.Entries[principal] != nil:
		return "still declared by source " + join(p.After.Sources[principal])
	case !p.Next.Owned():
		return "a cluster with only baselines is judged on their principals alone"
	case p.State.Controls.Overrides[principal].Entry != nil && !p.State.Controls.Overrides[principal].Declared:
		return "its live entry was accepted, which overrides the sources"
	case p.After.Settings.Ignore.Match(principal):
		return "it matches an ignore pattern"
	case p.After.BreakGlass[principal]:
		return "a break-glass entry is never deleted automatically"
	case was.IsNode():
		return "a node entry is never deleted automatically"
	case drift.OnlyServicePolicies(was):
		return "an entry with only an AWS service's policy is never deleted automatically"
	case p.Mode() != desired.Enforce:
		return fmt.Sprintf("mode %s takes no access away", p.Mode())
	case was.IsClusterAdmin() && len(p.After.Admins()) == 0:
		return "no other admin is declared"
	}
	return ""
}
