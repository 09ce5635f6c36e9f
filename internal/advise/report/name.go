package report

import (
	"fmt"
	"strings"

	"eksdrift/internal/model/access"
)

// nameOf returns the short name by which people know a principal or a session: "web", "web/alice", or for a role
// of IAM Identity Center its permission set, as in "Admin (SSO)/alice". Anything but an ARN is its own name.
func nameOf[T ~string](who T) Text {
	arn := string(who)
	if role, isSession := access.SessionRole(arn); isSession {
		// A session's ARN lacks the path of its role.
		withPath := access.Principal(strings.TrimSuffix(string(role), "/"+role.Name()) + access.SSOPath + role.Name())
		_, session, _ := strings.Cut(arn, ":assumed-role/"+role.Name())
		return nameOf(withPath) + Text(session)
	}
	if !strings.HasPrefix(arn, "arn:") {
		return Text(arn)
	}
	if set, isSSO := access.Principal(arn).PermissionSet(); isSSO {
		return Text(fmt.Sprintf("%s (SSO)", set))
	}
	return Text(access.Principal(arn).Name())
}

// permissionSetOf is empty for a principal that is not a role of IAM Identity Center.
func permissionSetOf(p access.Principal) Text {
	set, _ := p.PermissionSet()
	return Text(set)
}
