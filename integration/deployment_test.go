//go:build integration

package integration

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// deployment is template.yaml's stack in moto, with the compiled functions under the Lambda
// runtime emulator and only EKS simulated. moto would invoke functions through Docker, so its
// triggers are read from it and played by pump.
type deployment struct {
	moto    moto
	sqs     *sqs.Client
	events  *eventbridge.Client
	outputs map[string]string

	eks     *rig.Rig
	cluster *ekssim.Cluster
	// forwarded counts the simulator's events that have been put on moto's bus.
	forwarded int
	// reshape, if set, rewrites each record on its way there.
	reshape *strings.Replacer
	// intakeDenied plays IAM, which moto does not: while it is set, SQS refuses intake.
	intakeDenied atomic.Bool

	functions map[string]function // by ARN
	schedule  function
	triggers  []trigger
	// ruleTarget gets the events that pass the template's rule, which wait in ruleQueue.
	ruleTarget function
	ruleQueue  queueName
	// alerts subscribes to the topic, and outcomes to eksdrift's events on the bus.
	alerts, outcomes queueName
}

// function is a function as moto holds it, and where its emulator listens.
type function struct {
	FunctionArn, FunctionName, Role string
	Timeout                         int
	Environment                     struct{ Variables map[string]json.RawMessage }

	address string
}

// trigger is an event source mapping.
type trigger struct {
	EventSourceArn, FunctionArn string
	BatchSize                   int32
}

type queueName string

func (q queueName) arn() *string {
	return new("arn:aws:sqs:" + region + ":" + account + ":" + string(q))
}

func deploy(t *testing.T, parameters map[string]string) *deployment {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the functions are Linux programs")
	}
	m := startMoto(t)
	d := &deployment{moto: m, sqs: sqs.NewFromConfig(m.config), events: eventbridge.NewFromConfig(m.config), functions: map[string]function{}}
	parameters["DigestHour"] = "off"
	d.outputs = m.createStack(t, sandbox.StackName, transform(t, inCheckout(t, "template.yaml")), parameters)
	// The roles come first: an entry that is older than its role counts as dead.
	d.createRole(t, admin)
	d.createRole(t, webDev)
	d.eks, d.cluster = startRig(t, sandbox.Options{Scope: sandbox.NoStack, Clock: clock.System{}})
	d.startFunctions(t)
	d.takeOverTriggers(t)
	d.subscribe(t)
	return d
}

func (d *deployment) createRole(t *testing.T, arn string) {
	t.Helper()
	_, err := iam.NewFromConfig(d.moto.config).CreateRole(t.Context(), &iam.CreateRoleInput{
		RoleName: new(gateway.LastSegment(arn)), AssumeRolePolicyDocument: new("{}"),
	})
	check(t, err)
}

// env sends the calls of EKS and CloudTrail to the simulator, as caller, and all others to moto.
func (d *deployment) env(caller gateway.Caller) []string {
	return append(d.eks.EnvFor(caller), "AWS_ENDPOINT_URL="+d.moto.endpoint,
		"AWS_ENDPOINT_URL_EKS="+d.eks.Endpoint, "AWS_ENDPOINT_URL_CLOUDTRAIL="+d.eks.Endpoint)
}

func (d *deployment) startFunctions(t *testing.T) {
	t.Helper()
	for _, f := range decode[[]function](t, awsCLI(t, d.moto.env).run(t, "lambda", "list-functions", "--query", "Functions")) {
		// moto names a function STACK-LOGICALID-SUFFIX.
		id := strings.Split(f.FunctionName, "-")[1]
		env := append(d.env(gateway.Caller{ARN: f.Role, Session: f.FunctionName}), "AWS_LAMBDA_FUNCTION_TIMEOUT="+strconv.Itoa(f.Timeout))
		for name, value := range f.Environment.Variables {
			// moto leaves a number as a number, where Lambda makes text of it.
			env = append(env, name+"="+strings.Trim(string(value), `"`))
		}
		if id == "IntakeFunction" {
			env = append(env, "AWS_ENDPOINT_URL_SQS="+d.guardedSQS(t))
		}
		emulator := isolated(t, tool(t, "aws-lambda-rie"), env...)
		developer(t, "make").run(t, "build-"+id, "ARTIFACTS_DIR="+emulator.dir, "FUNCTION_ARCH="+runtime.GOARCH)
		f.address = freeAddress(t)
		emulator.serve(t, f.address,
			"--runtime-interface-emulator-address", f.address, "--runtime-api-address", freeAddress(t), filepath.Join(emulator.dir, "bootstrap"))
		d.functions[f.FunctionArn] = f
		if id == "ScheduleFunction" {
			d.schedule = f
		}
	}
}

// guardedSQS returns an endpoint that passes calls on to moto unless intakeDenied is set.
func (d *deployment) guardedSQS(t *testing.T) string {
	t.Helper()
	target, err := url.Parse(d.moto.endpoint)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if d.intakeDenied.Load() {
			http.Error(w, `{"__type": "AccessDeniedException", "message": "not authorized to perform: sqs:SendMessage"}`, http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (d *deployment) takeOverTriggers(t *testing.T) {
	t.Helper()
	cli := awsCLI(t, d.moto.env)
	d.triggers = decode[[]trigger](t, cli.run(t, "lambda", "list-event-source-mappings", "--query", "EventSourceMappings"))

	rule := d.outputs["RuleName"]
	listed, err := d.events.ListTargetsByRule(t.Context(), &eventbridge.ListTargetsByRuleInput{Rule: &rule})
	check(t, err)
	if len(listed.Targets) != 1 {
		t.Fatalf("the rule has %d targets, want 1", len(listed.Targets))
	}
	target := listed.Targets[0]
	d.ruleTarget, d.ruleQueue = d.functions[aws.ToString(target.Arn)], d.createQueue(t, "rule")
	_, err = d.events.RemoveTargets(t.Context(), &eventbridge.RemoveTargetsInput{Rule: &rule, Ids: []string{*target.Id}})
	check(t, err)
	d.route(t, rule, d.ruleQueue)
}

func (d *deployment) subscribe(t *testing.T) {
	t.Helper()
	d.alerts, d.outcomes = d.createQueue(t, "alerts"), d.createQueue(t, "outcomes")
	_, err := sns.NewFromConfig(d.moto.config).Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: new(d.outputs["AlertTopicArn"]), Protocol: new("sqs"), Endpoint: d.alerts.arn(),
		Attributes: map[string]string{"RawMessageDelivery": "true"},
	})
	check(t, err)
	_, err = d.events.PutRule(t.Context(), &eventbridge.PutRuleInput{Name: new("outcomes"), EventPattern: new(`{"source": ["eksdrift"]}`)})
	check(t, err)
	d.route(t, "outcomes", d.outcomes)
}

func (d *deployment) createQueue(t *testing.T, name string) queueName {
	t.Helper()
	_, err := d.sqs.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name})
	check(t, err)
	return queueName(name)
}

func (d *deployment) route(t *testing.T, rule string, queue queueName) {
	t.Helper()
	_, err := d.events.PutTargets(t.Context(), &eventbridge.PutTargetsInput{
		Rule: &rule, Targets: []eventtypes.Target{{Id: new("queue"), Arn: queue.arn()}},
	})
	check(t, err)
}
