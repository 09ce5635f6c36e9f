package table_test

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/simclock"
	"eksdrift/internal/sim/template"
)

const (
	prod    access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	staging access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/staging"

	// itemLimit is DynamoDB's, which minidyn does not enforce.
	itemLimit = 400 << 10
)

// fixture is a store on an empty table, made as template.yaml describes it.
type fixture struct {
	*table.Store
	t     *testing.T
	clock *simclock.Manual
	wire  *wire
	db    *dynamodb.Client
	table *string
}

// newFixture uses minidyn, or the endpoint in EKSDRIFT_TEST_DYNAMODB: `make integration` names moto's.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, clock: simclock.New(), table: new("test-" + rand.Text())}
	box, err := sandbox.New(t.Context(), sandbox.Options{Scope: sandbox.TableOnly, InMemory: true})
	check(t, err)
	cfg := box.Config(box.Operator)
	if endpoint := os.Getenv("EKSDRIFT_TEST_DYNAMODB"); endpoint != "" {
		cfg.BaseEndpoint, cfg.HTTPClient = &endpoint, http.DefaultClient
	}
	f.db = dynamodb.NewFromConfig(cfg)
	at := slices.IndexFunc(box.Stack.Resources, func(r template.Resource) bool { return r.ID == "Table" })
	input := &dynamodb.CreateTableInput{TableName: f.table}
	check(t, json.Unmarshal(box.Stack.Resources[at].Properties, input))
	_, err = f.db.CreateTable(t.Context(), input)
	check(t, err)

	f.wire = &wire{next: cfg.HTTPClient}
	cfg.HTTPClient = f.wire
	f.Store = table.New(cfg, *f.table, f.clock)
	return f
}

// hook surrounds a call to DynamoDB, which send makes.
type hook func(action string, send func() (*http.Response, error)) (*http.Response, error)

// wire is the store's way to DynamoDB.
type wire struct {
	// mu lets one call through at a time, since moto's transactions are not isolated.
	mu   sync.Mutex
	next aws.HTTPClient
	hook hook
}

func (w *wire) Do(r *http.Request) (*http.Response, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	send := func() (*http.Response, error) { return w.next.Do(r) }
	if w.hook == nil {
		return send()
	}
	_, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	return w.hook(action, send)
}

var errCrash = errors.New("crashed")

// crashAfter lets n calls through, and none after them.
func crashAfter(n int) hook {
	return func(_ string, send func() (*http.Response, error)) (*http.Response, error) {
		n--
		if n < 0 {
			return nil, errCrash
		}
		return send()
	}
}

// loseFirstAnswer lets the next call take effect unheard, so that the SDK repeats it.
func loseFirstAnswer() hook {
	lost := false
	return func(_ string, send func() (*http.Response, error)) (*http.Response, error) {
		response, err := send()
		if lost || err != nil {
			return response, err
		}
		lost = true
		return nil, errors.Join(io.ErrUnexpectedEOF, response.Body.Close())
	}
}

// conflicts cancels the next n transactions, as DynamoDB does when another touches their items.
func conflicts(n int) hook {
	const body = `{"__type": "TransactionCanceledException", "CancellationReasons": [{"Code": "TransactionConflict"}]}`
	return func(action string, send func() (*http.Response, error)) (*http.Response, error) {
		if action != "TransactWriteItems" || n == 0 {
			return send()
		}
		n--
		return &http.Response{StatusCode: http.StatusBadRequest, Header: http.Header{}, Body: io.NopCloser(bytes.NewBufferString(body))}, nil
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func (f *fixture) load(cluster access.ClusterARN) *table.State {
	f.t.Helper()
	state, err := f.Load(f.t.Context(), cluster)
	check(f.t, err)
	return state
}

// try commits a transaction on a state.
func (f *fixture) try(state *table.State, fill func(*table.Tx)) error {
	tx := f.Begin(state)
	fill(tx)
	return tx.Commit(f.t.Context())
}

// commit commits a transaction on a cluster's state as it is now.
func (f *fixture) commit(cluster access.ClusterARN, fill func(*table.Tx)) {
	f.t.Helper()
	check(f.t, f.try(f.load(cluster), fill))
}

func (f *fixture) push(state *table.State, documents ...desired.Document) error {
	change, err := state.Stored.Apply(desired.Push{Documents: documents, Author: "platform-admin", Time: f.clock.Now()})
	if err != nil {
		return err
	}
	return f.try(state, func(tx *table.Tx) { tx.Push(change) })
}

func principal(name string) access.Principal {
	return access.Principal("arn:aws:iam::111122223333:role/" + name)
}

// document declares n principals of prod. With padding, each has a username that long, which does not compress.
func document(source desired.SourceName, n, padding int) desired.Document {
	doc := desired.Document{Cluster: prod, Source: source}
	text := noise(n * padding)
	for i := range n {
		entry := access.Entry{Principal: principal(fmt.Sprintf("%s-%04d", source, i)), Username: text[i*padding : (i+1)*padding]}
		doc.Entries = append(doc.Entries, desired.Declaration{Entry: entry})
	}
	return doc
}

// noise returns n characters that compress to no less than half.
func noise(n int) string {
	random := make([]byte, n/2)
	_, _ = mathrand.NewChaCha8([32]byte{}).Read(random) // It cannot fail.
	return hex.EncodeToString(random)
}

// overAnItem is a length of noise that compresses to more than an item holds.
const overAnItem = 2*itemLimit + 1000

type rawItem = map[string]types.AttributeValue

// items reads the whole table, and fails if DynamoDB would have refused an item for its size.
func (f *fixture) items() (items []rawItem, size int) {
	f.t.Helper()
	for pages := dynamodb.NewScanPaginator(f.db, &dynamodb.ScanInput{TableName: f.table}); pages.HasMorePages(); {
		page, err := pages.NextPage(f.t.Context())
		check(f.t, err)
		items = append(items, page.Items...)
	}
	for _, item := range items {
		if sizeOf(item) > itemLimit {
			f.t.Errorf("item %s has %d bytes", text(item, "sk"), sizeOf(item))
		}
		size += sizeOf(item)
	}
	return items, size
}

// wantParts checks that the table holds more than one item could, and that none is too large.
func (f *fixture) wantParts() {
	f.t.Helper()
	if _, size := f.items(); size <= itemLimit {
		f.t.Errorf("the table holds only %d bytes, so nothing needed parts", size)
	}
}

func sizeOf(item rawItem) (size int) {
	const longestNumber = 21
	for name, value := range item {
		size += len(name)
		switch value := value.(type) {
		case *types.AttributeValueMemberS:
			size += len(value.Value)
		case *types.AttributeValueMemberB:
			size += len(value.Value)
		default:
			size += longestNumber
		}
	}
	return size
}

func text(item rawItem, name string) string { return item[name].(*types.AttributeValueMemberS).Value }

// rewrite changes the items whose sort key has a prefix, behind the store's back.
func (f *fixture) rewrite(prefix string, change func(rawItem)) {
	f.t.Helper()
	items, _ := f.items()
	for _, item := range items {
		if strings.HasPrefix(text(item, "sk"), prefix) {
			change(item)
			_, err := f.db.PutItem(f.t.Context(), &dynamodb.PutItemInput{TableName: f.table, Item: item})
			check(f.t, err)
		}
	}
}

func toNewerFormat(item rawItem) {
	item["format"] = &types.AttributeValueMemberN{Value: fmt.Sprint(table.Format + 1)}
}

// race runs n attempts at once, and counts those that succeed. The rest must lose with that error.
func race(t *testing.T, n int, lost error, attempt func(i int) error) (winners int) {
	t.Helper()
	results := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { results[i] = attempt(i) })
	}
	group.Wait()
	for _, err := range results {
		if err == nil {
			winners++
		} else {
			wantError(t, err, lost)
		}
	}
	return winners
}
