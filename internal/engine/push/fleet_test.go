package push_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/bench"
	"eksdrift/internal/sim/gateway"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/unit"
)

// several is some clusters that each hold an admin and a developer.
type several struct {
	*bench.Fleet
	t *testing.T
}

// newSix returns six clusters that each declare the admin. A baseline declares the developer.
func newSix(t *testing.T) several {
	f := several{bench.New(t, bench.Size{Clusters: 6, Entries: 2}), t}
	f.allowed(append(f.each(f.Entries[:1]), of(fleet, doc{Entries: f.Entries[1:]}))...)
	return f
}

// each returns a request for every cluster.
func (f several) each(entries []desired.Declaration) (requests []push.Request) {
	for i := range f.Clusters {
		requests = append(requests, of(f.ARN(i), doc{Entries: entries}))
	}
	return requests
}

func (f several) push(requests ...push.Request) error {
	all, err := f.Pusher.PrepareAll(f.t.Context(), requests)
	if err != nil {
		return err
	}
	return f.Pusher.CommitAll(f.t.Context(), all, func(int, push.Prepared) {})
}

func (f several) allowed(requests ...push.Request) {
	f.t.Helper()
	if err := f.push(requests...); err != nil {
		f.t.Fatal(err)
	}
}

func TestAPushIsJudgedByWhatItDropsOverAllClusters(t *testing.T) {
	const refusal = "prod-0 and 5 other clusters: this would stop declaring 6 entries that are still live"
	emptied := of(fleet, doc{})
	t.Run("an emptied baseline needs force", func(t *testing.T) {
		f, forced := newSix(t), emptied
		refused(t, f.push(emptied), refusal)
		forced.Force = true
		f.allowed(forced)
	})
	t.Run("entries that are gone do not count", func(t *testing.T) {
		f := newSix(t)
		f.Clusters[0].RemoveEntry(string(f.Entries[1].Principal))
		f.allowed(emptied)
	})
	t.Run("a principal may move out of the baseline, but not be dropped by a document for each cluster", func(t *testing.T) {
		f := newSix(t)
		f.allowed(append(f.each(f.Entries), emptied)...)
		refused(t, f.push(f.each(f.Entries[:1])...), refusal)
	})
	t.Run("a baseline is not stored if it would drop more than was shown", func(t *testing.T) {
		f := newSix(t)
		f.allowed(f.each(f.Entries)...)
		shown, err := f.Pusher.Prepare(t.Context(), emptied)
		f.allowed(f.each(f.Entries[:1])...)
		if err == nil {
			_, err = f.Pusher.Commit(t.Context(), shown)
		}
		refused(t, err, "another push came first")
	})
}

func TestThirtyPushesOfDifferentSourcesAtOnceAllSucceed(t *testing.T) {
	const pushes = 30
	for name, target := range map[string]func(int) access.ClusterARN{
		"to one cluster":  func(int) access.ClusterARN { return Prod },
		"to one baseline": func(int) access.ClusterARN { return fleet },
		"to six baselines": func(i int) access.ClusterARN {
			return access.ClusterARN("arn:aws:eks:*:*:cluster/" + []string{"*", "p*", "pr*", "pro*", "prod*", "*d"}[i%6])
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, Setup{})
			// No push is stored before all have loaded the same state.
			var arrived atomic.Int32
			all := make(chan struct{})
			s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
				if c.Action == "TransactWriteItems" {
					if arrived.Add(1) == pushes {
						close(all)
					}
					<-all
				}
				return nil
			})
			var pushers sync.WaitGroup
			failures := make([]error, pushes)
			for i := range pushes {
				team := fmt.Sprint("team-", i)
				d := doc{Cluster: target(i), Source: desired.SourceName(team), Entries: []desired.Declaration{Holding(Role(team), View)}}
				pushers.Go(func() { failures[i] = s.PushDocument(s.Ctx, d) })
			}
			pushers.Wait()
			s.Must(errors.Join(failures...))
			unit.Equal(t, "declared principals", len(declared(s)), len(Baseline())+pushes)
		})
	}
}
