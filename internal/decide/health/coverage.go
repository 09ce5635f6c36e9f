package health

import (
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/drift"
)

// Standing is how far eksdrift can answer for a cluster. It is the cluster's state, except where that
// state would claim more than was read or judged.
type Standing string

// The standings.
const (
	Clean = Standing(plan.Clean)
	// BaselineOnly is clean as far as baselines go. The cluster's other principals were not judged.
	BaselineOnly Standing = "baseline-only"
	Drift                 = Standing(plan.Drift)
	Unknown               = Standing(plan.Unknown)
	// UnknownUnmanaged is an unmanaged cluster of which there is no recent, whole read.
	UnknownUnmanaged Standing = "unknown-unmanaged"
	NotCovered                = Standing(plan.NotCovered)
	Unmanaged                 = Standing(plan.Unmanaged)
)

// Standings lists the standings.
func Standings() []Standing {
	return []Standing{Clean, BaselineOnly, Drift, Unknown, UnknownUnmanaged, NotCovered, Unmanaged}
}

// StandingOf returns a cluster's standing. doubt is the result of plan.Input.Doubt, or empty for a plan of a fresh read.
func StandingOf(p plan.Plan, doubt string) Standing {
	switch {
	case p.State == plan.Unmanaged && doubt != "":
		return UnknownUnmanaged
	case p.State == plan.Clean && HasOnlyBaselines(p):
		return BaselineOnly
	}
	return Standing(p.State)
}

// HasOnlyBaselines reports whether a plan judges only the principals that baselines name.
func HasOnlyBaselines(p plan.Plan) bool {
	return slices.ContainsFunc(p.Notes, func(n drift.Note) bool { return n.Kind == drift.BaselineOnly })
}

// Words returns the standing as it is shown, such as "not covered".
func (s Standing) Words() string {
	if s == UnknownUnmanaged {
		return "unknown and unmanaged"
	}
	return strings.ReplaceAll(string(s), "-", " ")
}

// Coverage is how many clusters have each standing. Every standing has a key.
type Coverage map[Standing]int

// Count returns the coverage of some clusters. Every count of clusters that eksdrift shows comes from here.
func Count[C any](clusters []C, standing func(C) Standing) Coverage {
	coverage := Coverage{}
	for _, s := range Standings() {
		coverage[s] = 0
	}
	for _, c := range clusters {
		coverage[standing(c)]++
	}
	return coverage
}

// Managed counts the clusters for which anything is declared.
func (c Coverage) Managed() int {
	return c[Clean] + c[BaselineOnly] + c[Drift] + c[Unknown] + c[NotCovered]
}

// Present lists the standings that any cluster has.
func (c Coverage) Present() []Standing {
	return slices.DeleteFunc(Standings(), func(s Standing) bool { return c[s] == 0 })
}

// String words the coverage, as in "58 clean, 1 drift". It is empty if there is no cluster.
func (c Coverage) String() string {
	var parts []string
	for _, s := range c.Present() {
		parts = append(parts, fmt.Sprintf("%d %s", c[s], s.Words()))
	}
	return strings.Join(parts, ", ")
}
