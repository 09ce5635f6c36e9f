// Package kubernetes watches aws-auth and RBAC. Only audits and people can reach a cluster's API server, so these two kinds
// make no call: their things are the changes that package doors has found in the last read.
package kubernetes

import (
	"context"
	"slices"

	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/watch"
)

// The kinds' names.
const (
	Bindings drift.Watched = "rbac-bindings"
	Mappings drift.Watched = "aws-auth-mappings"
)

// Owns reports whether a kind is one of the two.
func Owns(name drift.Watched) bool { return name == Bindings || name == Mappings }

// New returns the kinds that have ever been tried on the cluster.
func New(in plan.Input) (kinds []watch.AnyKind) {
	for _, k := range []kind{{name: Mappings, part: effective.AWSAuthPart}, {name: Bindings, part: effective.RBACPart}} {
		_, tried := in.Doors.Tracks[k.part]
		if _, remembered := in.Ledger.Watches[k.name]; tried || remembered {
			k.cluster, k.state = in.Stored.Cluster, in.Doors
			kinds = append(kinds, watch.Of(k))
		}
	}
	return kinds
}

// Findings returns the findings that a state holds, before any run has taken them up.
func Findings(cluster access.ClusterARN, state doors.State) []drift.Finding {
	findings := []drift.Finding{}
	for _, c := range state.Changes {
		if f := (kind{cluster: cluster}).Compare(c.Key(), nil, &thing{Change: c}); f != nil && !c.Gone {
			// The hint depends on the cluster's logs, which a state does not know.
			f.Setting.Hint = ""
			findings = append(findings, *f)
		}
	}
	return findings
}

type kind struct {
	name    drift.Watched
	part    effective.Part
	cluster access.ClusterARN
	state   doors.State
}

// thing is a change, and whether the cluster's audit log could say who made it.
type thing struct {
	doors.Change
	Logged bool `json:"logged,omitempty"`
}

func (k kind) Name() drift.Watched                          { return k.name }
func (kind) MakesCalls() bool                               { return false }
func (kind) Declared() bool                                 { return false }
func (kind) About(access.Change) []drift.Key                { return nil }
func (kind) Apply(_ access.Update, before, _ *thing) *thing { return before }

func (k kind) Read(_ context.Context, cluster drift.Cluster) (map[drift.Key]*thing, error) {
	state, things := k.state.For(cluster.Created), map[drift.Key]*thing{}
	for _, c := range state.Changes {
		if c.Part() == k.part {
			things[c.Key()] = &thing{c, slices.Contains(cluster.Configuration.Logging, access.AuditLog)}
		}
	}
	if track := state.Tracks[k.part]; track.Failure != nil {
		return things, &watch.StaleError{Reason: track.Failure.Reason, Lost: track.Lost()}
	}
	if k.part == effective.AWSAuthPart && len(state.Faults) > 0 {
		return things, &watch.StaleError{Reason: access.Join(state.Faults) + "; correct the ConfigMap"}
	}
	return things, nil
}

func (k kind) Compare(_ drift.Key, _, live *thing) *drift.Finding {
	if live == nil || live.Reserved {
		return nil
	}
	return new(k.finding(*live))
}

// Weakened is final for every change, since no event will explain one and no push can declare it.
func (k kind) Weakened(_ drift.Key, before, after *thing) *drift.Weakening {
	if after == nil || (before != nil && !after.Worse(&before.Change)) {
		return nil
	}
	reason := drift.KubernetesNeverWritten
	if after.Reserved {
		reason = "EKS and Kubernetes use such names for themselves, and no IAM principal can sign in as this one"
	}
	return &drift.Weakening{Finding: k.finding(*after), Reason: reason, Final: true}
}
