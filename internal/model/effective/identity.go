package effective

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

// The groups to which Kubernetes gives a meaning of its own.
const (
	// Masters may do everything, whatever the bindings say.
	Masters       = "system:masters"
	Authenticated = "system:authenticated"
	Nodes         = "system:nodes"
)

// accountsRow stands for the row of an identity that no row names, and that mapAccounts admits.
const accountsRow = "mapAccounts"

// Identity is what an IAM principal signs in as. Its username and groups may hold templates such as {{SessionName}}.
type Identity struct {
	Principal access.Principal `json:"principal"`
	Username  string           `json:"username,omitempty"`
	Groups    []string         `json:"groups,omitempty"`
	// Either Entry admits the principal, or that Row of aws-auth does.
	Entry *access.Entry `json:"-"`
	Row   string        `json:"row,omitempty"`
}

// OfEntry returns the identity that an entry in normal form gives. For nodes, username and groups are EKS's to choose.
func OfEntry(e *access.Entry) Identity {
	id := Identity{Principal: e.Principal, Username: e.Username, Groups: e.Groups, Entry: e}
	if e.IsNode() {
		id.Username, id.Groups = "system:node:{{SessionName}}", []string{Nodes}
	}
	if e.Type == access.EC2Linux || e.Type == access.EC2Windows {
		id.Username = "system:node:{{EC2PrivateDNSName}}"
	}
	return id
}

// IsNode reports whether the identity is that of nodes.
func (id Identity) IsNode() bool { return slices.Contains(id.Groups, Nodes) }

// ByAccount reports whether only mapAccounts admits the identity.
func (id Identity) ByAccount() bool { return id.Row == accountsRow }

// EveryoneIn returns what stands for all principals of an account that have neither an entry nor a mapping.
func EveryoneIn(partition access.Partition, account access.Account) access.Principal {
	return access.Principal(fmt.Sprintf("arn:%s:iam::%s:*", partition, account))
}

// Identities returns everyone who can sign in through IAM, sorted. An entry masks the principal's mapping, and a mapping
// masks its account. Of the principals that mapAccounts admits, those are listed singly that a binding names.
func (s Snapshot) Identities() []Identity {
	identities, _ := s.mapped()
	for _, entry := range s.entries() {
		identities = append(identities, OfEntry(entry))
	}
	slices.SortStableFunc(identities, func(a, b Identity) int { return cmp.Compare(a.Principal, b.Principal) })
	return identities
}

// Masked returns what aws-auth would make of the principals whose entries mask it.
func (s Snapshot) Masked() []Identity {
	_, masked := s.mapped()
	return masked
}

func (s Snapshot) entries() []*access.Entry {
	if s.Entries == nil || s.AuthMode == access.AuthConfigMap {
		return nil
	}
	return s.Entries.List
}

// mapped returns the identities that aws-auth gives: those in force, and those that an entry masks.
func (s Snapshot) mapped() (inForce, masked []Identity) {
	if s.AWSAuth == nil || !s.Needs(AWSAuthPart) {
		return nil, nil
	}
	byName, hasEntry := map[access.Principal]Identity{}, map[access.Principal]bool{}
	for _, p := range s.admittedByAccount() {
		byName[mappingKey(p)] = ofAccount(p)
	}
	for _, m := range s.AWSAuth.Mappings {
		if p, works := m.principal(); works {
			byName[mappingKey(p)] = Identity{Principal: p, Username: cmp.Or(m.Username, string(p)), Groups: access.Set(m.Groups), Row: m.Row}
		}
	}
	for _, entry := range s.entries() {
		if !slices.Contains(s.Entries.Dead, entry.Principal) {
			hasEntry[mappingKey(entry.Principal)] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		if hasEntry[key] {
			masked = append(masked, byName[key])
		} else {
			inForce = append(inForce, byName[key])
		}
	}
	return inForce, masked
}

// IdentitiesOf returns what a principal signs in as, under any path or case of its name.
func (s Snapshot) IdentitiesOf(p access.Principal) []Identity {
	found := access.Filter(s.Identities(), func(id Identity) bool { return id.Principal.SameName(p) })
	if len(found) == 0 && s.AWSAuth != nil && s.Needs(AWSAuthPart) && slices.Contains(s.AWSAuth.Accounts, p.Account()) {
		return []Identity{ofAccount(p)}
	}
	return found
}

func ofAccount(p access.Principal) Identity {
	return Identity{Principal: p, Username: string(p.InAWSAuth()), Row: accountsRow}
}

func (s Snapshot) admittedByAccount() (principals []access.Principal) {
	for _, account := range s.AWSAuth.Accounts {
		principals = append(principals, EveryoneIn(s.Cluster.Partition(), account))
	}
	if s.RBAC == nil || len(principals) == 0 {
		return principals
	}
	for _, binding := range s.RBAC.Bindings {
		for _, subject := range binding.Subjects {
			p, err := access.ParsePrincipal(subject.Name)
			if err == nil && Kind(subject.Kind) == User && p == p.InAWSAuth() && slices.Contains(s.AWSAuth.Accounts, p.Account()) {
				principals = append(principals, p)
			}
		}
	}
	return principals
}

// mappingKey is what aws-auth looks a principal up by.
func mappingKey(p access.Principal) access.Principal {
	return access.Principal(strings.ToLower(string(p.InAWSAuth())))
}

// principal returns whom a row admits, and whether it admits anyone. aws-auth ignores case, and never sees a session's
// name or a role's path.
func (m Mapping) principal() (p access.Principal, works bool) {
	prefix, name, hasName := strings.Cut(m.ARN, "/")
	p = access.Principal(strings.ToLower(prefix))
	if hasName {
		p += access.Principal("/" + name)
	}
	_, isSession := access.SessionRole(string(p))
	return p, callerForm.MatchString(string(p)) && !isSession && p == p.InAWSAuth()
}

// callerForm is that of every ARN that STS can give a caller.
var callerForm = regexp.MustCompile(`^arn:[a-z-]+:(iam|sts)::\d{12}:[\x21-\x7e]+$`)
