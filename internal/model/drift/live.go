// Package drift compares what is wanted with what is live, and says which calls would make
// them agree. It does no I/O, and does not ask whether those calls may be made.
package drift

import (
	"maps"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// Status is a cluster's status, as EKS reports it.
type Status string

// The statuses that eksdrift tells apart from the rest.
const (
	Failed   Status = "FAILED"
	Creating Status = "CREATING"
	Active   Status = "ACTIVE"
	Updating Status = "UPDATING"
)

// Cluster is what EKS says of a cluster itself.
type Cluster struct {
	ARN      access.ClusterARN `json:"arn"`
	Status   Status            `json:"status"`
	AuthMode access.AuthMode   `json:"authenticationMode"`
	Created  time.Time         `json:"created"`
	// Configuration is zero in what an earlier release stored.
	Configuration access.Configuration `json:"configuration,omitzero"`
	API           access.APIServer     `json:"-"`
	// AutoModeRole is the cluster's own role and AutoNodeRole its nodes', under Auto Mode.
	AutoModeRole access.Principal `json:"autoModeRole,omitempty"`
	AutoNodeRole access.Principal `json:"autoNodeRole,omitempty"`
}

// Running reports whether the cluster is neither being created nor deleted, and has not failed.
func (c Cluster) Running() bool { return c.Status == Active || c.Status == Updating }

// HasEntries reports whether the cluster's entries can be read and compared.
func (c Cluster) HasEntries() bool { return c.Running() && c.AuthMode != access.AuthConfigMap }

// Record is one principal as EKS has it.
type Record struct {
	// Entry is in normal form, or nil if the principal has none.
	Entry   *access.Entry `json:"entry"`
	Created time.Time     `json:"created,omitzero"`
	// PoliciesHidden is set where EKS refuses to list a node entry's policies.
	PoliciesHidden bool `json:"policiesHidden,omitempty"`
}

// Live is what was read of a cluster. A failed read yields nothing but Surveys and Kubernetes.
type Live struct {
	Cluster Cluster `json:"cluster"`
	// Whole is set when every entry was read, and AllAdmins when at least every admin's was.
	Whole     bool `json:"whole"`
	AllAdmins bool `json:"-"`
	// Records holds exactly the principals that were read, and so the ones that are compared.
	Records map[access.Principal]Record `json:"records"`
	Ownership
	Identities map[access.Principal]Identity `json:"-"`
	// Surveys holds the other kinds of thing, which may have been read even if the entries were not.
	Surveys []Survey `json:"surveys,omitempty"`
	// Kubernetes holds aws-auth and RBAC, if a read of those was asked for. That too does not depend on the entries.
	Kubernetes *effective.Snapshot `json:"-"`
}

// Described reports whether the read got as far as the cluster itself.
func (l Live) Described() bool { return l.Cluster.ARN != "" }

// Entry returns a principal's live entry, or nil.
func (l Live) Entry(p access.Principal) *access.Entry { return l.Records[p].Entry }

// Read reports whether a principal's state is known.
func (l Live) Read(p access.Principal) bool {
	_, read := l.Records[p]
	return read
}

// Principals lists the principals that were read, sorted.
func (l Live) Principals() []access.Principal { return slices.Sorted(maps.Keys(l.Records)) }

// Admins lists the principals that hold cluster admin through an entry not known to be dead.
func (l Live) Admins() []access.Principal {
	return access.Filter(l.Principals(), func(p access.Principal) bool {
		return l.Entry(p).IsClusterAdmin() && !p.IsServiceLinked() && !l.Dead(p)
	})
}

// Declarable returns the least that must be declared for the live entries not to be drift.
func (l Live) Declarable() []access.Entry {
	var entries []access.Entry
	for _, p := range l.Principals() {
		entry := l.Entry(p)
		if entry == nil || len(Compare(Want{}, l, p)) == 0 || l.superseded(p) {
			continue
		}
		for _, policy := range entry.PolicyList() {
			if policy.Audience() == access.ForServiceLinkedRoles || (l.OwnedByAWS(p) && policy.IsServices()) {
				entry = entry.WithScope(policy, access.Scope{})
			}
		}
		if p.IsServiceLinked() {
			entry = &access.Entry{Principal: p, Policies: entry.Policies}
		}
		entries = append(entries, *entry.Brief())
	}
	return entries
}

// superseded reports whether a newer entry has the same IAM name under another path. IAM has
// only one principal of a name, so the older entry is dead and cannot be declared beside it.
func (l Live) superseded(p access.Principal) bool {
	name := p.Name()
	for other, record := range l.Records {
		if record.Created.After(l.Records[p].Created) && strings.EqualFold(other.Name(), name) && other.SameName(p) {
			return true
		}
	}
	return false
}
