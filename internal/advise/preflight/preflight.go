// Package preflight compares a Terraform plan with a live cluster, and predicts where applying the plan would fail or
// lock someone out. It does no I/O.
package preflight

import (
	"fmt"
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// Kind is a kind of trouble.
type Kind string

// The kinds.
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
)

// Problem is one prediction, and how to avoid it.
type Problem struct {
	Kind      Kind             `json:"kind"`
	Address   string           `json:"address,omitempty"`
	Principal access.Principal `json:"principal,omitempty"`
	Summary   string           `json:"summary"`
	Fix       string           `json:"fix"`
	// Terraform holds blocks for the root module.
	Terraform string `json:"terraform,omitempty"`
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
	// Unchecked names what is unknown until apply.
	Unchecked []string `json:"unjudged"`
}

// Unread returns the report on a cluster that could not be read.
func Unread(cluster access.ClusterARN, err error) Report {
	return Report{Cluster: cluster, State: Unknown, Error: err.Error(), Problems: []Problem{}, Unchecked: []string{}}
}

// Facts are what a plan is compared with.
type Facts struct {
	Cluster access.ClusterARN
	// Live is the whole cluster, with its admins' identities. It is zero if there is no cluster yet.
	Live drift.Live
	// NewPrincipals is what IAM says of the principals that Part.NewPrincipals lists.
	NewPrincipals map[access.Principal]drift.Identity
	// Caller is taken to be who will apply the plan. A role may lack its path.
	Caller access.Principal
}

// checker is one pass over a part of a plan.
type checker struct {
	Facts
	part   Part
	report Report
	// entries and associations are the changes of each kind.
	entries, associations []terraform.Change
	// mode is the authentication mode after the apply, if that is known.
	mode access.AuthMode
	// after holds the entries that the apply is meant to leave.
	after map[access.Principal]*access.Entry
}

// Check predicts what applying a part of a plan does.
func Check(part Part, facts Facts) Report {
	ch := &checker{
		Facts: facts, part: part, entries: part.changesOf(terraform.EntryKind), associations: part.changesOf(terraform.AssociationKind),
		report: Report{Cluster: facts.Cluster, State: Clear, Problems: []Problem{}, Unchecked: append([]string{}, part.Assumed...)},
	}
	if ch.checkCluster() {
		ch.computeAfter()
		ch.checkEntries()
		ch.checkAssociations()
		ch.checkNodes()
		ch.checkLockout()
	}
	if len(ch.report.Problems) > 0 {
		ch.report.State = Trouble
	}
	return ch.report
}

// predict notes a problem with a change.
func (ch *checker) predict(c terraform.Change, p Problem) {
	p.Address = c.Address
	for _, v := range []*terraform.Values{c.After, c.Before} {
		if v != nil && p.Principal == "" {
			p.Principal = v.Principal
		}
	}
	ch.report.Problems = append(ch.report.Problems, p)
}

func (ch *checker) cannotCheck(format string, args ...any) {
	ch.report.Unchecked = append(ch.report.Unchecked, fmt.Sprintf(format, args...))
}

// computeAfter works out the entries that the apply leaves if every call succeeds.
func (ch *checker) computeAfter() {
	ch.after = map[access.Principal]*access.Entry{}
	for _, p := range ch.Live.Principals() {
		ch.after[p] = ch.Live.Entry(p)
	}
	for _, c := range slices.Concat(ch.associations, ch.entries) {
		if v := c.Before; deletes(c) && c.Kind == terraform.EntryKind {
			delete(ch.after, v.Principal)
		} else if deletes(c) {
			ch.after[v.Principal] = ch.after[v.Principal].WithScope(v.Policy, access.Scope{})
		}
	}
	for _, c := range ch.entries {
		if v := c.After; writes(c) && v.Principal != "" {
			entry := &access.Entry{Principal: v.Principal, Type: v.Type, Username: v.Username, Groups: v.Groups}
			if kept := ch.after[v.Principal]; kept != nil {
				entry.Policies = kept.Policies
			}
			ch.after[v.Principal] = entry.Normal()
		}
	}
	for _, c := range ch.associations {
		if v := c.After; writes(c) && v.Policy != "" {
			ch.after[v.Principal] = ch.after[v.Principal].WithScope(v.Policy, v.Scope)
		}
	}
}

func creates(c terraform.Change) bool { return c.After != nil && c.Does(terraform.Create) }

func writes(c terraform.Change) bool {
	return creates(c) || (c.After != nil && c.Does(terraform.Update))
}

func deletes(c terraform.Change) bool { return c.Before != nil && c.Does(terraform.Delete) }

// stays reports whether the configuration has the resource after the apply.
func stays(c terraform.Change) bool {
	return c.After != nil && (creates(c) || !c.Does(terraform.Forget))
}

// address returns a change's address on one line, so that it is safe to print in a Terraform block.
func address(c terraform.Change) string { return plain.Text(c.Address) }
