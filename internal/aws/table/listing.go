package table

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
)

// SeedDiscovery makes discovery due if it is missing, or was set up for another layout. The
// item's token stands for the layout, so this reads nothing.
func (s *Store) SeedDiscovery(ctx context.Context, layout members.Layout, now time.Time) error {
	it := dueItem("", string(TaskDiscover), now)
	it.Token = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, layout)))
	return s.scheduleIf(ctx, it, Due{Task: TaskDiscover}, unchanged("").Or(expression.Name("token").NotEqual(expression.Value(it.Token))))
}

// AccountState is an account's listing, as of one moment.
type AccountState struct {
	health.Listing
	tokens map[string]string
}

// Stored reports whether the table holds the listing.
func (a *AccountState) Stored() bool { return a.tokens[a.key().SK] != "" }

func (a *AccountState) key() key { return keyOf("", skListing+string(a.Account)) }

// LoadAccount reads an account's listing, or the organisation's if account is empty.
func (s *Store) LoadAccount(ctx context.Context, account access.Account) (*AccountState, error) {
	tokens := map[string]string{}
	listing, err := load[health.Listing](ctx, s, keyOf("", skListing+string(account)), tokens)
	listing.Account = account
	return &AccountState{Listing: listing, tokens: tokens}, err
}

// Listings returns every stored listing, sorted by account.
func (s *Store) Listings(ctx context.Context) ([]health.Listing, error) {
	return values[health.Listing](ctx, s, beginningWith(keyOf("", skListing)))
}

// SaveAccount stores a listing, unless someone else has since it was loaded.
func (t *Tx) SaveAccount(state *AccountState) { replace(t, state.key(), state.tokens, state.Listing) }

// DropAccount deletes a listing.
func (t *Tx) DropAccount(state *AccountState) { t.delete(state.key()) }

// ScheduleListing sets when an account is next listed; the organisation, if account is empty.
func (t *Tx) ScheduleListing(account access.Account, at time.Time) {
	putValue(t, dueItem("", string(TaskList)+"#"+string(account), at), Due{Task: TaskList, Account: account})
}

// Registered reports whether a cluster is among those that the table knows.
func (s *Store) Registered(ctx context.Context, cluster access.ClusterARN) (bool, error) {
	_, found, err := s.get(ctx, keyOf(cluster, skCluster))
	return found, err
}
