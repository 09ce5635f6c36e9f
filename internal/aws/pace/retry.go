package pace

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// throttledAttempts is how often a throttled call is tried. The pacer finds the limit by running
// into it, so among an audit's thousands of calls some are throttled more than the SDK's three times.
const throttledAttempts = 6

// patient tries a throttled call for longer, and leaves the waiting to the pacer. Any other
// failure is retried as before.
type patient struct{ aws.Retryer }

// patiently wraps a configuration's retryer, or the SDK's default where it has none.
func patiently(usual func() aws.Retryer) func() aws.Retryer {
	return func() aws.Retryer {
		if usual == nil {
			return patient{retry.NewStandard()}
		}
		return patient{usual()}
	}
}

func (patient) MaxAttempts() int { return throttledAttempts }

func (p patient) RetryDelay(attempt int, err error) (time.Duration, error) {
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
