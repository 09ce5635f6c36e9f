package push_test

import (
	"fmt"
	"testing"
	"time"

	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/bench"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/unit"
)

func TestPushWarnsOfTheRemovalLimitOnlyForEntriesThatMayBeLeft(t *testing.T) {
	for name, c := range map[string]struct{ deleted, kept int }{
		"four leavers exceed the limit of three":     {deleted: 0, kept: 4},
		"the pipeline has deleted one of their four": {deleted: 1, kept: 0},
	} {
		t.Run(name, func(t *testing.T) {
			setup := BesideTerraform(desired.Enforce)
			setup.Entries = Baseline()
			for i := range 4 {
				setup.Entries = append(setup.Entries, Holding(Role(fmt.Sprint("leaver", i)), View))
			}
			s := New(t, setup)
			for i := range c.deleted {
				s.Must(s.Pipeline.Delete(s.Ctx, Role(fmt.Sprint("leaver", i))))
			}
			s.Pass(2 * time.Minute)
			document := desired.Document{Cluster: Prod, Source: desired.DefaultSource, Entries: Baseline()}
			prepared, err := s.Pusher.Prepare(s.Ctx, push.Request{Cluster: Prod, Author: "ci", Documents: []desired.Document{document}})
			s.Must(err)
			if len(prepared.Kept) != c.kept {
				t.Errorf("%v keep access, want %d principals", prepared.Kept, c.kept)
			}
		})
	}
}

func TestPushWarnsOfTheStacksRemovalLimitOverAllClusters(t *testing.T) {
	const clusters = 4
	for name, c := range map[string]struct {
		baseline          bool
		limit, kept, left int
	}{
		"a baseline's removals fit":                    {baseline: true, limit: clusters},
		"a baseline has one too many":                  {baseline: true, limit: clusters - 1, kept: clusters, left: 1},
		"a document for each cluster has one too many": {limit: clusters - 1, kept: clusters, left: 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := several{bench.New(t, bench.Size{Clusters: clusters, Entries: 2, MaxRemovals: c.limit}).Onboard(), t}
			drop := f.each(f.Entries[:1])
			if c.baseline {
				f.allowed(of(fleet, doc{Entries: f.Entries[1:]}))
				f.allowed(drop...)
				drop = []push.Request{of(fleet, doc{})}
			}
			shown, err := f.Pusher.PrepareAll(t.Context(), drop)
			if err != nil {
				t.Fatal(err)
			}
			kept := 0
			note := func(p push.Prepared) {
				for _, k := range p.Kept {
					unit.Contains(t, k.Reason, "the stack's limit of 3 an hour (4 due over all clusters, 0 made or tried)")
					kept++
				}
			}
			for _, covered := range shown[0].Covered {
				note(covered)
			}
			if err := f.Pusher.CommitAll(t.Context(), shown, func(_ int, stored push.Prepared) { note(stored) }); err != nil {
				t.Fatal(err)
			}
			unit.Equal(t, "clusters on which the developer is said to keep access", kept, c.kept)

			f.Pass(desired.DefaultSettle + 2*time.Minute)
			left := 0
			for _, cluster := range f.Clusters {
				if _, found := cluster.Entry(string(f.Entries[1].Principal)); found {
					left++
				}
			}
			unit.Equal(t, "clusters on which the developer keeps access", left, c.left)
		})
	}
}
