package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/template"
)

type roleProperties struct {
	AssumeRolePolicyDocument json.RawMessage
	ManagedPolicyArns        []string
	Policies                 []struct {
		PolicyName     string
		PolicyDocument json.RawMessage
	}
}

func (s *Sandbox) addRole(r template.Resource, p roleProperties) error {
	if len(p.ManagedPolicyArns) > 0 {
		return fmt.Errorf("the sandbox cannot read the managed policy %s; write it inline", p.ManagedPolicyArns[0])
	}
	trust, err := iamcheck.Parse(p.AssumeRolePolicyDocument)
	if err != nil {
		return fmt.Errorf("AssumeRolePolicyDocument: %w", err)
	}
	policies := make([]iamcheck.Policy, len(p.Policies))
	for i, inline := range p.Policies {
		policies[i], err = iamcheck.Parse(inline.PolicyDocument)
		if err != nil {
			return fmt.Errorf("%s: %w", inline.PolicyName, err)
		}
	}
	s.IAM.Ensure(r.ARN)
	s.Policies.Trust(r.ARN, trust)
	s.Policies.Attach(r.ARN, policies...)
	return nil
}

type policyProperties struct {
	Roles          []string
	PolicyDocument json.RawMessage
}

func (s *Sandbox) addPolicy(_ template.Resource, p policyProperties) error {
	policy, err := iamcheck.Parse(p.PolicyDocument)
	for _, role := range p.Roles {
		s.Policies.Attach(s.RoleARN(role), policy)
	}
	return err
}

// keyProperties name the key of a queue or topic, and of a table.
type keyProperties struct {
	KmsMasterKeyID   string
	SSESpecification struct{ KMSMasterKeyID string }
}

func (s *Sandbox) encrypt(r template.Resource, p keyProperties) error {
	s.Policies.Encrypt(r.ARN, cmp.Or(p.KmsMasterKeyID, p.SSESpecification.KMSMasterKeyID))
	return nil
}

// checkRole holds a function's role to what Lambda itself does with it. Lambda would refuse to
// deploy for any of these but the logs, which it would silently lose.
func (s *Sandbox) checkRole(function template.Resource, p functionProperties) error {
	if err := s.Policies.Check("lambda.amazonaws.com", iamcheck.Request{Action: "sts:AssumeRole", Resource: p.Role}); err != nil {
		return err
	}
	var requests []iamcheck.Request
	need := func(resource string, actions ...string) {
		for _, action := range actions {
			requests = append(requests, iamcheck.Request{Action: action, Resource: resource})
		}
	}
	for _, r := range s.Stack.Resources {
		if r.Type == template.LogGroup && r.Name == p.LoggingConfig.LogGroup {
			need(strings.TrimSuffix(r.ARN, "*")+"log-stream:latest", "logs:CreateLogStream", "logs:PutLogEvents")
		}
	}
	if queue := p.DeadLetterQueue.TargetArn; queue != "" {
		need(queue, "sqs:SendMessage")
	}
	for _, source := range p.Events {
		if source.Type == "SQS" {
			need(source.Properties.Queue, "sqs:GetQueueAttributes", "sqs:ReceiveMessage", "sqs:DeleteMessage")
		} else if err := s.checkScheduler(function, source); err != nil {
			return err
		}
	}
	return s.Policies.Check(p.Role, requests...)
}

// checkScheduler holds a schedule's role to what EventBridge Scheduler does with it.
func (s *Sandbox) checkScheduler(function template.Resource, schedule eventSource) error {
	p := schedule.Properties
	if p.RoleArn == "" {
		return nil // SAM makes a role that fits.
	}
	return cmp.Or(
		s.Policies.Check("scheduler.amazonaws.com", iamcheck.Request{Action: "sts:AssumeRole", Resource: p.RoleArn}),
		s.Policies.Check(p.RoleArn,
			iamcheck.Request{Action: "lambda:InvokeFunction", Resource: function.ARN},
			iamcheck.Request{Action: "sqs:SendMessage", Resource: p.DeadLetterConfig.Arn}),
	)
}
