package table

import (
	"context"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/aws/notify"
	"eksdrift/internal/decide/storm"
	"eksdrift/internal/format/message"
	"eksdrift/internal/model/access"
)

// The items about storms. All are in the stack's partition, where one query finds them and no CI role can write.
const (
	skSpreads = "SPREADS#"
	skFolds   = "FOLDS#"
	// skReview has schedule flush the stack's alerts, which reviews the storms. It holds no message, and Alerts does not list it.
	skReview = skDue + string(TaskAlert) + "-review"
)

// Storms is what was stored about some storms when it was loaded.
type Storms struct {
	Spreads map[storm.Origin]storm.Spreads
	Folds   map[access.ClusterARN]storm.Folds

	// items holds what was read, by sort key. It includes expired items, since conditions still see those.
	items map[string]item
}

func newStorms() *Storms {
	return &Storms{Spreads: map[storm.Origin]storm.Spreads{}, Folds: map[access.ClusterARN]storm.Folds{}, items: map[string]item{}}
}

func (st *Storms) add(ctx context.Context, s *Store, it item) (err error) {
	st.items[it.SK] = it
	if it.expired(s.clock.Now()) {
		return nil
	}
	if origin, ok := strings.CutPrefix(it.SK, skSpreads); ok {
		st.Spreads[storm.Origin(origin)], err = unpack[storm.Spreads](ctx, s, it)
	} else if cluster, ok := strings.CutPrefix(it.SK, skFolds); ok {
		st.Folds[access.ClusterARN(cluster)], err = unpack[storm.Folds](ctx, s, it)
	}
	return err
}

// LoadStorms reads one cluster's folds and some origins' spreads.
func (s *Store) LoadStorms(ctx context.Context, cluster access.ClusterARN, origins []storm.Origin) (*Storms, error) {
	storms, keys := newStorms(), []string{skFolds + string(cluster)}
	for _, origin := range origins {
		keys = append(keys, skSpreads+string(origin))
	}
	for _, sk := range keys {
		it, _, err := s.get(ctx, keyOf("", sk))
		if err == nil {
			err = storms.add(ctx, s, it)
		}
		if err != nil {
			return nil, err
		}
	}
	return storms, nil
}

// LoadAllStorms reads all spreads, and then all folds. In that order, the folds include that of each summary's first finding.
func (s *Store) LoadAllStorms(ctx context.Context) (*Storms, error) {
	storms := newStorms()
	for _, prefix := range []string{skSpreads, skFolds} {
		for it, err := range s.items(ctx, beginningWith(keyOf("", prefix))) {
			if err == nil {
				err = storms.add(ctx, s, it)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return storms, nil
}

// SaveSpreads replaces an origin's spreads, unless someone else has since they were loaded. Without a storm they expire.
func (t *Tx) SaveSpreads(loaded *Storms, origin storm.Origin, spreads storm.Spreads) {
	it := newItem(keyOf("", skSpreads+string(origin)))
	if !spreads.Storming() {
		it = it.expiring(t.store.clock.Now().Add(storm.Quiet))
	}
	succeed(t, loaded.items[it.SK], it, spreads, ErrStale)
}

// SaveFolds replaces a cluster's folds if they differ, unless someone else has since they were loaded. Without an open one they expire.
func (t *Tx) SaveFolds(loaded *Storms, cluster access.ClusterARN, folds storm.Folds) {
	if slices.Equal(folds, loaded.Folds[cluster]) {
		return
	}
	it := newItem(keyOf("", skFolds+string(cluster)))
	if !folds.AnyOpen() {
		it = it.expiring(t.store.clock.Now().Add(storm.FoldLife))
	}
	succeed(t, loaded.items[it.SK], it, folds, ErrStale)
}

// SaveRouted stores how a claimed alert was routed, and keeps the claim. The transaction fails with ErrClaimLost if
// another sender has changed or finished the alert.
func (t *Tx) SaveRouted(due *Due, folded []int) {
	routed, delivery := *due, *due.Delivery
	delivery.Routed, delivery.Folded, routed.Delivery = true, folded, &delivery
	it := newItem(due.item.key)
	it.GPK, it.GSK = due.item.GPK, due.item.GSK
	routed.item = succeed(t, due.item, it, routed, ErrClaimLost)
	t.after = append(t.after, func(context.Context) { *due = routed })
}

// ScheduleReview sets when the storms are next reviewed.
func (t *Tx) ScheduleReview(at time.Time) {
	it := dueItem("", strings.TrimPrefix(skReview, skDue), at)
	putValue(t, it, Due{Task: TaskAlert, Delivery: &notify.Delivery{Message: message.Message{Title: "the next review of storms"}}})
}

// Review returns the next review of storms, or nil if there is no storm.
func (s *Store) Review(ctx context.Context) (*Due, error) {
	dues, err := s.dues(ctx, beginningWith(keyOf("", skReview)))
	if len(dues) == 0 {
		return nil, err
	}
	return dues[0], err
}
