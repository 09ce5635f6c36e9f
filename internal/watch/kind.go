// Package watch reads a cluster: its entries, and every other kind of watched thing. Each kind is a package below this one,
// and says what an event is about, how to read, and what differs. Following updates, naming actors, holds, alerts and
// coverage are the same for all kinds, and are in package ledger.
//
// Only entries are ever written. A new kind needs a package here that implements Kind, its adapter under aws, a line in
// app/kinds.go, its kinds of finding, and its section of the file format.
package watch

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Kind is a kind of thing that is compared and alerted, on one cluster and under its desired state. V is the state
// of one thing; it is stored as JSON, and equal states must give equal JSON. A nil *V is a thing that does not exist.
// The methods without a comment are those of drift.Rules.
type Kind[V any] interface {
	Name() drift.Watched
	// MakesCalls reports whether Read calls AWS. Such a kind is read only when there is a reason, and any other by every run.
	MakesCalls() bool
	// Read returns every thing that exists or is declared. With a *StaleError, it returns them as they were last read.
	Read(ctx context.Context, cluster drift.Cluster) (map[drift.Key]*V, error)
	// Show words a thing's state.
	Show(value *V) string

	Declared() bool
	About(call access.Change) []drift.Key
	Apply(update access.Update, before, live *V) *V
	Compare(key drift.Key, before, live *V) *drift.Finding
	Weakened(key drift.Key, before, after *V) *drift.Weakening
}

// StaleError says that someone else reads a kind's things, and has failed to.
type StaleError struct {
	Reason string
	// Lost is as in drift.Survey.
	Lost bool
}

func (e *StaleError) Error() string { return e.Reason }

// AnyKind is a Kind whose states are drift.Values, so that kinds can stand in one list.
type AnyKind interface {
	drift.Rules
	Name() drift.Watched
	MakesCalls() bool
	things(ctx context.Context, cluster drift.Cluster) ([]drift.Thing, error)
}

// Of returns a kind for the list of kinds.
func Of[V any](kind Kind[V]) AnyKind { return encoded[V]{kind} }

type encoded[V any] struct{ Kind[V] }

func (e encoded[V]) things(ctx context.Context, cluster drift.Cluster) ([]drift.Thing, error) {
	states, err := e.Read(ctx, cluster)
	var things []drift.Thing
	for _, key := range slices.SortedFunc(maps.Keys(states), drift.Key.Compare) {
		things = append(things, drift.Thing{Key: key, Value: Encode(states[key]), Text: e.Show(states[key])})
	}
	return things, err
}

func (e encoded[V]) Apply(update access.Update, before, live drift.Value) drift.Value {
	return Encode(e.Kind.Apply(update, Decode[V](before), Decode[V](live)))
}

func (e encoded[V]) Compare(key drift.Key, before, live drift.Value) *drift.Finding {
	return e.Kind.Compare(key, Decode[V](before), Decode[V](live))
}

func (e encoded[V]) Weakened(key drift.Key, before, after drift.Value) *drift.Weakening {
	return e.Kind.Weakened(key, Decode[V](before), Decode[V](after))
}

// Encode returns a thing's state as the ledger holds it.
func Encode[V any](state *V) drift.Value {
	if state == nil {
		return ""
	}
	text, _ := json.Marshal(state) // A state holds nothing that cannot be encoded.
	return drift.Value(text)
}

// Decode is the reverse of Encode.
func Decode[V any](value drift.Value) (state *V) {
	if json.Unmarshal([]byte(value), &state) != nil {
		return nil
	}
	return state
}
