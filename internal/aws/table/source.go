package table

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// maxRevised keeps a push within the 100 items of a transaction.
const maxRevised = 90

// document is how a revision is stored. It is spelt out so that the table's format does not
// change with desired.Document.
type document struct {
	Origin   desired.Origin        `json:"origin,omitempty"`
	Settings *desired.Settings     `json:"settings,omitempty"`
	Entries  []desired.Declaration `json:"entries"`
}

// Document returns the content of a revision.
func (s *Store) Document(ctx context.Context, cluster access.ClusterARN, revision desired.Revision) (desired.Document, error) {
	it, found, err := s.get(ctx, keyOf(cluster, skDocument+revision.Key))
	if err != nil {
		return desired.Document{}, err
	}
	if !found {
		return desired.Document{}, fmt.Errorf("revision %d of source %s of %s is missing from the table; restore the table from a backup", revision.Number, revision.Source, cluster)
	}
	doc, err := unpack[document](ctx, s, it)
	return desired.Document{Cluster: cluster, Source: revision.Source, Origin: doc.Origin, Settings: doc.Settings, Entries: doc.Entries}, err
}

// Revisions lists every revision that a cluster's sources have had, newest first.
func (s *Store) Revisions(ctx context.Context, cluster access.ClusterARN) ([]desired.Revision, error) {
	q := beginningWith(keyOf(cluster, skRevision))
	q.newestFirst = true
	return values[desired.Revision](ctx, s, q)
}

// Push moves the cluster's pointer, unless someone else has since its state was loaded. The
// new documents are written first, and count only once the pointer names them.
func (t *Tx) Push(change desired.Change) {
	t.add(func(ctx context.Context) error {
		if len(change.Revised) > maxRevised {
			return fmt.Errorf("one push may change at most %d sources of a cluster; push them in turns", maxRevised)
		}
		next := change.Next
		next.Pointer.Sources = maps.Clone(next.Pointer.Sources)
		for _, doc := range change.Revised {
			it, revision := newItem(key{}), next.Pointer.Sources[doc.Source]
			revision.Key = it.Token
			it.key, next.Pointer.Sources[doc.Source] = t.key(skDocument+revision.Key), revision
			if err := save(ctx, t.store, it, document{Origin: doc.Origin, Settings: doc.Settings, Entries: doc.Entries}); err != nil {
				return err
			}
			putValue(t, newItem(t.key(fmt.Sprintf("%s%010d", skRevision, revision.Number))), revision)
		}
		replace(t, t.key(skPointer), t.state.tokens, next.Pointer)
		if next.Cluster.IsPattern() {
			// Written even if the list is the same, so that a run on any cluster notices the push.
			stack := t.state.Stack
			replace(t, keyOf("", skBaselines), stack.tokens, access.Set(append(slices.Clone(stack.Baselines), next.Cluster)))
		}
		t.then(func() { t.state.Stored = next })
		return nil
	})
}
