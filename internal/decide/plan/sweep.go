package plan

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// LastRead returns each principal's entry as it was read last: by the audit that saw the whole
// cluster at a time, or by a later run. Principals without an entry are left out.
func (in Input) LastRead(seen drift.Live, at time.Time) map[access.Principal]ledger.Sighting {
	known := make(map[access.Principal]ledger.Sighting, len(seen.Records))
	for p, record := range seen.Records {
		known[p] = ledger.Sighting{Entry: record.Entry, At: at}
	}
	for p, memory := range in.Ledger.Principals {
		if later := memory.Recent.Seen; later != nil && later.At.After(at) {
			known[p] = *later
		}
	}
	maps.DeleteFunc(known, func(_ access.Principal, s ledger.Sighting) bool { return s.Entry == nil })
	return known
}

// Sweep compares two listings, of all entries and of those with the cluster admin policy, with what was
// read last. It returns the principals that came, went, or gained or lost that policy. The listings
// show nothing else, so a sweep never finds a cluster clean.
func (in Input) Sweep(known map[access.Principal]ledger.Sighting, listed, admins []access.Principal) []access.Principal {
	policy := access.ClusterAdminPolicy.In(in.Stored.Cluster.Partition())
	return access.Filter(access.Set(slices.Concat(listed, slices.Collect(maps.Keys(known)))), func(p access.Principal) bool {
		_, exists := slices.BinarySearch(listed, p)
		_, admin := slices.BinarySearch(admins, p)
		entry := known[p].Entry
		wasAdmin := !entry.Scope(policy).IsZero()
		if in.Controls.Revokes(p) || in.Judges(p) {
			return exists != (entry != nil) || admin != wasAdmin
		}
		// Of any other principal, only powerful access is watched.
		return admin != wasAdmin && !in.allowance(p, time.Time{}).Exempt
	})
}
