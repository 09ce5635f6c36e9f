package table

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/drift"
)

// skKind begins the sort key of a ledger's item for a kind besides entries. The kind's name follows.
const skKind = skLedger + "#"

// ledgerItem is an item that a part of the ledger was read from or last written to.
type ledgerItem struct {
	item
	content [sha256.Size]byte
}

// HasLedger reports whether any run has been made on the cluster.
func (st *State) HasLedger() bool { return len(st.ledger) > 0 }

func (s *Store) loadLedger(ctx context.Context, st *State) error {
	kinds := map[drift.Watched]ledger.KindItem{}
	for sk, stored := range st.ledger {
		var (
			encoded []byte
			err     error
		)
		if kind, ok := strings.CutPrefix(sk, skKind); ok {
			var part ledger.KindItem
			encoded, err = decode(ctx, s, stored.item, &part)
			kinds[drift.Watched(kind)] = part
		} else {
			encoded, err = decode(ctx, s, stored.item, &st.Ledger)
		}
		if err != nil {
			return err
		}
		st.ledger[sk] = ledgerItem{stored.item, sha256.Sum256(encoded)}
	}
	st.Ledger.Join(kinds)
	return nil
}

// SaveLedger stores the parts of a ledger that differ from the stored ones. The transaction must be under a lease.
func (t *Tx) SaveLedger(l ledger.Ledger) {
	entries, kinds := l.Split()
	saveLedgerItem(t, skLedger, entries)
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		saveLedgerItem(t, skKind+string(kind), kinds[kind])
	}
	for _, sk := range slices.Sorted(maps.Keys(t.state.ledger)) {
		kind, isKind := strings.CutPrefix(sk, skKind)
		if _, kept := kinds[drift.Watched(kind)]; isKind && !kept {
			t.delete(t.key(sk))
			t.after = append(t.after, func(ctx context.Context) {
				t.store.discardParts(ctx, t.state.ledger[sk].item)
				delete(t.state.ledger, sk)
			})
		}
	}
}

func saveLedgerItem[T ledger.Ledger | ledger.KindItem](t *Tx, sk string, part T) {
	encoded, _ := json.Marshal(part) // A ledger holds nothing that cannot be encoded.
	content := sha256.Sum256(encoded)
	stored, exists := t.state.ledger[sk]
	if stored.content == content || (!exists && string(encoded) == "{}") {
		return
	}
	it, parts := packJSON(newItem(t.key(sk)), encoded)
	t.staged = append(t.staged, parts...)
	t.put(it, always, nil)
	t.after = append(t.after, func(ctx context.Context) {
		t.store.discardParts(ctx, stored.item)
		t.state.ledger[sk] = ledgerItem{it, content}
	})
}
