package campaign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"eksdrift/internal/sim/gateway"
)

// prefixCondition is how the SDK writes a query for the items of one partition whose sort key has a prefix.
const prefixCondition = "(#0 = :0) AND (begins_with (#1, :1))"

type text struct{ S string }

type itemKey struct {
	PK text `json:"pk"`
	SK text `json:"sk"`
}

// keysWritten returns the items that a call to the table asks to put, update or delete.
func keysWritten(call *gateway.Call) []itemKey {
	type write struct{ Item, Key itemKey }
	in, _ := gateway.Decode[struct { // The table refuses what cannot be decoded.
		write
		TransactItems []struct{ Put, Update, Delete write }
	}](call)
	keys := []itemKey{in.Item, in.Key}
	for _, action := range in.TransactItems {
		keys = append(keys, action.Put.Item, action.Update.Key, action.Delete.Key)
	}
	return slices.DeleteFunc(keys, func(key itemKey) bool { return key == itemKey{} })
}

// prefixQueries stands in front of the table, and answers a query for a prefix by getting each item that it could
// select. minidyn would parse the condition anew for every item in the table, which takes a third of a history's time.
type prefixQueries struct {
	table gateway.Service
	mu    sync.Mutex
	// items holds each key that may have an item, with the item's JSON if that has been got since its last write.
	items map[itemKey]json.RawMessage
}

// Serve implements gateway.Service.
func (q *prefixQueries) Serve(call *gateway.Call) (gateway.Response, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !isRead(call) {
		keys := keysWritten(call)
		if len(keys) == 0 {
			return gateway.Response{}, gateway.Unsupported(call)
		}
		for _, key := range keys {
			q.items[key] = nil
		}
	}
	if call.Action != "Query" {
		return q.table.Serve(call)
	}
	in, err := gateway.Decode[struct {
		TableName, IndexName, KeyConditionExpression, FilterExpression string
		ExpressionAttributeValues                                      map[string]text
		ScanIndexForward                                               bool
		Limit                                                          int
	}](call)
	if err != nil || in.KeyConditionExpression != prefixCondition ||
		in.IndexName+in.FilterExpression != "" || !in.ScanIndexForward || in.Limit > 0 {
		return q.table.Serve(call)
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(q.items)), func(key itemKey) bool {
		return key.PK != in.ExpressionAttributeValues[":0"] || !strings.HasPrefix(key.SK.S, in.ExpressionAttributeValues[":1"].S)
	})
	slices.SortFunc(keys, func(a, b itemKey) int { return strings.Compare(a.SK.S, b.SK.S) })
	var items [][]byte
	for _, key := range keys {
		if q.items[key] == nil {
			if err := q.get(call, in.TableName, key); err != nil {
				return gateway.Response{}, err
			}
		}
		if item, exists := q.items[key]; exists {
			items = append(items, item)
		}
	}
	body := fmt.Appendf(nil, `{"Count":%d,"Items":[%s]}`, len(items), bytes.Join(items, []byte(",")))
	return gateway.Response{Status: http.StatusOK, Body: body}, nil
}

// get fetches an item, or forgets its key if it has none.
func (q *prefixQueries) get(query *gateway.Call, table string, key itemKey) error {
	body, err := json.Marshal(struct {
		TableName string
		Key       itemKey
	}{table, key})
	if err != nil {
		return err
	}
	answer, err := q.table.Serve(&gateway.Call{Action: "GetItem", Request: query.Request, Body: body})
	if err != nil || answer.Status != http.StatusOK {
		return errors.Join(err, fmt.Errorf("get %v: %s", key, answer.Body))
	}
	var out struct{ Item json.RawMessage }
	err = json.Unmarshal(answer.Body, &out)
	q.items[key] = out.Item
	if !bytes.Contains(out.Item, []byte(`"pk"`)) {
		delete(q.items, key)
	}
	return err
}
