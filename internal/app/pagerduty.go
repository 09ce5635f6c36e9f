package app

import (
	"context"
	"errors"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"eksdrift/internal/engine/relay"
)

// PagerDuty returns the pagerduty function. It is given what reads a secret, so that the other functions are built
// without that client.
func PagerDuty(secret func(cfg aws.Config, arn string) func(context.Context) (string, error)) Function {
	return func(rt Runtime) (lambda.Handler, error) {
		url, arn := rt.Getenv("EKSDRIFT_PAGERDUTY_URL"), rt.Getenv("EKSDRIFT_PAGERDUTY_SECRET")
		if url == "" || arn == "" {
			return nil, errors.New("EKSDRIFT_PAGERDUTY_URL or EKSDRIFT_PAGERDUTY_SECRET is not set; infra/pagerduty.yaml sets them")
		}
		handler := &relay.Relay{URL: url, Secret: secret(rt.AWS, arn), Clock: rt.Clock, Log: rt.Log}
		return lambda.NewHandler(handler.Handle), nil
	}
}
