package table

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"golang.org/x/sync/errgroup"

	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// sightingsSeries is the series of runs' sightings. Each part's versions are a series under the part's name.
const sightingsSeries = "sightings"

// seriesKey sorts a series by time.
func seriesKey(series string, at time.Time) string { return skAccess + series + "#" + dueKey(at) }

// between selects a series' items from one time to another, both included. A zero end is no end.
func between(cluster access.ClusterARN, series string, from, to time.Time) query {
	end := seriesKey(series, to)
	if to.IsZero() {
		end = skAccess + series + "#~"
	}
	start := keyOf(cluster, seriesKey(series, from))
	within := expression.Key("sk").Between(expression.Value(start.SK), expression.Value(end))
	return query{condition: expression.Key("pk").Equal(expression.Value(start.PK)).And(within)}
}

// SetDoors stores where the record stands, with its new versions, unless someone else has done so since the state was loaded.
func (t *Tx) SetDoors(state doors.State, versions ...past.Version) {
	replace(t, t.key(skDoors), t.state.tokens, state)
	t.addVersions(versions)
	t.after = append(t.after, func(context.Context) { t.state.Doors = state })
}

func (t *Tx) addVersions(versions []past.Version) {
	for _, v := range versions {
		putValue(t, newItem(t.key(seriesKey(string(v.Part), v.At))).expiring(v.At.Add(past.Retention)), v)
	}
}

// AddSightings adds what one run has seen to the record. The sightings are in order of time.
func (t *Tx) AddSightings(sightings []past.Sighting) {
	if len(sightings) > 0 {
		last := sightings[len(sightings)-1].At
		putValue(t, newItem(t.key(seriesKey(sightingsSeries, last))).expiring(last.Add(past.Retention)), sightings)
	}
}

// endRecord ends the record of the cluster's access, and lists the cluster among those that answers about the past include.
func (t *Tx) endRecord() {
	now := t.store.clock.Now()
	if t.state.tokens[skDoors] != "" {
		t.delete(t.key(skDoors))
	}
	if versions := t.state.Doors.Tracks.End(now); len(versions) > 0 {
		t.addVersions(versions)
		it := newItem(t.key(skFormer)).expiring(now.Add(past.Retention))
		it.GPK, it.GSK = indexFormer, string(t.state.Cluster)
		putValue(t, it, t.state.Cluster)
	}
}

// FormerClusters lists the clusters whose record has ended, sorted. One may have a successor among Clusters.
func (s *Store) FormerClusters(ctx context.Context) ([]access.ClusterARN, error) {
	return s.listed(ctx, indexFormer, skFormer)
}

// Sighted reports whether a run has recorded a sighting at or after a time.
func (s *Store) Sighted(ctx context.Context, cluster access.ClusterARN, since time.Time) (bool, error) {
	_, found, err := s.first(ctx, between(cluster, sightingsSeries, since, time.Time{}))
	return found, err
}

// Latest returns the record of a cluster's access as it stands.
func (s *Store) Latest(ctx context.Context, cluster access.ClusterARN) (past.Record, error) {
	return s.Record(ctx, cluster, time.Time{})
}

// Record returns the record of a cluster's access around a moment. The zero time stands for the end of the record,
// whatever the clocks of its writers said.
func (s *Store) Record(ctx context.Context, cluster access.ClusterARN, at time.Time) (past.Record, error) {
	parts := effective.Parts()
	var (
		state         doors.State
		inForce, next = make([]past.Version, len(parts)), make([]past.Version, len(parts))
		group         errgroup.Group
	)
	group.Go(func() (err error) {
		state, err = load[doors.State](ctx, s, keyOf(cluster, skDoors), map[string]string{})
		return err
	})
	for i, part := range parts {
		upTo := between(cluster, string(part), time.Time{}, at)
		upTo.newestFirst = true
		group.Go(func() error { return s.version(ctx, upTo, &inForce[i]) })
		if !at.IsZero() {
			group.Go(func() error {
				return s.version(ctx, between(cluster, string(part), at.Add(time.Nanosecond), time.Time{}), &next[i])
			})
		}
	}
	record := past.Record{Cluster: cluster, At: cmp.Or(at, s.clock.Now())}
	if err := group.Wait(); err != nil {
		return record, err
	}
	record.Tracks, record.InForce, record.Next = state.Tracks, byPart(inForce), byPart(next)
	if at.IsZero() {
		for _, track := range state.Tracks {
			record.At = slices.MaxFunc([]time.Time{record.At, track.Span.Last}, time.Time.Compare)
		}
	}
	if !record.Began() {
		return record, nil
	}
	var err error
	record.Sightings, err = s.sightings(ctx, cluster, record.InForce[effective.EntriesPart].At, at)
	return record, err
}

func (s *Store) sightings(ctx context.Context, cluster access.ClusterARN, from, to time.Time) ([]past.Sighting, error) {
	end := to
	if !to.IsZero() {
		// An item has the time of its run's last sighting.
		end = to.Add(longestRun)
	}
	runs, err := values[[]past.Sighting](ctx, s, between(cluster, sightingsSeries, from, end))
	return access.Filter(slices.Concat(runs...), func(seen past.Sighting) bool {
		return !seen.At.Before(from) && (to.IsZero() || !seen.At.After(to))
	}), err
}

func byPart(versions []past.Version) map[effective.Part]past.Version {
	found := map[effective.Part]past.Version{}
	for _, v := range versions {
		if v.Part != "" {
			found[v.Part] = v
		}
	}
	return found
}

func (s *Store) version(ctx context.Context, q query, into *past.Version) error {
	it, found, err := s.first(ctx, q)
	if found {
		_, err = decode(ctx, s, it, into)
	}
	return err
}
