// Package iam asks IAM whether principals exist, and STS who is calling.
package iam

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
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

// answer is what IAM says of a name.
type answer struct {
	// arn is IAM's own spelling, path included. Only a principal that is present has one.
	arn access.Principal
	drift.Identity
}

func present(arn, id *string, created *time.Time) answer {
	identity := drift.Identity{Presence: drift.Present, ID: access.UniqueID(aws.ToString(id)), Created: aws.ToTime(created).UTC()}
	return answer{access.Principal(aws.ToString(arn)), identity}
}

// get finds a principal by its name alone, whatever path or case it is spelt with.
func (d *Directory) get(ctx context.Context, p access.Principal) (found answer, err error) {
	switch {
	case p.Account() != d.account:
		return answer{}, fmt.Errorf("it is in another account, %s", p.Account())
	case p.IsRoot():
		return answer{p, drift.Identity{Presence: drift.Present, ID: access.UniqueID(d.account)}}, nil
	case p.IsRole():
		var out *iam.GetRoleOutput
		out, err = d.api.GetRole(ctx, &iam.GetRoleInput{RoleName: aws.String(p.Name())})
		if err == nil {
			found = present(out.Role.Arn, out.Role.RoleId, out.Role.CreateDate)
		}
	default:
		var out *iam.GetUserOutput
		out, err = d.api.GetUser(ctx, &iam.GetUserInput{UserName: aws.String(p.Name())})
		if err == nil {
			found = present(out.User.Arn, out.User.UserId, out.User.CreateDate)
		}
	}
	switch {
	case awserr.Is(err, "NoSuchEntity"):
		return answer{Identity: drift.Identity{Presence: drift.Gone}}, nil
	case err != nil:
		return answer{}, awserr.Wrap(err, "ask IAM")
	case found.arn.Account() != d.account:
		return answer{}, fmt.Errorf("the credentials are for account %s", found.arn.Account())
	}
	return found, nil
}

// Spelling returns the ARN, path included, of the role or user that has p's name.
func (d *Directory) Spelling(ctx context.Context, p access.Principal) (arn access.Principal, exists bool, err error) {
	found, err := d.get(ctx, p)
	return found.arn, found.Presence == drift.Present, err
}

// Resolve is Lookup for principals that may lack their path, as those of sessions and aws-auth
// do. It returns them as IAM spells them, or as given where IAM does not tell.
func (d *Directory) Resolve(ctx context.Context, names []access.Principal) ([]access.Principal, map[access.Principal]drift.Identity) {
	var principals []access.Principal
	identities := map[access.Principal]drift.Identity{}
	for _, name := range names {
		found, err := d.get(ctx, name)
		if err != nil {
			found.Detail = err.Error()
		}
		p := cmp.Or(found.arn, name)
		principals = append(principals, p)
		identities[p] = found.Identity
	}
	return principals, identities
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
	found, err := d.get(ctx, p)
	switch {
	case err != nil && p.Account() == d.account && !awserr.Denied(err):
		// IAM is throttling or out of reach, and would be for each of the others in turn.
		cancel(err)
		return drift.Identity{Detail: context.Cause(ctx).Error()}
	case err != nil:
		return drift.Identity{Detail: err.Error()}
	case found.Presence == drift.Present && found.arn != p:
		return drift.Identity{Presence: drift.Gone, Detail: fmt.Sprintf("IAM has that name as %s", found.arn)}
	}
	return found.Identity
}

// listRoles finds roles by listing, for as long as that is cheaper than asking for each.
// Roles that the listing does not find are asked for after all, so a failure here costs only calls.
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
			if found := present(role.Arn, role.RoleId, role.CreateDate); sought[found.arn] {
				identities[found.arn] = found.Identity
				delete(sought, found.arn)
			}
		}
	}
	return identities
}

// Named returns the account's principals that a name means: a role, a user, and a permission set's role. With an error, it
// returns those that IAM did tell of.
func (d *Directory) Named(ctx context.Context, name access.Name, partition access.Partition) (found []access.Principal, err error) {
	spellings := []access.Principal{name.In(partition, d.account)}
	if name.IsBare() {
		spellings = append(spellings, access.Name{Text: "user/" + name.Text}.In(partition, d.account))
		var sets map[access.PermissionSet]access.Principal
		sets, err = d.PermissionSets(ctx)
		found = access.Filter(slices.Collect(maps.Values(sets)), name.Means)
	}
	for _, p := range spellings {
		arn, exists, failure := d.Spelling(ctx, p)
		if exists {
			found = append(found, arn)
		}
		err = cmp.Or(err, failure)
	}
	return found, err
}
