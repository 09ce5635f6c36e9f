package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/aws/pace"
	"eksdrift/internal/aws/stack"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
)

// Route names the roles and the session name for another account.
type Route struct {
	ReadRole, WriteRole members.RoleName
	Session             string
}

// Members reaches other accounts through their roles.
type Members struct {
	// Route returns nil for an account in which the caller's own credentials are used. The answer must not change: a
	// cluster that was read through a role must be written through one, or the write would land on a cluster of the
	// same name in the caller's account.
	Route func(access.Account) (*Route, error)
	Roles *iam.Roles
}

type purpose int

const (
	reading purpose = iota
	writing
)

func (f *Fleet) route(account access.Account) (*Route, error) {
	if f.Members == nil {
		return nil, nil
	}
	return f.Members.Route(account)
}

// configFor returns the configuration for an account and region. No role is assumed until a call needs it.
func (f *Fleet) configFor(account access.Account, region access.Region, purpose purpose) aws.Config {
	cfg := f.AWS.Copy()
	cfg.Region = string(region)
	if f.Members == nil || cfg.Credentials == nil {
		return cfg
	}
	cfg.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		route, err := f.route(account)
		switch {
		case err != nil:
			return aws.Credentials{}, err
		case route == nil:
			return f.AWS.Credentials.Retrieve(ctx)
		}
		role, own := route.ReadRole, f.AWS.Copy()
		if purpose == writing {
			role = route.WriteRole
		}
		own.Region = cmp.Or(own.Region, string(region))
		return f.Members.Roles.Credentials(own, role.In(region.Partition(), account), route.Session).Retrieve(ctx)
	})
	return cfg
}

// ReachedAccount returns the account in which calls meant for an account arrive: that account if there is a role for
// it, and otherwise the caller's.
func (f *Fleet) ReachedAccount(ctx context.Context, account access.Account) (access.Account, error) {
	if route, err := f.route(account); route != nil || err != nil {
		return account, err
	}
	return f.Account(ctx)
}

// Clusters lists an account's clusters in a region.
func (f *Fleet) Clusters(ctx context.Context, account access.Account, region access.Region) ([]access.ClusterARN, error) {
	switch reached, err := f.ReachedAccount(ctx, account); {
	case err != nil:
		return nil, err
	case reached != account:
		return nil, fmt.Errorf("the credentials are for account %s; name a role in %s with --read-role", reached, account)
	}
	return eks.List(ctx, pace.Eager(f.Clock).Apply(f.configFor(account, region, reading)), account)
}

// Forwarding returns the state of the rule that sends a region's events to the hub.
func (f *Fleet) Forwarding(ctx context.Context, account access.Account, region access.Region) (health.Forwarding, error) {
	switch rule, err := stack.ReadRule(ctx, f.configFor(account, region, reading), members.ForwardRule); {
	case errors.Is(err, stack.ErrAbsent):
		return health.Missing, nil
	case err != nil:
		return "", awserr.Wrap(err, "describe the forwarding rule")
	case !rule.Enabled:
		return health.Disabled, nil
	}
	return health.Enabled, nil
}
