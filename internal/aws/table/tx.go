package table

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"eksdrift/internal/model/control"
)

// ErrStale means that something a transaction depended on has changed. Nothing was written.
var ErrStale = errors.New("desired state, a pause or another order changed meanwhile")

// conflictTries bounds the retries of a transaction that collides with another. The SDK does
// not retry those.
const conflictTries = 6

// Tx is a set of writes that happen together or not at all. Its methods only collect them.
type Tx struct {
	store *Store
	state *State
	// steps prepare the writes, and may add further steps.
	steps  []func(context.Context) error
	writes []types.TransactWriteItem
	// failures says what each write's failed condition means.
	failures []error
	after    []func()
}

// Begin starts a transaction on a cluster's state.
func (s *Store) Begin(state *State) *Tx { return &Tx{store: s, state: state} }

// BeginStack starts a transaction on what belongs to the whole stack.
func (s *Store) BeginStack(stack Stack) *Tx {
	return s.Begin(&State{Controls: stack.Controls, Stack: stack, tokens: stack.tokens})
}

func (t *Tx) key(sk string) key                    { return keyOf(t.state.Cluster, sk) }
func (t *Tx) add(step func(context.Context) error) { t.steps = append(t.steps, step) }

// then brings the loaded state up to date once the transaction has succeeded.
func (t *Tx) then(update func()) { t.after = append(t.after, update) }

func (t *Tx) write(write types.TransactWriteItem, failure error) {
	t.writes, t.failures = append(t.writes, write), append(t.failures, failure)
}

// condition is what a write needs to hold, and the error if it does not.
type condition struct {
	expression.ConditionBuilder
	failure error
}

func (t *Tx) put(it item, c *condition) error {
	attributes, err := attributevalue.MarshalMap(it)
	if err != nil {
		return err
	}
	put := &types.Put{TableName: t.store.table, Item: attributes}
	if c == nil {
		t.write(types.TransactWriteItem{Put: put}, nil)
		return nil
	}
	expr, err := expression.NewBuilder().WithCondition(c.ConditionBuilder).Build()
	put.ConditionExpression, put.ExpressionAttributeNames, put.ExpressionAttributeValues = expr.Condition(), expr.Names(), expr.Values()
	t.write(types.TransactWriteItem{Put: put}, c.failure)
	return err
}

func (t *Tx) delete(k key) {
	t.write(types.TransactWriteItem{Delete: &types.Delete{TableName: t.store.table, Key: k.attributes()}}, nil)
}

// check fails the transaction if an item has changed since it was loaded.
func (t *Tx) check(k key, tokens map[string]string) {
	t.add(func(context.Context) error {
		expr, err := expression.NewBuilder().WithCondition(unchanged(tokens[k.SK])).Build()
		t.write(types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
			TableName: t.store.table, Key: k.attributes(),
			ConditionExpression: expr.Condition(), ExpressionAttributeNames: expr.Names(), ExpressionAttributeValues: expr.Values(),
		}}, ErrStale)
		return err
	})
}

func putValue[T any](t *Tx, it item, value T) {
	t.add(func(ctx context.Context) error {
		it, err := pack(ctx, t.store, it, value)
		if err != nil {
			return err
		}
		return t.put(it, nil)
	})
}

// replace stores a value unless its item has changed since it was loaded. The item's own new
// token passes too, so that the SDK's retry of a transaction that took effect succeeds.
func replace[T any](t *Tx, k key, tokens map[string]string, value T) {
	t.add(func(ctx context.Context) error {
		it, err := pack(ctx, t.store, newItem(k), value)
		if err != nil {
			return err
		}
		t.then(func() { tokens[k.SK] = it.Token })
		return t.put(it, &condition{unchanged(tokens[k.SK]).Or(unchanged(it.Token)), ErrStale})
	})
}

// SetControls replaces the controls, unless someone else has since they were loaded.
func (t *Tx) SetControls(controls control.Controls) {
	replace(t, t.key(skControls), t.state.tokens, controls)
	t.then(func() { t.state.Controls = controls })
}

// IfOrdersStand makes the transaction fail if the cluster's sources or controls have changed.
func (t *Tx) IfOrdersStand() {
	t.check(t.key(skPointer), t.state.tokens)
	t.check(t.key(skControls), t.state.tokens)
}

// Register lists the cluster among those that the table knows.
func (t *Tx) Register() {
	it := newItem(t.key(skCluster))
	it.GPK, it.GSK = indexCluster, string(t.state.Cluster)
	putValue(t, it, t.state.Cluster)
}

// Unregister takes a deleted cluster off that list, and stops looking at it. Its history and revisions stay.
func (t *Tx) Unregister() {
	for _, sk := range []string{skCluster, skAudit, skSeen, skProgress} {
		t.delete(t.key(sk))
	}
	t.Schedule(TaskAudit, time.Time{})
	t.SetSwept(false)
}

// Commit makes the writes.
func (t *Tx) Commit(ctx context.Context) error {
	for i := 0; i < len(t.steps); i++ {
		if err := t.steps[i](ctx); err != nil {
			return err
		}
	}
	for try := 1; ; try++ {
		_, err := t.store.db.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: t.writes})
		if err == nil {
			break
		}
		cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
		if !ok {
			return t.store.wrap(err, "write to")
		}
		passing, err := t.cancellation(cancelled.CancellationReasons)
		if !passing || try == conflictTries {
			return err
		}
		if err := t.store.clock.Sleep(ctx, rand.N(25*time.Millisecond<<try)); err != nil {
			return err
		}
	}
	for _, update := range t.after {
		update()
	}
	return nil
}

// cancellation says why a transaction was cancelled, and whether the same one may succeed.
func (t *Tx) cancellation(reasons []types.CancellationReason) (passing bool, err error) {
	cause := "no reason given"
	for i, reason := range reasons {
		switch code := aws.ToString(reason.Code); code {
		case "", "None":
		case "ConditionalCheckFailed":
			return false, t.failures[i]
		default:
			cause = code + " " + aws.ToString(reason.Message)
			passing = code == "TransactionConflict" || code == "ThrottlingError"
		}
	}
	return passing, fmt.Errorf("write to table %s: the transaction was cancelled: %s", *t.store.table, cause)
}
