package table

import (
	"context"
	"fmt"
	"iter"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/clock"
)

// Store is the table.
type Store struct {
	db    *dynamodb.Client
	table *string
	clock clock.Clock
}

// New returns the store in the table of that name.
func New(cfg aws.Config, table string, clock clock.Clock) *Store {
	// A write that meets a transaction on its item is refused, and the SDK does not try it again.
	retryConflicts := func(o *dynamodb.Options) { o.Retryer = retry.AddWithErrorCodes(o.Retryer, codeConflict) }
	return &Store{db: dynamodb.NewFromConfig(cfg, retryConflicts), table: &table, clock: clock}
}

const (
	codeConditionFailed = "ConditionalCheckFailedException"
	codeConflict        = "TransactionConflictException"
)

func (s *Store) wrap(err error, doing string) error {
	if awserr.Is(err, "ResourceNotFoundException") {
		return fmt.Errorf("there is no table %s in %s; check --table and --region", *s.table, s.db.Options().Region)
	}
	return awserr.Wrap(err, fmt.Sprintf("%s table %s", doing, *s.table))
}

func (s *Store) get(ctx context.Context, k key) (it item, found bool, err error) {
	out, err := s.db.GetItem(ctx, &dynamodb.GetItemInput{TableName: s.table, Key: k.attributes(), ConsistentRead: aws.Bool(true)})
	if err != nil || len(out.Item) == 0 {
		return item{}, false, s.wrap(err, "read")
	}
	it, err = parseItem(out.Item)
	return it, err == nil && !it.expired(s.clock.Now()), err
}

// put stores items, one after the other.
func (s *Store) put(ctx context.Context, items ...item) error {
	for _, it := range items {
		if _, err := s.putIf(ctx, it, always); err != nil {
			return err
		}
	}
	return nil
}

// putIf stores an item if a condition holds, and reports whether it did.
func (s *Store) putIf(ctx context.Context, it item, condition expression.ConditionBuilder) (bool, error) {
	put, err := s.putOf(it, condition)
	if err == nil {
		_, err = s.db.PutItem(ctx, &dynamodb.PutItemInput{
			TableName: s.table, Item: put.Item, ConditionExpression: put.ConditionExpression,
			ExpressionAttributeNames: put.ExpressionAttributeNames, ExpressionAttributeValues: put.ExpressionAttributeValues,
		})
	}
	return s.held(err)
}

func (s *Store) putOf(it item, condition expression.ConditionBuilder) (*types.Put, error) {
	attributes, err := attributevalue.MarshalMap(it)
	put := &types.Put{TableName: s.table, Item: attributes}
	if err != nil || !condition.IsSet() {
		return put, err
	}
	expr, err := expression.NewBuilder().WithCondition(condition).Build()
	put.ConditionExpression, put.ExpressionAttributeNames, put.ExpressionAttributeValues = expr.Condition(), expr.Names(), expr.Values()
	return put, err
}

// updateIf changes an item if a condition holds, and reports whether it did.
func (s *Store) updateIf(ctx context.Context, k key, update expression.UpdateBuilder, condition expression.ConditionBuilder) (bool, error) {
	expr, err := expression.NewBuilder().WithUpdate(update).WithCondition(condition).Build()
	if err == nil {
		_, err = s.db.UpdateItem(ctx, &dynamodb.UpdateItemInput{
			TableName: s.table, Key: k.attributes(), UpdateExpression: expr.Update(),
			ConditionExpression: expr.Condition(), ExpressionAttributeNames: expr.Names(), ExpressionAttributeValues: expr.Values(),
		})
	}
	return s.held(err)
}

// deleteIf deletes an item if a condition holds.
func (s *Store) deleteIf(ctx context.Context, k key, condition expression.ConditionBuilder) error {
	expr, err := expression.NewBuilder().WithCondition(condition).Build()
	if err == nil {
		_, err = s.db.DeleteItem(ctx, &dynamodb.DeleteItemInput{
			TableName: s.table, Key: k.attributes(),
			ConditionExpression: expr.Condition(), ExpressionAttributeNames: expr.Names(), ExpressionAttributeValues: expr.Values(),
		})
	}
	_, err = s.held(err)
	return err
}

func (s *Store) held(err error) (bool, error) {
	if awserr.Is(err, codeConditionFailed) {
		return false, nil
	}
	return err == nil, s.wrap(err, "write to")
}

// always is no condition, and exists holds of any stored item.
var always, exists = expression.ConditionBuilder{}, expression.AttributeExists(expression.Name("pk"))

// unchanged holds if an item still has a token; with an empty one, if it still does not exist.
func unchanged(token string) expression.ConditionBuilder {
	if token == "" {
		return expression.AttributeNotExists(expression.Name("pk"))
	}
	return expression.Name("token").Equal(expression.Value(token))
}

// query selects items of the table, or of its index.
type query struct {
	condition   expression.KeyConditionBuilder
	index       bool
	newestFirst bool
	// pageSize is nil for as many items as fit.
	pageSize *int32
}

func beginningWith(k key) query {
	return query{condition: expression.Key("pk").Equal(expression.Value(k.PK)).And(expression.Key("sk").BeginsWith(k.SK))}
}

// items yields the unexpired items that a query selects. An item that cannot be read yields
// its error, and the rest follow.
func (s *Store) items(ctx context.Context, q query) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		expr, err := expression.NewBuilder().WithKeyCondition(q.condition).Build()
		if err != nil {
			yield(item{}, err)
			return
		}
		input := &dynamodb.QueryInput{
			TableName: s.table, ConsistentRead: aws.Bool(!q.index), ScanIndexForward: aws.Bool(!q.newestFirst), Limit: q.pageSize,
			KeyConditionExpression: expr.KeyCondition(), ExpressionAttributeNames: expr.Names(), ExpressionAttributeValues: expr.Values(),
		}
		if q.index {
			input.IndexName = aws.String(indexName)
		}
		for pages := dynamodb.NewQueryPaginator(s.db, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(item{}, s.wrap(err, "read"))
				return
			}
			now := s.clock.Now()
			for _, attributes := range page.Items {
				if it, err := parseItem(attributes); !it.expired(now) && !yield(it, err) {
					return
				}
			}
		}
	}
}

// first returns the first item that a query selects, and reads no other.
func (s *Store) first(ctx context.Context, q query) (_ item, found bool, _ error) {
	q.pageSize = aws.Int32(1)
	for it, err := range s.items(ctx, q) {
		return it, err == nil, err
	}
	return item{}, false, nil
}

// values returns the values of the items that a query selects.
func values[T any](ctx context.Context, s *Store, q query) ([]T, error) {
	var found []T
	for it, err := range s.items(ctx, q) {
		if err != nil {
			return nil, err
		}
		value, err := unpack[T](ctx, s, it)
		if err != nil {
			return nil, err
		}
		found = append(found, value)
	}
	return found, nil
}

// save stores one value, unconditionally.
func save[T any](ctx context.Context, s *Store, it item, value T) error {
	it, parts, err := pack(it, value)
	if err != nil {
		return err
	}
	return s.put(ctx, append(parts, it)...)
}

// load returns the value under a key, and notes the item's token. The value is zero if there is no such item.
func load[T any](ctx context.Context, s *Store, k key, tokens map[string]string) (value T, err error) {
	it, found, err := s.get(ctx, k)
	if !found {
		return value, err
	}
	tokens[k.SK] = it.Token
	return unpack[T](ctx, s, it)
}
