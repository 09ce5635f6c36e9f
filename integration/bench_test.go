//go:build integration

package integration

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"
)

var benchOutput = flag.String("targets", "", "measure the performance targets, and write the tables to this `file`")

// scorecard gathers the tables of docs/performance.md.
type scorecard struct{ targets, bill [][]string }

func (r *scorecard) add(what, measured, target string, met bool) {
	r.targets = append(r.targets, []string{what, measured, target, map[bool]string{true: "met", false: "**missed**"}[met]})
}

// note adds a figure that has no target.
func (r *scorecard) note(what, measured string) {
	r.targets = append(r.targets, []string{what, measured, "", ""})
}

// TestTargets is `make bench`. It fails if a workload goes wrong, but only reports a missed target.
func TestTargets(t *testing.T) {
	if *benchOutput == "" {
		t.Skip("`make bench` runs this")
	}
	r := &scorecard{
		targets: [][]string{{"What", "Measured", "Target", "Result"}},
		bill:    [][]string{{"A month of 100 clusters of 100 entries", "Quantity", "Dollars"}},
	}
	t.Run("restore", r.restore)
	t.Run("plan", r.plan)
	t.Run("throttled", r.throttled)
	t.Run("terraform", r.terraform)
	t.Run("events", r.sweepAndBurst)
	t.Run("wave", r.wave)
	t.Run("fleet", r.fleet)
	t.Run("who-can", r.whoCan)
	t.Run("memory", r.memory)
	t.Run("start", r.coldStart)
	t.Run("cost", r.cost)
	text := fmt.Sprintf("Measured on %s.\n\n%s\n%s\n", hardware(), markdown(r.targets), markdown(r.bill))
	check(t, os.WriteFile(*benchOutput, []byte(text), 0o600))
}

func hardware() string {
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // Without it, the architecture will do.
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		model = string(match[1])
	}
	return fmt.Sprintf("%d cores (%s), %s/%s, %s", runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// markdown lays a table out so that it reads well in a terminal too.
func markdown(rows [][]string) string {
	widths, rule := make([]int, len(rows[0])), make([]string, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			rule[i] = strings.Repeat("-", widths[i])
		}
	}
	var text strings.Builder
	for _, row := range slices.Insert(slices.Clone(rows), 1, rule) {
		for i, cell := range row {
			fmt.Fprintf(&text, "| %-*s ", widths[i], cell)
		}
		text.WriteString("|\n")
	}
	return text.String()
}

// percentile goes by nearest rank.
func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1]
}

// median takes five measurements, for what is so short that one would be mostly noise.
func median(measure func() time.Duration) time.Duration {
	samples := make([]time.Duration, 5)
	for i := range samples {
		samples[i] = measure()
	}
	return percentile(samples, 50)
}

func timed(work func()) time.Duration {
	started := time.Now()
	work()
	return time.Since(started)
}

// cpuTime returns the processor time that work takes in this process, or in its children.
func cpuTime(t *testing.T, who int, work func()) time.Duration {
	t.Helper()
	used := func() time.Duration {
		var usage syscall.Rusage
		check(t, syscall.Getrusage(who, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return used() - before
}

func ratio[N int | time.Duration](a, b N) float64 { return float64(a) / float64(b) }
