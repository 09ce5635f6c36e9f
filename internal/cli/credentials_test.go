package cli

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
)

func TestWithoutCredentialsTheErrorSaysSoFirst(t *testing.T) {
	var stderr strings.Builder
	env, _ := testEnv(nil)
	env.Args, env.Stderr = []string{"status"}, &stderr
	env.AWS = &aws.Config{
		Region: "eu-west-1", BaseEndpoint: new("http://127.0.0.1:0"), RetryMaxAttempts: 1,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{}, errors.New("the SSO session has expired")
		}),
	}
	code, got := Run(t.Context(), env), stderr.String()
	if code != exitError || !strings.HasPrefix(got, "error: there are no usable AWS credentials") ||
		!strings.HasSuffix(got, "(the SSO session has expired)\n") {
		t.Errorf("got exit code %d and %q", code, got)
	}
}

func TestCredentialsThatLapseKeepTheirOwnError(t *testing.T) {
	var fault error
	c := explainedCredentials{provider: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{}, fault
	})}
	if _, err := c.Retrieve(t.Context()); err != nil {
		t.Fatal(err)
	}
	fault = errors.New("expired")
	if _, err := c.Retrieve(t.Context()); err == nil || err.Error() != "expired" {
		t.Errorf("got %v, want the provider's error alone", err)
	}
}
