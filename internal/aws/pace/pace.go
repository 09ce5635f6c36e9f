// Package pace fits reads to AWS's rate limits, which are not published, and are shared with the
// people and pipelines that eksdrift must not get in the way of.
package pace

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"eksdrift/internal/model/clock"
)

// Pacer spaces calls out, and sends a throttled call again for as long as slowing down may help.
type Pacer struct {
	clock clock.Clock
	gait  gait
	// shared is set if all operations take turns in one lane.
	shared bool

	mu    sync.Mutex
	lanes map[string]*lane
}

// Eager returns a pacer for reads that someone waits for. It delays no operation until that operation is throttled, and
// then keeps close to the limit.
func Eager(clock clock.Clock) *Pacer {
	return &Pacer{clock: clock, gait: gait{first: 20 * time.Millisecond, most: 2 * time.Second, slower: 1.25, faster: 0.97}}
}

// Gentle returns a pacer of at most perSecond calls a second in all. Throttling halves that rate.
func Gentle(clock clock.Clock, perSecond int) *Pacer {
	gap := time.Second / time.Duration(perSecond)
	return &Pacer{clock: clock, shared: true, gait: gait{least: gap, first: gap, most: 5 * time.Second, slower: 2, faster: 0.95}}
}

// Apply returns a configuration whose clients are paced, each of the SDK's retries too.
func (p *Pacer) Apply(cfg aws.Config) aws.Config {
	cfg = cfg.Copy()
	cfg.APIOptions = slices.Insert(slices.Clip(cfg.APIOptions), 0, func(stack *middleware.Stack) error {
		// After the retry middleware and before signing, whose signature must not grow old.
		return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("eksdrift.pace", p.handle), "Retry", middleware.After)
	})
	return cfg
}

// handle repeats a throttled call itself. The SDK would give up after three attempts, or when its quota of retries ran out.
func (p *Pacer) handle(
	ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
) (middleware.FinalizeOutput, middleware.Metadata, error) {
	lane, request := p.lane(awsmiddleware.GetOperationName(ctx)), in.Request.(*smithyhttp.Request)
	for {
		gap, err := lane.await(ctx, p.clock)
		if err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, err
		}
		out, metadata, err := next.HandleFinalize(ctx, middleware.FinalizeInput{Request: request.Clone()})
		if retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) != aws.TrueTernary {
			lane.speedUp()
			return out, metadata, err
		}
		if stalled := lane.slowDown(gap); stalled || request.RewindStream() != nil {
			return out, metadata, err
		}
	}
}

func (p *Pacer) lane(operation string) *lane {
	if p.shared {
		operation = ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lanes == nil {
		p.lanes = map[string]*lane{}
	}
	if p.lanes[operation] == nil {
		p.lanes[operation] = &lane{gait: p.gait, turn: make(chan struct{}, 1), gap: p.gait.least}
	}
	return p.lanes[operation]
}
