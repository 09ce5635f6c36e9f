//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/bench"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/template"
)

// buildFunction builds a function as `sam build` would, for this machine.
func buildFunction(t *testing.T, id string, env ...string) string {
	t.Helper()
	dir := t.TempDir()
	developer(t, "make", env...).run(t, "build-"+id, "ARTIFACTS_DIR="+dir, "FUNCTION_ARCH="+runtime.GOARCH)
	return filepath.Join(dir, "bootstrap")
}

// unpaced returns the variable under which a build leaves no gap between background calls.
// With it, an audit of 3,000 entries takes seconds and not ten minutes.
func unpaced(t *testing.T) string {
	t.Helper()
	const rate = "f.Clock, backgroundRate"
	source, patch := inCheckout(t, "internal/app/fleet.go"), program{dir: t.TempDir()}
	if !strings.Contains(readFile(t, source), rate) {
		t.Fatalf("%s no longer holds %q", source, rate)
	}
	patch.write(t, "fleet.go", strings.Replace(readFile(t, source), rate, "f.Clock, 1e9", 1))
	patch.write(t, "overlay.json", fmt.Sprintf(`{"Replace": {%q: %q}}`, source, filepath.Join(patch.dir, "fleet.go")))
	return "GOFLAGS=" + os.Getenv("GOFLAGS") + " -overlay=" + filepath.Join(patch.dir, "overlay.json")
}

// emulate runs a program under the runtime emulator, with the role, size and variables of one of
// the stack's functions. It returns what invokes it; the first invocation starts it.
func emulate(t *testing.T, f *bench.Fleet, id, bootstrap string) func(payload []byte) {
	t.Helper()
	resource := f.Stack.Resources[slices.IndexFunc(f.Stack.Resources, func(r template.Resource) bool { return r.ID == id })]
	properties := decode[struct {
		Role        string
		MemorySize  int
		Environment struct{ Variables map[string]string }
	}](t, string(resource.Properties))
	env := f.EnvFor(gateway.Caller{ARN: properties.Role, Session: resource.Name})
	env = append(env, fmt.Sprint("AWS_LAMBDA_FUNCTION_MEMORY_SIZE=", properties.MemorySize))
	for name, value := range properties.Environment.Variables {
		env = append(env, name+"="+value)
	}
	address := freeAddress(t)
	isolated(t, tool(t, "aws-lambda-rie"), env...).serve(t, address,
		"--runtime-interface-emulator-address", address, "--runtime-api-address", freeAddress(t), bootstrap)
	return func(payload []byte) {
		t.Helper()
		response, err := http.Post("http://"+address+"/2015-03-31/functions/function/invocations", "application/json", bytes.NewReader(payload))
		check(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		check(t, err)
		if text := strings.TrimSpace(string(answer)); text != "null" && text != `{"batchItemFailures":null}` {
			t.Fatalf("%s answered %s: %s", id, response.Status, text)
		}
	}
}

// peakMiB returns the most memory that the running process of a program has had resident.
func peakMiB(t *testing.T, path string) float64 {
	t.Helper()
	links, err := filepath.Glob("/proc/[0-9]*/exe")
	check(t, err)
	for _, link := range links {
		if target, _ := os.Readlink(link); target == path {
			status := readFile(t, filepath.Join(filepath.Dir(link), "status"))
			return decode[float64](t, regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindStringSubmatch(status)[1]) / 1024
		}
	}
	t.Fatalf("%s is not running", path)
	return 0
}

// memory takes the peak resident size of the compiled functions under the emulator, with the simulator in another process.
// Each reads the whole cluster, first clean and then with a finding on every entry. audit is built without its pacing. Each
// is told its size in template.yaml, as Lambda would tell it, and so sets Go's soft limit by app.MemoryLimit.
func (r *scorecard) memory(t *testing.T) {
	f := bench.New(t, bench.Size{Clusters: 1, Entries: access.MaxEntries, Listening: true}).Declare()
	reconciler, auditor := buildFunction(t, "ReconcileFunction"), buildFunction(t, "AuditFunction", unpaced(t))
	reconcile, audit := emulate(t, f, "ReconcileFunction", reconciler), emulate(t, f, "AuditFunction", auditor)
	whole := func(invoke func([]byte), payload []byte) {
		if calls := f.Calls("eks", func() { invoke(payload) }); calls < 2*access.MaxEntries {
			t.Fatalf("%d EKS calls cannot have read the whole cluster", calls)
		}
	}
	whole(reconcile, f.Message())
	whole(reconcile, f.Message(`"audit":{"whole":true}`))
	whole(audit, f.Message())
	audit(f.Message(`"sweep":true`))
	peaks := func(state string) {
		for _, function := range [][2]string{{"audit", auditor}, {"reconcile", reconciler}} {
			peak := peakMiB(t, function[1])
			r.add(fmt.Sprintf("`%s` on %d entries, %s: memory", function[0], access.MaxEntries, state),
				fmt.Sprintf("%.0f MiB", peak), "under 64 MiB", peak < 64)
		}
	}
	peaks("clean")

	// In mode alert the findings stay open, so the ledger is at its largest.
	drifted := f.Document(0)
	drifted.Settings.Mode, drifted.Entries = desired.Alert, slices.Clone(drifted.Entries)
	for i := range drifted.Entries {
		drifted.Entries[i].Groups = []string{"renamed"}
	}
	check(t, f.PushDocument(t.Context(), drifted))
	whole(reconcile, f.Message())
	whole(audit, f.Message())
	peaks("all drifted")
}

// coldStart takes the median of 15 first invocations under the emulator, with an empty batch. They take turns with those of
// testdata/empty, a function that only creates the same SDK clients. Lambda's own start is not in the time.
func (r *scorecard) coldStart(t *testing.T) {
	const starts = 15
	f := bench.New(t, bench.Size{Listening: true})
	empty := filepath.Join(t.TempDir(), "bootstrap")
	developer(t, "go", "CGO_ENABLED=0").run(t, "build", "-trimpath", "-ldflags", "-s -w", "-tags", "lambda.norpc",
		"-o", empty, "./integration/testdata/empty")
	programs, took := []string{buildFunction(t, "ReconcileFunction"), empty}, make([][]time.Duration, 2)
	for range starts {
		for i, bootstrap := range programs {
			invoke := emulate(t, f, "ReconcileFunction", bootstrap)
			took[i] = append(took[i], timed(func() { invoke([]byte(`{"Records":[]}`)) }))
		}
	}
	ours, theirs := percentile(took[0], 50), percentile(took[1], 50)
	r.add("Cold start of `reconcile` ÷ an empty function's",
		fmt.Sprintf("%.2f× (%.1f ms, %.1f ms)", ratio(ours, theirs), ours.Seconds()*1000, theirs.Seconds()*1000),
		"at most 1.5×", ratio(ours, theirs) <= 1.5)
}

// Only `make bench` uses that build, so a change that breaks it would otherwise go unseen.
func TestUnpacedAuditBuilds(t *testing.T) {
	if _, err := os.Stat(buildFunction(t, "AuditFunction", unpaced(t))); err != nil {
		t.Error(err)
	}
}
