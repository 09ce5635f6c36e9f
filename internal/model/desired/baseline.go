package desired

import (
	"cmp"
	"maps"
	"slices"

	"eksdrift/internal/model/access"
)

// Learnt is the part of a cluster's desired state that no push can know, and that runs find out.
type Learnt struct {
	// Roles holds the role of each permission set in the cluster's account; empty if it has none.
	Roles map[access.PermissionSet]access.Principal `json:"roles,omitempty"`
	// Yielded holds the principals of the snapshot that a baseline or a template has declared.
	Yielded []access.Principal `json:"yielded,omitempty"`
	// Snapshot is the value of Pointer.Snapshot that Yielded was worked out for.
	Snapshot int `json:"snapshot,omitempty"`
	// BreakGlass holds the principals that a baseline last declared as break-glass.
	BreakGlass []access.Principal `json:"breakGlass,omitempty"`
}

// PermissionSets lists the permission sets that are declared for the cluster.
func (s Stored) PermissionSets() []access.PermissionSet {
	var sets []access.PermissionSet
	for _, doc := range slices.Concat(s.Documents, s.baselineDocuments()) {
		for _, declared := range doc.Entries {
			if declared.Principal.IsUnresolved() {
				set, _ := declared.Principal.PermissionSet()
				sets = append(sets, set)
			}
		}
	}
	return access.Set(sets)
}

// qualified names a baseline's source among a cluster's own.
func qualified(baseline access.ClusterARN, source SourceName) SourceName {
	return source + " of " + SourceName(baseline)
}

func (s Stored) baselineDocuments() []Document {
	var documents []Document
	for _, baseline := range s.activeBaselines() {
		for _, doc := range baseline.Current() {
			doc.Source = qualified(baseline.Cluster, doc.Source)
			documents = append(documents, doc)
		}
	}
	return documents
}

// resolve returns the principal that a declared one means on the cluster. A permission set
// without a known role stays unresolved.
func (s Stored) resolve(p access.Principal) access.Principal {
	p = access.InAccount(p, s.Cluster.Account())
	if !p.IsUnresolved() {
		return p
	}
	set, _ := p.PermissionSet()
	return cmp.Or(s.Learnt.Roles[set], p)
}

// stateOfCluster merges a cluster's own sources, and adds what depends on the cluster:
// its baselines, and the roles of permission sets. No push could have
// refused a conflict with those, so what is declared for the cluster by its ARN wins.
func (s Stored) stateOfCluster() (State, error) {
	own, baselines := s.Current(), s.baselineDocuments()
	var yielded []access.Principal
	if s.Learnt.Snapshot == s.Pointer.Snapshot { // What an earlier snapshot yielded does not bind a new one.
		yielded = s.Learnt.Yielded
	}
	yielded = yieldedPrincipals(yielded, slices.Concat(own, baselines), s.resolve)
	for i, doc := range own {
		doc.Entries = slices.Clone(doc.Entries)
		for j, declared := range doc.Entries {
			doc.Entries[j].Principal = access.InAccount(declared.Principal, s.Cluster.Account())
		}
		own[i] = doc.withoutYielded(yielded)
	}
	state, written, err := merge(own)
	state.PermissionSets, state.Learnt = s.PermissionSets(), Learnt{Roles: s.Learnt.Roles, Yielded: yielded, Snapshot: s.Pointer.Snapshot}

	resolvable := access.Filter(slices.Collect(maps.Keys(written)), func(p access.Principal) bool { return s.resolve(p) != p })
	for _, p := range access.Set(resolvable) {
		declared, sources := written[p], state.Sources[p]
		delete(state.Entries, p)
		delete(state.Sources, p)
		delete(state.BreakGlass, p)
		declared.Principal = s.resolve(p)
		state.addFallback(written, declared, sources...)
	}
	for _, doc := range baselines {
		for _, declared := range doc.Entries {
			declared.Principal = s.resolve(declared.Principal)
			if state.Entries[declared.Principal] == nil {
				state.BaselineOnly[declared.Principal] = true
			}
			if declared.BreakGlass {
				state.Learnt.BreakGlass = append(state.Learnt.BreakGlass, declared.Principal)
			}
			state.addFallback(written, declared, doc.Source)
		}
	}
	for _, p := range s.Learnt.BreakGlass {
		if state.Entries[p] == nil {
			state.BreakGlass[p], state.Learnt.BreakGlass = true, append(state.Learnt.BreakGlass, p)
		}
	}
	state.Learnt.BreakGlass = access.Set(state.Learnt.BreakGlass)
	for _, baseline := range s.activeBaselines() {
		state.Settings = state.Settings.withBaseline(baseline.Pointer.Settings)
	}
	state.ControlPlane, _ = mergePlanes(own, s.activeBaselines()...) // merge has reported any conflict.
	state.Settings = state.Settings.inAccount(s.Cluster.Account())
	return state, err
}

// addFallback adds a declaration that gives way to an earlier one where they conflict.
func (s State) addFallback(written map[access.Principal]Declaration, declared Declaration, sources ...SourceName) {
	p := declared.Principal
	if earlier, ok := written[p]; ok {
		declared.Username = cmp.Or(earlier.Username, declared.Username)
		united, err := Unite(earlier, declared)
		declared = united
		if err != nil || united.Normal().Type != earlier.Normal().Type {
			declared = earlier
		}
	}
	s.set(written, declared, sources...)
}

// withBaseline returns the settings with a baseline's filled in where they are left out. Patterns unite.
func (s Settings) withBaseline(baseline Settings) Settings {
	return Settings{
		Mode:               cmp.Or(s.Mode, baseline.Mode),
		AuthenticationMode: cmp.Or(s.AuthenticationMode, baseline.AuthenticationMode),
		TrustedWriters:     access.Set(slices.Concat(s.TrustedWriters, baseline.TrustedWriters)),
		Ignore:             access.Set(slices.Concat(s.Ignore, baseline.Ignore)),
		Settle:             cmp.Or(s.Settle, baseline.Settle),
		MaxRemovals:        cmp.Or(s.MaxRemovals, baseline.MaxRemovals),
	}
}

func (s Settings) inAccount(account access.Account) Settings {
	resolved := func(patterns access.Patterns) (in access.Patterns) {
		for _, pattern := range patterns {
			in = append(in, access.InAccount(pattern, account))
		}
		return in
	}
	s.TrustedWriters, s.Ignore = resolved(s.TrustedWriters), resolved(s.Ignore)
	return s
}

// WithBaselines returns a cluster's state as it is once these baselines are stored.
func (s Stored) WithBaselines(baselines ...Stored) Stored {
	for _, baseline := range baselines {
		if baseline.Cluster.Covers(s.Cluster) {
			s.Baselines = access.Filter(s.Baselines, func(b Stored) bool { return b.Cluster != baseline.Cluster })
			s.Baselines = append(s.Baselines, baseline)
			slices.SortFunc(s.Baselines, func(a, b Stored) int { return cmp.Compare(a.Cluster, b.Cluster) })
		}
	}
	return s
}

// Rebase works out what a change of one of its baselines means for a cluster.
func (s Stored) Rebase(baseline Stored) (Change, error) {
	change := Change{Next: s.WithBaselines(baseline)}
	var err error
	change.Before, err = s.State()
	if err == nil {
		change.After, err = change.Next.State()
	}
	change.compare()
	return change, err
}
