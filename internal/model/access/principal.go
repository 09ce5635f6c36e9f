package access

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Principal is the ARN of an IAM role or user, path included.
type Principal string

// UniqueID is the id IAM gives a role or user. It changes when one is recreated under the same name.
type UniqueID string

var (
	principalForm = regexp.MustCompile(`^(role|user)/([\x21-\x7e]+/)?[\w+=,.@-]+$`)
	bareVariable  = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`)
)

// IAM's limits. A pattern that counted so far would slow every cold start.
const maxPathLength, maxNameLength = 512, 64

// isRoleOrUser reports whether the last field of an ARN is that of an IAM role or user.
func isRoleOrUser(resource string) bool {
	path, name := strings.Index(resource, "/"), strings.LastIndex(resource, "/")+1
	return name-path <= maxPathLength && len(resource)-name <= maxNameLength && principalForm.MatchString(resource)
}

// ParsePrincipal checks the ARN of a role, a user or an account's root user.
func ParsePrincipal(s string) (Principal, error) {
	const fix = "write arn:aws:iam::ACCOUNT:role/NAME or arn:aws:iam::ACCOUNT:user/NAME"
	if err := CheckPlaceholder(s); err != nil {
		return "", err
	}
	if bareVariable.MatchString(s) {
		return "", Invalid("put the real ARN in its place", "%q is a placeholder", s)
	}
	if role, ok := SessionRole(s); ok {
		return "", Invalid(fmt.Sprintf("name the role behind it, %s, with its path if it has one", role),
			"%q is an STS session, which cannot have an access entry", s)
	}
	p, resource := Principal(s), field(s, fieldResource)
	if !strings.HasPrefix(s, "arn:") || !partitionForm.MatchString(string(p.Partition())) ||
		field(s, fieldService) != "iam" || field(s, fieldRegion) != "" ||
		(resource != "root" && !isRoleOrUser(resource)) {
		return "", Invalid(fix, "%q is not the ARN of an IAM role or user", s)
	}
	if _, err := ParseAccount(string(p.Account())); err != nil {
		return "", err
	}
	return p, nil
}

// SessionRole returns the role behind an assumed-role session ARN. Such an ARN does not
// carry the role's path, so neither does the result.
func SessionRole(arn string) (Principal, bool) {
	rest, ok := strings.CutPrefix(field(arn, fieldResource), "assumed-role/")
	if !ok || field(arn, fieldService) != "sts" {
		return "", false
	}
	name, _, _ := strings.Cut(rest, "/")
	return Principal(fmt.Sprintf("arn:%s:iam::%s:role/%s", field(arn, fieldPartition), field(arn, fieldAccount), name)), true
}

// CallerOf returns the principal behind an ARN that STS gives.
func CallerOf(arn string) Principal {
	role, _ := SessionRole(arn)
	return cmp.Or(role, Principal(arn))
}

// Partition returns the principal's partition.
func (p Principal) Partition() Partition { return Partition(field(string(p), fieldPartition)) }

// Account returns the principal's account.
func (p Principal) Account() Account { return Account(field(string(p), fieldAccount)) }

// Resource returns what follows the account, such as "role/team/admin".
func (p Principal) Resource() string { return field(string(p), fieldResource) }

// Name returns the name without its path.
func (p Principal) Name() string {
	resource := p.Resource()
	return resource[strings.LastIndexByte(resource, '/')+1:]
}

// IsRole reports whether the principal is an IAM role.
func (p Principal) IsRole() bool { return strings.HasPrefix(p.Resource(), "role/") }

// IsRoot reports whether the principal is an account's root user.
func (p Principal) IsRoot() bool { return p.Resource() == "root" }

// IsServiceLinked reports whether the principal is a role that an AWS service owns.
func (p Principal) IsServiceLinked() bool {
	return strings.HasPrefix(p.Resource(), "role/aws-service-role/")
}

// WithoutPath returns the ARN with nothing between its kind and its name.
func (p Principal) WithoutPath() Principal {
	kind, _, hasName := strings.Cut(p.Resource(), "/")
	if !hasName {
		return p
	}
	return Principal(strings.TrimSuffix(string(p), p.Resource()) + kind + "/" + p.Name())
}

// InAWSAuth returns the ARN that aws-auth knows the principal by. That is the one STS gives, in
// which a role has lost its path and a user has not.
func (p Principal) InAWSAuth() Principal {
	if p.IsRole() {
		return p.WithoutPath()
	}
	return p
}

// SameName reports whether two ARNs can only mean one principal: within an account, IAM
// names are unique whatever their path or case.
func (p Principal) SameName(other Principal) bool { return p.NameKey() == other.NameKey() }

// NameKey returns a spelling that is equal for principals of which SameName holds.
func (p Principal) NameKey() Principal {
	return Principal(strings.ToLower(string(p.WithoutPath())))
}
