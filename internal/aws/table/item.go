// Package table keeps eksdrift's state in one DynamoDB table.
//
// Each cluster has a partition, whose key begins with its account so that IAM can confine a
// caller to one account's clusters; the stack has one more. Every item holds a single JSON
// value, compressed when it is large and split over parts when it is larger than an item.
// Whatever must change together is written in one transaction, after its parts.
//
// A cluster's partition, ACCOUNT#REGION#NAME, has these sort keys:
//
//	STATE#pointer        each source's current revision, and whose declarations the last pushes changed
//	STATE#controls       pauses, grants, revocations and accepted changes
//	STATE#controls#ends  the times of acceptances once more, for the sake of the first release's CLI
//	STATE#ledger         the ledger of entries and of the authentication mode
//	STATE#ledger#KIND    the ledger of one other kind
//	STATE#audit          the result of the last attempt to read the cluster whole
//	STATE#doors          each part's newest version, the reference of aws-auth and RBAC, and the differences from it
//	STATE#drill          the drill that is under way, or has just ended
//	ACCESS#              the record of access: versions of each part, and sightings of single entries
//	SEEN, PROGRESS       the last whole read, and what an unfinished audit has read
//	DOCUMENT#, REVISION# each revision's content; its number, author and time
//	LOG#                 history
//	DUE#                 work that waits for its Task's time
//	LEASE                the right to write to the cluster and its ledger
//	CLUSTER, FORMER      its place in the list of clusters, or of those whose record has ended
//	PART#                pieces of a large value
//
// The partition "stack" has its own controls, due work and history, and these:
//
//	STATE#settings                   the stack's parameters and heartbeat
//	STATE#removals, STATE#reversals  the tallies for the hourly limits
//	STATE#baselines                  the baselines' patterns
//	STATE#deaf                       when events were last held up
//	LISTING#ACCOUNT                  what discovery last found there
//	HEALTH                           the last digest, and broken event paths
//	SPREADS#ORIGIN, FOLDS#CLUSTER    what summaries need; see package storm
//
// A baseline's sources are in "baseline#PATTERN", the requests that intake could not queue in "inbox", and what intake read
// of drills' events in "drill".
//
// Nothing scans the table. The one index has the partitions "due", sorted by time; "cluster" and "former", sorted by ARN;
// and "sweep#0" to "sweep#4", one for each minute of the sweeps' round.
//
// Three transactions carry the guarantees:
//
//   - A push writes its documents first, and then moves the pointer if nobody else has. It is thus atomic at any size.
//   - A journal record is written only if the lease is held, and pointer and controls are unchanged. No write to EKS thus
//     begins without a record, or on a decision that a push or a pause has overtaken.
//   - A finding is stored together with its unsent alert, so no alert is lost.
package table

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"eksdrift/internal/model/access"
)

// The versions of an item's layout. Each item is written in the oldest that holds it, so that older releases go on reading it.
const (
	firstFormat = 1
	// planeFormat is that of a document with the section `controlPlane`.
	planeFormat = 2
	// Format is the newest that this release reads.
	Format = planeFormat
)

// ErrNewerFormat refuses an item that this release could only guess at.
var ErrNewerFormat = errors.New("a newer release wrote it; upgrade eksdrift")

const (
	// plainLimit is the size up to which a value stays readable in the console.
	plainLimit = 900
	// partSize keeps an item under DynamoDB's 400 KB, and a transaction's few under its 4 MB.
	partSize = 300 << 10
)

// The sort keys, or how they begin.
const (
	// skState items are all that a run needs, and are loaded by one query.
	skState     = "STATE#"
	skPointer   = skState + "pointer"
	skControls  = skState + "controls"
	skEnds      = skControls + "#ends"
	skLedger    = skState + "ledger"
	skAudit     = skState + "audit"
	skDoors     = skState + "doors"
	skDrill     = skState + "drill"
	skSettings  = skState + "settings"
	skRemovals  = skState + "removals"
	skBaselines = skState + "baselines"
	skDeaf      = skState + "deaf"
	skListing   = "LISTING#"
	skHealth    = "HEALTH"
	skProgress  = "PROGRESS"
	skCluster   = "CLUSTER"
	skFormer    = "FORMER"
	skAccess    = "ACCESS#"
	skLease     = "LEASE"
	skSeen      = "SEEN"
	skDocument  = "DOCUMENT#"
	skRevision  = "REVISION#"
	skDue       = "DUE#"
	skLog       = "LOG#"
	skPart      = "PART#"
)

// The index, and its partitions besides those of sweeps.
const (
	indexName    = "index"
	indexDue     = "due"
	indexCluster = "cluster"
	indexFormer  = "former"
)

// stackPartition holds what belongs to no one cluster.
const stackPartition = "stack"

type key struct {
	PK string `dynamodbav:"pk"`
	SK string `dynamodbav:"sk"`
}

// keyOf returns the key of a cluster's item, or of the stack's if cluster is empty.
func keyOf(cluster access.ClusterARN, sk string) key {
	if cluster == "" {
		return key{PK: stackPartition, SK: sk}
	}
	if cluster.IsPattern() {
		// Never under an account, even one that it spells out: a baseline is for operators to write.
		return key{PK: "baseline#" + string(cluster), SK: sk}
	}
	return key{PK: fmt.Sprintf("%s#%s#%s", cluster.Account(), cluster.Region(), cluster.Name()), SK: sk}
}

func (k key) attributes() map[string]types.AttributeValue {
	return map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: k.PK}, "sk": &types.AttributeValueMemberS{Value: k.SK}}
}

type item struct {
	key
	Format int `dynamodbav:"format"`
	// Token changes with every write, and is what conditions compare.
	Token string `dynamodbav:"token"`
	GPK   string `dynamodbav:"gpk,omitempty"`
	GSK   string `dynamodbav:"gsk,omitempty"`
	// Expires is for DynamoDB's TTL, which may lag by days: readers check it too.
	Expires int64  `dynamodbav:"expires,omitempty"`
	JSON    string `dynamodbav:"json,omitempty"`
	Gzip    []byte `dynamodbav:"gzip,omitempty"`
	Parts   int    `dynamodbav:"parts,omitempty"`
}

func newItem(k key) item { return item{key: k, Format: firstFormat, Token: rand.Text()} }

func (it item) expiring(at time.Time) item {
	it.Expires = at.Unix()
	return it
}

func (it item) expired(now time.Time) bool { return it.Expires != 0 && it.Expires <= now.Unix() }

func (it item) partKey(n int) key {
	return key{PK: it.PK, SK: fmt.Sprintf("%s%s#%04d", skPart, it.Token, n)}
}

func parseItem(attributes map[string]types.AttributeValue) (item, error) {
	var it item
	err := attributevalue.UnmarshalMap(attributes, &it)
	if it.Format > Format {
		return it, fmt.Errorf("item %s %s has format version %d, and this release reads up to %d: %w",
			it.PK, it.SK, it.Format, Format, ErrNewerFormat)
	}
	if err == nil && it.Format < firstFormat {
		return it, fmt.Errorf("item %s %s has no format version; check that the table is eksdrift's", it.PK, it.SK)
	}
	return it, err
}

// pack puts a value into an item. It also returns the parts that a large value needs, which must be stored before the item.
func pack[T any](it item, value T) (_ item, parts []item, err error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return it, nil, fmt.Errorf("encode %s: %w", it.SK, err)
	}
	it, parts = packJSON(it, encoded)
	return it, parts, nil
}

func packJSON(it item, encoded []byte) (_ item, parts []item) {
	if len(encoded) <= plainLimit {
		it.JSON = string(encoded)
		return it, nil
	}
	compressed := compress(encoded)
	if len(compressed) <= partSize {
		it.Gzip = compressed
		return it, nil
	}
	for chunk := range slices.Chunk(compressed, partSize) {
		parts = append(parts, item{key: it.partKey(it.Parts), Format: it.Format, Token: it.Token, Expires: it.Expires, Gzip: chunk})
		it.Parts++
	}
	return it, parts
}

// compressors are reused, since a new one allocates most of a megabyte.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(data []byte) []byte {
	var compressed bytes.Buffer
	writer := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(&compressed)
	_, _ = writer.Write(data) // Writing to memory cannot fail.
	_ = writer.Close()
	return compressed.Bytes()
}

// unpack returns the value in an item.
func unpack[T any](ctx context.Context, s *Store, it item) (T, error) {
	var value T
	_, err := decode(ctx, s, it, &value)
	return value, err
}

// decode reads an item into a value, and returns its JSON.
func decode[T any](ctx context.Context, s *Store, it item, value *T) ([]byte, error) {
	encoded, err := s.payload(ctx, it)
	if err == nil {
		err = json.Unmarshal(encoded, value)
	}
	if err != nil {
		return nil, fmt.Errorf("read item %s %s: %w", it.PK, it.SK, err)
	}
	return encoded, nil
}

func (s *Store) payload(ctx context.Context, it item) ([]byte, error) {
	if it.JSON != "" {
		return []byte(it.JSON), nil
	}
	compressed := it.Gzip
	for n := range it.Parts {
		part, found, err := s.get(ctx, it.partKey(n))
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, fmt.Errorf("part %d of %d is missing", n+1, it.Parts)
		}
		compressed = append(compressed, part.Gzip...)
	}
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
