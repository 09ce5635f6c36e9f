package push

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// PrepareAll prepares pushes in the order in which they are to be committed: baselines first, and
// each as it will find the baselines before it.
func (p *Pusher) PrepareAll(ctx context.Context, requests []Request) ([]Prepared, error) {
	var (
		all       []Prepared
		baselines []desired.Stored
		errs      []error
	)
	for _, request := range baselinesFirst(requests) {
		prepared, err := p.prepare(ctx, request, baselines)
		all, errs = append(all, prepared), append(errs, err)
		if request.Cluster.IsPattern() && err == nil {
			baselines = append(baselines, prepared.Next)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if err := p.checkDropped(ctx, all); err != nil {
		return nil, err
	}
	shareLimit(all, p.Clock.Now())
	return all, checkGaps(all)
}

// Risks returns the risks of prepared pushes. What a baseline brings to each cluster that it covers is named once.
func Risks(all []Prepared) (risks []plan.Risk) {
	for _, prepared := range all {
		own := plan.RisksOf(prepared.Change, prepared.State.Doors)
		risks = append(risks, own...)
		for _, covered := range prepared.Covered {
			risks = append(risks, access.Filter(plan.RisksOf(covered.Change, covered.State.Doors), func(r plan.Risk) bool {
				return !slices.ContainsFunc(own, r.FollowsFrom)
			})...)
		}
	}
	return risks
}

// Caveats returns what Risks leaves open, with the name of each cluster.
func Caveats(all []Prepared) (caveats []string) {
	for _, prepared := range all {
		for _, effect := range access.Filter(prepared.effects(), func(p Prepared) bool { return !p.Request.Cluster.IsPattern() }) {
			for _, caveat := range plan.CaveatsOf(effect.Change, effect.State.Doors, effect.State.Controls) {
				caveats = append(caveats, effect.Request.Cluster.Name()+": "+caveat)
			}
		}
	}
	return caveats
}

func baselinesFirst(requests []Request) []Request {
	var baselines, clusters []Request
	for _, request := range requests {
		if request.Cluster.IsPattern() {
			baselines = append(baselines, request)
		} else {
			clusters = append(clusters, request)
		}
	}
	return append(baselines, clusters...)
}

// CommitAll stores what PrepareAll returned, and tells of each push as it was stored. One cluster's
// failure stops no other, but a baseline's does, since the rest were shown as under it.
func (p *Pusher) CommitAll(ctx context.Context, all []Prepared, stored func(i int, as Prepared)) (failures error) {
	for i, shown := range all {
		prepared, err := p.Commit(ctx, shown)
		if err == nil {
			stored(i, prepared)
			continue
		}
		failures = errors.Join(failures, fmt.Errorf("store the desired state of %s: %w", shown.Request.Cluster.Name(), err))
		if shown.Request.Cluster.IsPattern() && i+1 < len(all) {
			return errors.Join(failures, errors.New("what was to follow that baseline was not stored either"))
		}
	}
	return failures
}

// checkGaps holds each two pushes that reach one cluster against the guard.
func checkGaps(all []Prepared) error {
	type step struct {
		baseline access.ClusterARN
		effect   Prepared
	}
	earlier := map[access.ClusterARN][]step{}
	for _, prepared := range all {
		for _, then := range prepared.effects() {
			cluster := then.Request.Cluster
			for _, first := range earlier[cluster] {
				if err := guard.CheckGap(first.effect.Change, then.Change, first.effect.StartsEnforcing()); err != nil {
					return fmt.Errorf("on %s, baseline %s %w; push the two one at a time, the one that takes access away last",
						cluster, first.baseline, err)
				}
			}
			earlier[cluster] = append(earlier[cluster], step{prepared.Request.Cluster, then})
		}
	}
	return nil
}
