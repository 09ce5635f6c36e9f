package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"eksdrift"
	"eksdrift/internal/sim/dynamosim"
	"eksdrift/internal/sim/eventsim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/snssim"
	"eksdrift/internal/sim/sqssim"
	"eksdrift/internal/sim/template"
)

var (
	// ownTemplate is parsed once, because a campaign makes thousands of sandboxes.
	ownTemplate   = sync.OnceValues(func() (*template.Template, error) { return template.Parse(eksdrift.Template()) })
	rateInMinutes = regexp.MustCompile(`^rate\((?:1 minute|([2-9]|[1-9]\d+) minutes)\)$`)
)

// rule sends matching events to functions.
type rule struct {
	arn, bus string
	pattern  eventsim.Pattern
	targets  []*function
}

// poller is an event source mapping.
type poller struct {
	function       *function
	queue          *sqssim.Queue
	batchSize      int
	partialBatches bool
}

// schedule invokes a function at a fixed rate.
type schedule struct {
	function *function
	every    time.Duration
	next     time.Time // guarded by Sandbox.mu
}

type eventSource struct {
	Type       string
	Properties struct {
		Queue, ScheduleExpression, RoleArn string
		DeadLetterConfig                   struct{ Arn string }
		BatchSize                          int
		FunctionResponseTypes              []string
	}
}

func (s *Sandbox) deploy(ctx context.Context, tables *dynamosim.Service) error {
	if s.options.Scope == NoStack {
		return nil
	}
	parsed, err := ownTemplate()
	if s.options.Template != "" {
		parsed, err = template.Parse(s.options.Template)
	}
	if err != nil {
		return err
	}
	s.Stack, err = parsed.Resolve(template.Deployment{
		StackName: StackName, Partition: gateway.Partition(s.Region), Region: s.Region, Account: s.Account,
		Endpoint: s.Endpoint, Parameters: s.options.Parameters,
	})
	if err != nil {
		return err
	}
	err = each(s.Stack, template.Table, func(r template.Resource, p tableProperties) error {
		s.Table, p.TableName = r.Name, r.Name
		request, err := json.Marshal(p)
		if err != nil {
			return err
		}
		return tables.CreateTable(ctx, request)
	})
	if err != nil || s.options.Scope == TableOnly {
		return err
	}
	for _, r := range s.Stack.Resources {
		if r.Type == template.Topic {
			s.SNS.CreateTopic(r.ARN)
		}
	}
	// In this order: functions refer to roles and queues, and rules to functions.
	return cmp.Or(
		each(s.Stack, template.Table, s.encrypt), each(s.Stack, template.Queue, s.encrypt), each(s.Stack, template.Topic, s.encrypt),
		each(s.Stack, template.Role, s.addRole), each(s.Stack, "AWS::IAM::Policy", s.addPolicy), each(s.Stack, template.Queue, s.addQueue),
		each(s.Stack, template.Function, s.addFunction), each(s.Stack, template.Function, s.checkRole),
		each(s.Stack, template.Rule, s.addRule), each(s.Stack, "AWS::SNS::Subscription", s.addSubscription),
		each(s.Stack, "AWS::Events::EventBusPolicy", s.addBusPolicy),
	)
}

// each calls add with every resource of a type and its properties.
func each[P any](stack *template.Stack, resourceType string, add func(template.Resource, P) error) error {
	for _, r := range stack.Resources {
		if r.Type != resourceType {
			continue
		}
		var properties P
		err := json.Unmarshal(r.Properties, &properties)
		if err == nil {
			err = add(r, properties)
		}
		if err != nil {
			return fmt.Errorf("template: %s: %w", r.ID, err)
		}
	}
	return nil
}

// tableProperties are those that CloudFormation passes to CreateTable unchanged.
type tableProperties struct {
	TableName, BillingMode                                  string
	AttributeDefinitions, KeySchema, GlobalSecondaryIndexes json.RawMessage
}

type queueProperties struct {
	FifoQueue, ContentBasedDeduplication bool
	VisibilityTimeout                    int
	RedrivePolicy                        struct {
		DeadLetterTargetArn string
		MaxReceiveCount     int
	}
}

func (s *Sandbox) addQueue(r template.Resource, p queueProperties) error {
	if p.FifoQueue != strings.HasSuffix(r.Name, ".fifo") {
		return errors.New("a FIFO queue, and no other, needs a QueueName that ends in .fifo")
	}
	if p.ContentBasedDeduplication {
		return errors.New("ContentBasedDeduplication is not known to the sandbox")
	}
	s.queues[r.ID] = s.SQS.CreateQueue(sqssim.Config{
		ARN: r.ARN, FIFO: p.FifoQueue, Visibility: time.Duration(cmp.Or(p.VisibilityTimeout, 30)) * time.Second,
		DeadLetters: p.RedrivePolicy.DeadLetterTargetArn, MaxReceives: p.RedrivePolicy.MaxReceiveCount,
	})
	return nil
}

type functionProperties struct {
	Role              string
	Timeout           int
	Environment       struct{ Variables map[string]string }
	LoggingConfig     struct{ LogGroup string }
	DeadLetterQueue   struct{ TargetArn string }
	EventInvokeConfig struct{ MaximumRetryAttempts *int }
	Events            map[string]eventSource
}

func (s *Sandbox) addFunction(r template.Resource, p functionProperties) error {
	f := &function{
		name: strings.ToLower(strings.TrimSuffix(r.ID, "Function")), resource: r, role: p.Role,
		timeout:     time.Duration(cmp.Or(p.Timeout, 3)) * time.Second,
		env:         map[string]string{"AWS_REGION": s.Region, "AWS_LAMBDA_FUNCTION_NAME": r.Name},
		retries:     *cmp.Or(p.EventInvokeConfig.MaximumRetryAttempts, new(2)),
		deadLetters: s.SQS.Queue(p.DeadLetterQueue.TargetArn),
	}
	maps.Copy(f.env, p.Environment.Variables)
	s.functions = append(s.functions, f)
	for _, name := range slices.Sorted(maps.Keys(p.Events)) {
		if err := s.addEventSource(f, p.Events[name]); err != nil {
			return fmt.Errorf("event %s: %w", name, err)
		}
	}
	return nil
}

func (s *Sandbox) addEventSource(f *function, source eventSource) error {
	switch p := source.Properties; source.Type {
	case "SQS":
		queue := s.SQS.Queue(p.Queue)
		if queue == nil || queue.Visibility < f.timeout {
			return errors.New("needs a queue of this stack whose VisibilityTimeout is at least the function's Timeout")
		}
		s.pollers = append(s.pollers, poller{
			function: f, queue: queue, batchSize: cmp.Or(p.BatchSize, 10),
			partialBatches: slices.Contains(p.FunctionResponseTypes, "ReportBatchItemFailures"),
		})
		return nil
	case "ScheduleV2":
		match := rateInMinutes.FindStringSubmatch(p.ScheduleExpression)
		if match == nil {
			return fmt.Errorf("%q is not rate(1 minute) or rate(N minutes)", p.ScheduleExpression)
		}
		minutes, err := strconv.Atoi(cmp.Or(match[1], "1"))
		every := time.Duration(minutes) * time.Minute
		s.schedules = append(s.schedules, &schedule{function: f, every: every, next: s.Clock.Now().Add(every)})
		return err
	default:
		return fmt.Errorf("type %s is not known to the sandbox", source.Type)
	}
}

type subscriptionProperties struct{ TopicArn, Protocol, Endpoint string }

// addSubscription leaves it unconfirmed, as an email address is at first.
func (s *Sandbox) addSubscription(_ template.Resource, p subscriptionProperties) error {
	s.SNS.Subscribe(snssim.Subscription{Topic: p.TopicArn, Protocol: p.Protocol, Endpoint: p.Endpoint})
	return nil
}

type ruleProperties struct {
	State, EventBusName string
	EventPattern        json.RawMessage
	Targets             []struct{ Arn, RoleArn string }
}

func (s *Sandbox) addRule(resource template.Resource, p ruleProperties) error {
	pattern, err := eventsim.ParsePattern(p.EventPattern)
	if err != nil {
		return err
	}
	s.Bus.SetRule(resource.ARN, string(p.EventPattern), p.State != "DISABLED")
	r := rule{arn: resource.ARN, bus: s.busARN(p.EventBusName), pattern: pattern}
	for _, target := range p.Targets {
		i := slices.IndexFunc(s.functions, func(f *function) bool { return f.resource.ARN == target.Arn })
		if i < 0 {
			return fmt.Errorf("target %s is not a function of this stack", target.Arn)
		}
		r.targets = append(r.targets, s.functions[i])
	}
	s.rules = append(s.rules, r)
	return nil
}
