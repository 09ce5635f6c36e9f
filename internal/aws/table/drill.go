package table

import (
	"context"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drill"
)

const (
	// drillPartition holds the traces of all drills. intake may write it, so nothing but a drill's report rests on it.
	drillPartition = "drill"
	skTrace        = "TRACE#"
	traceLifetime  = time.Hour
)

// SaveDrill stores a cluster's drill, until a time.
func (s *Store) SaveDrill(ctx context.Context, cluster access.ClusterARN, d drill.Drill, until time.Time) error {
	return save(ctx, s, newItem(keyOf(cluster, skDrill)).expiring(until), d)
}

// SaveTrace stores a trace, with the present as its time.
func (s *Store) SaveTrace(ctx context.Context, trace drill.Trace) error {
	trace.At = s.clock.Now()
	it := newItem(key{PK: drillPartition}).expiring(trace.At.Add(traceLifetime))
	it.SK = skTrace + dueKey(trace.At) + "#" + it.Token
	return save(ctx, s, it, trace)
}

// Traces returns the traces of the last hour, oldest first.
func (s *Store) Traces(ctx context.Context) ([]drill.Trace, error) {
	return values[drill.Trace](ctx, s, beginningWith(key{PK: drillPartition, SK: skTrace}))
}
