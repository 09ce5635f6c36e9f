package table

import (
	"context"
	"errors"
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
	Origin   desired.Origin    `json:"origin,omitempty"`
	Settings *desired.Settings `json:"settings,omitempty"`
	// ControlPlane makes the item one of planeFormat.
	ControlPlane access.ControlPlane   `json:"controlPlane,omitzero"`
	Entries      []desired.Declaration `json:"entries"`
}

// ErrOlderStack refuses a document that would keep the deployed functions from reading the cluster's desired state at all.
var ErrOlderStack = errors.New("the stack's release does not know `controlPlane`; upgrade the stack, wait a minute, and push again")

// formatOf returns the oldest format that holds a document. An older release must refuse a section that it would drop unseen.
func formatOf(doc desired.Document) int {
	if doc.ControlPlane.IsZero() {
		return firstFormat
	}
	return planeFormat
}

// CheckFormat returns ErrOlderStack unless the deployed functions can read the documents. Where no stack has run, there are none to mind.
func (s Stack) CheckFormat(documents []desired.Document) error {
	tooNew := func(doc desired.Document) bool { return formatOf(doc) > max(s.Settings.Format, firstFormat) }
	if !s.Settings.Heartbeat.IsZero() && slices.ContainsFunc(documents, tooNew) {
		return ErrOlderStack
	}
	return nil
}

// Document returns the content of a revision.
func (s *Store) Document(ctx context.Context, cluster access.ClusterARN, revision desired.Revision) (desired.Document, error) {
	it, found, err := s.get(ctx, keyOf(cluster, skDocument+revision.Key))
	if err != nil {
		return desired.Document{}, err
	}
	if !found {
		return desired.Document{}, fmt.Errorf("revision %d of source %s of %s is missing from the table; restore the table from a backup",
			revision.Number, revision.Source, cluster)
	}
	doc, err := unpack[document](ctx, s, it)
	return desired.Document{
		Cluster: cluster, Source: revision.Source, Origin: doc.Origin, Settings: doc.Settings,
		ControlPlane: doc.ControlPlane, Entries: doc.Entries,
	}, err
}

func (s *Store) loadDocuments(ctx context.Context, stored *desired.Stored) error {
	for _, revision := range stored.Pointer.Revisions() {
		doc, err := s.Document(ctx, stored.Cluster, revision)
		if err != nil {
			return err
		}
		stored.Documents = append(stored.Documents, doc)
	}
	return nil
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
	if len(change.Revised) > maxRevised {
		t.err = fmt.Errorf("one push may change at most %d sources of a cluster; push them in turns", maxRevised)
		return
	}
	if err := t.state.Stack.CheckFormat(change.Revised); err != nil {
		t.err = err
		return
	}
	pointer := change.Next.Pointer
	pointer.Sources = maps.Clone(pointer.Sources)
	for _, doc := range change.Revised {
		it, revision := newItem(key{}), pointer.Sources[doc.Source]
		revision.Key = it.Token
		it.key, pointer.Sources[doc.Source] = t.key(skDocument+revision.Key), revision
		it.Format = formatOf(doc)
		it = fill(t, it, document{Origin: doc.Origin, Settings: doc.Settings, ControlPlane: doc.ControlPlane, Entries: doc.Entries})
		t.staged = append(t.staged, it)
		putValue(t, newItem(t.key(fmt.Sprintf("%s%010d", skRevision, revision.Number))), revision)
	}
	replace(t, t.key(skPointer), t.state.tokens, pointer)
	if stack := t.state.Stack; t.state.Cluster.IsPattern() {
		// The list is written even if it is the same, so that a run on any cluster notices the push.
		replace(t, keyOf("", skBaselines), stack.tokens, access.Set(append(slices.Clone(stack.Baselines), t.state.Cluster)))
	}
}
