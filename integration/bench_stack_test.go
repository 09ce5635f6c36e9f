//go:build integration

package integration

import (
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/bench"
)

// restore times 100 repairs at each size, with warm handlers in one process; see bench.Fleet.Restore. The calls include
// reading the write back. The recheck is a second run, 30 seconds or more later. In every workload a cluster has no node
// groups, one admin, and developers who each have a group and one policy in two namespaces.
func (r *scorecard) restore(t *testing.T) {
	targets := map[int]time.Duration{10: 250 * time.Millisecond, access.MaxEntries: 350 * time.Millisecond}
	for _, entries := range slices.Sorted(maps.Keys(targets)) {
		f := bench.New(t, bench.Size{Clusters: 1, Entries: entries}).Onboard()
		took, calls, recheck := make([]time.Duration, 100), 0, 0
		for n := range took {
			got := f.Restore(n, bench.Latency)
			took[n], calls, recheck = got.Took, max(calls, got.Calls), max(recheck, got.Recheck)
		}
		what, p99 := fmt.Sprintf("Restore one association, %d entries", entries), percentile(took, 99)
		r.add(what+": EKS calls", fmt.Sprintf("%d, and %d to recheck later", calls, recheck), "at most 6", calls <= 6)
		r.add(what+": p99", fmt.Sprintf("%.2f s (median %.2f s)", p99.Seconds(), percentile(took, 50).Seconds()),
			fmt.Sprintf("under %.2f s", targets[entries].Seconds()), p99 < targets[entries])
	}
}

// sweepAndBurst counts calls. The burst's events are distinct and all queued before the first run, and its calls include
// the recheck.
func (r *scorecard) sweepAndBurst(t *testing.T) {
	f := bench.New(t, bench.Size{Clusters: 1, Entries: 100}).Onboard()
	calls := f.Sweep()
	r.add("Sweep of 100 entries: EKS calls", fmt.Sprint(calls), "at most 3", calls <= 3)
	got := f.Burst(1000)
	r.add("Burst of 1000 events: repairs, alerts, EKS calls", fmt.Sprintf("%d, %d, %d", got.Repairs, got.Alerts, got.Calls),
		"1, 1, at most 500", got.Repairs == 1 && got.Alerts == 1 && got.Calls <= 500)
}

// wave edits every cluster at once, with MaxRemovalsPerHour at 100. All runs load the stack's tally of removals before any
// of them writes, and schedule does not fire.
func (r *scorecard) wave(t *testing.T) {
	const clusters = 100
	got := bench.New(t, bench.Size{Clusters: clusters, Entries: 10, MaxRemovals: clusters}).Onboard().Wave()
	r.add("100 clusters edited at once: first repairs, alerts", fmt.Sprintf("%d, %d", got.Repaired, got.Messages),
		"100, at most 5", got.Repaired == clusters && got.Messages <= 5)
}

// fleet takes each cluster through its push, its first run, its first audit and a sweep.
//
// The clock is manual and nothing waits, so the time is CPU time, of the functions and the simulator together. The smaller
// fleet's is the median of five runs. The calls are to all services; they hardly vary, and so are the better guide. Each
// cluster has a simulated table of its own, because minidyn, unlike DynamoDB, scans a whole table for each query.
func (r *scorecard) fleet(t *testing.T) {
	var (
		calls [2]int
		cpu   [2]time.Duration
		ticks bench.Tick
	)
	// The heap is mostly simulated clusters, and collecting it often would measure those.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	onboard := func(clusters int, calls *int) time.Duration {
		f := bench.New(t, bench.Size{Clusters: clusters, Entries: 100})
		runtime.GC()
		ticks = bench.Tick{}
		return cpuTime(t, syscall.RUSAGE_SELF, func() {
			*calls = f.Calls("", func() {
				f.Onboard()
				for range 5 {
					tick := f.NextTick()
					ticks.Read, ticks.Queued = ticks.Read+tick.Read, ticks.Queued+tick.Queued
				}
			})
		})
	}
	cpu[0] = median(func() time.Duration { return onboard(100, &calls[0]) })
	cpu[1] = onboard(1000, &calls[1])
	const what = "From 100 to 1000 clusters of 100 entries"
	r.add(what+": calls", fmt.Sprintf("%.1f× (%d to %d)", ratio(calls[1], calls[0]), calls[0], calls[1]),
		"at most 11×", calls[1] <= 11*calls[0])
	r.add(what+": CPU time", fmt.Sprintf("%.1f× (%.1f s to %.1f s)", ratio(cpu[1], cpu[0]), cpu[0].Seconds(), cpu[1].Seconds()),
		"at most 11×", cpu[1] <= 11*cpu[0])
	r.add("Five `schedule` ticks over 1000 clusters",
		fmt.Sprintf("%d items read, %d due", ticks.Read, ticks.Queued), "only what is due", ticks.Read <= ticks.Queued)
}

// cost prices one simulated hour, times 730, with hourly audits, sweeps every 5 minutes and 10 repairs. ReadKubernetes is
// on, with 500 bindings on each cluster that do not change. The hour is the fleet's first, which stores more than later
// ones, so the month's writes and storage err high.
//
//   - A function's duration is its pacing, 20 ms for each call, and its time on this machine scaled to its share of a core.
//   - DynamoDB units come from the sizes of the items read and written. Transactions count double, and index writes count.
//   - A message is three SQS requests. Lambda's idle polling is taken as five 20-second polls at a time on each queue.
//   - Alarms and dashboards are counted in template.yaml, and custom metrics in the hour's log lines.
func (r *scorecard) cost(t *testing.T) {
	month, total := bench.New(t, bench.Size{Clusters: 100, Entries: 100, Bindings: 500}).Onboard().Month(), 0.0
	for _, charge := range month.Charges {
		quantity := fmt.Sprintf("%.0f", charge.Quantity)
		if charge.Quantity < 100 {
			quantity = fmt.Sprintf("%.2g", charge.Quantity)
		}
		r.bill = append(r.bill, []string{charge.What, quantity, fmt.Sprintf("%.2f", charge.Dollars())})
		total += charge.Dollars()
	}
	r.add("A month of 100 clusters of 100 entries", fmt.Sprintf("$%.2f", total), "under $15", total < 15)
	r.note("That month's calls to EKS and IAM", fmt.Sprintf("%.1f million", month.Logged/1e6))
	r.note("That month's `audit` invocations at once, on average", fmt.Sprintf("%.2f", month.AuditsAtOnce))
}
