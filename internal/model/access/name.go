package access

import (
	"fmt"
	"strings"
)

// Name is how a person names a principal: by its ARN, a session's ARN, its IAM name, or its permission set.
type Name struct {
	// Text is the name as it was given.
	Text string
	// Principal is set if the text is an ARN. A session's ARN gives the role without its path.
	Principal Principal
	Session   bool
}

// ParseName checks how a principal is named.
func ParseName(s string) (Name, error) {
	if isRoleOrUser(s) || (!strings.Contains(s, "/") && isRoleOrUser("role/"+s)) {
		return Name{Text: s}, nil
	}
	role, isSession := SessionRole(s)
	if !isSession {
		role = Principal(s)
	}
	p, err := ParsePrincipal(string(role))
	return Name{Text: s, Principal: p, Session: isSession}, err
}

// IsBare reports whether the name does not say if it is a role's, a user's or a permission set's.
func (n Name) IsBare() bool { return n.Principal == "" && !strings.Contains(n.Text, "/") }

// Means reports whether the name can stand for a principal.
func (n Name) Means(p Principal) bool {
	if n.Principal != "" {
		return n.Principal.SameName(p)
	}
	return n.IsSetOf(p) || strings.EqualFold(n.Text, p.Name()) || n.In(p.Partition(), p.Account()).SameName(p)
}

// IsSetOf reports whether the name is that of the permission set whose role a principal is. It goes by the role's name,
// since aws-auth and sessions lack the path.
func (n Name) IsSetOf(p Principal) bool {
	match := ssoRoleForm.FindStringSubmatch(p.Name())
	return match != nil && p.IsRole() && strings.EqualFold(n.Text, match[1])
}

// In returns the principal that the name spells out in an account. A name that does not begin with user/ is a role's.
func (n Name) In(partition Partition, account Account) Principal {
	switch {
	case n.Principal != "":
		return n.Principal
	case !n.IsBare():
		return Principal(fmt.Sprintf("arn:%s:iam::%s:%s", partition, account, n.Text))
	}
	return Principal(fmt.Sprintf("arn:%s:iam::%s:role/%s", partition, account, n.Text))
}

// Among returns the principals that the name means, each once and with its path if any candidate has that. There are several
// only for a permission set, which has a role in each account. A name that could mean others is refused.
func (n Name) Among(candidates []Principal) ([]Principal, error) {
	byName := map[Principal]Principal{}
	for _, p := range Set(candidates) {
		if n.Means(p) && !p.IsUnresolved() && p.Account() != AnyAccount && len(p) > len(byName[p.NameKey()]) {
			byName[p.NameKey()] = p
		}
	}
	var found []Principal
	setsRoles := map[Account]bool{}
	for _, p := range byName {
		found = append(found, p)
		if n.IsSetOf(p) {
			setsRoles[p.Account()] = true
		}
	}
	if len(found) > 1 && len(setsRoles) < len(found) {
		return nil, n.Ambiguous(found)
	}
	return Set(found), nil
}

// Ambiguous returns the refusal of a name that means several principals.
func (n Name) Ambiguous(principals []Principal) error {
	var list strings.Builder
	for _, p := range Set(principals) {
		list.WriteString("\n  " + string(p))
	}
	return fmt.Errorf("%q can mean %d principals; give one of their ARNs:%s", n.Text, len(principals), &list)
}
