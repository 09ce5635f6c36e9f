package cli

import (
	"context"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// noCredentialsError means that a command never had credentials. The command has then done nothing in AWS, so the
// error does not name the call that failed.
type noCredentialsError struct{ cause error }

func (e *noCredentialsError) Unwrap() error { return e.cause }

func (e *noCredentialsError) Error() string {
	return "there are no usable AWS credentials; sign in, or choose a profile with --profile or AWS_PROFILE (" + e.cause.Error() + ")"
}

// explainedCredentials distinguishes never having had credentials from losing them in the middle of a command.
type explainedCredentials struct {
	provider aws.CredentialsProvider
	worked   atomic.Bool
}

func (c *explainedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := c.provider.Retrieve(ctx)
	switch {
	case err == nil:
		c.worked.Store(true)
	case !c.worked.Load() && ctx.Err() == nil:
		err = &noCredentialsError{err}
	}
	return credentials, err
}
