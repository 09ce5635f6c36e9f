// Package controlplane watches the settings that UpdateClusterConfig changes: the endpoint, the logs and deletion
// protection. They come with the cluster's description, and so cost no call.
package controlplane

import (
	"cmp"
	"context"
	"slices"
	"time"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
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
	return watch.Of(kind{cluster: in.Stored.Cluster, want: in.Desired.ControlPlane, logsPushed: in.Stored.KeyPushed(desired.LoggingKey)})
}

type kind struct {
	cluster access.ClusterARN
	want    access.ControlPlane
	// logsPushed is when a list of logs was last pushed. Leaving a log out of that list is the only way to declare it off.
	logsPushed time.Time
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
	if live == nil {
		return nil
	}
	if met := k.meeting(*live, cmp.Or(before, live)); met.exceeds(*live) || live.exceeds(met) {
		return k.finding(key, before, *live, met)
	}
	return nil
}

func (k kind) Weakened(key drift.Key, before, after *State) *drift.Weakening {
	if before == nil || after == nil {
		return nil
	}
	allowed, met := k.meeting(*before, after), k.meeting(*after, before)
	if !after.exceeds(*before, allowed) {
		return nil
	}
	weakening := &drift.Weakening{Finding: *k.finding(key, before, *after, before.with(allowed)), Reason: drift.NeverWritten}
	switch {
	case !after.exceeds(*before, met):
		weakening.Overlap = drift.None
	case met.exceeds(*before, allowed):
		weakening.Overlap = drift.Part
	}
	if key.Kind == drift.Logging && !after.exceeds(met) {
		weakening.Permitted = k.logsPushed
	}
	return weakening
}

// meeting returns a state as it would be if it met the declaration. An endpoint that has to be opened, and
// has no declared blocks, gets those of another state.
func (k kind) meeting(s State, other *State) State {
	switch {
	case s.Endpoint != nil:
		return State{Endpoint: new(meetingEndpoint(k.want.Endpoint, *s.Endpoint, other.Endpoint.Blocks))}
	case s.DeletionProtection != nil:
		return State{DeletionProtection: cmp.Or(k.want.DeletionProtection, s.DeletionProtection)}
	}
	return State{Logging: access.Set(slices.Concat(s.Logging, k.want.Logging))}
}

// exceeds reports whether a state has an opening that none of some others has: an address that it admits, or private
// access, a log or deletion protection that it lacks.
func (s State) exceeds(others ...State) bool {
	none := func(has func(State) bool) bool { return !slices.ContainsFunc(others, has) }
	switch {
	case s.Endpoint != nil:
		admitted := s.Endpoint.Blocks
		for _, other := range others {
			admitted = admitted.Without(other.Endpoint.Blocks)
		}
		return len(admitted) > 0 || (!s.Endpoint.Private && none(func(o State) bool { return !o.Endpoint.Private }))
	case s.DeletionProtection != nil:
		return !*s.DeletionProtection && none(func(o State) bool { return !*o.DeletionProtection })
	}
	return slices.ContainsFunc(without(others[0].Logging, s.Logging), func(log access.LogType) bool {
		return none(func(o State) bool { return !slices.Contains(o.Logging, log) })
	})
}

// with returns the state that has the openings of both. Going back to that undoes a weakening, and no earlier drift.
func (s State) with(other State) State {
	switch {
	case !s.exceeds(other):
		return other
	case s.Endpoint == nil, !other.exceeds(s):
		return s
	}
	blocks := access.NewBlocks(slices.Concat(s.Endpoint.Blocks, other.Endpoint.Blocks.Without(s.Endpoint.Blocks))...)
	return State{Endpoint: new(access.NewEndpoint(len(blocks) > 0, s.Endpoint.Private && other.Endpoint.Private, blocks))}
}

// finding words how a live state differs from a target, and how to get there. before may be nil.
func (k kind) finding(key drift.Key, before *State, live, target State) *drift.Finding {
	var d difference
	switch {
	case live.Endpoint != nil:
		d = endpointDifference(k.want.Endpoint, *live.Endpoint, *target.Endpoint)
	case live.DeletionProtection != nil:
		d = protectionDifference(k.want.DeletionProtection, *live.DeletionProtection)
	default:
		d = loggingDifference(k.want.Logging, without(target.Logging, live.Logging))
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
