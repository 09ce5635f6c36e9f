package pace_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/smithy-go"

	"eksdrift/internal/aws/pace"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/sandbox"
)

// paced returns a call to EKS that is paced at ten a second, and ends in what fault returns. It must
// be used in a synctest bubble, whose clock stands still while any goroutine can run.
func paced(t *testing.T, fault func(*gateway.Call) error) func() error {
	return pacedBy(t, pace.Gentle(clock.System{}, 10), fault)
}

func pacedBy(t *testing.T, pacer *pace.Pacer, fault func(*gateway.Call) error) func() error {
	s, err := sandbox.New(t.Context(), sandbox.Options{Scope: sandbox.NoStack, InMemory: true, Clock: clock.System{}})
	if err != nil {
		t.Fatal(err)
	}
	s.Gateway.SetHook(func(c *gateway.Call, _ func() error) error { return fault(c) })
	cfg := s.Config(s.Operator)
	cfg.Retryer = nil // As in a function.
	client := eks.NewFromConfig(pacer.Apply(cfg))
	return func() error {
		_, err := client.ListClusters(t.Context(), &eks.ListClustersInput{})
		return err
	}
}

// quota is an EKS that throttles what exceeds a number of calls in one second, and is slow enough
// for calls to overlap.
type quota struct {
	limit int

	mu        sync.Mutex
	perSecond map[int64]int
	throttled int
}

func (q *quota) admit(c *gateway.Call) error {
	defer func() { _ = clock.System{}.Sleep(c.Request.Context(), 233*time.Millisecond) }()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.perSecond[c.Time.Unix()]++
	if q.perSecond[c.Time.Unix()] <= q.limit {
		return nil
	}
	q.throttled++
	return gateway.Throttled(c)
}

func TestCallersShareOnePace(t *testing.T) {
	for name, c := range map[string]struct{ limit, mostThrottled int }{
		"under the limit":        {limit: 10, mostThrottled: 0},
		"at twice the limit":     {limit: 5, mostThrottled: 30},
		"at ten times the limit": {limit: 1, mostThrottled: 30},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := &quota{limit: c.limit, perSecond: map[int64]int{}}
				call := paced(t, q.admit)
				var callers sync.WaitGroup
				for range 4 {
					callers.Go(func() {
						for range 50 {
							if err := call(); err != nil {
								t.Error(err)
							}
						}
					})
				}
				callers.Wait()
				// The pacer must not avoid the limit merely by crawling.
				if seconds := len(q.perSecond); q.throttled > c.mostThrottled || seconds*c.limit > 300 {
					t.Errorf("200 calls, spread over %d seconds, were throttled %d times", seconds, q.throttled)
				}
			})
		})
	}
}

func TestAThrottledCallCountsThoughAnotherGotThroughMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var arrivals []time.Time
		arrived, refuse := make(chan struct{}), make(chan struct{})
		call := paced(t, func(c *gateway.Call) error {
			arrivals = append(arrivals, c.Time)
			switch len(arrivals) {
			case 1: // Leaves room to speed up.
				return gateway.Throttled(c)
			case 3:
				close(arrived)
				<-refuse
				return gateway.Throttled(c)
			}
			return nil
		})
		slow := make(chan error)
		go func() { slow <- errors.Join(call(), call()) }()
		<-arrived
		err := call()
		close(refuse)
		if err := errors.Join(err, <-slow); err != nil {
			t.Fatal(err)
		}
		if before, after := arrivals[2].Sub(arrivals[1]), arrivals[4].Sub(arrivals[3]); after != 2*before {
			t.Errorf("the gap went from %s to %s", before, after)
		}
	})
}

func TestOnlyAThrottledCallIsTriedForLonger(t *testing.T) {
	for name, c := range map[string]struct {
		fault    func(*gateway.Call) error
		attempts int
	}{
		"throttled": {gateway.Throttled, 8},
		"broken":    {gateway.ServerError, 3},
		"denied":    {gateway.Denied, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				attempts := 0
				err := paced(t, func(call *gateway.Call) error {
					attempts++
					return c.fault(call)
				})()
				if _, refused := errors.AsType[smithy.APIError](err); !refused || attempts != c.attempts {
					t.Errorf("after %d attempts: %v", attempts, err)
				}
			})
		})
	}
}

// The bubble's clock is virtual, so the times here are computed and not measured.
func TestAnEagerReaderKeepsCloseToAnyLimit(t *testing.T) {
	const calls, latency = 200, 20 * time.Millisecond
	for _, limit := range []gateway.RateLimit{
		{PerSecond: 10, Burst: 10}, {PerSecond: 10, Burst: 1}, {PerSecond: 10, Burst: 50}, {PerSecond: 2, Burst: 2},
		{PerSecond: 40, Burst: 10}, {PerSecond: 10}, {PerSecond: 1e6, Burst: calls},
	} {
		for _, callers := range []int{1, 10} {
			t.Run(fmt.Sprintf("%+v with %d callers", limit, callers), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					admit := limit.Hook()
					call := pacedBy(t, pace.Eager(clock.System{}), func(c *gateway.Call) error {
						defer func() { _ = clock.System{}.Sleep(t.Context(), latency) }()
						return admit(c, nil)
					})
					start := time.Now()
					var group sync.WaitGroup
					for range callers {
						group.Go(func() {
							for range calls / callers {
								if err := call(); err != nil {
									t.Error(err)
								}
							}
						})
					}
					group.Wait()
					allowed := max(float64(calls-limit.Burst)/limit.PerSecond*1.3, (calls * latency / time.Duration(callers)).Seconds())
					if took := time.Since(start).Seconds(); took > allowed {
						t.Errorf("the calls took %.2f s, and %.2f s are allowed", took, allowed)
					}
				})
			})
		}
	}
}
