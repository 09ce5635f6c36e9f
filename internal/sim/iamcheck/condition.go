package iamcheck

import (
	"fmt"
	"slices"
	"strings"
)

// Key is a condition key.
type Key string

// The condition keys that requests carry here.
const (
	PrincipalARN       Key = "aws:PrincipalArn"
	PrincipalOrgID     Key = "aws:PrincipalOrgID"
	ResourceAccount    Key = "aws:ResourceAccount"
	ResourceOrgID      Key = "aws:ResourceOrgID"
	SessionName        Key = "sts:RoleSessionName"
	LeadingKeys        Key = "dynamodb:LeadingKeys"
	AuthenticationMode Key = "eks:authenticationMode"
	PolicyARN          Key = "eks:policyArn"
	EventSource        Key = "events:source"
	PassedToService    Key = "iam:PassedToService"
	ExternalID         Key = "sts:ExternalId"
	SourceFunction     Key = "lambda:SourceFunctionArn"
	SourceAccount      Key = "aws:SourceAccount"
	CallerAccount      Key = "kms:CallerAccount"
	ViaService         Key = "kms:ViaService"
	EncryptedLogGroup  Key = "kms:EncryptionContext:aws:logs:arn"
)

// Context holds the values of a request's condition keys.
type Context map[Key][]string

const (
	forAll = "ForAllValues"
	forAny = "ForAnyValue"
)

type condition struct {
	key    Key
	values []string
	// set is forAll, forAny or empty.
	set                     string
	match                   func(pattern, value string) bool
	negated, null, ifExists bool
}

func parseCondition(operator, key string, values []string) (condition, error) {
	known := []Key{
		PrincipalARN, PrincipalOrgID, ResourceAccount, ResourceOrgID, LeadingKeys, AuthenticationMode, PolicyARN,
		EventSource, PassedToService, ExternalID, SessionName, SourceFunction, SourceAccount, CallerAccount, ViaService, EncryptedLogGroup,
	}
	i := slices.IndexFunc(known, func(k Key) bool { return strings.EqualFold(string(k), key) })
	if i < 0 {
		return condition{}, fmt.Errorf("the condition key %s is unknown; the check knows %s", key, known)
	}
	c, name := condition{key: known[i], values: values}, operator
	if set, rest, _ := strings.Cut(operator, ":"); set == forAll || set == forAny {
		c.set, name = set, rest
	}
	name, c.ifExists = strings.CutSuffix(name, "IfExists")
	c.negated = strings.Contains(name, "Not")
	switch name {
	case "StringEquals", "StringNotEquals":
		c.match = func(want, got string) bool { return want == got }
	case "StringLike", "StringNotLike":
		c.match = like
	case "ArnEquals", "ArnLike", "ArnNotEquals", "ArnNotLike":
		c.match = arnLike
	case "Null":
		c.null = true
	default:
		return condition{}, fmt.Errorf("the condition operator %s is unknown", operator)
	}
	if c.key == LeadingKeys && c.set == "" && !c.null {
		return condition{}, fmt.Errorf("%s has many values, so %s needs %s: or %s: before it", key, operator, forAll, forAny)
	}
	return c, nil
}

func (c condition) holds(context Context) bool {
	got := context[c.key]
	passes := func(value string) bool {
		return slices.ContainsFunc(c.values, func(pattern string) bool { return c.match(pattern, value) }) != c.negated
	}
	switch {
	case c.null:
		return slices.Contains(c.values, "true") == (len(got) == 0)
	case c.ifExists && len(got) == 0:
		return true
	case c.set == forAll:
		// As in IAM, this holds for a request without the key.
		return !slices.ContainsFunc(got, func(value string) bool { return !passes(value) })
	case c.set == "" && len(got) == 0:
		return c.negated
	default:
		return slices.ContainsFunc(got, passes)
	}
}
