package table

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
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
	return s.deleteIf(ctx, lease.item.key, lease.item.Token)
}

// Leased reports whether a run is working on a cluster.
func (s *Store) Leased(ctx context.Context, cluster access.ClusterARN) (bool, error) {
	_, found, err := s.get(ctx, keyOf(cluster, skLease))
	return found, err
}

// Under makes the transaction depend on a lease, and renews that. A lease that has run out
// is still good if nobody has taken it since.
func (t *Tx) Under(lease *Lease) *Tx {
	t.add(func(context.Context) error {
		renewed := lease.item.expiring(t.store.clock.Now().Add(LeaseTerm))
		t.then(func() { lease.item = renewed })
		return t.put(renewed, &condition{unchanged(lease.item.Token), ErrLeaseLost})
	})
	return t
}

// Journal records a write that is about to be made, provided that the desired state and the
// orders that it was decided on still stand.
func (t *Tx) Journal(record journal.Record) {
	t.IfOrdersStand()
	t.check(keyOf("", skControls), t.state.Stack.tokens)
	t.check(keyOf("", skBaselines), t.state.Stack.tokens)
	t.Log(record)
}

// SpendRemoval counts a removal against the limits, provided that no other run has since
// they were checked.
func (t *Tx) SpendRemoval(of guard.Occurrence, now time.Time) {
	removals := append(t.state.Stack.Removals.Recent(now), guard.Removal{Cluster: t.state.Cluster, Of: of, At: now})
	replace(t, keyOf("", skRemovals), t.state.Stack.tokens, removals)
	t.then(func() { t.state.Stack.Removals = removals })
}

type checksum [sha256.Size]byte

func encodeLedger(ledger *ledger.Ledger) ([]byte, checksum) {
	encoded, _ := json.Marshal(ledger) // It holds nothing that cannot be encoded.
	return encoded, sha256.Sum256(encoded)
}

// unpackLedger returns the ledger in an item, and the checksum of what is stored.
func (s *Store) unpackLedger(ctx context.Context, it item) (*ledger.Ledger, checksum, error) {
	ledger := &ledger.Ledger{}
	encoded, err := decode(ctx, s, it, ledger)
	return ledger, sha256.Sum256(encoded), err
}

// SaveLedger stores the state's ledger, if it has changed. It belongs under a lease.
func (t *Tx) SaveLedger() {
	t.add(func(ctx context.Context) error {
		state := t.state
		encoded, content := encodeLedger(state.Ledger)
		if content == state.ledgerSum {
			return nil
		}
		it, err := t.store.packJSON(ctx, newItem(t.key(skLedger)), encoded)
		if err != nil {
			return err
		}
		t.then(func() {
			t.store.discardParts(ctx, state.ledger)
			state.ledger, state.ledgerSum = it, content
		})
		return t.put(it, nil)
	})
}

// discardParts lets a replaced item's parts expire, once no reader can still want them. If
// that fails they only take up room.
func (s *Store) discardParts(ctx context.Context, it item) {
	for n := range it.Parts {
		expire := expression.Set(expression.Name("expires"), expression.Value(s.clock.Now().Add(time.Hour).Unix()))
		_, _ = s.updateIf(ctx, it.partKey(n), expire, unchanged(it.Token))
	}
}
