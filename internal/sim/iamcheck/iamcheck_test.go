package iamcheck_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sts"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/sandbox"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func document(statements string) []byte {
	return []byte(`{"Version": "2012-10-17", "Statement": [` + statements + `]}`)
}

func parse(t *testing.T, text []byte) iamcheck.Policy {
	t.Helper()
	policy, err := iamcheck.Parse(text)
	ok(t, err)
	return policy
}

func allowIf(condition string) string {
	return `{"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {` + condition + `}}`
}

func TestARequestIsJudgedAsIAMWould(t *testing.T) {
	const role = "arn:aws:iam::111122223333:role/ci"
	request := iamcheck.Request{
		Action: "dynamodb:PutItem", Resource: "arn:aws:dynamodb:eu-west-1:111122223333:table/t",
		Context: iamcheck.Context{iamcheck.LeadingKeys: {"a#1", "b#1"}},
	}
	for name, c := range map[string]struct {
		statements string
		allowed    bool
	}{
		"an action's case does not matter": {`{"Effect": "Allow", "Action": "DynamoDB:put*", "Resource": "arn:aws:dynamodb:*:*:table/?"}`, true},
		"another action":                   {`{"Effect": "Allow", "Action": "dynamodb:PutItems", "Resource": "*"}`, false},
		"a resource's case matters":        {`{"Effect": "Allow", "Action": "*", "Resource": "arn:aws:dynamodb:*:*:table/T"}`, false},
		"an index is not its table":        {`{"Effect": "Allow", "Action": "*", "Resource": "arn:aws:dynamodb:*:*:table/t/*"}`, false},
		"deny beats allow":                 {allowIf("") + `, {"Effect": "Deny", "Action": "dynamodb:*", "Resource": "*"}`, false},
		"deny of something else":           {allowIf("") + `, {"Effect": "Deny", "Action": "eks:*", "Resource": "*"}`, true},
		"all values match":                 {allowIf(`"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["a#*", "b#*"]}`), true},
		"not all values match":             {allowIf(`"ForAllValues:StringLike": {"dynamodb:LeadingKeys": "a#*"}`), false},
		"any value matches":                {allowIf(`"ForAnyValue:StringLike": {"dynamodb:LeadingKeys": "a#*"}`), true},
		"equality has no wildcards":        {allowIf(`"ForAnyValue:StringEquals": {"dynamodb:LeadingKeys": "a#*"}`), false},
		"an absent key equals nothing":     {allowIf(`"StringEquals": {"eks:policyArn": "x"}`), false},
		"an absent key is unequal":         {allowIf(`"StringNotEquals": {"eks:policyArn": "x"}`), true},
		"an absent key passes for all":     {allowIf(`"ForAllValues:StringEquals": {"eks:policyArn": "x"}`), true},
		"an absent key is null":            {allowIf(`"Null": {"eks:policyArn": "false"}`), false},
		"the principal is a key":           {allowIf(`"ArnLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/c*"}`), true},
	} {
		t.Run(name, func(t *testing.T) {
			checker := iamcheck.New(nil)
			checker.Attach(role, parse(t, document(c.statements)))
			if err := checker.Check(role, request); (err == nil) != c.allowed {
				t.Errorf("got %v, want allowed = %t", err, c.allowed)
			}
		})
	}
}

func TestWhatCannotBeEvaluatedIsRefused(t *testing.T) {
	for want, statement := range map[string]string{
		"operator StringEqual is unknown": allowIf(`"StringEqual": {"eks:policyArn": "x"}`),
		"key eks:policy is unknown":       allowIf(`"StringEquals": {"eks:policy": "x"}`),
		"needs ForAllValues":              allowIf(`"StringLike": {"dynamodb:LeadingKeys": "x"}`),
		`unknown field "NotAction"`:       `{"Effect": "Allow", "NotAction": "*", "Resource": "*"}`,
		"use Allow or Deny":               `{"Effect": "allow", "Action": "*", "Resource": "*"}`,
		"a Resource or a Principal":       `{"Effect": "Allow", "Action": "*"}`,
		"${TABLE} has not been filled in": `{"Effect": "Allow", "Action": "*", "Resource": "${TABLE}"}`,
	} {
		if _, err := iamcheck.Parse(document(statement)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAssumingARoleNeedsItsTrustAndTheCallersPolicy(t *testing.T) {
	const member = "arn:aws:iam::444455556666:role/member"
	r := start(t, sandbox.Options{Scope: sandbox.NoStack})
	r.IAM.Ensure(member)
	r.Policies.Trust(member, parse(t, document(`{
		"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "111122223333"},
		"Condition": {"ArnLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/hub-*"}, "StringEquals": {"sts:ExternalId": "fleet"}}}`)))
	r.Policies.Attach(r.RoleARN("hub-reconcile"),
		parse(t, document(`{"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": "`+member+`"}`)))
	r.Policies.Attach(r.RoleARN("hub-intake"))
	for name, c := range map[string]struct {
		role, externalID string
		denied           bool
	}{
		"trusted and allowed":     {"hub-reconcile", "fleet", false},
		"another external id":     {"hub-reconcile", "other", true},
		"trusted but not allowed": {"hub-intake", "fleet", true},
		"allowed but not trusted": {"developer", "fleet", true},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := sts.NewFromConfig(r.Config(r.Session(c.role, "test"))).AssumeRole(t.Context(), &sts.AssumeRoleInput{
				RoleArn: new(member), RoleSessionName: new("test"), ExternalId: &c.externalID,
			})
			if awserr.Denied(err) != c.denied || (err == nil) == c.denied {
				t.Errorf("got %v, want denied = %t", err, c.denied)
			}
		})
	}
}
