package table_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"eksdrift/internal/aws/table"
)

// lasting lists the documents and parts that DynamoDB will never expire.
func (f *fixture) lasting() (keys []string) {
	items, _ := f.items()
	for _, item := range items {
		sk := text(item, "sk")
		_, expires := item["expires"].(*types.AttributeValueMemberN)
		if !expires && (strings.HasPrefix(sk, "DOCUMENT#") || strings.HasPrefix(sk, "PART#")) {
			keys = append(keys, sk)
		}
	}
	slices.Sort(keys)
	return keys
}

// discardAll does what schedule would do in a day.
func (f *fixture) discardAll() {
	f.clock.Add(24 * time.Hour)
	dues, err := f.Due(f.t.Context(), f.clock.Now())
	check(f.t, err)
	for _, due := range dues {
		equal(f.t, "task", due.Task, table.TaskDiscard)
		check(f.t, f.Discard(f.t.Context(), due))
	}
	f.wantDue()
}

func TestStagedItemsLastOnlyIfTheirTransactionCommits(t *testing.T) {
	large := document("platform", 100, overAnItem/100)

	t.Run("a refused push leaves nothing", func(t *testing.T) {
		f := newFixture(t)
		late := f.load(prod)
		check(t, f.push(f.load(prod), document("teams", 1, 0)))
		before := f.lasting()
		wantError(t, f.push(late, large), table.ErrStale)
		equal(t, "lasting items", f.lasting(), before)
	})

	t.Run("a ledger that lost its lease leaves nothing", func(t *testing.T) {
		f := newFixture(t)
		lease := f.acquire(prod)
		f.clock.Add(table.LeaseTerm)
		f.acquire(prod)
		wantError(t, f.remember(f.load(prod), lease, noise(overAnItem)), table.ErrLeaseLost)
		equal(t, "lasting items", f.lasting(), nil)
	})

	t.Run("what a crash at any call leaves is discarded, and what commits stays", func(t *testing.T) {
		f := newFixture(t)
		for calls := 0; ; calls++ {
			state := f.load(prod)
			f.wire.hook = crashAfter(calls)
			err := f.push(state, large)
			f.wire.hook = nil
			f.discardAll()
			if err == nil {
				break
			}
			equal(t, "lasting items", f.lasting(), nil)
		}
		f.wantDocuments(large)
	})

	t.Run("a push whose answer never comes keeps its documents", func(t *testing.T) {
		f := newFixture(t)
		state := f.load(prod)
		f.wire.hook = func(operation string, send func() (*http.Response, error)) (*http.Response, error) {
			response, err := send()
			if err == nil && strings.Contains(operation, "Transact") {
				return nil, errors.Join(errCrash, response.Body.Close())
			}
			return response, err
		}
		wantError(t, f.push(state, large), errCrash)
		f.wire.hook = nil
		f.discardAll()
		f.wantDocuments(large)
	})

	t.Run("a push that stalls until its documents are discarded does not commit", func(t *testing.T) {
		f := newFixture(t)
		state := f.load(prod)
		f.wire.hook = func(operation string, send func() (*http.Response, error)) (*http.Response, error) {
			if strings.Contains(operation, "Transact") {
				f.wire.hook = nil
				f.wire.mu.Unlock()
				f.discardAll()
				f.wire.mu.Lock()
			}
			return send()
		}
		wantError(t, f.push(state, large), table.ErrStale)
		f.wantDocuments()
	})
}

// delayingClient fails the first try to store a discard task, and keeps the request for the test to deliver late.
type delayingClient struct {
	next aws.HTTPClient
	held *http.Request
}

func (c *delayingClient) Do(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if c.held == nil && bytes.Contains(body, []byte("DUE#discard")) {
		c.held = r.Clone(context.WithoutCancel(r.Context()))
		return nil, io.ErrUnexpectedEOF
	}
	return c.next.Do(r)
}

func TestADiscardTaskThatArrivesAfterTheCommitDeletesNothing(t *testing.T) {
	f, doc := newFixture(t), document("teams", 1, 0)
	client := &delayingClient{next: f.wire.next}
	f.wire.next = client
	check(t, f.push(f.load(prod), doc))
	response, err := client.next.Do(client.held)
	check(t, err)
	check(t, response.Body.Close())
	f.discardAll()
	f.wantDocuments(doc)
}
