// Package members says which accounts and regions a stack watches.
package members

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

// Names that infra/member.yaml and the Terraform module use too.
const (
	DefaultWriteRole RoleName = "eksdrift-write"
	// StackSession names the stack's sessions. The write role's trust policy keeps it for the
	// stack, which is how intake tells the stack's writes from an operator's.
	StackSession = "eksdrift-stack"
	// ForwardRule is the rule that sends a region's events to the hub.
	ForwardRule = "eksdrift-forward"
)

// RoleName is the name of a role that every member has.
type RoleName string

// OrganizationID is the id of an AWS organisation.
type OrganizationID string

var roleNameForm = regexp.MustCompile(`^[\w+=,.@-]{1,64}$`)

// ParseRoleName checks a role's name.
func ParseRoleName(s string) (RoleName, error) {
	if !roleNameForm.MatchString(s) {
		return "", fmt.Errorf("%q is not a role's name; give the name alone, such as eksdrift-read", s)
	}
	return RoleName(s), nil
}

// In returns the role's ARN in an account.
func (n RoleName) In(partition access.Partition, account access.Account) access.Principal {
	return access.Principal(fmt.Sprintf("arn:%s:iam::%s:role/%s", partition, account, n))
}

// ParseList reads values between commas, as a sorted set.
func ParseList[T ~string](s string, parse func(string) (T, error)) ([]T, error) {
	var values []T
	for _, text := range strings.FieldsFunc(s, func(r rune) bool { return r == ',' || r == ' ' }) {
		value, err := parse(text)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return access.Set(values), nil
}

var accountID = regexp.MustCompile(`\d{12}`)

// ParseAccounts reads account ids that need nothing between them, as a sorted set.
func ParseAccounts(s string) ([]access.Account, error) {
	return ParseList(accountID.ReplaceAllString(s, "$0,"), access.ParseAccount)
}

// Layout is where a stack is, and what it watches besides.
type Layout struct {
	Hub          access.Account   `json:"hub"`
	Home         access.Region    `json:"home"`
	Accounts     []access.Account `json:"accounts,omitempty"`
	Organization OrganizationID   `json:"organization,omitempty"`
	Regions      []access.Region  `json:"regions,omitempty"`
	ReadRole     RoleName         `json:"readRole,omitempty"`
	WriteRole    RoleName         `json:"writeRole,omitempty"`
}

// Alone reports whether the stack watches only its own account and region.
func (l Layout) Alone() bool { return len(l.Accounts)+len(l.Regions) == 0 && l.Organization == "" }

// IsMember reports whether an account is reached through the member roles. With an organisation
// any other account is tried, and IAM refuses those outside it.
func (l Layout) IsMember(account access.Account) bool {
	return account != l.Hub && (l.Organization != "" || slices.Contains(l.Accounts, account))
}

// RegionsOf returns the regions that are watched in an account.
func (l Layout) RegionsOf(account access.Account) []access.Region {
	switch {
	case account != l.Hub && !l.IsMember(account):
		return nil
	case account == l.Hub || len(l.Regions) == 0:
		return access.Set(append(slices.Clone(l.Regions), l.Home))
	}
	return l.Regions
}

// Watches reports whether a cluster is in a watched account and region.
func (l Layout) Watches(cluster access.ClusterARN) bool {
	return slices.Contains(l.RegionsOf(cluster.Account()), cluster.Region())
}

// IsStackWrite reports whether an actor is the stack, in a member's write role.
func (l Layout) IsStackWrite(actor access.Actor, account access.Account) bool {
	return l.IsMember(account) && l.WriteRole != "" && actor.Principal == l.WriteRole.In(l.Home.Partition(), account) &&
		strings.HasSuffix(actor.ARN, "/"+StackSession)
}
