package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"eksdrift"
	"eksdrift/internal/sim/eventsim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/template"
)

// forwarder is a member's rule, whose target is a bus.
type forwarder struct {
	arn, bus, role string
	pattern        eventsim.Pattern
}

// AddMember deploys infra/member.yaml in an account and region. The parameters that name the
// hub come from the stack's outputs, and RoleRegion is the stack's region unless it is given.
func (s *Sandbox) AddMember(account, region string, parameters map[string]string) (*template.Stack, error) {
	return s.AddMemberFrom(eksdrift.MemberTemplate(), account, region, parameters)
}

// AddMemberFrom is AddMember for another text of the template, such as an earlier release's.
func (s *Sandbox) AddMemberFrom(text, account, region string, parameters map[string]string) (*template.Stack, error) {
	parsed, err := template.Parse(text)
	if err != nil {
		return nil, err
	}
	given := map[string]string{"RoleRegion": s.Region}
	for name, value := range s.Stack.Outputs {
		if _, wanted := parsed.Parameters[name]; wanted && name != "MaxMode" {
			given[name] = value
		}
	}
	maps.Copy(given, parameters)
	stack, err := parsed.Resolve(template.Deployment{
		StackName: "eksdrift-member-" + region, Partition: gateway.Partition(region), Region: region, Account: account,
		Endpoint: s.Endpoint, Parameters: given,
	})
	if err != nil {
		return nil, err
	}
	return stack, cmp.Or(each(stack, template.Role, s.addRole), each(stack, template.Rule, s.addForwarder))
}

func (s *Sandbox) addForwarder(r template.Resource, p ruleProperties) error {
	pattern, err := eventsim.ParsePattern(p.EventPattern)
	if err != nil {
		return err
	}
	if len(p.Targets) != 1 {
		return errors.New("the sandbox knows only rules that forward to one bus")
	}
	target := p.Targets[0]
	s.Bus.SetRule(r.ARN, string(p.EventPattern), p.State != "DISABLED")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forwarders = slices.DeleteFunc(s.forwarders, func(f forwarder) bool { return f.arn == r.ARN })
	s.forwarders = append(s.forwarders, forwarder{arn: r.ARN, bus: target.Arn, role: target.RoleArn, pattern: pattern})
	return nil
}

type busPolicyProperties struct {
	EventBusName string
	Statement    json.RawMessage
}

func (s *Sandbox) addBusPolicy(_ template.Resource, p busPolicyProperties) error {
	policy, err := iamcheck.Parse(fmt.Appendf(nil, `{"Version": "2012-10-17", "Statement": [%s]}`, p.Statement))
	s.Policies.Share(s.busARN(p.EventBusName), policy)
	return err
}

func (s *Sandbox) busARN(name string) string {
	return "arn:" + gateway.Partition(s.Region) + ":events:" + s.Region + ":" + s.Account + ":event-bus/" + cmp.Or(name, "default")
}

// buses returns the ARNs of the stack's buses that an event reaches.
func (s *Sandbox) buses(e eventsim.Event, payload []byte) []string {
	var buses []string
	if s.options.ForwardEvents || (e.Account == s.Account && e.Region == s.Region) {
		buses = append(buses, s.busARN(""))
	}
	s.mu.Lock()
	forwarders := slices.Clone(s.forwarders)
	s.mu.Unlock()
	for _, f := range forwarders {
		here := gateway.ARNField(f.arn, 3) == e.Region && gateway.ARNField(f.arn, 4) == e.Account
		if !here || !s.Bus.Enabled(f.arn) || !f.pattern.Matches(payload) {
			continue
		}
		assume := iamcheck.Request{Action: "sts:AssumeRole", Resource: f.role}
		put := iamcheck.Request{Action: "events:PutEvents", Resource: f.bus, Context: iamcheck.Context{iamcheck.EventSource: {e.Source}}}
		if s.Policies.Check("events.amazonaws.com", assume) == nil && s.Policies.Check(f.role, put) == nil {
			buses = append(buses, f.bus)
		}
	}
	return buses
}
