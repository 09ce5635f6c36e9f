// Package secret reads from Secrets Manager. Only the pagerduty function imports it, which keeps that client out of
// the other binaries.
package secret

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"eksdrift/internal/aws/awserr"
)

// Reader returns a function that reads a secret's current text. It keeps no copy, so a change shows at the next call.
func Reader(cfg aws.Config, arn string) func(context.Context) (string, error) {
	api := secretsmanager.NewFromConfig(cfg)
	return func(ctx context.Context) (string, error) {
		value, err := api.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &arn})
		if err != nil {
			return "", awserr.Wrap(err, "read the secret "+arn)
		}
		return aws.ToString(value.SecretString), nil
	}
}
