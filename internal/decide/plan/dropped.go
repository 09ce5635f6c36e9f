package plan

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

// Kept is a principal that a push drops, and that keeps its access all the same.
type Kept struct {
	Principal access.Principal `json:"principal"`
	Reason    string           `json:"reason"`
}

// ControlsAfter returns the controls without the overrides that a push ends.
func ControlsAfter(change desired.Change, before control.Controls) (controls control.Controls, changed bool) {
	controls = before.Clone()
	uncompared := !change.Next.HasOwnSource() && controls.DropUndeclared(change.After)
	changed = controls.DropAgreed(change.After) || uncompared
	return controls, changed
}

// KeptAfter says which of the principals that a push drops will keep their access. A push may not be able to read EKS,
// so the guards are asked about a cluster that is as it was declared before the push, with the admins that the push
// declares and without the entries whose deletion is held. Pauses are left out, since a pipeline pauses around its push.
func KeptAfter(change desired.Change, controls control.Controls, stack Stack, remembered ledger.Ledger, now time.Time) []Kept {
	controls, _ = ControlsAfter(change, controls)
	in := Input{Stored: change.Next, Stack: stack, Declared: change.After}.WithControls(controls)
	live := drift.Live{
		Cluster: drift.Cluster{ARN: change.Next.Cluster},
		Records: map[access.Principal]drift.Record{}, Identities: map[access.Principal]drift.Identity{},
	}
	for _, p := range in.Desired.Admins() {
		live.Records[p], live.Identities[p] = drift.Record{Entry: in.Desired.Entries[p]}, drift.Identity{Presence: drift.Present}
	}

	var (
		kept  []Kept
		cases []guard.Case
	)
	for _, p := range access.Set(slices.Concat(change.StillDeclared, change.Dropped())) {
		switch _, revoked := controls.Revocation(p); {
		case revoked, remembered.Of(p).Hold.OfDeletion() && in.Declared.Entries[p] == nil:
		case !in.Stored.Managed():
			kept = append(kept, Kept{p, "nothing is removed from an unmanaged cluster"})
		case in.Declared.Entries[p] != nil:
			kept = append(kept, Kept{p, "still declared by source " + access.List(in.Declared.Sources[p])})
		case !in.Stored.HasOwnSource():
			kept = append(kept, Kept{p, "a cluster with only baselines is judged on their principals alone"})
		case in.Desired.Entries[p] != nil:
			kept = append(kept, Kept{p, "its live entry was accepted, which overrides the sources"})
		case !in.Compares(p):
			kept = append(kept, Kept{p, "it matches an ignore pattern"})
		default:
			cases = append(cases, toCases(guard.Drift, nil, change.Before.Entries[p])...)
		}
	}
	situation := in.Situation(live, control.Run{Actor: control.Stack(), Now: now})
	situation.Pauses = nil
	for _, v := range guard.Decide(situation, cases) {
		if v.Guard == guard.RemovalLimit {
			// A pipeline deletes entries and then pushes, and the events of those deletions may not have come yet.
			v.Reason = "unless the entries are deleted already, " + v.Reason
		}
		if !v.Removes() {
			kept = append(kept, Kept{v.Principal, v.Reason})
		}
	}
	return slices.SortedFunc(slices.Values(kept), func(a, b Kept) int { return cmp.Compare(a.Principal, b.Principal) })
}
