//go:build integration

package integration

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
)

const codeURI = "s3://code/function.zip"

// moto is a moto server that lasts as long as a test.
type moto struct {
	endpoint string
	config   aws.Config
	env      []string
}

func startMoto(t *testing.T) moto {
	t.Helper()
	return startMotoAs(t, account)
}

// startMotoAs starts a moto that is the account with that id, whoever calls it.
func startMotoAs(t *testing.T, id string) moto {
	t.Helper()
	address := freeAddress(t)
	host, port, err := net.SplitHostPort(address)
	check(t, err)
	python(t, "MOTO_ACCOUNT_ID="+id).serve(t, address, inCheckout(t, "integration/run_moto.py"), "-H", host, "-p", port)
	endpoint := "http://" + address
	return moto{
		endpoint: endpoint,
		config: aws.Config{
			Region: region, BaseEndpoint: &endpoint,
			Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""), HTTPClient: ownBody{},
		},
		env: []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=" + region, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"},
	}
}

// ownBody sends a copy of each request's body. The SDK closes its own when the answer begins, which
// can make net/http hang up; a ReceiveMessage that is then retried has lost its messages.
type ownBody struct{}

func (ownBody) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	return http.DefaultClient.Do(r)
}

// transform returns a template's JSON after the SAM transform.
func transform(t *testing.T, path string) string {
	t.Helper()
	return python(t).run(t, inCheckout(t, "integration/transform.py"), path, codeURI)
}

// createStack creates a stack from a transformed template, and returns its outputs.
func (m moto) createStack(t *testing.T, name, template string, parameters map[string]string) map[string]string {
	t.Helper()
	if strings.Contains(template, `"AWS::Lambda::Function"`) {
		m.uploadCode(t)
	}
	input := &cloudformation.CreateStackInput{
		StackName: &name, TemplateBody: &template, Capabilities: []types.Capability{types.CapabilityCapabilityNamedIam},
	}
	for key, value := range parameters {
		input.Parameters = append(input.Parameters, types.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	// A retry would hide the first error behind "already exists".
	api := cloudformation.NewFromConfig(m.config, func(o *cloudformation.Options) { o.RetryMaxAttempts = 1 })
	_, err := api.CreateStack(t.Context(), input)
	check(t, err)
	described, err := api.DescribeStacks(t.Context(), &cloudformation.DescribeStacksInput{StackName: &name})
	check(t, err)
	stack := described.Stacks[0]
	if stack.StackStatus != types.StackStatusCreateComplete {
		t.Fatalf("stack %s is %s: %s", name, stack.StackStatus, aws.ToString(stack.StackStatusReason))
	}
	outputs := map[string]string{}
	for _, output := range stack.Outputs {
		outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	return outputs
}

// uploadCode puts an object at codeURI. moto wants one there, and never runs it.
func (m moto) uploadCode(t *testing.T) {
	t.Helper()
	cli := awsCLI(t, m.env)
	cli.run(t, "s3", "mb", "s3://code")
	cli.run(t, "s3", "cp", inCheckout(t, "LICENSE"), codeURI)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}
