// Package preflight compares a Terraform plan with a live cluster, and predicts where applying the plan would fail or
// lock someone out. It does no I/O.
package preflight

import (
	"maps"
	"slices"

	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// Facts are what a plan is compared with.
type Facts struct {
	Cluster access.ClusterARN
	// Live is the whole cluster, with its admins' identities. It is zero if there is no cluster yet.
	Live drift.Live
	// NewPrincipals is what IAM says of the principals that Part.NewPrincipals lists.
	NewPrincipals map[access.Principal]drift.Identity
	// Caller is taken to be who will apply the plan. A role may lack its path.
	Caller access.Principal
	// Controls are the orders in force, if a table was named. ControlsErr says why that table was not read.
	Controls    control.Controls
	ControlsErr error
}

// checker is one pass over a part of a plan.
type checker struct {
	Facts
	report Report
	part   Part
	// entries, associations and owners are the changes of each kind, with their principals identified.
	entries, associations, owners []terraform.Change
	// mode is the authentication mode after the apply, if that is known.
	mode access.AuthMode
	// after holds the entries and owners that the apply is meant to leave.
	after drift.Live
}

// Check predicts what applying a part of a plan does.
func Check(part Part, facts Facts) Report {
	part.Changes = identified(part.Changes, facts.Cluster)
	ch := &checker{
		Facts: facts, report: newReport(facts.Cluster, part.Changes), part: part,
		entries: part.changesOf(terraform.EntryKind), associations: part.changesOf(terraform.AssociationKind),
		owners: identified(part.Owners, facts.Cluster),
	}
	ch.report.Unchecked = append(ch.report.Unchecked, part.Assumed...)
	ch.checkRevocations()
	if ch.checkCluster() {
		ch.computeAfter()
		ch.checkEntries()
		ch.checkAssociations()
		ch.checkNodes()
		ch.checkDoubts()
		ch.checkOrder()
		ch.checkRemoved()
		ch.checkLockout()
	}
	return ch.report
}

// computeAfter works out what the apply leaves if every call succeeds.
func (ch *checker) computeAfter() {
	entries, owners := map[access.Principal]*access.Entry{}, map[access.Principal]drift.Owner{}
	maps.Copy(owners, ch.Live.Owners)
	for _, p := range ch.Live.Principals() {
		entries[p] = ch.Live.Entry(p)
	}
	for _, c := range slices.Concat(ch.associations, ch.entries) {
		if v := c.Before; deletes(c) && c.Kind == terraform.EntryKind {
			delete(entries, v.Principal)
		} else if deletes(c) {
			entries[v.Principal] = entries[v.Principal].WithScope(v.Policy, access.Scope{})
		}
	}
	for _, c := range access.Filter(ch.owners, deletes) {
		if ch.removesNodes(c.Before.Principal) {
			delete(owners, c.Before.Principal)
		}
	}
	for _, c := range access.Filter(ch.entries, writes) {
		v := c.After
		entry := &access.Entry{Principal: v.Principal, Type: v.Type, Username: v.Username, Groups: v.Groups}
		if kept := entries[v.Principal]; kept != nil {
			entry.Policies = kept.Policies
		}
		entries[v.Principal] = entry.Normal()
	}
	for _, c := range access.Filter(ch.owners, creates) {
		p, needed := c.After.Principal, c.After.Type
		if known, has := owners[p]; !has || !known.NodeType.Admits(needed) {
			owners[p] = drift.Owner{Name: c.Address, NodeType: needed}
		}
		if entries[p] == nil {
			entries[p] = access.NodeEntry(p, needed).Normal()
		}
	}
	for _, c := range ch.associations {
		if v := c.After; writes(c) && v.Policy != "" {
			entries[v.Principal] = entries[v.Principal].WithScope(v.Policy, v.Scope)
		}
	}
	ch.after = drift.Live{Records: map[access.Principal]drift.Record{}, Ownership: drift.Ownership{Owners: owners}}
	for p, entry := range entries {
		ch.after.Records[p] = drift.Record{Entry: entry, PoliciesHidden: ch.Live.Records[p].PoliciesHidden}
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
