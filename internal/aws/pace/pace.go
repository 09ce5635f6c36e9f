// Package pace spaces out background calls to AWS, whose rate limits are shared with the
// people and pipelines that eksdrift must not get in the way of.
package pace

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"

	"eksdrift/internal/model/clock"
)

// slowest is how far throttling can stretch the gap between calls.
const slowest = 5 * time.Second

// Pacer lets calls through at a steady rate. When one is throttled they all slow down, by half,
// and then speed up again little by little.
type Pacer struct {
	clock   clock.Clock
	fastest time.Duration
	// turn holds when the last call left. A caller keeps it while waiting, so they go one after another.
	turn chan time.Time

	mu  sync.Mutex
	gap time.Duration
}

// New returns a pacer of at most perSecond calls a second.
func New(clock clock.Clock, perSecond int) *Pacer {
	fastest := time.Second / time.Duration(perSecond)
	p := &Pacer{clock: clock, fastest: fastest, gap: fastest, turn: make(chan time.Time, 1)}
	p.turn <- time.Time{}
	return p
}

// Apply returns a configuration whose clients are paced, each of the SDK's retries too.
func (p *Pacer) Apply(cfg aws.Config) aws.Config {
	cfg = cfg.Copy()
	cfg.Retryer = patiently(cfg.Retryer)
	cfg.APIOptions = append([]func(*middleware.Stack) error{func(stack *middleware.Stack) error {
		// After the retry middleware and before signing, whose signature must not grow old.
		return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("eksdrift.pace", p.handle), "Retry", middleware.After)
	}}, cfg.APIOptions...)
	return cfg
}

func (p *Pacer) handle(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	gap, err := p.wait(ctx)
	if err != nil {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, err
	}
	out, metadata, err := next.HandleFinalize(ctx, in)
	p.adjust(gap, throttled(err))
	return out, metadata, err
}

// wait returns when a call may leave, with the gap that it kept.
func (p *Pacer) wait(ctx context.Context) (time.Duration, error) {
	last := <-p.turn
	defer func() { p.turn <- last }()
	p.mu.Lock()
	gap := p.gap
	p.mu.Unlock()
	now, due := p.clock.Now(), last.Add(gap)
	if !due.After(now) {
		last = now
		return gap, nil
	}
	last = due
	return gap, p.clock.Sleep(ctx, due.Sub(now))
}

// adjust learns from a call that left after a gap. Calls that were in flight together have seen
// the same load and count once: as throttled, if any of them was.
func (p *Pacer) adjust(gap time.Duration, throttled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if throttled {
		p.gap = max(p.gap, min(slowest, 2*gap))
	} else if p.gap == gap {
		p.gap = max(p.fastest, gap-gap/10)
	}
}
