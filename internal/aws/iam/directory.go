// Package iam asks IAM whether principals exist, and STS who is calling.
package iam

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"golang.org/x/sync/errgroup"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const (
	concurrency = 10
	// listAbove is how many roles make a listing worth trying. It is given up once it has
	// cost a page for every listAbove roles still sought.
	listAbove = 10
	pageSize  = 1000
)

// Directory is one account's IAM.
type Directory struct {
	api     *iam.Client
	account access.Account
}

// NewDirectory returns the IAM of the account that cfg's credentials belong to.
func NewDirectory(cfg aws.Config, account access.Account) *Directory {
	return &Directory{api: iam.NewFromConfig(cfg), account: account}
}

// Known is a role or user that exists.
type Known struct {
	// ARN is IAM's own spelling, path included.
	ARN     access.Principal
	ID      access.UniqueID
	Created time.Time
}

func known(arn, id *string, created *time.Time) Known {
	return Known{ARN: access.Principal(aws.ToString(arn)), ID: access.UniqueID(aws.ToString(id)), Created: aws.ToTime(created).UTC()}
}

func (k Known) identity() drift.Identity {
	return drift.Identity{Presence: drift.Present, ID: k.ID, Created: k.Created}
}

// Get finds a principal by its name alone, whatever path or case it is spelt with.
func (d *Directory) Get(ctx context.Context, p access.Principal) (found Known, exists bool, err error) {
	switch {
	case p.Account() != d.account:
		return Known{}, false, fmt.Errorf("it is in another account, %s", p.Account())
	case p.IsRoot():
		return Known{ARN: p, ID: access.UniqueID(d.account)}, true, nil
	case p.IsRole():
		var out *iam.GetRoleOutput
		out, err = d.api.GetRole(ctx, &iam.GetRoleInput{RoleName: aws.String(p.Name())})
		if err == nil {
			found = known(out.Role.Arn, out.Role.RoleId, out.Role.CreateDate)
		}
	default:
		var out *iam.GetUserOutput
		out, err = d.api.GetUser(ctx, &iam.GetUserInput{UserName: aws.String(p.Name())})
		if err == nil {
			found = known(out.User.Arn, out.User.UserId, out.User.CreateDate)
		}
	}
	switch {
	case awserr.Is(err, "NoSuchEntity"):
		return Known{}, false, nil
	case err != nil:
		return Known{}, false, awserr.Wrap(err, "ask IAM")
	case found.ARN.Account() != d.account:
		return Known{}, false, fmt.Errorf("the credentials are for account %s", found.ARN.Account())
	}
	return found, true, nil
}

// Lookup says what IAM knows of each principal. It does not fail: a principal that cannot be
// looked up is unverified, and never gone.
func (d *Directory) Lookup(ctx context.Context, principals []access.Principal) map[access.Principal]drift.Identity {
	identities := d.listRoles(ctx, principals)
	unlisted := access.Filter(principals, func(p access.Principal) bool { return identities[p].Presence != drift.Present })

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var (
		mu    sync.Mutex
		group errgroup.Group
	)
	group.SetLimit(concurrency)
	for _, p := range unlisted {
		group.Go(func() error {
			identity := d.lookup(ctx, p, cancel)
			mu.Lock()
			defer mu.Unlock()
			identities[p] = identity
			return nil
		})
	}
	_ = group.Wait() // No goroutine returns an error.
	return identities
}

func (d *Directory) lookup(ctx context.Context, p access.Principal, cancel context.CancelCauseFunc) drift.Identity {
	if set, _ := p.PermissionSet(); p.IsUnresolved() {
		return drift.Identity{Presence: drift.Gone, Detail: fmt.Sprintf("permission set %s is not provisioned in this account", set)}
	}
	found, exists, err := d.Get(ctx, p)
	switch {
	case err != nil && p.Account() == d.account && !awserr.Denied(err):
		// IAM is throttling or out of reach, and would be for each of the others in turn.
		cancel(err)
		return drift.Identity{Detail: context.Cause(ctx).Error()}
	case err != nil:
		return drift.Identity{Detail: err.Error()}
	case !exists:
		return drift.Identity{Presence: drift.Gone}
	case found.ARN != p:
		return drift.Identity{Presence: drift.Gone, Detail: fmt.Sprintf("IAM has that name as %s", found.ARN)}
	}
	return found.identity()
}

// listRoles finds roles by listing, for as long as that is cheaper than asking for each.
// Those that it does not find are asked for after all, so a failure here costs only calls.
func (d *Directory) listRoles(ctx context.Context, principals []access.Principal) map[access.Principal]drift.Identity {
	sought := map[access.Principal]bool{}
	for _, p := range principals {
		if p.IsRole() && p.Account() == d.account {
			sought[p] = true
		}
	}
	identities := make(map[access.Principal]drift.Identity, len(principals))
	pages := iam.NewListRolesPaginator(d.api, &iam.ListRolesInput{MaxItems: aws.Int32(pageSize)})
	for read := 1; pages.HasMorePages() && len(sought) > read*listAbove; read++ {
		page, err := pages.NextPage(ctx)
		if err != nil {
			break
		}
		for _, role := range page.Roles {
			if found := known(role.Arn, role.RoleId, role.CreateDate); sought[found.ARN] {
				identities[found.ARN] = found.identity()
				delete(sought, found.ARN)
			}
		}
	}
	return identities
}
