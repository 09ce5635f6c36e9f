package iamcheck

import (
	"slices"
	"strings"

	"eksdrift/internal/sim/gateway"
)

// Encrypt puts a table, queue or topic under a customer key. An empty key leaves it as it is.
func (c *Checker) Encrypt(resource, key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keys[resource] = key
}

// keyActions returns what a service asks of KMS, in its caller's name, to carry out an action on an encrypted resource.
func keyActions(action string) []string {
	switch {
	case action == "sqs:SendMessage", action == "sns:Publish":
		return []string{"kms:GenerateDataKey", "kms:Decrypt"}
	case action == "sqs:ReceiveMessage", strings.HasPrefix(action, "dynamodb:"):
		return []string{"kms:Decrypt"}
	}
	return nil
}

// keyRequests returns the uses of keys that some requests entail.
func (c *Checker) keyRequests(principal string, requests []Request) (uses []Request) {
	for _, r := range requests {
		resource, _, _ := strings.Cut(r.Resource, "/index/")
		if c.keys[resource] == "" {
			continue
		}
		via := gateway.ARNField(resource, 2) + "." + gateway.ARNField(resource, 3) + ".amazonaws.com"
		context := Context{ViaService: {via}, CallerAccount: ifSet(gateway.ARNField(principal, 4)), SourceAccount: r.Context[SourceAccount]}
		for _, action := range keyActions(r.Action) {
			uses = append(uses, Request{Action: action, Resource: c.keys[resource], Context: context})
		}
	}
	return uses
}

// mayUseKey takes every key to have the default policy, which leaves the answer to the IAM policies of its account's roles
// and users. What has been shared comes on top, and is all that a service can go by.
func (c *Checker) mayUseKey(principal string, r Request) bool {
	if gateway.ARNField(principal, 4) == gateway.ARNField(r.Resource, 4) && c.allows(principal, r) {
		return true
	}
	return slices.ContainsFunc(c.shared[r.Resource], func(s statement) bool {
		_, applies := s.action(r)
		return applies && s.Effect == "Allow" && (slices.Contains(s.Principal.AWS, "*") || slices.Contains(s.Principal.Service, principal))
	})
}
