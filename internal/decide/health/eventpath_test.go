package health_test

import (
	"slices"
	"testing"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/health"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/sim/unit"
)

func TestCheckEventPaths(t *testing.T) {
	for name, c := range map[string]struct {
		clusters []health.Cluster
		want     []string
	}{
		"two lost events are chance":            {[]health.Cluster{in(west, 600, 90, 60)}, nil},
		"a third may be on its way":             {[]health.Cluster{in(west, 600, 90, 60, 5)}, nil},
		"a read just after an event is its own": {[]health.Cluster{in(west, 91, 90, 60, 30)}, nil},
		"a neighbour's event clears the place":  {[]health.Cluster{in(west, 600, 90, 60, 30), in(west, 45)}, nil},
		"another region's event does not": {
			[]health.Cluster{in(west, 600, 90, 60, 30), in(east, 1)}, []string{"account 111122223333 in eu-west-1"},
		},
		"a quiet region does not make it the stack's": {
			[]health.Cluster{in(west, 600, 90, 60, 30), in(east, 600)}, []string{"account 111122223333 in eu-west-1"},
		},
		"misses add up over the stack": {[]health.Cluster{in(west, 600, 90, 60), in(east, 600, 30)}, []string{"any account or region"}},
		"one alert stands for all places": {
			[]health.Cluster{in(west, 600, 90, 60, 30), in(east, 600, 90, 60, 30)}, []string{"any account or region"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var (
				memory health.Memory
				got    []string
			)
			fleet := health.Fleet{Now: noon(), Clusters: c.clusters}
			for _, notice := range slices.Concat(memory.CheckEventPaths(fleet), memory.CheckEventPaths(fleet)) {
				got = append(got, notice.String())
			}
			if ends := memory.CheckEventPaths(health.Fleet{Now: noon()}); !slices.Equal(got, c.want) || len(ends) != len(got) {
				t.Errorf("told of %q, want %q; %d ended with the clusters", got, c.want, len(ends))
			}
		})
	}
}

// In each case the path from eu-west-1 was reported as broken at noon.
func TestTheEndOfABrokenPath(t *testing.T) {
	for name, c := range map[string]struct {
		since  func(*health.Cluster)
		reason string
	}{
		"an event mends it":                     {func(c *health.Cluster) { c.EventPath.LastEvent = minute(5) }, "an event has arrived"},
		"it ends with the last managed cluster": {func(c *health.Cluster) { c.State = plan.Unmanaged }, "no cluster there is managed any more"},
	} {
		t.Run(name, func(t *testing.T) {
			var memory health.Memory
			fleet := health.Fleet{Now: noon(), Clusters: []health.Cluster{in(west, 600, 90, 60, 30)}}
			opened := memory.CheckEventPaths(fleet)[0].Updates[0]
			unit.Equal(t, "kind", opened.Kind, alert.KindNoEvents)
			c.since(&fleet.Clusters[0])
			fleet.Now = minute(15)
			unit.Equal(t, "notices", memory.CheckEventPaths(fleet), []health.Notice{
				{Place: health.Place{Account: "111122223333", Region: west}, Updates: []alert.Update{opened.Resolve(c.reason)}},
			})
			unit.Equal(t, "broken paths", memory.BrokenPaths, nil)
		})
	}
}
