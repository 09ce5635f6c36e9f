package relay_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/secret"
	"eksdrift/internal/sim/pagersim"
	"eksdrift/internal/sim/simclock"
	"eksdrift/internal/sim/template"
)

const (
	firstKey  = "11111111111111111111111111111111"
	secondKey = "22222222222222222222222222222222"
	// hangUp, in place of a status, closes the connection.
	hangUp = -1
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// deploy evaluates infra/pagerduty.yaml, and returns the stack and its function's environment.
func deploy(t *testing.T, serviceRegion string) (*template.Stack, map[string]string) {
	t.Helper()
	text, err := os.ReadFile("../../../infra/pagerduty.yaml")
	must(t, err)
	parsed, err := template.Parse(string(text))
	must(t, err)
	stack, err := parsed.Resolve(template.Deployment{
		StackName: "pager", Partition: "aws", Region: "eu-west-1", Account: "111122223333",
		Parameters: map[string]string{
			"PagerTopicArn": "pager-topic", "AlertTopicArn": "alert-topic", "RoutingKey": firstKey, "ServiceRegion": serviceRegion,
			"CodeBucket": "code", "CodeKey": "function.zip",
		},
	})
	must(t, err)
	var function struct {
		Environment struct{ Variables map[string]string }
	}
	for _, r := range stack.Resources {
		if r.ID == "Function" {
			must(t, json.Unmarshal(r.Properties, &function))
		}
	}
	return stack, function.Environment.Variables
}

// pager is the function as the template sets it up, between stand-ins for Secrets Manager and PagerDuty.
type pager struct {
	pagersim.Service
	t       *testing.T
	handler lambda.Handler
	clock   *simclock.Manual
	log     strings.Builder

	mu sync.Mutex
	// stored is the secret's text. While it is empty, reading it is denied.
	stored string
	// faults are the statuses of PagerDuty's next answers.
	faults       []int
	reads, posts int
}

func newPager(t *testing.T, faults ...int) *pager {
	p := &pager{t: t, clock: simclock.New(), stored: firstKey, faults: faults}
	stack, env := deploy(t, "us")
	secrets, api := httptest.NewServer(p.serveSecret(stack.Outputs["RoutingKeySecretArn"])), httptest.NewServer(http.HandlerFunc(p.serveEvent))
	t.Cleanup(func() {
		secrets.Close()
		api.Close()
		if log := p.log.String(); strings.Contains(log, firstKey) || strings.Contains(log, secondKey) {
			t.Errorf("a routing key is in the log:\n%s", log)
		}
	})
	env["EKSDRIFT_PAGERDUTY_URL"] = api.URL + "/v2/enqueue"
	var err error
	p.handler, err = app.PagerDuty(secret.Reader)(app.Runtime{
		AWS: aws.Config{
			Region: "eu-west-1", BaseEndpoint: &secrets.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
		},
		Getenv: func(name string) string { return env[name] }, Clock: p.clock, Log: slog.New(slog.NewTextHandler(&p.log, nil)),
	})
	must(t, err)
	return p
}

func (p *pager) serveSecret(arn string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.reads++
		var input struct{ SecretID string }
		err := json.NewDecoder(r.Body).Decode(&input)
		if err != nil || r.Header.Get("X-Amz-Target") != "secretsmanager.GetSecretValue" || input.SecretID != arn || p.stored == "" {
			http.Error(w, `{"__type": "AccessDeniedException", "Message": "not allowed"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"SecretString": %q}`, p.stored)
	}
}

func (p *pager) serveEvent(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.posts++
	if len(p.faults) == 0 {
		p.ServeHTTP(w, r)
		return
	}
	status := p.faults[0]
	p.faults = p.faults[1:]
	if status == hangUp {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Location", r.URL.Path)
	http.Error(w, "no luck for "+p.stored, status)
}

func (p *pager) store(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stored = text
}

// calls counts the reads of the secret, and the requests to PagerDuty.
func (p *pager) calls() (reads, posts int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reads, p.posts
}

// deliver invokes the function with a batch, and returns the positions of the messages that it leaves in the queue.
func (p *pager) deliver(bodies ...string) (left []string) {
	p.t.Helper()
	var batch events.SQSEvent
	for i, body := range bodies {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: fmt.Sprint(i), Body: body})
	}
	request, err := json.Marshal(batch)
	must(p.t, err)
	answer, err := p.handler.Invoke(p.t.Context(), request)
	var response events.SQSEventResponse
	must(p.t, err, json.Unmarshal(answer, &response))
	for _, failure := range response.BatchItemFailures {
		left = append(left, failure.ItemIdentifier)
	}
	return left
}

// open counts the incidents that are not resolved.
func (p *pager) open() (n int) {
	for _, incident := range p.Incidents() {
		if !incident.Resolved {
			n++
		}
	}
	return n
}
