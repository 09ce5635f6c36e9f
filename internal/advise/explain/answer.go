package explain

import (
	"fmt"
	"slices"
	"time"

	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
)

func (f Facts) answer(p access.Principal) Answer {
	a := Answer{Principal: p}
	identity := f.Live.Identities[p]
	switch identity.Presence {
	case drift.Gone:
		a.Cause, a.Summary = Gone, "IAM has no role or user of this name, so nothing can sign in as it"
		a.Entry, a.Fix = f.Live.Entry(f.entryARN(p)), &Fix{Advice: "Check the name and the account."}
		return a
	case drift.Unverified:
		a.Principal = f.entryARN(p)
		a.Notes = append(a.Notes, "IAM did not confirm the principal's path, or that it was not recreated: "+identity.Detail+".")
	case drift.Present:
		if other := f.entryARN(p); other != p {
			a.Notes = append(a.Notes, fmt.Sprintf("The entry of %s admits nobody: IAM now has that name under another ARN.", other))
		}
	}
	a.Entry = f.Live.Entry(a.Principal)
	if a.Entry != nil {
		return f.byEntry(a)
	}
	return f.byAWSAuth(a)
}

// entryARN returns the ARN under which p's IAM name has an entry. It prefers p itself to another path or case.
func (f Facts) entryARN(p access.Principal) access.Principal {
	if f.Live.Entry(p) == nil {
		for _, other := range f.Live.Principals() {
			if other.SameName(p) && f.Live.Entry(other) != nil {
				return other
			}
		}
	}
	return p
}

func (f Facts) byEntry(a Answer) Answer {
	p, entry := a.Principal, a.Entry
	a.Username, a.Groups, a.Policies = effective.OfEntry(entry).Username, entry.Groups, policyAccess(entry)
	if m, mapped := f.mapping(p); mapped && m.Admits(p) && f.Live.Cluster.AuthMode != access.AuthAPI {
		a.Notes = append(a.Notes, fmt.Sprintf("The entry masks %s of aws-auth, whose username and groups do not apply.", m.Place.Name))
	}
	var flaw access.Doubt
	for _, doubt := range f.Live.Doubts(entry) {
		if doubt.Meant != nil || doubt.Kind == access.NoPolicy {
			flaw = doubt
		} else {
			a.Notes = append(a.Notes, doubt.Cause+".")
		}
	}
	switch {
	case f.Live.Dead(p):
		a.Cause = Recreated
		a.Summary = fmt.Sprintf("it was created in IAM at %s, after its entry, which still belongs to the earlier principal of that name",
			f.Live.Identities[p].Created.UTC().Format(time.RFC3339))
		a.Fix = f.replace(entry, entry, "If the new principal should have this access, delete the entry and create it again.")
	case flaw.Kind == access.WrongType:
		a.Cause, a.Summary = WrongType, flaw.Cause
		a.Fix = f.replace(entry, flaw.Meant, "A type cannot be changed, so delete the entry and create it again.")
	case flaw.Meant != nil:
		a.Cause, a.Summary = NoPolicies, flaw.Cause
		a.Fix = f.fix("Give the role the policy that Auto Mode nodes need.", flaw.Meant, drift.Steps(entry, flaw.Meant))
	case flaw.Kind == access.NoPolicy:
		a.Cause, a.Summary = NoPolicies, "its entry lets it sign in, but has no policy and no group, so requests are forbidden"
		a.Fix = f.giveAccess(p)
	case entry.IsNode():
		a.Summary = "its entry admits it as a node, of type " + string(entry.Type)
	case !entry.HasPolicyOrGroup():
		a.Cause, a.Summary = NoPolicies, "its entry has no policy and no group, so requests are forbidden unless RBAC binds its username"
		a.Unsure, a.Fix = f.RBAC == nil, f.giveAccess(p)
	case len(entry.Policies) == 0:
		a.Summary = "its entry has groups and no policy, so what it may do depends on RBAC bindings"
	default:
		a.Summary = "it has an access entry"
	}
	return a
}

func (f Facts) byAWSAuth(a Answer) Answer {
	m, mapped := f.mapping(a.Principal)
	switch inUse := f.Live.Cluster.AuthMode != access.AuthAPI; {
	case !inUse && mapped:
		a.Notes = append(a.Notes, fmt.Sprintf("aws-auth maps it in %s, but a cluster in mode API ignores aws-auth.", m.Place.Name))
	case !inUse:
	case mapped && m.Admits(a.Principal):
		return f.byMapping(a, m)
	case mapped:
		a.Cause, a.Summary = InertMapping, m.Place.Name+" of aws-auth never matches: it needs a role without its path, and a user with it"
		a.Fix = &Fix{Advice: fmt.Sprintf("In aws-auth, write %s.", a.Principal.InAWSAuth())}
		return a
	case f.AWSAuth != nil &&
		slices.ContainsFunc(f.AWSAuth.Accounts, func(listed awsauth.Account) bool { return listed.ID == a.Principal.Account() }):
		a.Cause, a.Summary = NoGroups, "mapAccounts of aws-auth lets it sign in, but with no group, so requests are forbidden"
		a.Fix = f.giveAccess(a.Principal)
		return a
	}
	return f.notAdmitted(a)
}

func (f Facts) byMapping(a Answer, m awsauth.Mapping) Answer {
	a.Username, a.Groups = m.Username, access.Set(m.Groups)
	switch {
	case len(m.Groups) == 0:
		a.Cause, a.Summary = NoGroups, fmt.Sprintf("%s of aws-auth lets it sign in, but with no group, so requests are forbidden", m.Place.Name)
		a.Fix = f.giveAccess(a.Principal)
	case slices.Contains(m.Groups, "system:masters"):
		a.Summary = fmt.Sprintf("%s of aws-auth puts it in system:masters, which may do everything", m.Place.Name)
	default:
		a.Summary = fmt.Sprintf("%s of aws-auth admits it; what its groups may do depends on RBAC bindings", m.Place.Name)
	}
	return a
}

func (f Facts) notAdmitted(a Answer) Answer {
	a.Cause, a.Summary = NoEntry, "it has no access entry"
	if f.Live.Cluster.AuthMode == access.AuthConfigMap {
		a.Cause, a.Summary = ConfigMapMode, "the cluster is in mode CONFIG_MAP, where only aws-auth admits anyone but the creator"
	}
	switch {
	case f.Live.Cluster.AuthMode == access.AuthAPI:
	case f.AWSAuth != nil:
		a.Summary += ", and aws-auth does not map it"
	default:
		a.Unsure = true
		a.Summary += "; aws-auth was not given, and may admit it"
	}
	a.Notes = append(a.Notes, "IAM permissions, even AdministratorAccess, do not grant access to a cluster.")
	a.Fix = f.giveAccess(a.Principal)
	if a.Unsure && a.Fix.Declaration != "" {
		a.Fix.Advice = "First check with --aws-auth FILE: a new entry masks the principal's mapping, even an admin's. " +
			"If there is no mapping: " + a.Fix.Advice
	}
	return a
}

// mapping returns the mapping that aws-auth applies to a principal, or else one that names the principal with the
// wrong path.
func (f Facts) mapping(p access.Principal) (awsauth.Mapping, bool) {
	if f.AWSAuth == nil {
		return awsauth.Mapping{}, false
	}
	if m, works := awsauth.InForce(f.AWSAuth.Mappings, p); works {
		return m, true
	}
	for _, m := range f.AWSAuth.Mappings {
		if m.Matches(p) {
			return m, true
		}
	}
	return awsauth.Mapping{}, false
}
