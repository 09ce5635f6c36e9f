package doctor

import (
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

// Trail is a CloudTrail trail that covers the stack's region.
type Trail struct {
	ARN          string
	Home         access.Region
	Organisation bool
	Logging      Fact[bool]
	Selectors    Fact[[]Selector]
}

// Selector logs the events that meet all its conditions.
type Selector []Condition

// Condition is CloudTrail's test of one field. A value must meet one of the first three
// operators, if any is given, and none of the others.
type Condition struct {
	Field                                 string
	Equals, StartsWith, EndsWith          []string
	NotEquals, NotStartsWith, NotEndsWith []string
}

const (
	fieldSource   = "eventSource"
	fieldReadOnly = "readOnly"
)

// logsEKSWrites reports whether every write to EKS is selected. A condition on a field that
// differs between writes, such as the caller, may leave some out, and so does not count.
func (s Selector) logsEKSWrites() bool {
	write := map[string]string{
		"eventCategory": "Management", "eventType": "AwsApiCall", fieldReadOnly: "false", fieldSource: "eks.amazonaws.com",
	}
	for _, c := range s {
		if value, fixed := write[c.Field]; !fixed || !c.admits(value) {
			return false
		}
	}
	return true
}

func (c Condition) admits(value string) bool {
	meets := func(whole, prefixes, suffixes []string) bool {
		return slices.Contains(whole, value) ||
			slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(value, p) }) ||
			slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(value, s) })
	}
	open := len(c.Equals)+len(c.StartsWith)+len(c.EndsWith) == 0
	return (open || meets(c.Equals, c.StartsWith, c.EndsWith)) && !meets(c.NotEquals, c.NotStartsWith, c.NotEndsWith)
}

// trail passes if any one trail will do. Failing that, one that could not be read might.
func (f Facts) trail() Check {
	if !f.Trails.known() {
		return unchecked(CheckTrail, f.Trails)
	}
	checks := make([]Check, len(f.Trails.Value))
	for i, trail := range f.Trails.Value {
		checks[i] = f.oneTrail(trail)
	}
	for _, status := range []Status{Passed, Unchecked} {
		if i := slices.IndexFunc(checks, func(c Check) bool { return c.Status == status }); i >= 0 {
			return checks[i]
		}
	}
	check := CheckTrail.is(Fault, "no trail logs write management events in %s, so drift is found only by audits", f.Region)
	for _, c := range checks {
		check.Fix = append(check.Fix, c.Fix...)
	}
	if len(checks) > 0 {
		return check
	}
	return check.
		fix("Create a trail, with a BUCKET that CloudTrail may write to",
			f.command("aws", "cloudtrail", "create-trail", "--name", "management-events", "--s3-bucket-name", "BUCKET")).
		fix("Then start it", f.command("aws", "cloudtrail", "start-logging", "--name", "management-events"))
}

func (f Facts) oneTrail(t Trail) Check {
	check, where := Check{Status: Fault}, ""
	if t.Organisation {
		where = ", from the account that manages the organisation's trails"
	}
	if t.Selectors.known() && !slices.ContainsFunc(t.Selectors.Value, Selector.logsEKSWrites) {
		check = check.fix("Add write management events to this trail's selectors"+where,
			f.commandIn(t.Home, "aws", "cloudtrail", "get-event-selectors", "--trail-name", t.ARN))
	}
	if t.Logging.known() && !t.Logging.Value {
		check = check.fix("Start this trail"+where, f.commandIn(t.Home, "aws", "cloudtrail", "start-logging", "--name", t.ARN))
	}
	switch {
	case len(check.Fix) > 0:
		return check
	case !t.Logging.known():
		return unchecked(CheckTrail, t.Logging)
	case !t.Selectors.known():
		return unchecked(CheckTrail, t.Selectors)
	}
	return CheckTrail.is(Passed, "%s logs write management events", t.ARN)
}
