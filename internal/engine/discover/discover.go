// Package discover finds the clusters of the accounts and regions that a stack watches. It
// only ever adds to the table's list: a cluster leaves it when an audit finds it gone.
package discover

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/engine/schedule"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/model/journal"
	"eksdrift/internal/model/members"
)

const (
	// firstAudits is the time over which the audits of newly found clusters are spread.
	firstAudits = 15 * time.Minute
	// listTimeout keeps a region that does not answer from occupying the audit function.
	listTimeout = 30 * time.Second
)

// Places reaches an account in a region.
type Places interface {
	Clusters(ctx context.Context, account access.Account, region access.Region) ([]access.ClusterARN, error)
	Forwarding(ctx context.Context, account access.Account, region access.Region) (health.Forwarding, error)
}

// Discoverer lists accounts and their clusters.
type Discoverer struct {
	Layout members.Layout
	Places Places
	// Organization lists the organisation's active accounts.
	Organization func(context.Context) ([]access.Account, error)
	Store        *table.Store
	Clock        clock.Clock
	Log          *slog.Logger
}

// Discover lists one account's clusters. With no account, it makes every account due for that.
// What cannot be listed is a result, not a failure.
func (d *Discoverer) Discover(ctx context.Context, account access.Account) error {
	state, err := d.Store.LoadAccount(ctx, account)
	switch {
	case err != nil:
		return err
	case account == "":
		return d.round(ctx, state)
	case !state.Stored():
		// It has left since it was made due.
		return nil
	}
	return d.list(ctx, state)
}

// Suspect lists the account of a cluster that cannot be read, so that a broken member is
// reported once and not for each of its clusters.
func (d *Discoverer) Suspect(ctx context.Context, cluster access.ClusterARN) error {
	if !d.Layout.IsMember(cluster.Account()) {
		return nil
	}
	state, err := d.Store.LoadAccount(ctx, cluster.Account())
	// An account that is named is watched even before the first round has stored it.
	if err != nil || (!state.Stored() && !slices.Contains(d.Layout.Accounts, cluster.Account())) || state.HasReported(cluster) {
		return err
	}
	return d.list(ctx, state)
}

// Departed reports whether a cluster is known to be outside the accounts and regions that are watched.
func (d *Discoverer) Departed(ctx context.Context, cluster access.ClusterARN) bool {
	if !d.Layout.Watches(cluster) {
		return true
	}
	if account := cluster.Account(); account == d.Layout.Hub || slices.Contains(d.Layout.Accounts, account) {
		return false
	}
	// Any account may be the organisation's, and only those that were found in it are stored.
	state, err := d.Store.LoadAccount(ctx, cluster.Account())
	return err == nil && !state.Stored()
}

func (d *Discoverer) round(ctx context.Context, organization *table.AccountState) error {
	accounts := append([]access.Account{d.Layout.Hub}, d.Layout.Accounts...)
	listings, err := d.Store.Listings(ctx)
	if err != nil {
		return err
	}
	var failed []error
	if d.Layout.Organization != "" {
		found, err := d.Organization(ctx)
		if err != nil {
			for _, listing := range listings {
				found = append(found, listing.Account)
			}
		}
		accounts = append(append(accounts, found...), "")
		failed = append(failed, d.record(ctx, organization, map[access.Region]health.Region{d.Layout.Home: {Failure: failureOf(err)}}))
	}
	for _, listing := range listings {
		if !slices.Contains(accounts, listing.Account) {
			failed = append(failed, d.drop(ctx, listing.Account))
		}
	}
	for _, account := range access.Set(accounts) {
		if account != "" {
			failed = append(failed, d.makeDue(ctx, account))
		}
	}
	return errors.Join(failed...)
}

func (d *Discoverer) makeDue(ctx context.Context, account access.Account) error {
	state, err := d.Store.LoadAccount(ctx, account)
	if err != nil {
		return err
	}
	tx := d.Store.BeginStack(table.Stack{})
	if !state.Stored() {
		tx.SaveAccount(state)
	}
	tx.ScheduleListing(account, d.Clock.Now())
	return tx.CommitUnlessStale(ctx)
}

func (d *Discoverer) drop(ctx context.Context, account access.Account) error {
	state, err := d.Store.LoadAccount(ctx, account)
	if err != nil {
		return err
	}
	tx := d.Store.BeginStack(table.Stack{})
	d.tell(tx, account, state.EndOutage("it is no longer watched"))
	tx.DropAccount(state)
	return tx.Commit(ctx)
}

func (d *Discoverer) list(ctx context.Context, state *table.AccountState) error {
	var (
		mu       sync.Mutex
		group    sync.WaitGroup
		regions  = map[access.Region]health.Region{}
		clusters []access.ClusterARN
	)
	for _, region := range d.Layout.RegionsOf(state.Account) {
		group.Go(func() {
			found, result := d.look(ctx, state.Account, region)
			mu.Lock()
			defer mu.Unlock()
			regions[region], clusters = result, append(clusters, found...)
		})
	}
	group.Wait()
	for _, cluster := range access.Set(clusters) {
		if err := d.register(ctx, cluster, state.AlertsFor(cluster)); err != nil {
			return err
		}
	}
	return d.record(ctx, state, regions)
}

func (d *Discoverer) look(ctx context.Context, account access.Account, region access.Region) ([]access.ClusterARN, health.Region) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	clusters, err := d.Places.Clusters(ctx, account, region)
	result := health.Region{Failure: failureOf(err)}
	if err == nil && (account != d.Layout.Hub || region != d.Layout.Home) {
		result.Forwarding, err = d.Places.Forwarding(ctx, account, region)
	}
	if err != nil {
		d.Log.WarnContext(ctx, "discovery failed", "account", account, "region", region, "error", err)
	}
	return clusters, result
}

// register has a cluster audited soon if it is new, or has been out of reach.
func (d *Discoverer) register(ctx context.Context, cluster access.ClusterARN, recovered bool) error {
	if known, err := d.Store.Registered(ctx, cluster); err != nil || (known && !recovered) {
		return err
	}
	d.Log.InfoContext(ctx, "found a cluster", "cluster", cluster)
	tx := d.Store.Begin(&table.State{Cluster: cluster})
	tx.Register()
	tx.Schedule(table.TaskAudit, schedule.NextSlot(cluster, firstAudits, d.Clock.Now()))
	return tx.Commit(ctx)
}

// record stores a listing together with the alert that follows from it. It gives way to another
// invocation that has listed the same account meanwhile.
func (d *Discoverer) record(ctx context.Context, state *table.AccountState, regions map[access.Region]health.Region) error {
	now, tx := d.Clock.Now(), d.Store.BeginStack(table.Stack{})
	d.tell(tx, state.Account, state.Record(regions, alert.ID(journal.NewID(now)), now))
	// In a stack without members, each cluster has an alert of its own.
	if !d.Layout.Alone() {
		d.tell(tx, state.Account, state.Tell())
	}
	if retry := state.Retry(); !retry.IsZero() {
		tx.ScheduleListing(state.Account, retry)
	}
	tx.SaveAccount(state)
	return tx.CommitUnlessStale(ctx)
}

func (d *Discoverer) tell(tx *table.Tx, account access.Account, updates []alert.Update) {
	for _, update := range updates {
		tx.Report(message.OfAccount(account, update, d.Clock.Now()), update)
	}
}

func failureOf(err error) *outage.Failure {
	if err == nil {
		return nil
	}
	return &outage.Failure{Reason: err.Error(), Denied: awserr.Denied(err)}
}
