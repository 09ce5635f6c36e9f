package push

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// keptUnder asks the guards which of the dropped principals keep their access under a stack's settings and tally.
func (p Prepared) keptUnder(stack plan.Stack, now time.Time) []plan.Kept {
	return plan.KeptAfter(p.Change, p.State.Controls, stack, p.State.Ledger, now)
}

func (p Prepared) keeps(principal access.Principal) bool {
	return slices.ContainsFunc(p.Kept, func(k plan.Kept) bool { return k.Principal == principal })
}

func (p Prepared) budget() guard.Budget {
	stack := p.State.Stack
	return guard.Budget{StackLimit: cmp.Or(stack.Settings.MaxRemovals, guard.DefaultStackRemovals), Spent: stack.Removals}
}

// leaving returns the dropped principals who lose their access only if the stack's limit has room for them.
func (p Prepared) leaving(now time.Time) (principals []access.Principal) {
	spent := p.State.Stack.Stack
	spent.Removals = slices.Repeat(guard.Removals{{At: now}}, p.budget().StackLimit)
	for _, kept := range p.keptUnder(spent, now) {
		if !p.keeps(kept.Principal) {
			principals = append(principals, kept.Principal)
		}
	}
	return principals
}

// crowd adds principals to those who keep their access, because the whole push has more removals than the stack allows.
func (p *Prepared) crowd(crowded []plan.Kept) {
	p.crowded = crowded
	p.Kept = append(p.Kept, access.Filter(crowded, func(k plan.Kept) bool { return !p.keeps(k.Principal) })...)
	slices.SortFunc(p.Kept, func(a, b plan.Kept) int { return cmp.Compare(a.Principal, b.Principal) })
}

// shareLimit holds the removals of some pushes, over all clusters, against the stack's limit. The runs that come first
// get what is left of it, so if there are too many, every one of those principals is named as keeping access.
func shareLimit(all []Prepared, now time.Time) {
	var (
		effects []*Prepared
		changes []desired.Change
	)
	for i := range all {
		for j := range all[i].Covered {
			effects = append(effects, &all[i].Covered[j])
		}
		effects = append(effects, &all[i])
	}
	for _, effect := range effects {
		changes = append(changes, effect.Change)
	}
	dropped, leaving, due := guard.DroppedBy(changes), map[*Prepared][]access.Principal{}, 0
	for _, effect := range effects {
		if finally := dropped[effect.Request.Cluster]; len(finally) > 0 {
			leaving[effect] = access.Filter(effect.leaving(now), func(p access.Principal) bool { return slices.Contains(finally, p) })
			due += len(leaving[effect])
		}
	}
	for effect, principals := range leaving {
		if reason := effect.budget().Crowded(due, now); reason != "" {
			var crowded []plan.Kept
			for _, principal := range principals {
				crowded = append(crowded, plan.Kept{Principal: principal, Reason: reason})
			}
			effect.crowd(crowded)
		}
	}
}
