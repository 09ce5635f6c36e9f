package drift

import (
	"cmp"
	"slices"

	"eksdrift/internal/model/access"
)

// Want is what one principal should have.
type Want struct {
	// Entry is in normal form, or nil if the principal is not declared.
	Entry   *access.Entry
	Binding Binding
}

// Compare returns a principal's findings, allowing for the entries that EKS makes by itself.
func Compare(want Want, live Live, p access.Principal) []Finding {
	entry, record := want.Entry, live.Records[p]
	switch {
	case live.OwnedByAWS(p):
		return compareOwned(entry, record.Entry)
	case entry == nil && live.Owners[p].InFlux && record.Entry == nil:
		return nil
	}
	if implied := live.Implied(p); implied != nil && (entry == nil || entry.Type == implied.Type) {
		// What EKS gives its nodes is wanted, whether their role is declared or not.
		entry = cmp.Or(entry, implied)
		for _, given := range []*access.Entry{record.Entry, implied} {
			for _, policy := range given.PolicyList() {
				if policy.IsServices() {
					entry = entry.WithScope(policy, entry.Scope(policy).Union(given.Scope(policy)))
				}
			}
		}
	}
	if entry == nil && record.Entry == nil {
		return nil
	}
	compared := entry
	if record.PoliciesHidden && entry != nil {
		compared = entry.Bare()
	}
	return append(Differences(compared, record.Entry), compareIdentity(entry, live, p, want.Binding)...)
}

// compareOwned compares an entry of AWS's only on what was declared for it, and on admin or powerful
// policies that were not. A policy whose rules are unknown is taken for one that EKS has given to its own role.
func compareOwned(declared, live *access.Entry) []Finding {
	if live == nil {
		return Differences(declared, nil)
	}
	want := live
	for _, policy := range live.PolicyList() {
		if policy.IsAdmin() || (policy.HasKnownRules() && policy.Powerful(live.Scope(policy))) {
			want = want.WithScope(policy, access.Scope{})
		}
	}
	for _, policy := range declared.PolicyList() {
		want = want.WithScope(policy, declared.Scope(policy))
	}
	return Differences(want, live)
}

// Differences returns the findings that tell two normal entries apart. Either may be nil.
func Differences(want, live *access.Entry) []Finding {
	var findings []Finding
	add := func(kind Kind, p access.Principal, policy access.Policy) {
		f := Finding{Key: Key{Kind: kind, Principal: p, Policy: policy}, Want: want, Live: live}
		f.Severity = severity(f)
		findings = append(findings, f)
	}
	switch {
	case want == nil && live == nil:
	case live == nil:
		add(MissingEntry, want.Principal, "")
	case want == nil:
		add(UndeclaredEntry, live.Principal, "")
	case want.Type != live.Type:
		add(TypeChanged, live.Principal, "")
	default:
		if !want.SameIdentity(live) {
			add(IdentityChanged, live.Principal, "")
		}
		for _, policy := range access.Set(slices.Concat(want.PolicyList(), live.PolicyList())) {
			switch wanted, held := want.Scope(policy), live.Scope(policy); {
			case wanted.Equal(held), wanted.IsZero() && policy.Audience() == access.ForServiceLinkedRoles:
			case held.IsZero():
				add(MissingAssociation, live.Principal, policy)
			case wanted.IsZero():
				add(ExtraAssociation, live.Principal, policy)
			default:
				add(ScopeChanged, live.Principal, policy)
			}
		}
	}
	return findings
}

// severity is critical for powerful access that is not wanted, and for lost node or admin access.
func severity(f Finding) Severity {
	critical := func(p access.Policy) bool {
		want, live := f.Want.Scope(p), f.Live.Scope(p)
		return f.Concerns(p) && (p.Powerful(live.Without(want)) || (p.IsAdmin() && want.Cluster && !live.Cluster))
	}
	switch {
	case slices.ContainsFunc(slices.Concat(f.Want.PolicyList(), f.Live.PolicyList()), critical), f.Want.IsNode() && f.Kind != ExtraAssociation:
		return Critical
	case f.Kind == UndeclaredEntry && OnlyServicePolicies(f.Live):
		return Info
	}
	return Warning
}

// OnlyServicePolicies reports whether an entry looks made by an AWS service for its own use.
func OnlyServicePolicies(e *access.Entry) bool {
	policies := e.PolicyList()
	return len(policies) > 0 && len(e.Groups) == 0 && len(access.Filter(policies, access.Policy.IsServices)) == len(policies)
}

// CompareAdmins returns the finding that a cluster has no admin, if a read shows that.
func CompareAdmins(live Live) []Finding {
	var findings []Finding
	if live.AllAdmins && len(live.Admins()) == 0 {
		finding := Finding{Key: Key{Kind: NoAdmin}, Severity: Critical}
		if live.Cluster.AuthMode == access.AuthAPIAndConfigMap {
			finding.Severity, finding.Detail = Warning, "aws-auth may still admit one"
		}
		findings = append(findings, finding)
	}
	return findings
}

// Notes returns advice about what was read.
func Notes(live Live) []Note {
	var notes []Note
	if admins := live.Admins(); live.AllAdmins && len(admins) == 1 {
		const message = "only one entry holds cluster admin; declare a second, with breakGlass: true"
		notes = append(notes, Note{Kind: SingleAdmin, Principal: admins[0], Message: message})
	}
	if live.Cluster.AuthMode != access.AuthAPI {
		const message = "the aws-auth ConfigMap also grants access here, and has not been read; `eksdrift scan` reads it"
		notes = append(notes, Note{Kind: AWSAuthUnchecked, Message: message})
	}
	if message := live.OwnersLeftOut(); message != "" {
		notes = append(notes, Note{Kind: OwnersUnknown, Message: message + ", and nothing is removed that might be theirs"})
	}
	for _, p := range live.Principals() {
		if identity, asked := live.Identities[p]; asked && identity.Presence == Unverified {
			notes = append(notes, Note{Kind: PrincipalUnverified, Principal: p, Message: "could not be looked up in IAM: " + identity.Detail})
		}
	}
	return notes
}
