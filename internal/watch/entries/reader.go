// Package entries reads a cluster's entries, or as many as a plan needs, from EKS and IAM.
package entries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Cluster is the part of EKS that a Reader calls.
type Cluster interface {
	Describe(ctx context.Context) (drift.Cluster, error)
	List(ctx context.Context, holding access.Policy) ([]access.Principal, error)
	Read(ctx context.Context, p access.Principal) (drift.Record, error)
	Owners(ctx context.Context, cluster drift.Cluster) (drift.Ownership, error)
}

// Directory is IAM.
type Directory interface {
	Lookup(ctx context.Context, principals []access.Principal) map[access.Principal]drift.Identity
	PermissionSets(ctx context.Context) (map[access.PermissionSet]access.Principal, error)
}

// DefaultConcurrency is how many entries are read at a time.
const DefaultConcurrency = 10

// Reader reads one cluster.
type Reader struct {
	Cluster   Cluster
	Directory Directory
	// Concurrency defaults to DefaultConcurrency.
	Concurrency int
	// Progress, if set, is told of each entry read, by one goroutine at a time.
	Progress func(done, total int)
}

// Usable reports whether a read that ended with err still returned something to decide on: all
// that was asked for, or all but some entries.
func Usable(err error) bool {
	_, partial := errors.AsType[*PartialError](err)
	return err == nil || partial
}

// EntriesOf reads every entry of a cluster, and what EKS made some of them for.
func (r Reader) EntriesOf(ctx context.Context, cluster drift.Cluster) (drift.Live, error) {
	live, _, err := r.entries(ctx, cluster, func(access.Principal) bool { return false })
	return live, err
}

// entries also returns who was listed, which is known even if some entries were not read.
// While the entries are read, IAM is asked about the principals that are compared.
func (r Reader) entries(
	ctx context.Context, cluster drift.Cluster, compared func(access.Principal) bool,
) (drift.Live, []access.Principal, error) {
	live := begin(cluster)
	if !cluster.HasEntries() {
		return live, nil, nil
	}
	listed, err := r.Cluster.List(ctx, "")
	if err != nil {
		return drift.Live{}, nil, err
	}
	// Owners come after the listing, so that no listed entry is newer than what is known of them.
	var beside drift.Live
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		beside.Ownership, err = r.Cluster.Owners(reading, live.Cluster)
		if err == nil {
			asked := access.Filter(listed, func(p access.Principal) bool { return compared(p) && !beside.OwnedByAWS(p) })
			beside.Identities = r.Directory.Lookup(reading, asked)
		}
		return err
	})
	err = r.read(reading, live, listed)
	if ownersErr := group.Wait(); ownersErr != nil || !Usable(err) {
		return drift.Live{}, nil, cmp.Or(ownersErr, err)
	}
	live.Ownership = beside.Ownership
	keepEarly(live, beside.Identities)
	live.Whole, live.AllAdmins = err == nil, err == nil
	return live, listed, err
}

// Whole reads all of a cluster's entries, and what the guards need. It also returns the input as Resolve does.
func (r Reader) Whole(ctx context.Context, in plan.Input, cluster drift.Cluster) (plan.Input, drift.Live, error) {
	live, listed, partial := r.entries(ctx, cluster, in.Compares)
	if !Usable(partial) || !live.Cluster.HasEntries() {
		return in, live, partial
	}
	in, err := r.Resolve(ctx, in)
	if err != nil {
		return in, drift.Live{}, err
	}
	for _, p := range slices.Concat(in.Principals(), slices.Collect(maps.Keys(live.Owners))) {
		if _, exists := slices.BinarySearch(listed, p); !exists {
			live.Records[p] = drift.Record{}
		}
	}
	r.identify(ctx, in, live)
	return in, live, partial
}

// Target is the part of a cluster that a run is about.
type Target struct {
	Principals []access.Principal
	// AllAdmins adds everyone who holds the cluster admin policy.
	AllAdmins bool
	// AnySpelling adds the entries that have those IAM names with another path or case.
	AnySpelling bool
	// Predecessors adds to those the entries of the same permission sets' earlier roles.
	Predecessors bool
	// Everything that the guards could need is read, whatever the entries turn out to hold.
	Everything bool
}

// Part reads some principals, and what the guards need in order to decide on them.
func (r Reader) Part(ctx context.Context, in plan.Input, cluster drift.Cluster, target Target) (drift.Live, error) {
	live := begin(cluster)
	if !cluster.HasEntries() {
		return live, nil
	}
	if target.AllAdmins {
		admins, err := r.Cluster.List(ctx, access.ClusterAdminPolicy.In(live.Cluster.ARN.Partition()))
		if err != nil {
			return drift.Live{}, err
		}
		target.Principals = access.Set(slices.Concat(target.Principals, admins))
	}
	if target.AnySpelling {
		listed, err := r.Cluster.List(ctx, "")
		if err != nil {
			return drift.Live{}, err
		}
		listed = access.Filter(listed, func(p access.Principal) bool {
			return slices.ContainsFunc(target.Principals, func(asked access.Principal) bool {
				return asked.SameName(p) || (target.Predecessors && asked.Succeeds(p))
			})
		})
		target.Principals = access.Set(slices.Concat(target.Principals, listed))
	}
	partial := r.Refresh(ctx, in, &live, target)
	if !Usable(partial) {
		return drift.Live{}, partial
	}
	live.AllAdmins = target.AllAdmins && partial == nil
	return live, partial
}

// Refresh reads some principals into an earlier read, with whatever the guards then need.
// An entry that cannot be read drops out of that read.
func (r Reader) Refresh(ctx context.Context, in plan.Input, live *drift.Live, target Target) error {
	var (
		early  map[access.Principal]drift.Identity
		lookup sync.WaitGroup
	)
	declared := access.Filter(target.Principals, func(p access.Principal) bool {
		_, asked := live.Identities[p]
		return !asked && !target.Everything && in.Desired.Entries[p] != nil && in.Compares(p)
	})
	lookup.Go(func() { early = r.Directory.Lookup(ctx, declared) })
	partial := r.read(ctx, *live, target.Principals)
	lookup.Wait()
	if partial != nil {
		live.Whole, live.AllAdmins = false, false
	}
	if !Usable(partial) {
		return partial
	}
	if target.Everything || in.NeedsAdmins(*live) {
		unread := slices.DeleteFunc(in.Desired.Admins(), live.Read)
		if err := r.read(ctx, *live, unread); err != nil {
			// The error is not wrapped, since without the admins, nothing that was read is usable.
			return fmt.Errorf("read the other admins: %s", err.Error())
		}
	}
	if live.Owners == nil && (target.Everything || in.NeedsOwners(*live)) {
		owners, err := r.Cluster.Owners(ctx, live.Cluster)
		if err != nil {
			return err
		}
		live.Ownership = owners
	}
	if target.Everything {
		maps.Copy(live.Identities, r.Directory.Lookup(ctx, target.Principals))
	}
	keepEarly(*live, early)
	r.identify(ctx, in, *live)
	return partial
}

// ReadAgain reads one principal from both EKS and IAM, leaving the earlier read as it is.
func (r Reader) ReadAgain(ctx context.Context, earlier drift.Live, p access.Principal) (drift.Live, error) {
	record, err := r.Cluster.Read(ctx, p)
	if err != nil {
		return drift.Live{}, err
	}
	return drift.Live{
		Cluster: earlier.Cluster, Ownership: earlier.Ownership,
		Records: map[access.Principal]drift.Record{p: record}, Identities: r.Directory.Lookup(ctx, []access.Principal{p}),
	}, nil
}

func begin(cluster drift.Cluster) drift.Live {
	return drift.Live{Cluster: cluster, Records: map[access.Principal]drift.Record{}, Identities: map[access.Principal]drift.Identity{}}
}

// keepEarly keeps what IAM said while the entries were read, which saves a call's wait. An answer about a principal
// without an entry is dropped: that entry may be created next, and for that IAM's word must be newer than the read.
func keepEarly(live drift.Live, early map[access.Principal]drift.Identity) {
	for p, identity := range early {
		if live.Entry(p) != nil && !live.OwnedByAWS(p) {
			live.Identities[p] = identity
		}
	}
}

// identify asks IAM about the principals that have or should have an entry, once each.
func (r Reader) identify(ctx context.Context, in plan.Input, live drift.Live) {
	unknown := slices.DeleteFunc(live.Principals(), func(p access.Principal) bool {
		_, asked := live.Identities[p]
		return asked || !in.NeedsIdentity(live, p)
	})
	maps.Copy(live.Identities, r.Directory.Lookup(ctx, unknown))
}
