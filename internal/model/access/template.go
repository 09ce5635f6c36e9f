package access

import (
	"fmt"
	"regexp"
	"strings"
)

// AnyAccount stands, in a declared principal, for the account of each cluster it is declared for.
const AnyAccount Account = "{account}"

// PermissionSet is the name of a permission set of IAM Identity Center.
type PermissionSet string

// SSOPath is how the paths of the roles that IAM Identity Center makes begin. Nobody else can
// make a role there.
const SSOPath = "/aws-reserved/sso.amazonaws.com/"

var (
	clusterPatternForm = regexp.MustCompile(`^arn:aws(-[a-z]+)*:eks:[a-z0-9*-]+:(\d{12}|[\d*]*\*\d*):cluster/[A-Za-z0-9_*-]{1,100}$`)
	permissionSetForm  = regexp.MustCompile(`^[\w+=,.@-]{1,32}$`)
	ssoRoleForm        = regexp.MustCompile(`^AWSReservedSSO_(.+)_([0-9a-f]{16}|\*)$`)
)

// ParseClusterOrPattern checks a cluster's ARN, or one in whose region, account and name *
// stands for any text. Desired state for such a pattern is a baseline.
func ParseClusterOrPattern(s string) (ClusterARN, error) {
	c := ClusterARN(s)
	if !c.IsPattern() {
		return ParseClusterARN(s)
	}
	if err := CheckPlaceholder(s); err != nil {
		return "", err
	}
	if !clusterPatternForm.MatchString(s) {
		return "", Invalid("write a pattern such as arn:aws:eks:*:*:cluster/prod-*, with its partition spelt out", "%q cannot match a cluster", s)
	}
	return c, nil
}

// IsPattern reports whether the ARN stands for many clusters.
func (c ClusterARN) IsPattern() bool { return strings.Contains(string(c), "*") }

// Covers reports whether c is a pattern that a cluster fits.
func (c ClusterARN) Covers(cluster ClusterARN) bool {
	return c.IsPattern() && !cluster.IsPattern() && Pattern(c).Match(string(cluster))
}

// WithAnyAccount extends a parser of ARNs to those that have AnyAccount for their account.
func WithAnyAccount[T ~string](parse func(string) (T, error)) func(string) (T, error) {
	const dummyAccount = "000000000000"
	return func(s string) (T, error) {
		if Account(field(s, fieldAccount)) != AnyAccount {
			return parse(s)
		}
		if _, err := parse(strings.Replace(s, string(AnyAccount), dummyAccount, 1)); err != nil {
			return "", err
		}
		return T(s), nil
	}
}

// InAccount returns an ARN with an account in place of AnyAccount.
func InAccount[T ~string](arn T, account Account) T {
	if Account(field(string(arn), fieldAccount)) != AnyAccount {
		return arn
	}
	return T(strings.Replace(string(arn), string(AnyAccount), string(account), 1))
}

// ParsePermissionSet checks the name of a permission set.
func ParsePermissionSet(s string) (PermissionSet, error) {
	if !permissionSetForm.MatchString(s) || strings.HasPrefix(s, "AWSReservedSSO_") {
		return "", Invalid("write its name as IAM Identity Center shows it, such as AdministratorAccess",
			"%q is not the name of a permission set", s)
	}
	return PermissionSet(s), nil
}

// Role returns what stands for the permission set's role until IAM has been asked for it:
// the end of the real name is random, and differs between accounts.
func (s PermissionSet) Role(partition Partition) Principal {
	return Principal(fmt.Sprintf("arn:%s:iam::%s:role%sAWSReservedSSO_%s_*", partition, AnyAccount, SSOPath, s))
}

// PermissionSet returns the permission set whose role the principal is, or stands for.
func (p Principal) PermissionSet() (PermissionSet, bool) {
	if !strings.HasPrefix(p.Resource(), "role"+SSOPath) {
		return "", false
	}
	match := ssoRoleForm.FindStringSubmatch(p.Name())
	if match == nil {
		return "", false
	}
	return PermissionSet(match[1]), true
}

// Succeeds reports whether the principal and another are different roles of one permission set in one account, of which
// IAM has only one at a time. It goes by their names, since aws-auth and sessions lack the path.
func (p Principal) Succeeds(other Principal) bool {
	own := ssoRoleForm.FindStringSubmatch(p.Name())
	return own != nil && p.Account() == other.Account() && !p.SameName(other) && Name{Text: own[1]}.IsSetOf(other)
}

// IsUnresolved reports whether the principal only stands for a permission set's role.
func (p Principal) IsUnresolved() bool { return strings.HasSuffix(string(p), "*") }

// CanMean reports whether a principal, which may be a template, stands for an actual one somewhere.
func (p Principal) CanMean(actual Principal) bool {
	p = InAccount(p, actual.Account())
	if !p.IsUnresolved() {
		return p.SameName(actual)
	}
	set, _ := p.PermissionSet()
	actualSet, ok := actual.PermissionSet()
	return ok && set == actualSet && p.Account() == actual.Account()
}
