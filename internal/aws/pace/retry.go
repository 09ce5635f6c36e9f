package pace

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// throttledAttempts is how often a throttled call is tried. The pacer finds the limit by running
// into it, so among an audit's thousands of calls some are throttled more than the SDK's three times.
const throttledAttempts = 6

// throttleRetryer tries a throttled call for longer, and leaves the waiting to the pacer. Any other
// failure is retried as before.
type throttleRetryer struct{ aws.Retryer }

// withThrottleRetries wraps a configuration's retryer, or the SDK's default where it has none.
func withThrottleRetries(base func() aws.Retryer) func() aws.Retryer {
	return func() aws.Retryer {
		if base == nil {
			return throttleRetryer{retry.NewStandard()}
		}
		return throttleRetryer{base()}
	}
}

func (throttleRetryer) MaxAttempts() int { return throttledAttempts }

func (p throttleRetryer) RetryDelay(attempt int, err error) (time.Duration, error) {
	switch {
	case throttled(err):
		return 0, nil
	case attempt >= p.Retryer.MaxAttempts():
		return 0, &retry.MaxAttemptsError{Attempt: attempt, Err: err}
	}
	return p.Retryer.RetryDelay(attempt, err)
}

func throttled(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary
}
