// Package migrate moves a cluster from the aws-auth ConfigMap to access entries. Make decides,
// without I/O; Migration takes the steps.
package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/drift"
)

// Facts are what a plan is made from.
type Facts struct {
	// Live is the whole cluster, with the identities of the principals that have entries.
	Live drift.Live
	// Controls are the table's, if there is one.
	Controls control.Controls
	Now      time.Time
}

// Action is what becomes of a mapping.
type Action string

// The actions.
const (
	Create Action = "create"
	// Extend completes an entry that an interrupted run left without its policy.
	Extend Action = "extend"
	// Adopt keeps an entry that already gives the mapping's access.
	Adopt Action = "adopt"
	// LeaveToEKS is for an entry that EKS has made, or will make, for its own ends.
	LeaveToEKS Action = "leave-to-eks"
	// Drop is for a mapping that gives no access, or should give none.
	Drop Action = "drop"
	// Blocked is for a mapping whose access would be lost in mode API.
	Blocked Action = "blocked"
)

// Row is one principal's access before and after.
type Row struct {
	Principal access.Principal `json:"principal"`
	Action    Action           `json:"action"`
	// Before has a line for each mapping.
	Before []string `json:"before"`
	// Live is the entry as it is, and After as the migration leaves it.
	Live  *access.Entry `json:"live"`
	After *access.Entry `json:"after"`
	// Reason says why the mapping is blocked, dropped or left to EKS.
	Reason string   `json:"reason,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// Steps returns the row's writes, none of which takes anything away.
func (r Row) Steps() []drift.Step {
	if r.Action != Create && r.Action != Extend {
		return nil
	}
	return drift.Steps(r.Live, r.After)
}

// Plan is where a migration stands.
type Plan struct {
	Cluster  access.ClusterARN `json:"cluster"`
	AuthMode access.AuthMode   `json:"authenticationMode"`
	Rows     []Row             `json:"mappings"`
	// OtherAdmins have cluster admin and no mapping that works, as the cluster's creator usually does.
	OtherAdmins []*access.Entry `json:"otherAdmins"`
	// Blockers are the reasons to refuse mode API that the migration's own writes do not remove.
	Blockers []string `json:"blockers"`
	// AlreadyAPI is set if the cluster was read in mode API, where nothing is written.
	AlreadyAPI bool `json:"-"`
}

// Pending returns the rows that have writes to make.
func (p Plan) Pending() []Row {
	return access.Filter(p.Rows, func(r Row) bool { return len(r.Steps()) > 0 })
}

// Kept returns the principals whose entries the migration relies on, and does not write.
func (p Plan) Kept() []access.Principal {
	var kept []access.Principal
	for _, row := range p.Rows {
		if row.Action == Adopt {
			kept = append(kept, row.Principal)
		}
	}
	for _, entry := range p.OtherAdmins {
		kept = append(kept, entry.Principal)
	}
	return kept
}

// Make plans what is left of a migration.
func Make(source Source, f Facts) Plan {
	plan := Plan{
		Cluster: f.Live.Cluster.ARN, AuthMode: f.Live.Cluster.AuthMode, AlreadyAPI: f.Live.Cluster.AuthMode == access.AuthAPI,
		Rows: []Row{}, OtherAdmins: []*access.Entry{}, Blockers: []string{},
	}
	if plan.AlreadyAPI {
		source.Accounts, source.BrokenRows = nil, 0
	}
	hasAdmin := slices.ContainsFunc(f.Live.Admins(), f.workingAdmin)
	for _, mapped := range source.Mapped {
		row := f.row(mapped)
		plan.Rows = append(plan.Rows, row)
		if row.Action == Blocked {
			plan.Blockers = append(plan.Blockers, fmt.Sprintf("%s would lose access: %s", row.Principal, row.Reason))
		}
		// A new entry counts as a working admin only in the cluster's account, where Convert has just found its
		// principal in IAM.
		hasAdmin = hasAdmin || (len(row.Steps()) > 0 && row.After.IsClusterAdmin() && row.Principal.Account() == plan.Cluster.Account())
	}
	for _, p := range f.Live.Admins() {
		if f.workingAdmin(p) && !slices.ContainsFunc(plan.Rows, func(r Row) bool { return r.Principal == p && r.Action != Drop }) {
			plan.OtherAdmins = append(plan.OtherAdmins, f.Live.Entry(p))
		}
	}
	plan.Blockers = append(plan.Blockers, f.nodesWithoutEntry(plan.Rows)...)
	for _, account := range source.Accounts {
		plan.Blockers = append(plan.Blockers, fmt.Sprintf(
			"%s admits all of account %s, which entries cannot; map its roles and users one by one, and remove it", account.Place.Name, account.ID))
	}
	if source.BrokenRows > 0 {
		plan.Blockers = append(plan.Blockers,
			fmt.Sprintf("aws-auth has rows that cannot be read (%d); correct or remove them", source.BrokenRows))
	}
	// In mode CONFIG_MAP the creator's entry is yet to come.
	if !hasAdmin && plan.AuthMode != access.AuthConfigMap {
		plan.Blockers = append(plan.Blockers,
			fmt.Sprintf("no working admin would remain; give a role or user of this account %s at cluster scope", access.ClusterAdminPolicy))
	}
	return plan
}

// nodesWithoutEntry returns a blocker for each role of managed nodes that has no node entry, and no row that makes
// one.
func (f Facts) nodesWithoutEntry(rows []Row) (blockers []string) {
	for _, p := range slices.Sorted(maps.Keys(f.Live.Owners)) {
		owner := f.Live.Owners[p]
		seen := slices.ContainsFunc(rows, func(r Row) bool { return r.Principal == p && (r.Action == Blocked || r.After.IsNode()) })
		if f.Live.Cluster.HasEntries() && owner.NodeType != "" && !owner.InFlux && !f.Live.Entry(p).IsNode() && !seen {
			blockers = append(blockers, fmt.Sprintf("%s needs an entry of type %s for %s; `eksdrift explain` on that role prints it",
				owner.Name, owner.NodeType, p))
		}
	}
	return blockers
}

// workingAdmin reports whether a principal's admin access is confirmed in IAM, and will last.
func (f Facts) workingAdmin(p access.Principal) bool {
	_, revoked := f.Controls.Revocation(p)
	return f.Live.Identities[p].Presence == drift.Present && !f.Live.OwnedByAWS(p) && !revoked && len(f.Controls.GrantsOf(p)) == 0
}

func (f Facts) row(m Mapped) Row {
	row := Row{Principal: access.Principal(m.Mappings[0].ARN), Notes: m.Notes}
	if m.Want != nil {
		row.Principal = m.Want.Principal
	}
	// aws-auth omits a role's path. Where IAM was not asked for the path, an existing entry of that name supplies it.
	if f.Live.Entry(row.Principal) == nil && (m.Want == nil || row.Principal.Account() != f.Live.Cluster.ARN.Account()) {
		if at := slices.IndexFunc(f.Live.Principals(), row.Principal.SameName); at >= 0 {
			row.Principal = f.Live.Principals()[at]
		}
	}
	for _, mapping := range m.Mappings {
		row.Before = append(row.Before, describe(mapping))
	}
	row.Live = f.Live.Entry(row.Principal)
	row.After = row.Live
	row.Action, row.Reason = f.chooseAction(m, row)
	if f.Live.Cluster.AuthMode == access.AuthAPI && slices.Contains([]Action{Create, Extend, Blocked}, row.Action) {
		row.Action, row.Reason = Drop, "a cluster in mode API ignores aws-auth, so the mapping gives nothing today"
	}
	switch row.Action {
	case Create:
		row.After = m.Want.Normal()
	case Extend:
		row.After = extended(row.Live, m.Want)
	case LeaveToEKS:
		row.After = cmp.Or(row.Live, f.Live.Implied(row.Principal))
	case Adopt, Drop, Blocked:
	}
	if row.Live != nil && !row.Live.IsNode() && f.Live.Cluster.AuthMode == access.AuthAPIAndConfigMap {
		row.Notes = append(slices.Clone(row.Notes), "its entry masks the mapping, so only the entry counts today")
	}
	return row
}

func (f Facts) chooseAction(m Mapped, row Row) (action Action, reason string) {
	p, live := row.Principal, row.Live
	revocation, revoked := f.Controls.Revocation(p)
	implied := f.Live.Implied(p)
	switch {
	case revoked:
		return Drop, revocation.By + " revoked it"
	case m.Ineffective:
		return Drop, "the mapping gives nothing, since its path is not as aws-auth needs it"
	case f.Live.OwnedByAWS(p) && live != nil:
		return LeaveToEKS, "AWS manages its entry"
	case m.Mappings[0].ServiceLinked(), f.Live.OwnedByAWS(p):
		return Blocked, "only AWS can give this role an entry; have its service make one, or remove the mapping"
	case m.Want == nil:
		return Blocked, strings.Join(m.Faults, "; ")
	case len(f.Controls.GrantsOf(p)) > 0:
		return Blocked, "it has a temporary grant, whose expiry would take access away; end it with `eksdrift grant --end`"
	case live == nil && implied != nil && m.Want.IsNode() && f.Live.Cluster.AuthMode == access.AuthConfigMap:
		return LeaveToEKS, "EKS makes its entry for " + f.Live.Owners[p].Name
	case live == nil:
		return Create, ""
	}
	return f.actionForEntry(live, m.Want)
}

// actionForEntry compares an existing entry with the entry that its mapping needs.
func (f Facts) actionForEntry(live, want *access.Entry) (action Action, reason string) {
	p, wantType := live.Principal, want.Normal().Type
	switch {
	case f.Live.Dead(p):
		return Blocked, "its entry belongs to an earlier principal of that name, and admits nobody; delete the entry"
	case f.Live.Identities[p].Presence == drift.Unverified && p.Account() == f.Live.Cluster.ARN.Account():
		return Blocked, "IAM could not confirm that it was not recreated since its entry was made: " + f.Live.Identities[p].Detail
	case live.Type != wantType && (live.Type != access.EC2Windows || wantType != access.EC2Linux):
		return Blocked, fmt.Sprintf("its entry has type %s, and the mapping needs %s; delete the entry, or remove the mapping",
			live.Type, wantType)
	case live.IsNode() && f.Live.Implied(p) != nil:
		return LeaveToEKS, "EKS keeps its entry for " + f.Live.Owners[p].Name
	case live.IsNode(), live.IsClusterAdmin():
		return Adopt, ""
	case want.Username != "" && want.Username != live.Username && !want.IsClusterAdmin():
		return Blocked, fmt.Sprintf("its entry has the username %q, and RBAC may bind the mapping's, %q; change one of them",
			live.Username, want.Username)
	case live.Equal(extended(live, want)):
		return Adopt, ""
	case f.halfMade(live, want):
		return Extend, ""
	}
	return Blocked, fmt.Sprintf("its entry masks a mapping that gives more (%s); "+
		"add that to the entry if it is meant, or else remove the mapping", want)
}

// resumeWithin is how long an entry without its policy is taken to be left by an interrupted run. An older entry may
// exist on purpose, to mask the mapping.
const resumeWithin = time.Hour

// halfMade reports whether an entry is new, and just as the first of its writes leaves it.
func (f Facts) halfMade(live, want *access.Entry) bool {
	return len(live.Policies) == 0 && live.SameIdentity(want.Normal()) && f.Now.Sub(f.Live.Records[live.Principal].Created) < resumeWithin
}

// extended returns an entry with another's groups and policies added.
func extended(live, want *access.Entry) *access.Entry {
	live = live.WithIdentity(live.Username, slices.Concat(live.Groups, want.Groups))
	for policy, scope := range want.Policies {
		live = live.WithScope(policy, live.Scope(policy).Union(scope))
	}
	return live
}

func describe(m awsauth.Mapping) string {
	return fmt.Sprintf("%s: username %s; groups %s",
		m.Place.Name, cmp.Or(m.Username, "(its ARN)"), cmp.Or(strings.Join(m.Groups, ", "), "(none)"))
}
