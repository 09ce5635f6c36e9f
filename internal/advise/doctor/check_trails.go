package doctor

import (
	"cmp"
	"slices"

	"eksdrift/internal/aws/trail"
)

// trail passes if any trail logs the writes to EKS. Otherwise a trail that could not be read makes the check
// unchecked.
func (f Facts) trail() Check {
	if !f.Trails.known() {
		return unchecked(CheckTrail, f.Trails.Err)
	}
	checks := make([]Check, len(f.Trails.Value))
	for i, t := range f.Trails.Value {
		checks[i] = f.oneTrail(t)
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

func (f Facts) oneTrail(t trail.Trail) Check {
	check, where := Check{Status: Fault}, ""
	if t.Organisation {
		where = ", from the account that manages the organisation's trails"
	}
	if t.SelectorsErr == nil && !t.SelectsEKSWrites {
		check = check.fix("Add write management events to this trail's selectors"+where,
			f.commandIn(t.Home, "aws", "cloudtrail", "get-event-selectors", "--trail-name", t.ARN))
	}
	if t.LoggingErr == nil && !t.Logging {
		check = check.fix("Start this trail"+where, f.commandIn(t.Home, "aws", "cloudtrail", "start-logging", "--name", t.ARN))
	}
	switch {
	case len(check.Fix) > 0:
		return check
	case t.LoggingErr != nil, t.SelectorsErr != nil:
		return unchecked(CheckTrail, cmp.Or(t.LoggingErr, t.SelectorsErr))
	}
	return CheckTrail.is(Passed, "%s logs write management events", t.ARN)
}
