package bench

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"eksdrift/internal/sim/gateway"
)

// operation is one item of a transaction: its kind, such as "Put", and its members.
type operation map[string]map[string]json.RawMessage

// part is the operations of a transaction that are in one shard, and their positions in the whole.
type part struct {
	operations []operation
	positions  []int
}

// serveTransaction serves a transaction over a cluster's shard and the stack's. The stack's conditions are checked first,
// then the cluster's part is made, and then the stack's, which can no longer fail since the table is locked.
func (t *table) serveTransaction(c *gateway.Call) (gateway.Response, error) {
	var asked struct{ TransactItems []operation }
	if err := json.Unmarshal(c.Body, &asked); err != nil {
		return gateway.Response{}, err
	}
	var checks, own, shared part
	for i, op := range asked.TransactItems {
		for kind, members := range op {
			if clusterPartition.Match(members["Item"]) || clusterPartition.Match(members["Key"]) {
				own.add(i, op)
				continue
			}
			if members["ConditionExpression"] != nil {
				check, err := asCheck(members)
				if err != nil {
					return gateway.Response{}, err
				}
				checks.add(i, check)
			}
			if kind != "ConditionCheck" {
				shared.add(i, op)
			}
		}
	}
	for _, p := range []part{checks, own, shared} {
		if answer, err := t.servePart(*c, p, len(asked.TransactItems)); err != nil || answer.Status != http.StatusOK {
			return answer, err
		}
	}
	return gateway.Response{Status: http.StatusOK, Body: []byte("{}")}, nil
}

func (p *part) add(position int, op operation) {
	p.operations, p.positions = append(p.operations, op), append(p.positions, position)
}

// asCheck returns an operation that has the condition of another, and writes nothing.
func asCheck(members map[string]json.RawMessage) (_ operation, err error) {
	check := maps.Clone(members)
	if written := members["Item"]; written != nil {
		var it item
		if err := json.Unmarshal(written, &it); err != nil {
			return nil, err
		}
		delete(check, "Item")
		check["Key"], err = json.Marshal(item{"pk": it["pk"], "sk": it["sk"]})
	}
	return operation{"ConditionCheck": check}, err
}

// servePart serves one shard's part. If that is cancelled, the reasons are given by their positions in the whole transaction.
func (t *table) servePart(c gateway.Call, p part, whole int) (answer gateway.Response, err error) {
	if len(p.operations) == 0 {
		return gateway.Response{Status: http.StatusOK}, nil
	}
	c.Body, err = json.Marshal(map[string]any{"TransactItems": p.operations})
	if err != nil {
		return answer, err
	}
	answer, err = t.serveShard(&c)
	if err != nil || answer.Status == http.StatusOK {
		return answer, err
	}
	var refusal map[string]any
	if err := json.Unmarshal(answer.Body, &refusal); err != nil {
		return answer, err
	}
	if reasons, cancelled := refusal["CancellationReasons"].([]any); cancelled {
		all := slices.Repeat([]any{map[string]string{"Code": "None"}}, whole)
		for i, reason := range reasons {
			all[p.positions[i]] = reason
		}
		refusal["CancellationReasons"] = all
	}
	answer.Body, err = json.Marshal(refusal)
	return answer, err
}
