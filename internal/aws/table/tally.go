package table

import (
	"context"
	"errors"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
)

// skReversals is the tally of reversals. It is an item of its own, so that a release which knows only
// the other tally neither counts the reversals there nor drops their mark when it rewrites that.
const skReversals = skState + "reversals"

// ErrTallyChanged means that another run has counted a removal since the tally was read. Nothing was written.
var ErrTallyChanged = errors.New("other runs kept changing the stack's tally of removals")

func tallyKey(reversal bool) key {
	if reversal {
		return keyOf("", skReversals)
	}
	return keyOf("", skRemovals)
}

// setTally replaces the part of the stack's tally that one item holds. The item is zero if none is stored.
func (stack *Stack) setTally(ctx context.Context, s *Store, reversal bool, it item) (err error) {
	var part guard.Removals
	if it.Token != "" {
		part, err = unpack[guard.Removals](ctx, s, it)
	}
	for i := range part {
		part[i].Reversal = reversal
	}
	stack.tokens[tallyKey(reversal).SK] = it.Token
	stack.Removals = append(access.Filter(stack.Removals, func(r guard.Removal) bool { return r.Reversal != reversal }), part...)
	return err
}

// ReloadTally reads again the part of the stack's tally that a removal would count in.
func (s *Store) ReloadTally(ctx context.Context, state *State, removal guard.Removal) error {
	it, _, err := s.get(ctx, tallyKey(removal.Reversal))
	if err != nil {
		return err
	}
	return state.Stack.setTally(ctx, s, removal.Reversal, it)
}

// Count adds a removal to the stack's tally. The transaction fails with ErrTallyChanged if the state's tally is out of date.
func (t *Tx) Count(removal guard.Removal) {
	stack, k := &t.state.Stack, tallyKey(removal.Reversal)
	next := stack.Removals.With(removal)
	it := succeed(t, item{Token: stack.tokens[k.SK]}, newItem(k), next.Allowance(removal.Reversal), ErrTallyChanged)
	t.after = append(t.after, func(context.Context) { stack.Removals, stack.tokens[k.SK] = next, it.Token })
}
