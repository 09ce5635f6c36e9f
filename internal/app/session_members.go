package app

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"sync"

	"eksdrift/internal/aws/iam"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
)

// members routes a person's calls to other accounts through the roles that the options or the stack name.
func (s *Session) members(ctx context.Context) *Members {
	layout := sync.OnceValue(func() members.Layout { return s.layout(ctx) })
	route := func(account access.Account) (*Route, error) {
		stored := layout()
		if s.options.ReadRole == "" && !stored.IsMember(account) {
			return nil, nil
		}
		caller, err := s.caller()
		if err != nil || caller.Account == account {
			return nil, err
		}
		return &Route{
			ReadRole:  cmp.Or(s.options.ReadRole, stored.ReadRole),
			WriteRole: cmp.Or(s.options.WriteRole, stored.WriteRole, members.DefaultWriteRole),
			// The member's CloudTrail then says who it was. STS allows 64 characters.
			Session: fmt.Sprintf("cli-%.60s", path.Base(caller.ARN)),
		}, nil
	}
	return &Members{Route: route, Roles: iam.NewRoles(s.options.Clock)}
}

// layout returns the stack's accounts and regions. A command that needs no table looks in one only if one is named. A
// table that cannot be read gives an empty layout, and reading a cluster in another account then fails with its own
// error.
func (s *Session) layout(ctx context.Context) members.Layout {
	if s.options.Table == "" && !s.usesTable.Load() {
		return members.Layout{}
	}
	store, err := s.Store()
	if err != nil {
		return members.Layout{}
	}
	stack, _ := store.LoadStack(ctx)
	return stack.Settings.Layout
}
