//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/sim/bench"
)

// whoCan runs the built CLI's `who-can --all` on a fleet that has been scanned, and on one with ten times the bindings.
//
// A binding has three subjects, and every fifth has a role of its own. The time is the median of five runs, from start to
// exit with 20 ms on every call, and the memory is their highest peak resident size.
func (r *scorecard) whoCan(t *testing.T) {
	const clusters, entries, bindings = 200, 100, 500
	bin := t.TempDir()
	developer(t, "make").run(t, "build", "BIN="+bin)
	developer(t, "go").run(t, "build", "-o", bin, "./integration/testdata/peak")
	measure := func(bindings int) (took time.Duration, peakMiB float64) {
		f := bench.New(t, bench.Size{Clusters: clusters, Entries: entries, Bindings: bindings, Listening: true}).Scan()
		f.Delay()
		cli := isolated(t, filepath.Join(bin, "peak"), f.Env()...)
		took = median(func() time.Duration {
			var answer result
			one := timed(func() {
				answer = cli.try(t, filepath.Join(bin, "eksdrift"), "who-can", "get", "secrets", "-n", "team-0001", "--all")
			})
			if answer.exit != 0 || strings.Count(answer.stdout, "role/teams/team-0001-developer\n") != clusters {
				t.Fatalf("exit %d: %s%.2000s", answer.exit, answer.stderr, answer.stdout)
			}
			peakMiB = max(peakMiB, decode[float64](t, readFile(t, filepath.Join(cli.dir, "peak")))/1024)
			return one
		})
		return took, peakMiB
	}
	what := fmt.Sprintf("`who-can --all`, %d clusters of %d bindings", clusters, bindings)
	took, peak := measure(bindings)
	r.add(what+": time", fmt.Sprintf("%.2f s", took.Seconds()), "under 3 s", took < 3*time.Second)
	r.add(what+": memory", fmt.Sprintf("%.0f MiB", peak), "under 300 MiB", peak < 300)
	longer, higher := measure(10 * bindings)
	growth := fmt.Sprintf("%.1f× (%.2f s)", ratio(longer, took), longer.Seconds())
	r.add("Ten times the bindings: time", growth, "at most 11×", longer <= 11*took)
	r.add("Ten times the bindings: memory", fmt.Sprintf("%.1f× (%.0f MiB)", higher/peak, higher), "at most 11×", higher <= 11*peak)
}
