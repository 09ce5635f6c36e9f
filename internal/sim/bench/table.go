package bench

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"eksdrift/internal/sim/dynamosim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/template"
)

// clusterPartition finds a cluster's partition key in a request.
var clusterPartition = regexp.MustCompile(`"S":"\d{12}#[^"]+"`)

// table is the stack's table, metered, with a minidyn of its own for each cluster. minidyn scans
// all of a table for a query and copies it for a transaction, which DynamoDB does not, so a
// fleet in a single one would measure minidyn.
//
// The stack's and the baselines' items share one more.
type table struct {
	definition []byte
	meter      *meter

	mu     sync.Mutex
	shards map[string]*dynamosim.Service
	stored map[itemKey]footprint
}

func newTable(stack *template.Stack, meter *meter) (*table, error) {
	at := slices.IndexFunc(stack.Resources, func(r template.Resource) bool { return r.Type == template.Table })
	if at < 0 {
		return nil, errors.New("the stack has no table")
	}
	var request struct {
		TableName, BillingMode                                  string
		AttributeDefinitions, KeySchema, GlobalSecondaryIndexes json.RawMessage
	}
	err := json.Unmarshal(stack.Resources[at].Properties, &request)
	request.TableName = stack.Resources[at].Name
	definition, encodeErr := json.Marshal(request)
	created := &table{definition: definition, meter: meter, shards: map[string]*dynamosim.Service{}, stored: map[itemKey]footprint{}}
	return created, errors.Join(err, encodeErr)
}

// Serve implements gateway.Service.
func (t *table) Serve(c *gateway.Call) (gateway.Response, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var asked request
	if err := json.Unmarshal(c.Body, &asked); err != nil {
		return gateway.Response{}, err
	}
	serve := t.serveShard
	if asked.IndexName != "" {
		serve = t.serveIndex
	} else if len(asked.TransactItems) > 0 {
		serve = t.serveTransaction
	}
	answer, err := serve(c)
	if err != nil {
		return answer, err
	}
	return answer, t.charge(c, asked, answer)
}

func (t *table) serveShard(c *gateway.Call) (gateway.Response, error) {
	partition := string(clusterPartition.Find(c.Body))
	if t.shards[partition] == nil {
		t.shards[partition] = dynamosim.New()
		if err := t.shards[partition].CreateTable(context.WithoutCancel(c.Request.Context()), t.definition); err != nil {
			return gateway.Response{}, err
		}
	}
	return t.shards[partition].Serve(c)
}

// serveIndex answers a query of the index from every shard.
func (t *table) serveIndex(c *gateway.Call) (gateway.Response, error) {
	var all struct{ Items []item }
	for _, shard := range t.shards {
		answer, err := shard.Serve(c)
		if err != nil || answer.Status != http.StatusOK {
			return answer, err
		}
		var page struct{ Items []item }
		if err := json.Unmarshal(answer.Body, &page); err != nil {
			return answer, err
		}
		all.Items = append(all.Items, page.Items...)
	}
	slices.SortFunc(all.Items, func(a, b item) int { return strings.Compare(a["gsk"].S, b["gsk"].S) })
	body, err := json.Marshal(all)
	return gateway.Response{Status: http.StatusOK, Body: body}, err
}
