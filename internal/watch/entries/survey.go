// Package entries reads a cluster, or as much of one as a plan needs, from EKS and IAM.
package entries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Cluster is the part of EKS that a survey reads.
type Cluster interface {
	Describe(ctx context.Context) (drift.Cluster, error)
	List(ctx context.Context, holding access.Policy) ([]access.Principal, error)
	Read(ctx context.Context, p access.Principal) (drift.Record, error)
	Owners(ctx context.Context, cluster drift.Cluster) (map[access.Principal]drift.Owner, error)
}

// Directory is IAM.
type Directory interface {
	Lookup(ctx context.Context, principals []access.Principal) map[access.Principal]drift.Identity
	PermissionSets(ctx context.Context) (map[access.PermissionSet]access.Principal, error)
}

// DefaultConcurrency is how many entries are read at a time.
const DefaultConcurrency = 10

// Surveyor reads one cluster.
type Surveyor struct {
	Cluster   Cluster
	Directory Directory
	// Concurrency defaults to DefaultConcurrency.
	Concurrency int
	// Progress, if set, is told of each entry read, by one goroutine at a time.
	Progress func(done, total int)
}

// Usable reports whether a survey that ended with err still returned something to judge: all
// that was asked for, or all but some entries.
func Usable(err error) bool {
	_, partial := errors.AsType[*PartialError](err)
	return err == nil || partial
}

// Entries reads every entry of a cluster, and what EKS made some of them for.
func (s Surveyor) Entries(ctx context.Context) (drift.Live, error) {
	live, _, err := s.entries(ctx, func(access.Principal) bool { return false })
	return live, err
}

// entries also returns who was listed, which is known even if some entries were not read.
// While it reads them, it asks IAM about those that are judged.
func (s Surveyor) entries(ctx context.Context, judged func(access.Principal) bool) (live drift.Live, listed []access.Principal, err error) {
	if live, err = s.begin(ctx); err != nil || !live.Cluster.HasEntries() {
		return live, nil, err
	}
	if listed, err = s.Cluster.List(ctx, ""); err != nil {
		return drift.Live{}, nil, err
	}
	// Owners come after the listing, so that no listed entry is newer than what is known of them.
	var beside drift.Live
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if beside.Owners, err = s.Cluster.Owners(reading, live.Cluster); err == nil {
			asked := slices.DeleteFunc(slices.Clone(listed), func(p access.Principal) bool { return !judged(p) || beside.OwnedByAWS(p) })
			beside.Identities = s.Directory.Lookup(reading, asked)
		}
		return err
	})
	err = s.read(reading, live, listed)
	if ownersErr := group.Wait(); ownersErr != nil || !Usable(err) {
		return drift.Live{}, nil, cmp.Or(ownersErr, err)
	}
	// An entry that has gone since may be created again, and for that IAM's word must be newer.
	maps.DeleteFunc(beside.Identities, func(p access.Principal, _ drift.Identity) bool { return live.Entry(p) == nil })
	live.Owners, live.Identities = beside.Owners, beside.Identities
	live.Whole, live.AllAdmins = err == nil, err == nil
	return live, listed, err
}

// Whole reads everything that a cluster is judged on, and resolves the basis.
func (s Surveyor) Whole(ctx context.Context, basis *plan.Basis) (drift.Live, error) {
	live, listed, err := s.entries(ctx, basis.Judges)
	if !Usable(err) || !live.Cluster.HasEntries() {
		return live, err
	}
	if err := s.Resolve(ctx, basis); err != nil {
		return drift.Live{}, err
	}
	for _, p := range slices.Concat(basis.Concerned(), slices.Collect(maps.Keys(live.Owners))) {
		if _, exists := slices.BinarySearch(listed, p); !exists {
			live.Records[p] = drift.Record{}
		}
	}
	s.identify(ctx, *basis, live)
	return live, err
}

// Target is the part of a cluster that a run is about.
type Target struct {
	Principals []access.Principal
	// AllAdmins adds everyone who holds the cluster admin policy.
	AllAdmins bool
	// AnySpelling adds the entries that have those IAM names with another path or case.
	AnySpelling bool
	// Everything that the guards could need is read, whatever the entries turn out to hold.
	Everything bool
}

// Part reads some principals, and what the guards need in order to judge them.
func (s Surveyor) Part(ctx context.Context, basis plan.Basis, target Target) (drift.Live, error) {
	live, err := s.begin(ctx)
	if err != nil || !live.Cluster.HasEntries() {
		return live, err
	}
	if target.AllAdmins {
		admins, err := s.Cluster.List(ctx, access.ClusterAdminPolicy.In(live.Cluster.ARN.Partition()))
		if err != nil {
			return drift.Live{}, err
		}
		target.Principals = access.Set(slices.Concat(target.Principals, admins))
	}
	if target.AnySpelling {
		listed, err := s.Cluster.List(ctx, "")
		if err != nil {
			return drift.Live{}, err
		}
		listed = slices.DeleteFunc(listed, func(p access.Principal) bool { return !slices.ContainsFunc(target.Principals, p.SameName) })
		target.Principals = access.Set(slices.Concat(target.Principals, listed))
	}
	partial := s.Refresh(ctx, basis, &live, target)
	if !Usable(partial) {
		return drift.Live{}, partial
	}
	live.AllAdmins = target.AllAdmins && partial == nil
	return live, partial
}

// Refresh reads some principals into an earlier survey, with whatever the guards then need.
// An entry that cannot be read drops out of it.
func (s Surveyor) Refresh(ctx context.Context, basis plan.Basis, live *drift.Live, target Target) error {
	partial := s.read(ctx, *live, target.Principals)
	if partial != nil {
		live.Whole, live.AllAdmins = false, false
	}
	if !Usable(partial) {
		return partial
	}
	if target.Everything || basis.NeedsAdmins(*live) {
		unread := slices.DeleteFunc(basis.Desired.Admins(), live.Read)
		if err := s.read(ctx, *live, unread); err != nil {
			// Not wrapped: without the admins, nothing that was read is usable.
			return fmt.Errorf("read the other admins: %s", err.Error())
		}
	}
	if live.Owners == nil && (target.Everything || basis.NeedsOwners(*live)) {
		owners, err := s.Cluster.Owners(ctx, live.Cluster)
		if err != nil {
			return err
		}
		live.Owners = owners
	}
	if target.Everything {
		maps.Copy(live.Identities, s.Directory.Lookup(ctx, target.Principals))
	}
	s.identify(ctx, basis, *live)
	return partial
}

// Afresh reads one principal from both EKS and IAM, leaving the earlier survey as it is.
func (s Surveyor) Afresh(ctx context.Context, earlier drift.Live, p access.Principal) (drift.Live, error) {
	record, err := s.Cluster.Read(ctx, p)
	if err != nil {
		return drift.Live{}, err
	}
	return drift.Live{
		Cluster: earlier.Cluster, Owners: earlier.Owners,
		Records: map[access.Principal]drift.Record{p: record}, Identities: s.Directory.Lookup(ctx, []access.Principal{p}),
	}, nil
}

func (s Surveyor) begin(ctx context.Context) (drift.Live, error) {
	cluster, err := s.Cluster.Describe(ctx)
	return drift.Live{Cluster: cluster, Records: map[access.Principal]drift.Record{}, Identities: map[access.Principal]drift.Identity{}}, err
}

// identify asks IAM about the principals that have or should have an entry, once each.
func (s Surveyor) identify(ctx context.Context, basis plan.Basis, live drift.Live) {
	unknown := slices.DeleteFunc(live.Principals(), func(p access.Principal) bool {
		_, asked := live.Identities[p]
		return asked || !basis.NeedsIdentity(live, p)
	})
	maps.Copy(live.Identities, s.Directory.Lookup(ctx, unknown))
}
