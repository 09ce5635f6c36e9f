package table

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// ErrStale means that something a transaction depended on has changed. Nothing was written.
var ErrStale = errors.New("desired state, a pause or another order changed meanwhile")

// ErrClaimLost means that someone else has taken over claimed work. Nothing was written.
var ErrClaimLost = errors.New("another process has taken this work over")

// conflictTries bounds the retries of a transaction that collides with another. The SDK does not retry those.
const conflictTries = 12

// Tx is a set of writes that happen together or not at all. Its methods only collect them.
type Tx struct {
	store  *Store
	state  *State
	writes []types.TransactWriteItem
	// failures says what each write's failed condition means.
	failures []error
	// staged holds the documents and parts that are written ahead of the transaction.
	staged []item
	// after brings the loaded tokens up to date once the transaction has succeeded.
	after []func(context.Context)
	// err holds the failures to encode a write.
	err error
}

// Begin starts a transaction on a cluster's state.
func (s *Store) Begin(state *State) *Tx { return &Tx{store: s, state: state} }

// BeginStack starts a transaction on what belongs to the whole stack.
func (s *Store) BeginStack(stack Stack) *Tx {
	return s.Begin(&State{Stack: stack, tokens: stack.tokens})
}

func (t *Tx) key(sk string) key { return keyOf(t.state.Cluster, sk) }

func (t *Tx) write(write types.TransactWriteItem, failure, encodeErr error) {
	t.writes, t.failures, t.err = append(t.writes, write), append(t.failures, failure), errors.Join(t.err, encodeErr)
}

// put stores an item. If a condition is set and does not hold, the transaction fails with failure.
func (t *Tx) put(it item, condition expression.ConditionBuilder, failure error) {
	put, err := t.store.putOf(it, condition)
	t.write(types.TransactWriteItem{Put: put}, failure, err)
}

func (t *Tx) delete(k key) {
	t.write(types.TransactWriteItem{Delete: &types.Delete{TableName: t.store.table, Key: k.attributes()}}, nil, nil)
}

// check fails the transaction if an item has changed since it was loaded.
func (t *Tx) check(k key, tokens map[string]string) {
	expr, err := expression.NewBuilder().WithCondition(unchanged(tokens[k.SK])).Build()
	t.write(types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
		TableName: t.store.table, Key: k.attributes(),
		ConditionExpression: expr.Condition(), ExpressionAttributeNames: expr.Names(), ExpressionAttributeValues: expr.Values(),
	}}, ErrStale, err)
}

// fill returns an item with a value in it, and stages the parts that the value needs.
func fill[T any](t *Tx, it item, value T) item {
	it, parts, err := pack(it, value)
	t.staged, t.err = append(t.staged, parts...), errors.Join(t.err, err)
	return it
}

func putValue[T any](t *Tx, it item, value T) { t.put(fill(t, it, value), always, nil) }

// succeed stores a value in a new item, unless the old one has changed since it was read. The new item's
// token passes too, so that the SDK's retry of a transaction that took effect succeeds.
func succeed[T any](t *Tx, old, next item, value T, failure error) item {
	next = fill(t, next, value)
	t.put(next, unchanged(old.Token).Or(unchanged(next.Token)), failure)
	t.after = append(t.after, func(ctx context.Context) { t.store.discardParts(ctx, old) })
	return next
}

// replace is succeed for an item of which only the token is kept.
func replace[T any](t *Tx, k key, tokens map[string]string, value T) {
	it := succeed(t, item{Token: tokens[k.SK]}, newItem(k), value, ErrStale)
	t.after = append(t.after, func(context.Context) { tokens[k.SK] = it.Token })
}

// IfInputUnchanged makes the transaction fail if the cluster's sources or controls have changed.
func (t *Tx) IfInputUnchanged() {
	t.check(t.key(skPointer), t.state.tokens)
	t.check(t.key(skControls), t.state.tokens)
}

// Register lists the cluster among those that the table knows.
func (t *Tx) Register() {
	it := newItem(t.key(skCluster))
	it.GPK, it.GSK = indexCluster, string(t.state.Cluster)
	putValue(t, it, t.state.Cluster)
}

// Unregister takes a deleted cluster off that list, and stops looking at it. Its history, its revisions
// and the record of its access stay.
func (t *Tx) Unregister() {
	for _, sk := range []string{skCluster, skAudit, skSeen, skProgress} {
		t.delete(t.key(sk))
	}
	t.endRecord()
	t.Schedule(TaskAudit, time.Time{})
	t.SetSwept(false)
}

// Commit makes the writes.
func (t *Tx) Commit(ctx context.Context) error {
	if t.err != nil {
		return t.err
	}
	discard, err := t.stage(ctx)
	if err == nil {
		err = t.transact(ctx)
	}
	if err != nil {
		if discard != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTimeout)
			defer cancel()
			_ = t.store.Discard(ctx, discard) // If this fails too, the task stays for schedule.
		}
		return err
	}
	for _, update := range t.after {
		update(ctx)
	}
	return nil
}

// CommitUnlessStale is Commit for work that is moot once someone else has changed what it depends on.
func (t *Tx) CommitUnlessStale(ctx context.Context) error {
	if err := t.Commit(ctx); !errors.Is(err, ErrStale) {
		return err
	}
	return nil
}

func (t *Tx) transact(ctx context.Context) error {
	for try := 1; ; try++ {
		_, err := t.store.db.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: t.writes})
		cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
		if !ok {
			return t.store.wrap(err, "write to")
		}
		transient, err := t.cancellation(cancelled.CancellationReasons)
		if !transient || try == conflictTries {
			return err
		}
		if err := t.store.pause(ctx, try); err != nil {
			return err
		}
	}
}

// cancellation says why a transaction was cancelled, and whether the same transaction may yet succeed.
func (t *Tx) cancellation(reasons []types.CancellationReason) (transient bool, err error) {
	cause := "no reason given"
	for i, reason := range reasons {
		switch code := aws.ToString(reason.Code); code {
		case "", "None":
		case "ConditionalCheckFailed":
			return false, t.failures[i]
		default:
			cause = code + " " + aws.ToString(reason.Message)
			transient = code == "TransactionConflict" || code == "ThrottlingError"
		}
	}
	return transient, fmt.Errorf("write to table %s: the transaction was cancelled: %s", *t.store.table, cause)
}
