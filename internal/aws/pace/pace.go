// Package pace spaces out background calls to AWS, whose rate limits are shared with the
// people and pipelines that eksdrift must not get in the way of.
package pace

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/time/rate"

	"eksdrift/internal/model/clock"
)

// slowest is the lowest rate that throttling can bring the pacer down to: one call in five seconds.
const slowest rate.Limit = 0.2

// Pacer lets calls through at a steady rate. When one is throttled they all slow down, by half,
// and then speed up again little by little.
type Pacer struct {
	clock   clock.Clock
	fastest rate.Limit
	limiter *rate.Limiter
	// mu keeps the times that the limiter is given in order. It would count the same time twice otherwise.
	mu sync.Mutex
}

// New returns a pacer of at most perSecond calls a second.
func New(clock clock.Clock, perSecond int) *Pacer {
	fastest := rate.Limit(perSecond)
	return &Pacer{clock: clock, fastest: fastest, limiter: rate.NewLimiter(fastest, 1)}
}

// Apply returns a configuration whose clients are paced, each of the SDK's retries too.
func (p *Pacer) Apply(cfg aws.Config) aws.Config {
	cfg = cfg.Copy()
	cfg.Retryer = withThrottleRetries(cfg.Retryer)
	cfg.APIOptions = append([]func(*middleware.Stack) error{func(stack *middleware.Stack) error {
		// After the retry middleware and before signing, whose signature must not grow old.
		return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("eksdrift.pace", p.handle), "Retry", middleware.After)
	}}, cfg.APIOptions...)
	return cfg
}

func (p *Pacer) handle(
	ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
) (middleware.FinalizeOutput, middleware.Metadata, error) {
	delay, limit := p.reserve()
	if err := p.clock.Sleep(ctx, delay); err != nil {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, err
	}
	out, metadata, err := next.HandleFinalize(ctx, in)
	p.adjust(limit, throttled(err))
	return out, metadata, err
}

// reserve returns how long a call must wait, and under which limit. The rounding removes the
// error of the limiter's floating-point arithmetic.
func (p *Pacer) reserve() (time.Duration, rate.Limit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock.Now()
	return p.limiter.ReserveN(now, 1).DelayFrom(now).Round(time.Microsecond), p.limiter.Limit()
}

// adjust learns from a call that was sent under a limit. Calls that were in flight together have
// seen the same load and count once: as throttled, if any of them was.
func (p *Pacer) adjust(sentUnder rate.Limit, throttled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if limit := p.limiter.Limit(); throttled {
		p.limiter.SetLimitAt(p.clock.Now(), min(limit, max(slowest, sentUnder/2)))
	} else if limit == sentUnder {
		p.limiter.SetLimitAt(p.clock.Now(), min(p.fastest, limit/0.9))
	}
}
