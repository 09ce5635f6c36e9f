package bench

import (
	"encoding/json"
	"fmt"
	"net/http"

	"eksdrift/internal/sim/gateway"
)

// How many bytes DynamoDB counts as one unit.
const (
	readUnit  = 4 << 10
	writeUnit = 1 << 10
)

// item holds the attribute types that eksdrift stores.
type item map[string]struct {
	S string `json:",omitempty"`
	N string `json:",omitempty"`
	B []byte `json:",omitempty"`
}

type itemKey struct{ pk, sk string }

func (it item) key() itemKey { return itemKey{it["pk"].S, it["sk"].S} }

// size counts a byte for each digit of a number, which is a little more than DynamoDB does.
func (it item) size() (bytes int) {
	for name, value := range it {
		bytes += len(name) + len(value.S) + len(value.N) + len(value.B)
	}
	return bytes
}

// footprint is what a stored item takes up.
type footprint struct {
	bytes   int
	indexed bool
}

// request holds what is charged for in any of DynamoDB's requests.
type request struct {
	Item, Key      item
	IndexName      string
	ConsistentRead bool
	TransactItems  []map[string]request
}

func units(bytes, unit int) float64 { return float64(max(1, (bytes+unit-1)/unit)) }

// charge meters a call as an on-demand table would.
func (t *table) charge(c *gateway.Call, asked request, answer gateway.Response) error {
	var reads, writes float64
	var found struct {
		Item  item
		Items []item
	}
	switch applied := answer.Status == http.StatusOK; c.Action {
	case "GetItem", "Query":
		if err := json.Unmarshal(answer.Body, &found); err != nil {
			return err
		}
		if found.Item != nil {
			found.Items = []item{found.Item}
		}
		bytes := 0
		for _, it := range found.Items {
			bytes += it.size()
		}
		reads = units(bytes, readUnit)
		if !asked.ConsistentRead {
			reads /= 2
		}
	case "PutItem", "UpdateItem", "DeleteItem":
		table, index := t.write(c.Action, asked, applied)
		writes = table + index
	case "TransactWriteItems":
		for _, operation := range asked.TransactItems {
			for kind, write := range operation {
				table, index := t.write(kind+"Item", write, applied && kind != "ConditionCheck")
				writes += 2*table + index
			}
		}
	default:
		return fmt.Errorf("the cost model has no price for DynamoDB's %s", c.Action)
	}
	t.meter.add(func(u *usage) {
		u.readUnits += reads
		u.writeUnits += writes
		u.itemsRead[c.Caller.Function] += len(found.Items)
	})
	return nil
}

// write returns the units of one write, which go by the larger of the item before and after.
// An indexed item is taken to move in the index, which is a removal and an insertion.
func (t *table) write(action string, asked request, applied bool) (table, index float64) {
	key := asked.Key.key()
	if asked.Item != nil {
		key = asked.Item.key()
	}
	before := t.stored[key]
	after := before
	switch action {
	case "PutItem":
		after = footprint{bytes: asked.Item.size(), indexed: asked.Item["gpk"].S != ""}
	case "DeleteItem":
		after = footprint{}
	}
	if applied {
		t.stored[key] = after
		for _, state := range []footprint{before, after} {
			if state.indexed {
				index += units(state.bytes, writeUnit)
			}
		}
	}
	return units(max(before.bytes, after.bytes), writeUnit), index
}

// size returns the bytes that storage is billed by.
func (t *table) size() (bytes int) {
	const overhead = 100
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, it := range t.stored {
		if it.bytes > 0 {
			bytes += it.bytes + overhead
		}
		if it.indexed {
			bytes += it.bytes + overhead
		}
	}
	return bytes
}
