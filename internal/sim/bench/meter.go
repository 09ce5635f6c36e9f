package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// usage is what the stack has used, besides the calls that the gateway counts.
type usage struct {
	functions             map[string]invocations
	readUnits, writeUnits float64
	// itemsRead counts the table's items, by the function that read them.
	itemsRead map[string]int
	logBytes  int
	// metrics holds the custom metrics in embedded-metric log lines, each with its dimensions' values.
	metrics map[string]bool
}

// invocations are those of one function.
type invocations struct {
	count int
	// waiting is simulated time, for calls and pacing; working is real time, the simulator's included.
	waiting, working time.Duration
}

// meter adds up usage. It is also where the functions' logs go.
type meter struct {
	mu    sync.Mutex
	usage usage
}

func newUsage() usage {
	return usage{functions: map[string]invocations{}, itemsRead: map[string]int{}, metrics: map[string]bool{}}
}

func newMeter() *meter { return &meter{usage: newUsage()} }

func (m *meter) add(change func(*usage)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.usage)
}

// during returns what some work uses.
func (m *meter) during(work func()) (used usage) {
	m.add(func(u *usage) { *u = newUsage() })
	work()
	m.add(func(u *usage) { used, *u = *u, newUsage() })
	return used
}

// Write takes one log line.
func (m *meter) Write(line []byte) (int, error) {
	var (
		members  map[string]json.RawMessage
		embedded struct {
			CloudWatchMetrics []struct {
				Namespace  string
				Dimensions [][]string
				Metrics    []struct{ Name string }
			}
		}
	)
	// CloudWatch finds no metric in a line that it cannot read, either.
	_ = json.Unmarshal(line, &members)
	_ = json.Unmarshal(members["_aws"], &embedded)
	m.add(func(u *usage) {
		u.logBytes += len(line)
		for _, directive := range embedded.CloudWatchMetrics {
			if len(directive.Dimensions) == 0 {
				directive.Dimensions = [][]string{nil}
			}
			for _, dimensions := range directive.Dimensions {
				series := []string{directive.Namespace}
				for _, name := range dimensions {
					series = append(series, name, string(members[name]))
				}
				for _, metric := range directive.Metrics {
					u.metrics[fmt.Sprintf("%q %s", series, metric.Name)] = true
				}
			}
		}
	})
	return len(line), nil
}

// factory makes the real handlers, metered.
func (m *meter) factory(f sandbox.Function) (lambda.Handler, error) {
	p := &process{name: f.Name, meter: m, shared: f.Clock, client: f.AWS.HTTPClient}
	f.Clock, f.AWS.HTTPClient = p, p
	var err error
	p.handler, err = rig.Factory(slog.New(slog.NewJSONHandler(m, nil)))(f)
	return p, err
}

// process stands between a handler and its clock and network. Its waits move only its own clock,
// and only until the invocation ends, as if invocations ran side by side.
type process struct {
	name    string
	meter   *meter
	handler lambda.Handler
	shared  clock.Clock
	client  aws.HTTPClient
	waited  atomic.Int64
}

func (p *process) Now() time.Time { return p.shared.Now().Add(time.Duration(p.waited.Load())) }

func (p *process) Sleep(ctx context.Context, d time.Duration) error {
	p.waited.Add(int64(max(d, 0)))
	return ctx.Err()
}

// Do charges a call its latency in full, even if it overlaps another.
func (p *process) Do(r *http.Request) (*http.Response, error) {
	p.waited.Add(int64(Latency))
	return p.client.Do(r)
}

func (p *process) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	started := time.Now()
	result, err := p.handler.Invoke(ctx, payload)
	working, waiting := time.Since(started), time.Duration(p.waited.Swap(0))
	p.meter.add(func(u *usage) {
		sum := u.functions[p.name]
		u.functions[p.name] = invocations{count: sum.count + 1, waiting: sum.waiting + waiting, working: sum.working + working}
	})
	return result, err
}
