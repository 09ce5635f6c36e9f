package iam

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
)

const (
	// sessionDuration is the longest that STS allows a role that another role assumes.
	sessionDuration = time.Hour
	renewEarly      = 5 * time.Minute
	// denialTTL is how long a denial is remembered before STS is asked again.
	denialTTL = 30 * time.Second
	// assumeTimeout bounds a call that outlives the context of whoever caused it.
	assumeTimeout = 20 * time.Second
)

// ErrRoleRefused marks a call that was never made, because its role could not be assumed.
var ErrRoleRefused = errors.New("the role cannot be assumed")

// Roles assumes roles, and keeps their credentials. One role's trouble holds up no other.
type Roles struct {
	clock  clock.Clock
	mu     sync.Mutex
	caches map[access.Principal]*aws.CredentialsCache
}

// NewRoles returns an empty cache.
func NewRoles(clock clock.Clock) *Roles {
	return &Roles{clock: clock, caches: map[access.Principal]*aws.CredentialsCache{}}
}

// Credentials returns a role's credentials. The role is assumed with the credentials of cfg.
func (r *Roles) Credentials(cfg aws.Config, role access.Principal, session string) aws.CredentialsProvider {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.caches[role] == nil {
		provider := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), string(role), func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.Duration = session, sessionDuration
		})
		r.caches[role] = aws.NewCredentialsCache(&denialCache{provider: provider, clock: r.clock},
			func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewEarly })
	}
	return r.caches[role]
}

// denialCache remembers a denial, which the SDK's cache does not. That cache calls it from one
// goroutine at a time.
type denialCache struct {
	provider aws.CredentialsProvider
	clock    clock.Clock
	denial   error
	until    time.Time
}

// Retrieve implements aws.CredentialsProvider.
func (a *denialCache) Retrieve(ctx context.Context) (aws.Credentials, error) {
	if a.clock.Now().Before(a.until) {
		return aws.Credentials{}, a.denial
	}
	ctx, cancel := context.WithTimeout(ctx, assumeTimeout)
	defer cancel()
	credentials, err := a.provider.Retrieve(ctx)
	if awserr.Denied(err) {
		a.denial, a.until = errors.Join(ErrRoleRefused, err), a.clock.Now().Add(denialTTL)
		return credentials, a.denial
	}
	return credentials, err
}
