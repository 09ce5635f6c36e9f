package iamsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"

	"eksdrift/internal/sim/gateway"
)

var (
	validName = regexp.MustCompile(`^[\w+=,.@-]{1,64}$`)
	validPath = regexp.MustCompile(`^/([!-~]{1,510}/)?$`)
)

// createRole does not keep the trust policy.
func (s *Service) createRole(c *gateway.Call) (*member, error) {
	short, path := c.Params.Get("RoleName"), cmp.Or(c.Params.Get("Path"), "/")
	switch {
	case !validName.MatchString(short):
		return nil, gateway.BadRequest("ValidationError", "The specified value for roleName is invalid.")
	case !validPath.MatchString(path):
		return nil, gateway.BadRequest("ValidationError", "The specified value for path is invalid. It must begin and end with /.")
	case !json.Valid([]byte(c.Params.Get("AssumeRolePolicyDocument"))):
		return nil, gateway.BadRequest("MalformedPolicyDocument", "This policy contains invalid Json")
	}
	arn := "arn:" + gateway.ARNField(c.Caller.ARN, 1) + ":iam::" + c.Caller.Account() + ":role" + path + short
	if _, taken := s.principals[nameOf(arn)]; taken {
		return nil, &gateway.Error{
			Status: http.StatusConflict, Code: "EntityAlreadyExists", Message: "Role with name " + short + " already exists.",
		}
	}
	return new(s.create(arn, c.Time).member()), nil
}

func (s *Service) deleteRole(c *gateway.Call) error {
	role, err := s.get(c, "role", c.Params.Get("RoleName"))
	if err == nil {
		delete(s.principals, nameOf(role.Arn))
	}
	return err
}
