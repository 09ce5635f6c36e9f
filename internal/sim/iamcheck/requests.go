package iamcheck

import (
	"cmp"
	"path"
	"strings"

	"eksdrift/internal/sim/gateway"
)

// requests returns what a call needs. A call whose resource is not worked out here is on "*",
// which only a grant on every resource allows.
func (c *Checker) requests(call *gateway.Call) ([]Request, error) {
	r := Request{Action: call.Service + ":" + call.Action, Resource: "*"}
	switch call.Service {
	case "eks":
		return eksRequests(call, r)
	case "dynamodb":
		return dynamoRequests(call)
	case "sqs":
		in, err := gateway.Decode[struct{ QueueURL string }](call)
		r.Action = strings.TrimSuffix(r.Action, "Batch")
		r.Resource = arn(call, call.Region, path.Base(path.Dir(in.QueueURL)), path.Base(in.QueueURL))
		return []Request{r}, err
	case "sns":
		r.Resource = cmp.Or(call.Params.Get("TopicArn"), r.Resource)
	}
	switch r.Action {
	case "sts:GetCallerIdentity":
		return nil, nil
	case assumeRole:
		r.Resource = call.Params.Get("RoleArn")
		r.Context = Context{ExternalID: call.Params["ExternalId"], SessionName: call.Params["RoleSessionName"]}
	case "iam:GetRole":
		r.Resource = c.principal(call, "role/"+call.Params.Get("RoleName"))
	case "iam:GetUser":
		r.Resource = c.principal(call, "user/"+call.Params.Get("UserName"))
	case "cloudformation:DescribeStacks":
		r.Resource = named(call, "stack/", call.Params.Get("StackName")+"/*")
	case "events:PutEvents":
		return putEventsRequests(call, r)
	case "events:DescribeRule":
		return byName(call, r, "rule/")
	case "cloudtrail:GetTrailStatus", "cloudtrail:GetEventSelectors":
		return byName(call, r, "trail/")
	}
	return []Request{r}, nil
}

func arn(call *gateway.Call, region, account, resource string) string {
	return strings.Join([]string{"arn", gateway.Partition(call.Region), call.Service, region, account, resource}, ":")
}

// named returns the ARN of a resource that a call may give by name or by ARN.
func named(call *gateway.Call, kind, name string) string {
	if strings.HasPrefix(name, "arn:") {
		return name
	}
	return call.ARN(kind + name)
}

func byName(call *gateway.Call, r Request, kind string) ([]Request, error) {
	in, err := gateway.Decode[struct{ Name, TrailName string }](call)
	r.Resource = named(call, kind, cmp.Or(in.Name, in.TrailName))
	return []Request{r}, err
}

// principal returns the ARN of a role or user, with its path if it exists.
func (c *Checker) principal(call *gateway.Call, resource string) string {
	pathless := arn(call, "", call.Caller.Account(), resource)
	found, _ := c.iam.Lookup(pathless)
	return cmp.Or(found.ARN, pathless)
}

func putEventsRequests(call *gateway.Call, r Request) ([]Request, error) {
	in, err := gateway.Decode[struct {
		Entries []struct{ Source, EventBusName string }
	}](call)
	var requests []Request
	for _, entry := range in.Entries {
		r.Resource, r.Context = named(call, "event-bus/", cmp.Or(entry.EventBusName, "default")), Context{EventSource: {entry.Source}}
		requests = append(requests, r)
	}
	return requests, err
}

func eksRequests(call *gateway.Call, r Request) ([]Request, error) {
	cluster, principal := call.Params.Get("name"), call.Params.Get("principalArn")
	// EKS authorises with * in place of a resource's own id, as its denials show.
	within := func(kind string, parts ...string) string {
		return call.ARN(kind + "/" + cluster + "/" + strings.Join(parts, "/") + "/*")
	}
	switch member := call.Params.Get("member"); {
	case principal != "":
		kind, _, _ := strings.Cut(gateway.ARNField(principal, 5), "/")
		r.Resource = within("access-entry", kind, gateway.ARNField(principal, 4), gateway.LastSegment(principal))
	case call.Action == "DescribeCapability":
		r.Resource = within("capability", "*", member)
	case member != "":
		r.Resource = within(strings.ToLower(strings.TrimPrefix(call.Action, "Describe")), member)
	case cluster != "":
		r.Resource = call.ARN("cluster/" + cluster)
	}
	if len(call.Body) == 0 {
		r.Context = Context{PolicyARN: call.Params["policyArn"]}
		return []Request{r}, nil
	}
	in, err := gateway.Decode[struct {
		PrincipalARN, PolicyARN, Type string
		AccessConfig                  struct{ AuthenticationMode string }
		IdentityProviderConfig        struct{ Type, Name string }
	}](call)
	if provider := in.IdentityProviderConfig; provider.Name != "" {
		r.Resource = within("identityproviderconfig", provider.Type, provider.Name)
	}
	r.Context = Context{PolicyARN: ifSet(in.PolicyARN), AuthenticationMode: ifSet(in.AccessConfig.AuthenticationMode)}
	requests := []Request{r}
	if call.Action == "CreateAccessEntry" && (in.Type == "EC2_LINUX" || in.Type == "EC2_WINDOWS") {
		requests = append(requests, Request{
			Action: "iam:PassRole", Resource: in.PrincipalARN, Context: Context{PassedToService: {"ec2.amazonaws.com"}},
		})
	}
	return requests, err
}

func ifSet(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}
