package table

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/journal"
)

// LeaseTerm is how long a lease lasts after it was taken or last written under.
const LeaseTerm = 2 * time.Minute

// The errors of leases.
var (
	ErrBusy      = errors.New("another run is working on this cluster")
	ErrLeaseLost = errors.New("the run took too long, and another has taken over this cluster")
)

// Lease is the right to write to one cluster and to its ledger.
type Lease struct {
	item item
}

// Until returns when another run may take the lease.
func (l *Lease) Until() time.Time { return time.Unix(l.item.Expires, 0) }

// Acquire takes a cluster's lease, or returns ErrBusy.
func (s *Store) Acquire(ctx context.Context, cluster access.ClusterARN) (*Lease, error) {
	now := s.clock.Now()
	it := newItem(keyOf(cluster, skLease)).expiring(now.Add(LeaseTerm))
	free := unchanged("").Or(expression.Name("expires").LessThanEqual(expression.Value(now.Unix())), unchanged(it.Token))
	taken, err := s.putIf(ctx, it, free)
	if (err == nil && !taken) || awserr.Is(err, codeConflict) {
		err = ErrBusy
	}
	return &Lease{item: it}, err
}

// Release gives a lease back, if it is still held.
func (s *Store) Release(ctx context.Context, lease *Lease) error {
	return s.deleteIf(ctx, lease.item.key, unchanged(lease.item.Token))
}

// Leased reports whether a run is working on a cluster.
func (s *Store) Leased(ctx context.Context, cluster access.ClusterARN) (bool, error) {
	_, found, err := s.get(ctx, keyOf(cluster, skLease))
	return found, err
}

// Under makes the transaction depend on a lease, and renews that. A lease that has run out
// is still good if nobody has taken it since.
func (t *Tx) Under(lease *Lease) *Tx {
	renewed := lease.item.expiring(t.store.clock.Now().Add(LeaseTerm))
	t.put(renewed, unchanged(lease.item.Token), ErrLeaseLost)
	t.after = append(t.after, func(context.Context) { lease.item = renewed })
	return t
}

// Journal records a write that is about to be made, provided that the desired state and the
// controls on which the write was decided have not changed.
func (t *Tx) Journal(record journal.Record) {
	t.IfInputUnchanged()
	t.check(keyOf("", skControls), t.state.Stack.tokens)
	t.check(keyOf("", skBaselines), t.state.Stack.tokens)
	t.Log(record)
}

// discardParts lets a replaced item's parts expire, once no reader can still want them. If
// that fails they only take up room.
func (s *Store) discardParts(ctx context.Context, it item) {
	for n := range it.Parts {
		expire := expression.Set(expression.Name("expires"), expression.Value(s.clock.Now().Add(time.Hour).Unix()))
		_, _ = s.updateIf(ctx, it.partKey(n), expire, unchanged(it.Token))
	}
}
