package table

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
)

// sweepMinutes is how many minutes lie between a cluster's sweeps. The index has a partition for
// each, and a cluster stays in one. Moving a due time after every sweep would be most of what
// the table is ever written, and a sweep that is skipped costs nothing but the wait for the next.
const sweepMinutes = 5

func sweepPartition(turn int64) string { return fmt.Sprintf("sweep#%d", turn%sweepMinutes) }

// SetSwept starts or stops the cluster's sweeps.
func (t *Tx) SetSwept(swept bool) {
	cluster := t.state.Cluster
	it := newItem(t.key(skDue + string(TaskSweep)))
	if !swept {
		t.delete(it.key)
		return
	}
	it.GPK, it.GSK = sweepPartition(int64(crc32.ChecksumIEEE([]byte(cluster)))), string(cluster)
	putValue(t, it, Due{Task: TaskSweep, Cluster: cluster})
}

// Sweeps returns the sweeps whose minute it is, as Due does other work. They need no finishing.
func (s *Store) Sweeps(ctx context.Context, now time.Time) ([]*Due, error) {
	return s.dues(ctx, query{index: true, condition: expression.Key("gpk").Equal(expression.Value(sweepPartition(now.Unix() / 60)))})
}
