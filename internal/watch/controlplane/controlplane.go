// Package controlplane watches the settings that UpdateClusterConfig changes: the endpoint, the logs and deletion
// protection. They come with the cluster's description, and so cost no call.
package controlplane

import (
	"cmp"
	"context"
	"slices"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch"
)

// Name is the kind's name.
const Name drift.Watched = "control-plane"

// State is the state of one setting, and has that setting's field alone.
type State struct {
	Endpoint           *access.Endpoint `json:"endpoint,omitempty"`
	Logging            []access.LogType `json:"logging,omitempty"`
	DeletionProtection *bool            `json:"deletionProtection,omitempty"`
}

// New returns the kind.
func New(in plan.Input) watch.AnyKind {
	return watch.Of(kind{cluster: in.Stored.Cluster, want: in.Desired.ControlPlane})
}

type kind struct {
	cluster access.ClusterARN
	want    access.ControlPlane
}

func (kind) Name() drift.Watched { return Name }
func (kind) MakesCalls() bool    { return false }

func (k kind) Declared() bool {
	return !k.want.Endpoint.IsZero() || k.want.Logging != nil || k.want.DeletionProtection != nil
}

func (kind) Read(_ context.Context, cluster drift.Cluster) (map[drift.Key]*State, error) {
	live := cluster.Configuration
	return map[drift.Key]*State{
		{Kind: drift.EndpointAccess}:     {Endpoint: &live.Endpoint},
		{Kind: drift.Logging}:            {Logging: live.Logging},
		{Kind: drift.DeletionProtection}: {DeletionProtection: &live.DeletionProtection},
	}, nil
}

func (kind) Show(s *State) string {
	switch {
	case s.Endpoint != nil:
		return s.Endpoint.String()
	case s.DeletionProtection != nil:
		return access.OnOff(*s.DeletionProtection)
	}
	return showLogs(s.Logging)
}

func (kind) About(call access.Change) (keys []drift.Key) {
	sets := call.Sets
	add := func(kind drift.Kind, named func() bool) {
		if call.Call == access.UpdateCluster && (sets == nil || named()) {
			keys = append(keys, drift.Key{Kind: kind})
		}
	}
	add(drift.EndpointAccess, func() bool { return !sets.Endpoint.IsZero() })
	add(drift.Logging, func() bool { return len(sets.LogsOn)+len(sets.LogsOff) > 0 })
	add(drift.DeletionProtection, func() bool { return sets.DeletionProtection != nil })
	return keys
}

func (kind) Apply(update access.Update, before, live *State) *State {
	switch {
	case before == nil:
		return nil
	case before.Endpoint != nil:
		from := *before.Endpoint
		if !from.Public && live != nil {
			// An endpoint that is opened without blocks gets those that EKS has kept for it.
			from.Blocks = live.Endpoint.Blocks
		}
		return &State{Endpoint: new(update.Endpoint.Over(from))}
	case before.DeletionProtection != nil:
		return &State{DeletionProtection: cmp.Or(update.DeletionProtection, before.DeletionProtection)}
	}
	return &State{Logging: without(slices.Concat(before.Logging, update.LogsOn), update.LogsOff)}
}

func (k kind) Compare(key drift.Key, before, live *State) *drift.Finding {
	if live == nil || k.meets(*live) {
		return nil
	}
	return k.finding(key, before, *live)
}

func (k kind) Weakened(key drift.Key, before, after *State) *drift.Weakening {
	if before == nil || after == nil || !k.weakens(*before, *after) {
		return nil
	}
	permitted := key.Kind == drift.Logging && k.want.Logging != nil && k.meets(*after)
	return &drift.Weakening{Finding: *k.finding(key, before, *after), Reason: drift.NeverWritten, Permitted: permitted}
}

// meets reports whether a state is all that is declared of it.
func (k kind) meets(s State) bool {
	switch {
	case s.Endpoint != nil:
		return k.want.Endpoint.Over(*s.Endpoint).Equal(*s.Endpoint)
	case s.DeletionProtection != nil:
		return *cmp.Or(k.want.DeletionProtection, s.DeletionProtection) == *s.DeletionProtection
	}
	return len(without(k.want.Logging, s.Logging)) == 0
}

func (k kind) weakens(before, after State) bool {
	switch {
	case after.Endpoint != nil:
		return weakensEndpoint(k.want.Endpoint, *before.Endpoint, *after.Endpoint)
	case after.DeletionProtection != nil:
		return *before.DeletionProtection && !*after.DeletionProtection && *cmp.Or(k.want.DeletionProtection, new(true))
	}
	return len(without(before.Logging, after.Logging)) > 0
}

// finding words how a live state differs from what is declared and, where nothing is, from the state before. before may be nil.
func (k kind) finding(key drift.Key, before *State, live State) *drift.Finding {
	var (
		d    difference
		from = cmp.Or(before, &live)
	)
	switch {
	case live.Endpoint != nil:
		d = endpointDifference(k.want.Endpoint, *from.Endpoint, *live.Endpoint)
	case live.DeletionProtection != nil:
		d = protectionDifference(k.want.DeletionProtection, *live.DeletionProtection)
	default:
		d = loggingDifference(k.want.Logging, from.Logging, live.Logging)
	}
	setting := &drift.Setting{Summary: d.summary, Desired: d.desired, Live: k.Show(&live)}
	if before != nil {
		setting.Before = k.Show(before)
	}
	args := slices.Concat([]string{"update-cluster-config", "--name", k.cluster.Name()}, d.flags)
	setting.Remedies = []drift.Remedy{watch.Remedy(k.cluster, d.remedy, d.warning, args...)}
	return &drift.Finding{Key: key, Severity: d.severity, Setting: setting}
}

// difference is what one setting says of a finding.
type difference struct {
	severity         drift.Severity
	summary, desired string
	// remedy says what the flags of update-cluster-config do, and warning whom they can cut off.
	remedy, warning string
	flags           []string
}

func protectionDifference(want *bool, live bool) difference {
	d := difference{
		severity: drift.Warning, summary: "deletion protection is " + access.OnOff(live),
		remedy: "turn deletion protection " + access.OnOff(!live), flags: []string{"--deletion-protection"},
	}
	if live {
		d.flags = []string{"--no-deletion-protection"}
	}
	if want != nil {
		d.desired = access.OnOff(*want)
	}
	return d
}
