package preflight

import (
	"fmt"
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
)

// Kind is a kind of trouble.
type Kind string

// The kinds. A warning can also have a kind of access.Doubt.
const (
	EntryExists         Kind = "entry-exists"
	MadeByEKS           Kind = "made-by-eks"
	Duplicate           Kind = "duplicate"
	Renamed             Kind = "renamed"
	CreateBeforeDestroy Kind = "create-before-destroy"
	NoEntry             Kind = "no-entry"
	NoPolicy            Kind = "no-policy"
	Invalid             Kind = "invalid"
	NodeAccess          Kind = "node-access"
	LastAdmin           Kind = "last-admin"
	OwnAccess           Kind = "own-access"
	AuthMode            Kind = "authentication-mode"
	ClusterExists       Kind = "cluster-exists"
	ClusterReplaced     Kind = "cluster-replaced"
	Revoked             Kind = "revoked"
	Unordered           Kind = "unordered"
	DeadEntry           Kind = "dead-entry"
)

// Problem is one prediction, and how to avoid it.
type Problem struct {
	Kind    Kind   `json:"kind"`
	Address string `json:"address,omitempty"`
	// Plan numbers the plan that has the address, if the file has several.
	Plan      int              `json:"plan,omitempty"`
	Principal access.Principal `json:"principal,omitempty"`
	Summary   string           `json:"summary"`
	Fix       string           `json:"fix"`
	// Terraform holds blocks for the root module.
	Terraform string `json:"terraform,omitempty"`
}

// at returns the problem as that of a change.
func (p Problem) at(c terraform.Change) Problem {
	p.Address, p.Plan = c.Address, c.Unit
	for _, v := range []*terraform.Values{c.After, c.Before} {
		if v != nil && (p.Principal == "" || isStandIn(p.Principal)) {
			p.Principal = v.Principal
		}
	}
	if isStandIn(p.Principal) {
		p.Principal = ""
	}
	return p
}

// State sums a report up.
type State string

// The states.
const (
	Clear   State = "clear"
	Trouble State = "trouble"
	Unknown State = "unknown"
)

// Report is what is predicted for one cluster.
type Report struct {
	Cluster access.ClusterARN `json:"cluster"`
	State   State             `json:"state"`
	// Error says why the state is unknown.
	Error    string    `json:"error,omitempty"`
	Problems []Problem `json:"problems"`
	// Warnings are of what may fail, or succeeds and does not work. They leave the state clear.
	Warnings []Problem `json:"warnings"`
	// Unchecked names what is unknown until apply.
	Unchecked []string `json:"unjudged"`
}

// newReport returns a report on what needs no read of the cluster.
func newReport(cluster access.ClusterARN, changes []terraform.Change) Report {
	r := Report{Cluster: cluster, State: Clear, Problems: []Problem{}, Warnings: []Problem{}, Unchecked: []string{}}
	r.checkValues(changes)
	return r
}

// Unread returns the report on a cluster that could not be read.
func Unread(part Part, cluster access.ClusterARN, err error) Report {
	r := newReport(cluster, identified(part.Changes, cluster))
	r.State, r.Error = Unknown, err.Error()
	return r
}

// predict notes a problem with a change.
func (r *Report) predict(c terraform.Change, p Problem) {
	r.State, r.Problems = Trouble, addOnce(r.Problems, p.at(c))
}

func (r *Report) warn(c terraform.Change, p Problem) { r.Warnings = addOnce(r.Warnings, p.at(c)) }

func (r *Report) cannotCheck(format string, args ...any) {
	r.Unchecked = addOnce(r.Unchecked, fmt.Sprintf(format, args...))
}

// addOnce keeps an entry and its inline policies, which share an address, from saying the same.
func addOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// has reports whether a problem of some kind is predicted for a change.
func (r *Report) has(c terraform.Change, kind Kind) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Kind == kind && p.Address == c.Address && p.Plan == c.Unit })
}
