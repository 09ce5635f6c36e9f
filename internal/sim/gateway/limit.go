package gateway

import (
	"sync"
	"time"
)

// RateLimit is how often each operation may be called. AWS does not say how it counts, so there are two ways: a bucket that
// holds Burst calls or, if Burst is zero, whole seconds.
type RateLimit struct {
	PerSecond float64
	Burst     int
}

// Hook returns a hook that throttles the calls beyond the limit.
func (l RateLimit) Hook() Hook {
	type bucket struct {
		used float64
		last time.Time
	}
	var (
		mu      sync.Mutex
		buckets = map[string]bucket{}
	)
	return func(c *Call, _ func() error) error {
		mu.Lock()
		defer mu.Unlock()
		now, size, b := c.Time, float64(l.Burst), buckets[c.Action]
		if l.Burst == 0 {
			now, size = now.Truncate(time.Second), l.PerSecond
		}
		used := max(0, b.used-max(0, now.Sub(b.last).Seconds())*l.PerSecond)
		if used+1 > size {
			return Throttled(c)
		}
		buckets[c.Action] = bucket{used + 1, now}
		return nil
	}
}
