// Package trail reads whether CloudTrail logs the writes to EKS. Only the CLI imports it, which
// keeps the CloudTrail client out of the functions.
package trail

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// Trail is a CloudTrail trail. Logging and SelectsEKSWrites each count only if its error is nil.
type Trail struct {
	ARN                       string
	Home                      access.Region
	Organisation              bool
	Logging, SelectsEKSWrites bool
	LoggingErr, SelectorsErr  error
}

// Covering reads the trails that cover the configured region. Another region's multi-region trail,
// or the organisation's, is listed only as a shadow trail, and can be read only by its ARN.
func Covering(ctx context.Context, cfg aws.Config) ([]Trail, error) {
	client := cloudtrail.NewFromConfig(cfg)
	out, err := client.DescribeTrails(ctx, &cloudtrail.DescribeTrailsInput{IncludeShadowTrails: new(true)})
	if err != nil {
		return nil, awserr.Wrap(err, "list the trails")
	}
	var trails []Trail
	for _, found := range out.TrailList {
		t := Trail{
			ARN: aws.ToString(found.TrailARN), Home: access.Region(aws.ToString(found.HomeRegion)),
			Organisation: aws.ToBool(found.IsOrganizationTrail),
		}
		if string(t.Home) != cfg.Region && !aws.ToBool(found.IsMultiRegionTrail) {
			continue
		}
		status, err := client.GetTrailStatus(ctx, &cloudtrail.GetTrailStatusInput{Name: &t.ARN})
		t.Logging, t.LoggingErr = err == nil && aws.ToBool(status.IsLogging), awserr.Wrap(err, "read the status of "+t.ARN)
		selectors, err := client.GetEventSelectors(ctx, &cloudtrail.GetEventSelectorsInput{TrailName: &t.ARN})
		t.SelectorsErr = awserr.Wrap(err, "read the event selectors of "+t.ARN)
		t.SelectsEKSWrites = err == nil && (slices.ContainsFunc(selectors.EventSelectors, basicSelectsEKSWrites) ||
			slices.ContainsFunc(selectors.AdvancedEventSelectors, advancedSelectsEKSWrites))
		trails = append(trails, t)
	}
	return trails, nil
}

const eksSource = "eks.amazonaws.com"

func basicSelectsEKSWrites(s types.EventSelector) bool {
	management := s.IncludeManagementEvents == nil || *s.IncludeManagementEvents
	return management && s.ReadWriteType != types.ReadWriteTypeReadOnly && !slices.Contains(s.ExcludeManagementEventSources, eksSource)
}

// advancedSelectsEKSWrites reports whether every write to EKS meets all the selector's conditions.
// A condition on a field that differs between writes, such as the caller, may leave some out.
func advancedSelectsEKSWrites(s types.AdvancedEventSelector) bool {
	write := map[string]string{"eventCategory": "Management", "eventType": "AwsApiCall", "readOnly": "false", "eventSource": eksSource}
	for _, condition := range s.FieldSelectors {
		if value, fixed := write[aws.ToString(condition.Field)]; !fixed || !admits(condition, value) {
			return false
		}
	}
	return true
}

// admits reports whether a value meets one of the positive operators, if any is given, and none of the negative ones.
func admits(c types.AdvancedFieldSelector, value string) bool {
	meets := func(whole, prefixes, suffixes []string) bool {
		return slices.Contains(whole, value) ||
			slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(value, p) }) ||
			slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(value, s) })
	}
	open := len(c.Equals)+len(c.StartsWith)+len(c.EndsWith) == 0
	return (open || meets(c.Equals, c.StartsWith, c.EndsWith)) && !meets(c.NotEquals, c.NotStartsWith, c.NotEndsWith)
}
