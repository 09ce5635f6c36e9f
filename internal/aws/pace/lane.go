package pace

import (
	"context"
	"sync"
	"time"

	"eksdrift/internal/model/clock"
)

// gait says how the gap between two calls follows AWS's answers.
type gait struct {
	// least is the gap without throttling, and first is where the gap starts to grow from. At most, the lane is stalled:
	// waiting has not helped, so calls are left to the SDK's few retries until one gets through.
	least, first, most time.Duration
	// A throttled call multiplies the gap by slower, and any other call by faster.
	slower, faster float64
}

// lane is the calls that count against one limit.
type lane struct {
	gait
	// turn is held by the call that is next to be sent, and guards sent.
	turn chan struct{}
	sent time.Time

	mu  sync.Mutex
	gap time.Duration
}

// await returns when a call may be sent, with the gap that it has kept.
func (l *lane) await(ctx context.Context, clock clock.Clock) (time.Duration, error) {
	if l.current() == 0 {
		return 0, nil
	}
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	gap, now := l.current(), clock.Now()
	if gap >= l.most {
		return gap, nil
	}
	wait := max(0, l.sent.Add(gap).Sub(now))
	l.sent = now.Add(wait)
	return gap, clock.Sleep(ctx, wait)
}

func (l *lane) current() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.gap
}

// slowDown learns from a throttled call that kept a gap. Calls that were in flight together have seen the same load, and count once.
func (l *lane) slowDown(kept time.Duration) (stalled bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.gap = min(l.most, max(l.gap, scale(max(kept, l.first), l.slower)))
	return l.gap == l.most
}

func (l *lane) speedUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.gap = max(l.least, scale(l.gap, l.faster))
	if l.gap < l.first/4 {
		l.gap = l.least
	}
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
