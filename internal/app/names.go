package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
)

// Named is whom a name means on some clusters.
type Named struct {
	// All has several items only for a permission set.
	All []access.Principal
	on  map[access.ClusterARN]access.Principal
}

// On returns the principal that the name means on a cluster. It is empty where a permission set has no known role.
func (n Named) On(cluster access.ClusterARN) access.Principal {
	if len(n.All) == 1 {
		return n.All[0]
	}
	return n.on[cluster]
}

// Resolve finds whom a name means on some clusters: among the principals that those know, and in the IAM of their accounts.
// On a fleet, IAM is asked only about a permission set, or a name that no cluster knows: a namesake without access is not meant.
func (s *Session) Resolve(ctx context.Context, name access.Name, clusters []access.ClusterARN) (Named, error) {
	if name.Principal != "" && (!name.Session || len(clusters) > 1) {
		return Named{All: []access.Principal{name.Principal}}, nil
	}
	known, err := table.Each(clusters, table.LoadsAtOnce, func(cluster access.ClusterARN) ([]access.Principal, error) {
		principals, err := s.knownOn(ctx, cluster)
		return access.Filter(principals, name.Means), err
	})
	if err != nil {
		return Named{}, fmt.Errorf("find whom %q means: %w; give the ARN instead", name.Text, err)
	}
	if all := slices.Concat(known...); len(clusters) == 1 || len(all) == 0 || slices.ContainsFunc(all, name.IsSetOf) {
		inIAM := map[access.Account][]access.Principal{}
		for i, cluster := range clusters {
			if _, asked := inIAM[cluster.Account()]; !asked {
				var failure error
				inIAM[cluster.Account()], failure = s.Fleet.Directory(cluster).Named(ctx, name, cluster.Partition())
				err = cmp.Or(err, failure)
			}
			known[i] = Prefer(inIAM[cluster.Account()], known[i])
		}
	}
	if err != nil && len(slices.Concat(known...)) == 0 {
		return Named{}, fmt.Errorf("IAM did not say whom %q means (%w); give the ARN, with its path if it has one", name.Text, err)
	}
	return choose(name, clusters, known)
}

// Prefer returns some principals as IAM spells them, and those of the others that have another name.
func Prefer(inIAM, others []access.Principal) []access.Principal {
	return slices.Concat(inIAM, access.Filter(others, func(p access.Principal) bool { return !slices.ContainsFunc(inIAM, p.SameName) }))
}

func choose(name access.Name, clusters []access.ClusterARN, known [][]access.Principal) (named Named, err error) {
	named.All, err = name.Among(slices.Concat(known...))
	switch {
	case err != nil:
		return named, err
	case len(named.All) == 0:
		return named, access.Invalid("check the spelling, or give the ARN", "no role, user or permission set named %q was found", name.Text)
	}
	named.on = map[access.ClusterARN]access.Principal{}
	for i, cluster := range clusters {
		here := access.Filter(named.All, func(p access.Principal) bool { return slices.ContainsFunc(known[i], p.SameName) })
		if len(here) == 0 {
			here = access.Filter(named.All, func(p access.Principal) bool { return p.Account() == cluster.Account() })
		}
		if len(here) > 1 {
			return named, name.Ambiguous(here)
		}
		for _, p := range here {
			named.on[cluster] = p
		}
	}
	return named, nil
}

// knownOn lists the principals that a cluster has entries or mappings for, declares, or has orders about.
func (s *Session) knownOn(ctx context.Context, cluster access.ClusterARN) ([]access.Principal, error) {
	store, err := s.Store()
	if err != nil {
		return nil, err
	}
	state, err := store.Load(ctx, cluster)
	if err != nil {
		return nil, err
	}
	in, err := state.Input()
	if err != nil {
		return nil, err
	}
	record, err := store.Latest(ctx, cluster)
	// A cluster that cannot be listed is known by its record.
	principals, _ := s.Fleet.Client(cluster).List(ctx, "")
	for _, id := range record.Snapshot().Identities() {
		principals = append(principals, id.Principal)
	}
	return slices.Concat(principals, in.Declared.Principals(), in.Controls.Principals()), err
}
